"""Tests that a placed camera is still there, and that a model's outlines land where they should."""

from collections.abc import Iterator

import cv2
import numpy as np

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.gate.model import Model, ModelError
from firstlaw.gate.replies import UnreadableReply
from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.harness.rigs.check import PartReport
from firstlaw.harness.rigs.file import RigFile
from firstlaw.harness.rigs.taught import load_camera
from firstlaw.harness.supervisor.survey import seen_things, survey_request
from firstlaw.robots.cameras.pair import open_cameras
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.frames import Image, decode_image, encode_jpeg
from firstlaw.robots.layout import CORNERS, Array, upright_box
from firstlaw.robots.seeing.outlines import draw_outlines, outline_of
from firstlaw.robots.seeing.placed_camera import PlacedCamera

_CUBE_M = 0.05
# Far from the diagonal, so that an answer as (y, x), or from 0 to 1000, misses the cube.
_CUBE_AT = (0.3, 0.7)
_TOLERANCE = 0.02
"""Of the picture's longer side: 13 pixels at 640x480."""
_OTHER_MODEL = "Choose a model that can point at things in a picture."


def check_seeing(rig: RigFile, model: Model | None) -> Iterator[PartReport]:
    try:
        digest = load_calibration(rig.calibration_path()).digest
    except CalibrationError:
        return  # It has a report of its own.
    try:
        camera = load_camera(rig, digest)
        if camera is None:
            yield PartReport("camera's place", "not taught: run `firstlaw rig teach` to see props")
            return
        with open_cameras(rig.wrist, rig.fixed) as cameras:
            camera.check(cameras.capture(), camera.arm_pose)
    except (CalibrationError, InputError, RigFault) as error:
        yield PartReport("camera's place", "not confirmed", (str(error),))
        return
    yield PartReport("camera's place", "as it was taught")
    if model:
        yield _check_survey(rig, camera, model)


def _check_survey(rig: RigFile, camera: PlacedCamera, model: Model) -> PartReport:
    size_px, tags = camera.pose.size_px, load_axioms("robot").tags
    image, cube_px = _bare_table_with_a_cube(camera)
    try:
        reply = model.complete(survey_request(encode_jpeg(image), size_px, tags))
        things = seen_things(reply, size_px, tags)
    except UnreadableReply as error:
        return PartReport("survey", "unreadable", (f"{error} {_OTHER_MODEL}",))
    except ModelError as error:
        return PartReport("survey", "no answer", (f"At the survey: {error}",))
    path = rig.folder / f"{rig.path.stem}-survey-check.jpg"
    write_whole(path, encode_jpeg(draw_outlines(image, [(t.name, t.outline) for t in things])))
    miss_px = min((_miss_px(np.array(thing.outline), cube_px) for thing in things), default=None)
    measured: dict[str, object] = {"miss_px": miss_px, "cost_usd": reply.usage.cost_usd}
    if miss_px is not None and miss_px <= _TOLERANCE * max(size_px):
        return PartReport("survey", f"outlined a test cube within {miss_px} px", (), measured)
    problem = f"No outline fits the red test cube: see {path}. {_OTHER_MODEL}"
    return PartReport("survey", "missed a test cube", (problem,), measured)


def _bare_table_with_a_cube(camera: PlacedCamera) -> tuple[Image, Array]:
    """The camera's own picture with a red cube drawn into it, and that cube's outline."""
    image, pose = decode_image(camera.picture), camera.pose
    centre_m = pose.cast(np.multiply(pose.size_px, _CUBE_AT), _CUBE_M / 2)
    cube = upright_box(centre_m, [_CUBE_M / 2] * 3, 20)
    corners_px = pose.project(cube.corners_m)
    towards_camera_m = (pose.position_m - centre_m) @ cube.rotation
    for axis, red in enumerate((175, 140, 220)):
        face_px = corners_px[CORNERS[:, axis] == np.sign(towards_camera_m[axis])]
        face = cv2.convexHull(np.rint(face_px).astype(np.int32))
        cv2.fillConvexPoly(image, face, (red // 5, red // 5, red), cv2.LINE_AA)
    return image, outline_of(pose, cube)


def _miss_px(outline_px: Array, true_px: Array) -> int:
    """The largest error in the four sides of the bounding box."""
    errors_px = [end(outline_px, axis=0) - end(true_px, axis=0) for end in (np.min, np.max)]
    return round(float(np.abs(errors_px).max()))
