"""The steps that `rig init` and `rig calibrate` share."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.files import write_whole
from firstlaw.harness.cli.terminal import warn
from firstlaw.harness.supervisor.stop import fresh_line

if TYPE_CHECKING:
    from firstlaw.robots.so101.calibration import Calibration


def file_calibration(calibration: "Calibration", path: Path) -> None:
    if path.exists():
        kept = path.replace(path.with_name(f"{path.name}.{datetime.now():%Y%m%d-%H%M%S}.old"))
        warn(f"Kept the previous file as {kept}.")
    write_whole(path, calibration.to_json())
    warn(f"Filed the calibration as {path}.")


def with_gripper_checked(port: str, calibration: "Calibration") -> "Calibration":
    """The calibration, with its gripper reversed if that was built mirrored. Only reads."""
    from firstlaw.robots.so101.health import AT_GRIPPER_END
    from firstlaw.robots.so101.roll_call import survey

    # A gripper under torque cannot be moved by hand.
    while not survey(port, calibration)[-1].holding:
        _ask("Close the gripper by hand until its jaws touch, then press Enter: ")
        opening = survey(port, calibration)[-1].value
        if opening is not None and opening <= AT_GRIPPER_END:
            break
        if opening is None or opening < 100 - AT_GRIPPER_END:
            warn("The gripper does not read as closed.")
        elif _ask("It reads as wide open. If its jaws do touch, type closed: ") == "closed":
            warn("This gripper is mirrored, so its calibration is reversed.")
            return calibration.with_gripper_reversed()
    return calibration


def _ask(prompt: str) -> str:
    if (answer := fresh_line(prompt)) is None:
        raise KeyboardInterrupt
    return answer.casefold()
