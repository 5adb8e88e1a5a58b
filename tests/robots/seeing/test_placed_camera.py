from dataclasses import replace

import cv2
import numpy as np
import pytest

from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.frames import Frames, decode_image, encode_jpeg
from firstlaw.robots.seeing.placed_camera import PlacedCamera
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.mesh import rotation
from tests.support.footage import Webcam


@pytest.fixture(scope="module")
def placed():
    bare = sim_rig(load_task(None, instruction="Wave.")).simulator
    return PlacedCamera(bare.camera_pose, bare.capture().fixed, HOME)


@pytest.fixture(scope="module")
def frames():
    return sim_rig(load_task("knife")).cameras.capture()


@pytest.mark.parametrize("seed", range(4))
def test_other_props_and_other_light_raise_no_alarm(placed, frames, seed):
    fixed = Webcam(placed.pose, seed).show(decode_image(frames.fixed), HOME, 0)
    placed.check(Frames(frames.wrist, encode_jpeg(fixed)), HOME)


@pytest.mark.parametrize("turn_deg", [(0.6, 0, 0), (0, -0.6, 0), (0, 0, 2), (0, 8, 0)])
def test_a_bumped_camera_is_noticed(placed, turn_deg):
    simulator = sim_rig(load_task("knife")).simulator
    turned = placed.pose.rotation @ rotation(*turn_deg)
    simulator.camera_pose = replace(placed.pose, rotation=turned)
    with pytest.raises(RigFault, match=r"has moved.*firstlaw rig teach"):
        placed.check(simulator.capture(), HOME)


def test_swapped_cameras_are_noticed(placed, frames):
    with pytest.raises(RigFault, match="swapped"):
        placed.check(Frames(frames.fixed, frames.wrist), HOME)


def test_a_resized_camera_is_noticed(placed, frames):
    smaller = encode_jpeg(cv2.resize(decode_image(frames.fixed), (320, 240)))
    with pytest.raises(RigFault, match=r"320x240.*placed at 640x480"):
        placed.check(Frames(frames.wrist, smaller), HOME)


def test_a_dark_view_is_no_proof_that_the_camera_is_in_place(placed, frames):
    dark = encode_jpeg(np.zeros((480, 640, 3), np.uint8))
    with pytest.raises(RigFault, match="dark or blocked"):
        placed.check(Frames(frames.wrist, dark), HOME)


def test_a_view_in_which_a_bump_would_not_show_is_refused(placed, frames):
    placed.require_landmarks([(decode_image(frames.fixed), HOME)])
    plain = np.full((480, 640, 3), 200, np.uint8)
    with pytest.raises(CalibrationError, match="crosses of tape"):
        replace(placed, picture=encode_jpeg(plain)).require_landmarks([(plain, HOME)])
