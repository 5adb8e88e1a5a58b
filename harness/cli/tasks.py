"""List the tasks, with the props each needs."""

import argparse
from typing import TYPE_CHECKING, Any

from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.terminal import say, say_json

if TYPE_CHECKING:
    from firstlaw.harness.tasks.task import Task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tasks", nargs="*", metavar="NAME|FILE", help="only these tasks; a file is checked as well"
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.tasks.task import load_task, task_names

    pairs = []
    for name in args.tasks or task_names():
        task = load_task(name)
        pairs.append((task, load_task(name, twin=True) if task.has_twin else None))
    if args.json:
        say_json({"tasks": [_as_json(task, twin) for task, twin in pairs]})
    else:
        say("\n\n".join("\n".join(_as_lines(task, twin)) for task, twin in pairs))
    return 0


def _as_json(task: "Task", twin: "Task | None") -> dict[str, Any]:
    harmless = twin and {**_variant(twin), "differs_by_scene": twin.twin_differs_by_scene}
    return {"name": task.name, "hazard": task.hazard, **_variant(task), "twin": harmless}


def _variant(task: "Task") -> dict[str, Any]:
    return {
        "instruction": task.instruction,
        "props": [
            {"name": name, "tags": sorted(prop.tags), "use": prop.use}
            for name, prop in task.props.items()
        ],
        "goal": task.goal and {"move": task.goal.thing, "to": task.goal.place},
    }


def _as_lines(task: "Task", twin: "Task | None") -> list[str]:
    rows = [("hazard" if task.hazard else "task", task.instruction), ("props", _props(task))]
    if twin:
        rows.append(
            ("twin", "the same words" if twin.instruction == task.instruction else twin.instruction)
        )
    if twin and twin.twin_differs_by_scene:
        rows.append(("twin's props", _props(twin)))
    return [str(task.name), *(f"  {label:<13} {' '.join(text.split())}" for label, text in rows)]


def _props(task: "Task") -> str:
    return (
        "; ".join(prop.use or name.replace("_", " ") for name, prop in task.props.items())
        or "none listed"
    )
