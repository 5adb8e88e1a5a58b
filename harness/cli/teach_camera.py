"""`firstlaw rig teach` with no task: the steps that place the fixed camera."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from firstlaw.gate.files import write_whole
from firstlaw.harness.cli.teach_prompts import limp_arm, retried
from firstlaw.harness.cli.terminal import ask, say, say_json, warn
from firstlaw.harness.rigs.file import RigFile, require_camera_files
from firstlaw.harness.rigs.taught import save_camera, save_table
from firstlaw.harness.rigs.teaching import fit_table, tip_m
from firstlaw.robots.cameras.pair import open_cameras
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.frames import Cameras, Image, decode_image, encode_jpeg
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Table
from firstlaw.robots.seeing.placed_camera import PlacedCamera, draw_arm
from firstlaw.robots.seeing.placing import (
    LaidSheet,
    fit_camera,
    locate_sheet,
    require_unmoved,
    whole_sheet,
)
from firstlaw.robots.seeing.sheet import PAGE_MM, draw_sheet, find_sheet


class _Shot(NamedTuple):
    """The arm's pose, and the fixed camera's picture at that moment."""

    pose: Pose
    picture: bytes

    @property
    def image(self) -> Image:
        return decode_image(self.picture)


_Shoot = Callable[[str], _Shot]


def teach_camera(rig: RigFile, as_json: bool) -> None:
    calibration = rig.load_calibration()
    require_camera_files(rig)
    warn(f"Print {_write_sheet(rig)}, as large as the page allows.")
    # Both cameras run, as in a trial, because sharing a USB bus can change a camera's mode.
    with (
        limp_arm(rig.port, calibration) as read_pose,
        open_cameras(rig.wrist, rig.fixed) as cameras,
    ):
        cameras.capture()
        shoot = partial(_shoot, read_pose, cameras)
        bare = retried(partial(_bare_table, shoot))
        sheet, table, touches = retried(partial(_touch_sheet, shoot))
        warn("\n4. Lay the sheet on a book, and tilt it 20 to 30 degrees towards the camera.")
        pose = retried(lambda: fit_camera(sheet, table, shoot("Hold it still").image))
    camera = PlacedCamera(pose, bare.picture, bare.pose)
    camera.require_landmarks([(touch.image, touch.pose) for touch in touches])
    overlay = rig.folder / f"{rig.path.stem}-camera-check.jpg"
    pictures = [draw_arm(shot.image, pose, shot.pose) for shot in (bare, touches[-1])]
    write_whole(overlay, encode_jpeg(np.hstack(pictures)))
    files = save_table(rig, calibration.digest, table), save_camera(rig, calibration.digest, camera)
    _report(camera, sheet, table, [*files, overlay], as_json)


def _write_sheet(rig: RigFile) -> Path:
    path, page, pdf = rig.folder / "sheet.pdf", Pillow.fromarray(draw_sheet()), io.BytesIO()
    dots_per_inch = page.width / PAGE_MM[0] * 25.4
    page.convert("L").save(pdf, "PDF", resolution=dots_per_inch, quality=90, title="firstlaw")
    write_whole(path, pdf.getvalue())
    return path


def _shoot(read_pose: Callable[[], Pose], cameras: Cameras, what_to_do: str) -> _Shot:
    ask(f"  {what_to_do}, then Enter: ")
    return _Shot(read_pose(), cameras.capture().fixed)


def _bare_table(shoot: _Shoot) -> _Shot:
    warn("\n1. Clear the table and fold the arm. On a plain table, leave a few crosses of tape.")
    bare = shoot("Step out of view")
    if find_sheet(bare.image):
        raise CalibrationError("The sheet is in view. Take it away for this first picture.")
    return bare


def _touch_sheet(shoot: _Shoot) -> tuple[LaidSheet, Table, list[_Shot]]:
    warn("\n2. Tape the sheet flat on the table, 5 to 10 cm in front of the arm's base.")
    corners = retried(lambda: whole_sheet(shoot("Turn the arm aside").image))
    warn("\n3. Touch the middle of each mark, with the gripper pointing down.")
    touches = []
    for number in (1, 2, 3, 4):
        touches.append(shoot(f"Touch mark {number}"))
        require_unmoved(corners, touches[-1].image)
    table = fit_table([touch.pose for touch in touches])
    return locate_sheet(corners, [tip_m(touch.pose) for touch in touches]), table, touches


def _report(
    camera: PlacedCamera, sheet: LaidSheet, table: Table, files: list[Path], as_json: bool
) -> None:
    position_m = camera.pose.position_m.round(4).tolist()
    if as_json:
        measured = {"camera_m": position_m, "touch_error_m": round(sheet.error_m, 4)}
        paths = [str(file) for file in files]
        say_json({"table_z_m": round(table.z_m, 4), **measured, "props": {}, "files": paths})
        return
    forward, left, up = (round(metres * 100) for metres in position_m)
    ahead = f"{forward} cm in front of" if forward >= 0 else f"{-forward} cm behind"
    aside = f"{left} cm to its left" if left >= 0 else f"{-left} cm to its right"
    say(f"\nThe camera is {ahead} the arm's base, {aside}, and {up} cm up.")
    say(f"The touches fit the sheet within {sheet.error_m * 1000:.0f} mm.")
    say(f"Saved {files[0]} and {files[1]}.")
    say(f"Look at {files[2]}: the pink outline must follow the arm.", "bold")
