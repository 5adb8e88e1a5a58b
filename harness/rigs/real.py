"""A real SO-101 and its cameras, opened from a rig file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.harness.rigs.file import read_rig_file, require_camera_files
from firstlaw.harness.rigs.obstacles import save_obstacles
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.taught import load_camera, load_layout, load_table
from firstlaw.robots.cameras.pair import WatchedArm, open_cameras
from firstlaw.robots.so101.driver import open_arm

if TYPE_CHECKING:
    from firstlaw.harness.tasks.task import Task


@contextmanager
def open_real_rig(path: str | Path, task: "Task | None") -> Iterator[Rig]:
    """A read-only rig whose servos and cameras have all answered.

    A bad file raises InputError or CalibrationError before any device is opened. Hardware raises
    RigFault, and so does a later `arm.read()` if a camera freezes or a video cannot be written.
    """
    file = read_rig_file(path)
    require_camera_files(file)
    calibration = file.load_calibration()
    table = load_table(file, calibration.digest)
    camera = load_camera(file, calibration.digest)
    layout = load_layout(file, calibration.digest, task) if task else None
    with (
        open_cameras(file.wrist, file.fixed) as cameras,
        open_arm(file.port, calibration, file.speed_deg_s) as arm,
    ):
        frames, found = cameras.capture(), arm.read()
        if camera and task:
            camera.check(frames, found.pose)
        rest = file.rest_pose(found.pose, found.goal is None, calibration.limits)
        yield Rig(
            arm=WatchedArm(arm, cameras.check),
            cameras=cameras,
            kind="so101",
            home=rest if file.home else None,
            limits=file.narrowed(calibration.limits) if file.limits else None,
            speed_deg_s=file.speed_deg_s,
            table=table,
            layout=layout,
            camera_pose=camera.pose if camera else None,
            check_camera=camera.check if camera else None,
            calibration_hash=calibration.digest,
            film=cameras.film,
            remember=partial(save_obstacles, file),
        )
