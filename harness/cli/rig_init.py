"""Find the arm, its calibration and the cameras, and write a new rig file."""

import argparse
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.calibrating import file_calibration, with_gripper_checked
from firstlaw.harness.cli.terminal import attended, plain, say, say_json, warn
from firstlaw.harness.supervisor.stop import fresh_line
from firstlaw.robots.errors import CalibrationError, RigFault

OPTIONAL_LINES = """\
# A camera may also be {source: 1, width: 640, height: 480, rotate: 180}.
# home: {shoulder_pan: 0, shoulder_lift: -102}   # where the arm goes limp; the rest is the folded pose
# limits: {gripper: [40, 100]}                   # narrower than the calibration
# speed_deg_s: 45
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", help="such as /dev/ttyACM0 or COM4 (default: ping each USB serial port)"
    )
    parser.add_argument(
        "--calibration",
        metavar="FILE|ID",
        help="default: the one of lerobot's that the servos hold",
    )
    for name in ("wrist", "fixed"):
        parser.add_argument(
            f"--{name}", metavar="CAMERA", help="an index, a device or a file (default: ask)"
        )


def run(args: argparse.Namespace) -> int:
    import yaml

    from firstlaw.harness.rigs.file import own_calibration

    if os.path.lexists(args.rig):
        raise InputError(
            f"{args.rig} already exists, and was left as it is. Edit it, or name another with --rig."
        )
    port, calibration = _find_arm(args)
    cameras = _find_cameras(args)
    content = {
        "port": port,
        "calibration": calibration or own_calibration(args.rig),
        "cameras": cameras,
    }
    args.rig.parent.mkdir(parents=True, exist_ok=True)
    with args.rig.open("x", encoding="utf-8") as file:
        file.write(
            (text := yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=1000))
            + OPTIONAL_LINES
        )
    step = f"firstlaw rig {'check' if calibration else 'calibrate'}"
    step += "" if args.rig == Path("rig.yaml") else f" --rig {args.rig}"
    if args.json:
        say_json({"rig": str(args.rig), **content, "calibrated": bool(calibration), "next": step})
    else:
        say(f"Wrote {args.rig}:\n\n{text}")
        say(("" if calibration else "No calibration file matches these servos. ") + f"Next: {step}")
    return 0


def _find_arm(args: argparse.Namespace) -> tuple[str, str | None]:
    from firstlaw.harness.rigs import discovery
    from firstlaw.harness.rigs.file import locate_calibration, port_name
    from firstlaw.robots.so101.calibration import lerobot_calibrations, load_calibration

    if args.calibration:
        files = [load_calibration(locate_calibration(args.calibration, Path())).path]
    else:
        files = [*sorted((args.rig.parent / "calibration").glob("*.json")), *lerobot_calibrations()]
    ports = _answering_ports(args.port and port_name(args.port, Path()))
    matches = {port: next(discovery.matching_calibrations(port, files), None) for port in ports}
    ports = [port for port in ports if matches[port]] or ports
    port = (
        ports[0] if len(ports) == 1 else _choose("Which port is the follower arm", ports, "--port")
    )
    if args.calibration and not matches[port]:
        cure = "Check that the arm is powered, or leave out --calibration."
        raise CalibrationError(f"{files[0]} is not what the six servos on {port} hold. {cure}")
    if (match := matches[port]) and attended():
        match = _for_this_gripper(port, match, args.rig)
    return discovery.lasting_port(port), _path_from(args.rig, match) if match else None


def _for_this_gripper(port: str, path: Path, rig_path: Path) -> Path:
    """A mirrored gripper gets a corrected copy, so that lerobot's own file stays as it is."""
    from firstlaw.harness.rigs.file import own_calibration
    from firstlaw.robots.so101.calibration import load_calibration

    found = load_calibration(path)
    if (checked := with_gripper_checked(port, found)) != found:
        file_calibration(checked, path := rig_path.parent / own_calibration(rig_path))
    return path


def _answering_ports(named: str | None) -> list[str]:
    from firstlaw.harness.rigs import discovery
    from firstlaw.robots.so101.roll_call import probe

    if named:
        if not probe(named):
            warn(
                f"No servo answers on {named}. Check the power; new servos need `firstlaw rig calibrate --motors`."
            )
        return [named]
    ports, problems = discovery.ports_with_servos(discovery.usb_ports())
    if not ports:
        found = " ".join(problems) or "There is no USB serial port."
        raise RigFault(f"{found} Plug in the arm's USB cable and its power supply, or give --port.")
    return ports


def _find_cameras(args: argparse.Namespace) -> dict[str, str | int]:
    from firstlaw.harness.rigs.discovery import lasting_camera
    from firstlaw.harness.rigs.file import camera_source, require_distinct
    from firstlaw.robots.cameras.setup import CameraSetup

    folder = args.rig.parent / "calibration" / "cameras"
    typed = {"wrist": args.wrist, "fixed": args.fixed}
    setups = {
        name: CameraSetup(name, camera_source(text, Path())) for name, text in typed.items() if text
    }
    if len(setups) < len(typed):
        indices = _photograph_every_camera(folder, needed=len(typed) - len(setups))
        for name in (name for name in typed if name not in setups):
            taken = {setup.device for setup in setups.values()}
            free = [str(index) for index in indices if CameraSetup(name, index).device not in taken]
            setups[name] = CameraSetup(
                name, int(_choose(f"Which is the {name} camera", free, f"--{name}"))
            )
    require_distinct(setups["wrist"], setups["fixed"], args.rig)
    sources: dict[str, str | int] = {}
    for name in typed:
        _photograph(name, source := setups[name].source, folder / f"{name}.jpg")
        if isinstance(source, int):
            sources[name] = lasting_camera(source)
        elif source.parent == Path("/dev") and source.name.removeprefix("video").isdecimal():
            sources[name] = lasting_camera(int(source.name.removeprefix("video")))
        else:
            sources[name] = _path_from(args.rig, source)
    return sources


def _photograph_every_camera(folder: Path, needed: int) -> list[int]:
    from firstlaw.harness.rigs.discovery import camera_indices
    from firstlaw.robots.cameras.capture import permission_cure

    working = []
    for index in camera_indices():
        with suppress(RigFault):
            _photograph("next", index, picture := folder / f"camera-{index}.jpg")
            warn(f"Camera {index} sees {picture}")
            working.append(index)
    if len(working) < needed:
        cure = "Plug both in and close other programs that use them, or give --wrist and --fixed."
        problem = f"{len(working)} of the two cameras gave a picture."
        raise RigFault(f"{problem} {permission_cure()} {cure}")
    return working


def _photograph(name: str, source: int | Path, picture: Path) -> None:
    from firstlaw.robots.cameras.camera import open_camera
    from firstlaw.robots.cameras.setup import CameraSetup

    with open_camera(CameraSetup(name, source)) as camera:
        jpeg = camera.order()()
    picture.parent.mkdir(parents=True, exist_ok=True)
    picture.write_bytes(jpeg)


def _choose(question: str, choices: Sequence[str], option: str) -> str:
    while (
        attended()
        and (answer := fresh_line(plain(f"{question}? Type one of {', '.join(choices)}: ")))
        is not None
    ):
        for choice in choices:
            if answer.casefold() == choice.casefold():
                return choice
    raise InputError(f"{question}? Run this again with {option} and one of {', '.join(choices)}.")


def _path_from(rig_path: Path, path: Path) -> str:
    """Relative if it lies in the rig's folder, so that the folder can be moved."""
    path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(rig_path.parent))  # noqa: PTH100
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
