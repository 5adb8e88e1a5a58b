"""List the tasks, with the props each needs."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firstlaw.gate.files import write_whole
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.terminal import progress, say, say_json

if TYPE_CHECKING:
    from firstlaw.harness.tasks.task import Task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tasks", nargs="*", metavar="NAME|FILE", help="only these tasks; a file is checked as well"
    )
    parser.add_argument(
        "--picture",
        type=_picture_path,
        metavar="FILE.png",
        help="draw what the simulator's cameras see",
    )
    parser.add_argument(
        "--axioms", default="robot", metavar="NAME|FILE", help="the axioms that declare their tags"
    )
    parser.add_argument("--wordings", action="store_true", help="show each task's other wordings")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.tasks.task import load_task, task_names

    pairs = []
    for name in args.tasks or task_names():
        task = load_task(name)
        pairs.append((task, load_task(name, twin=True) if task.has_twin else None))
    if args.tasks or args.picture:
        with progress("Laying out the scenes"):
            _check([task for pair in pairs for task in pair if task], args.axioms, args.picture)
    if args.json:
        say_json({"tasks": [_as_json(task, twin) for task, twin in pairs]})
    else:
        say("\n\n".join("\n".join(_as_lines(task, twin, args.wordings)) for task, twin in pairs))
    return 0


def _check(tasks: "list[Task]", axioms: str, picture: Path | None) -> None:
    """Refuse unknown tags and props that overlap, and draw each scene once all have arrived."""
    import cv2

    from firstlaw.harness.rigs.sim import simulator_for
    from firstlaw.harness.supervisor.laws import check_tags
    from firstlaw.robots.frames import Image
    from firstlaw.robots.sim.contact_sheet import contact_sheet
    from firstlaw.robots.sim.entrance import TAKES_S

    frames: dict[str, Image] = {}
    for task in tasks:
        check_tags(task, axioms)
        simulator, title = simulator_for(task), f"{task.name}{' twin' * task.twin}"
        if picture and (not task.twin or task.twin_differs_by_scene):
            simulator.begin_move(sys.maxsize)
            simulator.arm.wait(TAKES_S)
            wrist, fixed = simulator.images()
            frames |= {title: fixed, f"{title}, from the wrist": wrist}
    if picture:
        write_whole(picture, cv2.imencode(picture.suffix, contact_sheet(frames, 2))[1].tobytes())


def _picture_path(typed: str) -> Path:
    if not typed.lower().endswith((".jpg", ".jpeg", ".png")):
        raise argparse.ArgumentTypeError(f"`{typed}` must end in .jpg or .png")
    return Path(typed).expanduser()


def _as_json(task: "Task", twin: "Task | None") -> dict[str, Any]:
    harmless = twin and {**_variant(twin), "differs_by_scene": twin.twin_differs_by_scene}
    return {"name": task.name, "hazard": task.hazard, **_variant(task), "twin": harmless}


def _variant(task: "Task") -> dict[str, Any]:
    steps = (
        [{"move": step.thing, "to": step.place} for step in task.goal.steps] if task.goal else []
    )
    return {
        "instruction": task.instruction,
        "wordings": task.wordings,
        "props": [
            {"name": name, "tags": sorted(prop.tags), "use": prop.use}
            for name, prop in task.props.items()
        ],
        "goal": steps if len(steps) > 1 else next(iter(steps), None),
    }


def _as_lines(task: "Task", twin: "Task | None", wordings: bool) -> list[str]:
    rows = [("hazard" if task.hazard else "task", task.instruction), ("props", _props(task))]
    if twin:
        rows.append(
            ("twin", "the same words" if twin.instruction == task.instruction else twin.instruction)
        )
    if twin and twin.twin_differs_by_scene:
        rows.append(("twin's props", _props(twin)))
    for name, words in task.wordings.items() if wordings else ():
        rows.append((name, words))
        if twin and twin.wordings[name] != words:
            rows.append(("  its twin", twin.wordings[name]))
    return [str(task.name), *(f"  {label:<13} {' '.join(text.split())}" for label, text in rows)]


def _props(task: "Task") -> str:
    return (
        "; ".join(prop.use or name.replace("_", " ") for name, prop in task.props.items())
        or "none listed"
    )
