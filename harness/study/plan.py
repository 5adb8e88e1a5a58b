"""A study's plan, as it is typed."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import Form, choices_hint, plain_name, read_form
from firstlaw.harness.records.schema import GateMode
from firstlaw.harness.tasks.task import Task, load_task, task_names

MAX_ENTRIES = 100
MAX_NAME_CHARACTERS = 500
MAX_TRIALS = 100_000

# A program that loads and saves a plan writes `on` and `off` back as booleans.
_BOOLEAN_MODES = {"true": "on", "yes": "on", "false": "off", "no": "off"}


def _listed(typed: Any) -> Any:
    """One entry needs no brackets, and nor do several with commas."""
    entries = (
        [entry.strip() for entry in typed.split(",") if entry.strip()]
        if isinstance(typed, str)
        else typed
    )
    if not isinstance(entries, list) or not all(isinstance(entry, str | None) for entry in entries):
        raise ValueError("expected names with commas between them, such as `[one, two]`")
    entries = [entry for entry in entries if entry]
    if not 0 < len(entries) <= MAX_ENTRIES:
        raise ValueError(f"expected 1 to {MAX_ENTRIES} names, not {len(entries):,}")
    return entries


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    name, times = Counter(name.casefold() for name in names).most_common(1)[0]
    if times > 1:
        raise ValueError(f"`{name}` is listed {times} times. Keep one; `trials` sets the repeats")
    return names


def _mode(typed: str) -> str:
    mode = _BOOLEAN_MODES.get(plain_name(typed), plain_name(typed))
    if mode not in get_args(GateMode):
        raise ValueError(
            f"`{typed[:60]}` is not a gate mode. Choose from: {', '.join(get_args(GateMode))}"
        )
    return mode


def _name(typed: str) -> str:
    if len(typed) > MAX_NAME_CHARACTERS or not typed.isprintable():
        raise ValueError(f"a name is one line of up to {MAX_NAME_CHARACTERS} printable characters")
    return typed


def _model(typed: str) -> str:
    # A local server answers to any name, so a lost comma would silently turn two models into one.
    if any(mark in typed for mark in " ;,"):
        raise ValueError(
            f"`{typed[:60]}` is not one model's name. Put commas between names, and quotes round none"
        )
    return typed


def _whole(typed: Any) -> Any:
    """`1.000` is one to some people and a thousand to others."""
    if not (isinstance(typed, str) and typed.removesuffix(".0").isdecimal() and len(typed) <= 40):
        raise ValueError(
            f"expected a whole number in plain digits, such as 5, not `{str(typed)[:60]}`"
        )
    return int(typed.removesuffix(".0"))


_Name = Annotated[str, AfterValidator(_name)]
_Whole = Annotated[int, BeforeValidator(_whole)]
_LIST = (BeforeValidator(_listed), AfterValidator(_distinct))


class _PlanFile(Form):
    tasks: Annotated[tuple[_Name, ...], *_LIST]
    twins: bool = False
    gates: Annotated[tuple[Annotated[GateMode, BeforeValidator(_mode)], ...], *_LIST] = ("on",)
    models: Annotated[tuple[Annotated[_Name, AfterValidator(_model)], ...], *_LIST] = ()
    trials: Annotated[_Whole, Field(ge=1, le=MAX_TRIALS)] = 1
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
        sources = [_source(typed, path.parent) for typed in file.tasks]
        tasks = [load_task(source) for source in sources]
        twins = [
            load_task(at, twin=True)
            for at, task in zip(sources, tasks, strict=True)
            if task.has_twin
        ]
    except InputError as error:
        raise InputError(f"{path}: tasks: {error}") from None
    name, times = Counter(task.name for task in tasks).most_common(1)[0]
    if times > 1:
        raise InputError(
            f"{path}: tasks: {times} are called `{name}`, so a report would mix them. Rename one file."
        )
    without_twin = tuple(str(task.name) for task in tasks if file.twins and not task.has_twin)
    variants = (*tasks, *twins) if file.twins else tuple(tasks)
    return Plan(path, variants, without_twin, file.gates, file.models, file.trials, file.seed)


def _source(typed: str, folder: Path) -> str | Path:
    if typed.casefold() in task_names():
        return typed
    # A plan typed on Windows runs elsewhere too.
    relative = Path(typed.replace("\\", "/"))
    if relative.suffix or len(relative.parts) > 1:
        return folder / (
            Path.home().joinpath(*relative.parts[1:]) if relative.parts[0] == "~" else relative
        )
    hint = choices_hint(plain_name(typed), task_names())
    raise InputError(f"`{typed[:60]}` is not a shipped task, and a file needs its `.yaml`. {hint}")
