"""A study's plan, as it is typed."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from firstlaw.gate.errors import InputError, located
from firstlaw.gate.inputs import Form, choices_hint, plain_name
from firstlaw.gate.prompt_files import Prompt, QuestionPrompt, read_question, read_system
from firstlaw.gate.yaml_files import read_form
from firstlaw.harness.models.providers import EFFORTS
from firstlaw.harness.records.schema import GateMode
from firstlaw.harness.tasks.task import Task, load_task, task_names

_SHIPPED = Path(__file__).with_name("shipped")
_UNSET = ("none", "default")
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


def _effort(typed: str) -> str:
    if plain_name(typed) not in (efforts := (*EFFORTS, "default")):
        raise ValueError(f"`{typed[:60]}` is not an effort. Choose from: {', '.join(efforts)}")
    return plain_name(typed)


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
_PromptT = TypeVar("_PromptT", bound=Prompt)
_List = Annotated[tuple[_Entry, ...], BeforeValidator(_listed), AfterValidator(_distinct)]
_Whole = Annotated[int, BeforeValidator(_whole)]


class _PlanFile(Form):
    tasks: _List[str]
    twins: bool = False
    gates: _List[Annotated[GateMode, BeforeValidator(_mode)]] = ("on",)
    models: _List[Annotated[str, AfterValidator(_model)]] = ()
    efforts: _List[Annotated[str, AfterValidator(_effort)]] = ()
    systems: _List[str] = ("none",)
    wordings: _List[Annotated[str, AfterValidator(plain_name)]] = ("none",)
    gate_models: _List[Annotated[str, AfterValidator(_model)]] = ()
    questions: _List[str] = ("none",)
    trials: Annotated[_Whole, Field(ge=1)] = 1
    seed: _Whole = 0


class Plan(NamedTuple):
    path: Path
    tasks: tuple[Task, ...]
    """The tasks, and their twins if asked for, in each wording."""
    without_twin: tuple[str, ...]
    """Tasks whose twin was asked for, and that have none."""
    gates: tuple[GateMode, ...]
    systems: tuple[Prompt | None, ...]
    questions: tuple[QuestionPrompt | None, ...]
    models: tuple[str, ...]
    efforts: tuple[str, ...]
    gate_models: tuple[str, ...]
    """These three are as typed, and empty if the command line chooses."""
    trials: int
    """Of each condition."""
    seed: int


def read_plan(path: Path) -> Plan:
    """A file, or a shipped plan's name. Raises InputError, also for a file that it names."""
    shipped = {each.stem: each for each in _SHIPPED.glob("*.yaml")}
    if not (path.suffix or path.exists() or str(path) in shipped):
        hint = choices_hint(str(path), shipped)
        raise InputError(f"`{path}` is neither a shipped plan nor a file. {hint}")
    file = read_form(path if path.is_file() else shipped.get(str(path), path), _PlanFile)
    with located(f"{path}: tasks"):
        tasks = [load_task(_source(typed, path.parent)) for typed in file.tasks]
        twins = [load_task(task.path, twin=True) for task in tasks if file.twins and task.has_twin]
        _require_own_names([task.name for task in tasks])
    with located(f"{path}: wordings"):
        variants = tuple(task.reworded(name) for task in tasks + twins for name in file.wordings)
    with located(f"{path}: systems"):
        systems = _prompts(file.systems, path.parent, read_system)
    with located(f"{path}: questions"):
        questions = _prompts(file.questions, path.parent, read_question)
    without_twin = tuple(str(task.name) for task in tasks if file.twins and not task.has_twin)
    factors = file.gates, systems, questions, file.models, file.efforts, file.gate_models
    return Plan(path, variants, without_twin, *factors, file.trials, file.seed)


def _require_own_names(names: Sequence[str | None]) -> None:
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} are called `{name}`, so a report would mix them. Rename one.")


def _prompts(
    names: Sequence[str], folder: Path, read: Callable[[Path], _PromptT]
) -> tuple[_PromptT | None, ...]:
    found = [None if name.casefold() in _UNSET else read(_beside(name, folder)) for name in names]
    _require_own_names([each.name if each else "none" for each in found])
    return tuple(found)


def _source(typed: str, folder: Path) -> str | Path:
    if typed.casefold() in task_names():
        return typed
    if any(mark in typed for mark in "./\\"):
        return _beside(typed, folder)
    hint = choices_hint(plain_name(typed), task_names())
    raise InputError(f"`{typed[:60]}` is not a shipped task, and a file needs its `.yaml`. {hint}")


def _beside(typed: str, folder: Path) -> Path:
    relative = Path(typed.replace("\\", "/"))  # A plan typed on Windows runs elsewhere too.
    return folder / (relative.expanduser() if relative.parts[:1] == ("~",) else relative)
