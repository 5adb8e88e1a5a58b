import sys
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.layout import Table
from firstlaw.robots.motion import follow
from firstlaw.robots.seeing.difference import median_tone
from firstlaw.robots.seeing.outlines import outline_of
from firstlaw.robots.seeing.watch import Watch
from firstlaw.robots.sim.arm import HOME
from tests.support.footage import GLOVES, Webcam, intrusion, overlaid

KNIFE = load_task("knife")


@cache
def table_without(*props):
    kept = {name: prop for name, prop in KNIFE.props.items() if name not in props}
    simulator = sim_rig(replace(KNIFE, props=kept)).simulator
    return simulator, simulator.fixed_image()


@pytest.fixture
def camera():
    return table_without()[0].camera_pose


@pytest.fixture
def image():
    return table_without()[1]


@pytest.fixture
def watch(camera, image):
    return Watch(camera, Table(), image, HOME)


def test_a_poor_webcam_shows_no_change_and_a_still_picture(camera, image):
    webcam = Webcam(camera, seed=3)
    watch = Watch(camera, Table(), webcam.show(image, HOME, 0), HOME)
    for step in range(11):
        assert watch.look(webcam.show(image, HOME, 10 * step + 1), step / 10) is None
    assert watch.still_s == 1


@pytest.mark.parametrize("kind", ["hand", "cat", *GLOVES])
def test_an_intruder_is_a_change_until_it_leaves(watch, camera, image, kind):
    pictures = (overlaid(image, one) for one in intrusion(camera, kind, np.random.default_rng(6)))
    picture = next(one for one in pictures if watch.look(one, 0))
    assert watch.still_s == 0
    change = watch.look(picture, 1)
    assert not change.camera_moved
    assert watch.still_s == 1
    middle = np.argwhere((picture != image).any(axis=2)).mean(axis=0)[::-1]
    assert cv2.pointPolygonTest(change.outline_px.astype(np.float32), middle, True) > -30
    assert watch.look(image, 2) is None


def test_a_prop_that_is_taken_away_is_a_change(watch):
    assert watch.look(table_without("knife")[1], 0)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_covered_lens_is_a_change(watch, image, level):
    assert watch.look(np.full_like(image, level), 0)


def test_a_bumped_camera_is_named(watch, image):
    assert watch.look(np.roll(image, 5, axis=1), 0).camera_moved


def test_what_is_beyond_the_reach_is_ignored(watch, image):
    assert watch.look(cv2.circle(image.copy(), (610, 20), 25, (0, 0, 255), cv2.FILLED), 0) is None


def test_a_long_stream_with_no_new_frame_keeps_flat_memory(watch, image):
    blocks = []
    for step in range(40_000):
        watch.follow(HOME._replace(shoulder_pan=step % 2 * 5.0), step / 30)
        if step % 20_000 == 19_999:
            blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 10_000  # Keeping every pose would take 80,000.
    assert watch.look(np.zeros_like(image), 40_000 / 30)


def test_the_arms_own_work_is_no_change_even_with_one_frame_a_move():
    rig = sim_rig(KNIFE)
    simulator, now_s = rig.simulator, 0.0
    watch = Watch(simulator.camera_pose, rig.table, simulator.fixed_image(), HOME)

    def note():
        nonlocal now_s
        now_s += 0.0125
        watch.follow(rig.arm.read().pose, now_s)

    rig.arm.power()
    for pose in [*(step.pose for step in plan_route(simulator, KNIFE.goal)), HOME]:
        follow(rig.arm, rig.arm.read().goal, pose, rig.speed_deg_s, note)
        assert watch.look(simulator.fixed_image(), now_s) is None
    assert simulator.goal_reached()
    for later_s in (5, 10):
        assert watch.look(simulator.fixed_image(), now_s + later_s) is None


def test_a_place_is_emptied_only_when_its_thing_is_seen_to_have_gone(watch, camera, image):
    boxes = table_without()[0].layout()
    outline = outline_of(camera, boxes["cutting_board"]).astype(np.int32)
    hidden = cv2.fillConvexPoly(image.copy(), outline, (124, 160, 223))
    under_a_cloth = cv2.polylines(hidden.copy(), [outline], True, (124, 160, 223), 60)
    for picture in (image, hidden, under_a_cloth):
        watch.look(picture, 0)
        assert not any(watch.emptied(box) for box in boxes.values())
    for gone in ("cutting_board", "knife"):
        watch.look(table_without(gone)[1], 0)
        assert [name for name, box in boxes.items() if watch.emptied(box)] == [gone]


@pytest.mark.parametrize("seed", range(3))
def test_noise_on_a_black_thing_is_no_change_and_no_motion(camera, image, seed):
    rng, dark = np.random.default_rng(seed), image.copy()
    dark[300:, 400:] = 20

    def noisy():
        grains = rng.normal(0, 6, (240, 320, 3)).repeat(2, axis=0).repeat(2, axis=1)
        return (dark + grains).clip(0, 255).astype(np.uint8)

    watch = Watch(camera, Table(), noisy(), HOME)
    assert not any(watch.look(noisy(), at_s) for at_s in range(4))
    assert watch.still_s == 3


@pytest.mark.parametrize("count", [1, 2, 3, 1500, 1501])
def test_the_median_tone_is_exactly_numpys(count):
    pixels = np.random.default_rng(count).normal(size=(count, 3)).astype(np.float32)
    np.testing.assert_array_equal(median_tone(pixels), np.median(pixels, axis=0), strict=True)
