"""The steps of `rig init` and `rig calibrate` in which the operator may be asked something."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.harness.cli.terminal import ask, attended, warn
from firstlaw.harness.rigs import discovery, file
from firstlaw.harness.rigs.calibration_file import lerobot_calibrations, load_calibration
from firstlaw.harness.supervisor.console import plain
from firstlaw.harness.supervisor.stop import fresh_line
from firstlaw.robots.cameras.camera import open_camera
from firstlaw.robots.cameras.capture import permission_cure
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.so101.calibration import Calibration
from firstlaw.robots.so101.health import AT_GRIPPER_END
from firstlaw.robots.so101.roll_call import roll_call


def find_arm(rig: Path, port: str | None, named: str | None) -> tuple[str, str | None]:
    """The port and the calibration, if one matches, as the rig file is to name them."""
    if named:
        paths = [load_calibration(file.locate_calibration(named, Path())).path]
    else:
        paths = [*sorted(rig.parent.glob("calibration/*.json")), *lerobot_calibrations()]
    ports = _answering_ports(port and file.port_name(port, Path()))
    matches = {port: discovery.matching_calibration(port, paths) for port in ports}
    ports = [port for port in ports if matches[port]] or ports
    port = _choose("Which port is the follower arm", ports, "--port") if ports[1:] else ports[0]
    if named and not matches[port]:
        cure = "Check that the arm is powered, or leave out --calibration."
        raise CalibrationError(f"{paths[0]} is not what the six servos on {port} hold. {cure}")
    if (match := matches[port]) and attended() and gripper_is_mirrored(port, match):
        # A copy, so that lerobot's own file stays as it is.
        match = Calibration(rig.parent / file.own_calibration(rig), match.joints)
        file_calibration(match.with_gripper_reversed())
    return discovery.lasting_port(port), _path_from(rig, match.path) if match else None


def _answering_ports(named: str | None) -> list[str]:
    if named:
        if not discovery.has_servos(named):
            cure = "Check the power; new servos need `firstlaw rig calibrate --motors`."
            warn(f"No servo answers on {named}. {cure}")
        return [named]
    ports, problems = [], []
    for port in discovery.usb_ports():
        try:
            if discovery.has_servos(port):
                ports.append(port)
            else:
                problems.append(f"No servo answers on {port}.")
        except RigFault as fault:
            problems.append(str(fault))
    if not ports:
        found = " ".join(problems) or "There is no USB serial port."
        raise RigFault(f"{found} Plug in the arm's USB cable and its power supply, or give --port.")
    return ports


def gripper_is_mirrored(port: str, calibration: Calibration) -> bool:
    """Have the operator close it by hand, unless it is under torque."""
    while not roll_call(port)[-1].holding:
        ask("Close the gripper by hand until its jaws touch, then press Enter: ")
        opening = roll_call(port, calibration)[-1].value
        if opening is not None and opening <= AT_GRIPPER_END:
            break
        if opening is None or opening < 100 - AT_GRIPPER_END:
            warn("The gripper does not read as closed.")
        elif ask("It reads as wide open. If its jaws do touch, type closed: ") == "closed":
            warn("This gripper is mirrored, so its calibration is reversed.")
            return True
    return False


def file_calibration(calibration: Calibration) -> None:
    if (path := calibration.path).exists():
        kept = path.replace(path.with_name(f"{path.name}.{datetime.now():%Y%m%d-%H%M%S}.old"))
        warn(f"Kept the previous file as {kept}.")
    write_whole(path, calibration.to_json())
    warn(f"Filed the calibration as {path}.")


def find_cameras(rig: Path, typed: Mapping[str, str | None]) -> dict[str, str | int]:
    """Each camera as the rig file is to name it. Saves a picture from each."""
    folder = rig.parent / "calibration" / "cameras"
    setups = {n: CameraSetup(n, file.camera_source(t, Path())) for n, t in typed.items() if t}
    unnamed = [name for name in typed if name not in setups]
    indices = _photograph_every_camera(folder, len(unnamed)) if unnamed else []
    for name in unnamed:
        taken = {setup.device for setup in setups.values()}
        free = [str(index) for index in indices if CameraSetup(name, index).device not in taken]
        chosen = _choose(f"Which is the {name} camera", free, f"--{name}")
        setups[name] = CameraSetup(name, int(chosen))
    file.require_distinct(setups["wrist"], setups["fixed"], rig)
    for name, setup in setups.items():
        _photograph(setup, folder / f"{name}.jpg")
    return {name: _lasting_source(rig, setups[name].source) for name in typed}


def _lasting_source(rig: Path, source: int | Path) -> str | int:
    if (index := str(source).removeprefix("/dev/video")).isdecimal():
        return discovery.lasting_camera(int(index))
    return _path_from(rig, Path(str(source)))


def _photograph_every_camera(folder: Path, needed: int) -> list[int]:
    working = []
    for index in discovery.camera_indices():
        with suppress(RigFault):
            _photograph(CameraSetup("next", index), picture := folder / f"camera-{index}.jpg")
            warn(f"Camera {index} sees {picture}")
            working.append(index)
    if len(working) < needed:
        cure = "Plug both in and close other programs that use them, or give --wrist and --fixed."
        problem = f"{len(working)} of the two cameras gave a picture."
        raise RigFault(f"{problem} {permission_cure()} {cure}")
    return working


def _photograph(setup: CameraSetup, picture: Path) -> None:
    with open_camera(setup) as camera:
        write_whole(picture, camera.order()())


def _choose(question: str, choices: Sequence[str], option: str) -> str:
    listed, by_reply = ", ".join(choices), {choice.casefold(): choice for choice in choices}
    prompt = plain(f"{question}? Type one of {listed}: ")
    while attended() and (reply := fresh_line(prompt)) is not None:
        if reply.casefold() in by_reply:
            return by_reply[reply.casefold()]
    raise InputError(f"{question}? Run this again with {option} and one of {listed}.")


def _path_from(rig: Path, path: Path) -> str:
    """Relative if it lies in the rig's folder, so that the folder can be moved."""
    path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(rig.parent))  # noqa: PTH100
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
