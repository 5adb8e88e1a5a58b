from dataclasses import replace

import cv2
import numpy as np
import pytest

from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.clearance import distance_m
from firstlaw.robots.layout import Table, upright_box
from firstlaw.robots.seeing.outlines import box_from_outline, draw_outlines, outline_of

TABLE = Table()


@pytest.fixture(scope="module")
def simulator():
    return sim_rig(load_task("knife")).simulator


@pytest.fixture(scope="module")
def camera(simulator):
    return simulator.camera_pose


def test_projection_agrees_with_opencv(camera):
    points = np.random.default_rng(0).uniform((0.1, -0.2, 0), (0.4, 0.2, 0.1), (50, 3))
    lens = np.array([[camera.focal_px, 0, 319.5], [0, camera.focal_px, 239.5], [0, 0, 1]])
    turn, shift = cv2.Rodrigues(camera.rotation.T)[0], -camera.rotation.T @ camera.position_m
    for k1, tolerance_px in ((0.0, 1e-6), (-0.05, 0.2)):
        expected = cv2.projectPoints(points, turn, shift, lens, np.array([k1, 0, 0, 0]))[0]
        found = replace(camera, distortion=k1).project(points)
        assert np.abs(found - expected.reshape(-1, 2)).max() < tolerance_px


@pytest.mark.parametrize("distortion", [-0.3, 0.0, 0.1])
def test_casting_undoes_projecting(camera, distortion):
    bent = replace(camera, distortion=distortion)
    for point in np.random.default_rng(1).uniform((0, -0.25, 0), (0.4, 0.25, 0.2), (20, 3)):
        assert bent.cast(bent.project(point), point[2]) == pytest.approx(point)


def test_a_resized_camera_matches_a_resized_image(camera):
    point = (0.3, 0.1, 0.05)
    assert camera.resized(160).size_px == (160, 120)
    assert camera.resized(160).project(point) == pytest.approx((camera.project(point) - 1.5) / 4)


def test_a_pixel_above_the_horizon_lands_far_away(camera):
    assert 3 < np.linalg.norm(camera.cast((320, -900), 0)) < 6


def test_the_simulators_pose_is_that_of_its_pictures():
    simulator = sim_rig(load_task("cube")).simulator
    image = simulator.images()[1].astype(int)
    cube = next(box for name, box in simulator.layout().items() if "cube" in name)
    red = np.argwhere(image[..., 2] > 2 * image[..., 1])[:, ::-1]
    outline = outline_of(simulator.camera_pose, cube)
    assert red.min(axis=0) == pytest.approx(outline.min(axis=0), abs=3)
    assert red.max(axis=0) == pytest.approx(outline.max(axis=0), abs=3)


@pytest.mark.parametrize("seed", range(30))
def test_a_box_is_recovered_from_its_outline(camera, seed):
    rng = np.random.default_rng(seed)
    half = rng.uniform((0.03, 0.02, 0.005), (0.1, 0.06, 0.03))
    centre = (*rng.uniform((0.15, -0.15), (0.35, 0.15)), TABLE.z_m + half[2])
    true = upright_box(centre, half, rng.uniform(0, 180))
    found = box_from_outline(camera, TABLE, outline_of(camera, true), 2 * half[2])
    assert found.centre_m == pytest.approx(true.centre_m, abs=0.002)
    assert sorted(found.half_size_m[:2]) == pytest.approx(sorted(half[:2]), abs=0.002)


def test_the_margin_widens_a_box_and_the_factor_raises_it(camera):
    outline = outline_of(camera, upright_box((0.3, 0, TABLE.z_m + 0.02), (0.05, 0.03, 0.02), 20))
    plain = box_from_outline(camera, TABLE, outline, 0.04)
    grown = box_from_outline(camera, TABLE, outline, 0.04, margin_m=0.02, height_factor=1.5)
    assert grown.half_size_m - plain.half_size_m == pytest.approx((0.02, 0.02, 0.01))
    assert grown.centre_m - plain.centre_m == pytest.approx((0, 0, 0.01))


@pytest.mark.parametrize("height_m", [0, 0.3, 2])
@pytest.mark.parametrize("spread", [[(0, 0)], [(-9, 0), (9, 0)], [(-9, -9), (9, -9), (0, 9)]])
def test_a_thin_outline_or_a_wild_height_still_gives_a_box_in_place(camera, spread, height_m):
    point = np.array([0.3, 0.05, TABLE.z_m])
    box = box_from_outline(camera, TABLE, camera.project(point) + spread, height_m)
    assert distance_m(point, box) < 0.001


def test_outlines_are_drawn_on_a_copy_whatever_their_names():
    image = np.zeros((480, 640, 3), np.uint8)
    square = np.array([(0, 0), (100, 0), (100, 100), (0, 100)])
    drawn = draw_outlines(image, [("nož\0\ud800" * 40, square), ("", square + 300)])
    assert not image.any()
    assert drawn[100, 50].any() and drawn[400, 350].any() and not drawn[350, 350].any()


@pytest.mark.parametrize(
    "wrong",
    [
        {"focal_px": 0},
        {"position_m": np.zeros((3, 1))},
        {"position_m": np.array([0, np.nan, 0])},
        {"rotation": np.diag([1, 1, -1])},
        {"rotation": np.zeros(3)},
    ],
)
def test_an_impossible_camera_is_refused(camera, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        replace(camera, **wrong)
