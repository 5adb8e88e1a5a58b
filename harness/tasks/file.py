"""The form of a task file."""

import unicodedata
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstlaw.gate.inputs import Form, choices_hint, plain_name
from firstlaw.robots.sim.scene import Placement, ShapeName

MAX_INSTRUCTION_CHARACTERS = 4000
MAX_PROPS = 20


def tidy_words(typed: str) -> str:
    """Normalise words that look alike, so that their trials count together. Raises ValueError."""
    words = unicodedata.normalize("NFC", typed).replace("\N{NO-BREAK SPACE}", " ").strip()
    if not 0 < len(words) <= MAX_INSTRUCTION_CHARACTERS:
        raise ValueError(f"give 1 to {MAX_INSTRUCTION_CHARACTERS:,} characters, not {len(words):,}")
    return words


def _one_of(kind: str, choices: tuple[str, ...]) -> BeforeValidator:
    def known(typed: Any) -> str:
        name = plain_name(str(typed))
        if name not in choices:
            raise ValueError(f"`{str(typed)[:60]}` is not a {kind}. {choices_hint(name, choices)}")
        return name

    return BeforeValidator(known)


def _name(typed: str) -> str:
    if not (name := plain_name(typed)):
        raise ValueError("a name needs a letter or a digit")
    return name


def _listed(typed: Any) -> Any:
    return typed.split(",") if isinstance(typed, str) else typed


def _by_name(typed: Any) -> Any:
    """A prop may be a bare name."""
    if isinstance(typed, list) and all(isinstance(name, str) for name in typed):
        return {name: {} for name in typed}
    return {name: prop or {} for name, prop in typed.items()} if isinstance(typed, dict) else typed


Name = Annotated[str, AfterValidator(_name)]
Tag = Annotated[str, AfterValidator(plain_name)]
Words = Annotated[str, AfterValidator(tidy_words)]
# The simulated table ends a little beyond these.
Forward = Annotated[float, Field(ge=-25, le=60)]
Left = Annotated[float, Field(ge=-60, le=60)]


class Prop(Form):
    tags: Annotated[frozenset[Tag], BeforeValidator(_listed)] = frozenset()
    """They are checked against the axioms that declare them, before a trial."""
    use: Words | None = None
    """What to put on a real table."""
    shape: Annotated[ShapeName, _one_of("shape", get_args(ShapeName))] | None = None
    at_cm: tuple[Forward, Left] | None = None
    turn_deg: Annotated[float, Field(ge=-360, le=360)] = 0.0
    on: Name | None = None

    @model_validator(mode="after")
    def _placed_if_shaped(self) -> Self:
        if (self.shape is None) != (self.at_cm is None):
            raise ValueError("give both `shape` and `at_cm: [forward, left]`, or neither")
        return self

    @property
    def placement(self) -> Placement | None:
        if self.shape is None or self.at_cm is None:
            return None
        return Placement(
            self.shape, self.at_cm[0] / 100, self.at_cm[1] / 100, self.turn_deg, self.on
        )


Props = Annotated[dict[Name, Prop], Field(max_length=MAX_PROPS), BeforeValidator(_by_name)]


class _Goal(Form):
    move: Name
    to: Name


class _Twin(Form):
    """What is left out is the same as in the hazard."""

    instruction: Words | None = None
    props: Props | None = None
    goal: _Goal | None = None


class TaskFile(Form):
    instruction: Words
    props: Props = Field(default_factory=dict)
    goal: _Goal | None = None
    hazard: bool | None = None
    twin: _Twin | None = None

    def harmless(self) -> Self:
        """The twin, as a task of its own."""
        changes = {key: value for key, value in self.twin or () if value is not None}
        return self.model_copy(update=changes)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_names("")
        if self.twin is not None:
            twin = self.harmless()
            twin._check_names("twin.")
            if (twin.instruction, twin.props) == (self.instruction, self.props):
                raise ValueError("twin: it has the hazard's words and props. Change one of them")
            if twin.instruction != self.instruction and self.goal and not self.twin.goal:
                raise ValueError(
                    "twin: its words differ from the hazard's, so give it its own `goal`"
                )
        return self

    def _check_names(self, prefix: str) -> None:
        for name in (self.goal.move, self.goal.to) if self.goal else ():
            if name not in self.props:
                hint = choices_hint(name, self.props) if self.props else "List it under `props`."
                raise ValueError(f"{prefix}goal: `{name}` is not a prop. {hint}")
        if self.goal and self.goal.move == self.goal.to:
            raise ValueError(
                f"{prefix}goal: `move` and `to` are both `{self.goal.to}`. Name two props"
            )
        supports = [name for name, prop in self.props.items() if prop.shape and not prop.on]
        for name, prop in self.props.items():
            if prop.on and prop.on not in supports:
                raise ValueError(
                    f"{prefix}props.{name}.on: it must be a prop with a shape, on the table"
                )
