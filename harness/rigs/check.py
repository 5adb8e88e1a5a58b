"""Tests each part of a rig without writing to a servo. One that fails never hides the others."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from PIL import Image

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.harness.rigs.file import RigFile
from firstlaw.harness.rigs.taught import load_table
from firstlaw.robots.cameras.camera import Camera, open_camera
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.roll_call import ServoReport, roll_call

RATE_SAMPLE_S = 1.0
MIN_FRAME_RATE = 4.0


class PartReport(NamedTuple):
    part: str
    summary: str
    problems: tuple[str, ...] = ()
    """Each names its cure."""
    measured: dict[str, object] | None = None


def check_rig(rig: RigFile) -> list[PartReport]:
    """The cameras run together, as in a trial, since two may overload one USB bus."""
    with (
        open_camera(rig.wrist) as wrist,
        open_camera(rig.fixed) as fixed,
        ThreadPoolExecutor() as pool,
    ):
        cameras = pool.map(_check_camera, (rig.wrist, rig.fixed), (wrist, fixed))
        return [*_check_arm(rig), *cameras]


def _check_arm(rig: RigFile) -> Iterator[PartReport]:
    try:
        calibration = load_calibration(rig.calibration_path())
    except CalibrationError as error:
        calibration = None
        yield PartReport("calibration", "unusable", (str(error),))
    try:
        servos = roll_call(rig.port, calibration)
    except RigFault as fault:
        servos = []
        yield PartReport("port", rig.port, (str(fault),))
    else:
        yield PartReport("port", rig.port)
    yield from map(_report_servo, servos)
    if calibration:
        yield _report_calibration(calibration, servos)
        yield _check_home(rig)
        yield _check_table(rig, calibration)


def _report_servo(servo: ServoReport) -> PartReport:
    measured = servo._asdict()
    del measured["joint"], measured["problems"], measured["disagreement"]
    if not servo.present:
        return PartReport(servo.joint, "no answer", servo.problems, measured)
    mode = "position mode" if servo.mode == 0 else f"mode {servo.mode}"
    torque = "holding" if servo.holding else "limp"
    summary = f"{servo.voltage_v:.1f} V, {servo.temperature_c} C, {mode}, {torque}"
    return PartReport(servo.joint, summary, servo.problems, measured)


def _report_calibration(calibration: Calibration, servos: list[ServoReport]) -> PartReport:
    measured: dict[str, object] = {"path": str(calibration.path), "hash": calibration.digest}
    problems = tuple(servo.disagreement for servo in servos if servo.disagreement)
    if problems:
        finding = "but not the one in"
    elif servos and all(servo.present for servo in servos):
        finding = "and matches"
    else:
        finding = "not compared with all"
    return PartReport("calibration", f"plausible, {finding} the servos", problems, measured)


def _check_home(rig: RigFile) -> PartReport:
    try:
        rig.load_calibration()
    except InputError as error:
        return PartReport("home and limits", "beyond the calibration", (str(error),))
    if not rig.home:
        return PartReport("home and limits", "no home: a trial returns to where it began")
    folded = "folded" if rig.home_is_folded else "NOT folded: the arm must lie on a support there"
    return PartReport("home and limits", f"home is {folded}")


def _check_table(rig: RigFile, calibration: Calibration) -> PartReport:
    try:
        table = load_table(rig, calibration.digest)
    except (CalibrationError, InputError) as error:
        return PartReport("table", "unusable", (str(error),))
    taught = f"taught, at {table.z_m * 1000:.0f} mm"
    summary = taught if table.measured else "not taught: taken to be under the base"
    return PartReport("table", summary, (), {"z_m": table.z_m, "taught": table.measured})


def _check_camera(setup: CameraSetup, camera: Camera) -> PartReport:
    try:
        frame = camera.order()()
        rate = camera.frame_rate(RATE_SAMPLE_S)
    except RigFault as fault:
        return PartReport(f"{setup.name} camera", "no picture", (str(fault),))
    width, height = Image.open(io.BytesIO(frame)).size
    problems = []
    if setup.live and rate is not None and rate < MIN_FRAME_RATE:
        problems.append(
            f"{setup} is too slow. Add light, ask for a smaller size, or give it its own USB port."
        )
    pace = "a still image" if rate is None else f"{rate:.1f} frames a second"
    measured: dict[str, object] = {"width": width, "height": height, "fps": rate and round(rate, 1)}
    return PartReport(
        f"{setup.name} camera", f"{width}x{height}, {pace}", tuple(problems), measured
    )
