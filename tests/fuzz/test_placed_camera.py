"""The placed camera's file is refused by name, or gives a camera that can be checked and used."""

from contextlib import suppress

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs import taught
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.frames import Frames, encode_jpeg
from firstlaw.robots.layout import Table
from firstlaw.robots.seeing.outlines import box_from_outline
from firstlaw.robots.seeing.placed_camera import PlacedCamera
from firstlaw.robots.sim.arm import HOME
from tests.fuzz.strategies import altered, damaged, examples
from tests.support.bench_rig import write_rig

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def placed(tmp_path_factory):
    rig = read_rig_file(write_rig(tmp_path_factory.mktemp("rig"), "none"))
    simulator = sim_rig(load_task("cube")).simulator
    picture = encode_jpeg(cv2.resize(simulator.fixed_image(), (320, 240)))
    camera = PlacedCamera(simulator.camera_pose.resized(320), picture, HOME)
    return rig, taught.save_camera(rig, "hash", camera).read_bytes(), Frames(picture, picture)


def use(placed, content):
    rig, _, frames = placed
    taught.camera_path(rig).write_bytes(content)
    camera = taught.load_camera(rig, "hash")
    with suppress(RigFault):
        camera.check(frames, HOME)
    box = box_from_outline(camera.pose, Table(), [(0, 0), (320, 0), (160, 240)], 0.02)
    assert np.isfinite(box.corners_m).all()


@examples(25)
@given(st.data())
def test_a_damaged_file_is_refused_by_name_or_usable(placed, data):
    sound = placed[1]
    edited = altered(yaml.safe_load(sound)).map(lambda form: yaml.safe_dump(form).encode())
    try:
        use(placed, data.draw(damaged(sound) | edited))
    except (InputError, CalibrationError) as error:
        assert "rig-camera.yaml" in str(error)


@pytest.mark.parametrize("size_px", [[320, 241], [10**6, 10**6], [10**400, 1]])
def test_a_size_that_is_not_the_pictures_is_refused(placed, size_px):
    content = yaml.safe_dump(yaml.safe_load(placed[1]) | {"size_px": size_px})
    with pytest.raises(CalibrationError, match=r"rig-camera\.yaml: .*size_px"):
        use(placed, content.encode())
