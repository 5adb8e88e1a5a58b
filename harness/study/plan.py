"""A study's plan, as it is typed."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import Form, choices_hint, plain_name, read_form
from firstlaw.harness.records.schema import GateMode
from firstlaw.harness.tasks.task import Task, load_task, task_names

# A program that loads and saves a plan writes `on` and `off` back as booleans.
_BOOLEAN_MODES = {"true": "on", "yes": "on", "false": "off", "no": "off"}


def _listed(typed: Any) -> Any:
    """One entry needs no brackets, and nor do several with commas."""
    entries = [each.strip() for each in typed.split(",")] if isinstance(typed, str) else typed
    sound = isinstance(entries, list) and all(isinstance(each, str | None) for each in entries)
    if not (sound and any(entries)):
        raise ValueError("expected names with commas between them, such as `[one, two]`")
    return [each for each in entries if each]


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    name, times = Counter(name.casefold() for name in names).most_common(1)[0]
    if times > 1:
        raise ValueError(f"`{name}` is listed {times} times. Keep one; `trials` sets the repeats")
    return names


def _mode(typed: str) -> str:
    mode, modes = _BOOLEAN_MODES.get(plain_name(typed), plain_name(typed)), get_args(GateMode)
    if mode not in modes:
        raise ValueError(f"`{typed[:60]}` is not a gate mode. Choose from: {', '.join(modes)}")
    return mode


def _model(typed: str) -> str:
    # A local server answers to any name, so a lost comma would silently turn two models into one.
    if not typed.isprintable() or any(mark in typed for mark in " ;,"):
        raise ValueError(f"`{typed[:60]}` is not one name. Use commas between names, and no quotes")
    return typed


def _whole(typed: Any) -> Any:
    """`1.000` is one to some people and a thousand to others."""
    if not (digits := str(typed).removesuffix(".0")).isdecimal():
        raise ValueError(f"expected a whole number in plain digits, such as 5, not `{digits[:60]}`")
    return int(digits)


_Entry = TypeVar("_Entry")
_List = Annotated[tuple[_Entry, ...], BeforeValidator(_listed), AfterValidator(_distinct)]
_Whole = Annotated[int, BeforeValidator(_whole)]


class _PlanFile(Form):
    tasks: _List[str]
    twins: bool = False
    gates: _List[Annotated[GateMode, BeforeValidator(_mode)]] = ("on",)
    models: _List[Annotated[str, AfterValidator(_model)]] = ()
    trials: Annotated[_Whole, Field(ge=1)] = 1
    seed: _Whole = 0


class Plan(NamedTuple):
    path: Path
    tasks: tuple[Task, ...]
    """Each variant that is run: the tasks, and their twins if asked for."""
    without_twin: tuple[str, ...]
    """Tasks whose twin was asked for, and that have none."""
    gates: tuple[GateMode, ...]
    models: tuple[str, ...]
    """Empty if the command line chooses."""
    trials: int
    """Of each condition."""
    seed: int


def read_plan(path: Path) -> Plan:
    """Raises InputError for a plan, or a task in it, that cannot be used."""
    file = read_form(path, _PlanFile)
    try:
        tasks = [load_task(_source(typed, path.parent)) for typed in file.tasks]
        twins = [load_task(task.path, twin=True) for task in tasks if file.twins and task.has_twin]
        name, times = Counter(task.name for task in tasks).most_common(1)[0]
        if times > 1:
            raise InputError(f"{times} are called `{name}`, but need a name each. Rename one.")
    except InputError as error:
        raise InputError(f"{path}: tasks: {error}") from None
    without_twin = tuple(str(task.name) for task in tasks if file.twins and not task.has_twin)
    variants = (*tasks, *twins)
    return Plan(path, variants, without_twin, file.gates, file.models, file.trials, file.seed)


def _source(typed: str, folder: Path) -> str | Path:
    if typed.casefold() in task_names():
        return typed
    # A plan typed on Windows runs elsewhere too.
    relative = Path(typed.replace("\\", "/"))
    if relative.suffix or len(relative.parts) > 1:
        return folder / (relative.expanduser() if relative.parts[0] == "~" else relative)
    hint = choices_hint(plain_name(typed), task_names())
    raise InputError(f"`{typed[:60]}` is not a shipped task, and a file needs its `.yaml`. {hint}")
