import cv2
import numpy as np
import pytest

from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.layout import Table
from firstlaw.robots.seeing.placing import fit_camera, locate_sheet, whole_sheet
from firstlaw.robots.seeing.sheet import MARKS, PAGE_MM, SQUARE_MM
from firstlaw.robots.sim.mesh import rotation
from tests.support.footage import seeded_camera
from tests.support.placing import printed_sheet

PAGE = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)]) * PAGE_MM / 2 / SQUARE_MM


def fitted(camera, square_m=0.045, retouch=lambda image: image):
    def on_table_m(places, tilt_deg=0):
        turn = rotation(y_deg=tilt_deg) @ rotation(z_deg=90)
        return places * square_m @ turn[:, :2].T + (0.22, 0, 0)

    def picture(tilt_deg):
        height, width, _ = printed_sheet().shape
        corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
        seen = np.float32(camera.project(on_table_m(PAGE, tilt_deg)))
        warp = cv2.getPerspectiveTransform(corners, seen)
        return retouch(cv2.warpPerspective(printed_sheet(), warp, camera.size_px))

    sheet = locate_sheet(whole_sheet(picture(0)), on_table_m(MARKS))
    return fit_camera(sheet, Table(0), picture(25))


@pytest.mark.parametrize(("seed", "square_m"), [(0, 0.035), (1, 0.042), (2, 0.045), (3, 0.06)])
@pytest.mark.parametrize("overhead", [False, True])
def test_exact_touches_give_the_camera_at_any_print_scale(seed, square_m, overhead):
    camera = seeded_camera(np.random.default_rng(seed), overhead)
    points_m = np.mgrid[0.15:0.3:3j, -0.1:0.1:3j, 0:0.1:2j].reshape(3, -1).T
    found = fitted(camera, square_m).project(points_m)
    assert np.abs(found - camera.project(points_m)).max() < 3


@pytest.mark.parametrize("overhead", [False, True])
def test_a_stretched_picture_is_refused(overhead):
    camera = seeded_camera(np.random.default_rng(3), overhead)
    with pytest.raises(CalibrationError, match=r"stretched by 3\d%"):
        fitted(camera, retouch=lambda image: cv2.resize(image, (853, 480)))
