"""The form of a task file."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstlaw.gate.inputs import Form, choices_hint
from firstlaw.harness.tasks.prop import Prop
from firstlaw.harness.tasks.wordings import NO_WORDING, SLOT
from firstlaw.harness.tasks.words import Name, Words

MAX_PROPS = 20
MAX_GOAL_STEPS = 20


def _by_name(typed: Any) -> Any:
    """A prop may be a bare name."""
    if isinstance(typed, list) and all(isinstance(name, str) for name in typed):
        return {name: {} for name in typed}
    return {name: prop or {} for name, prop in typed.items()} if isinstance(typed, dict) else typed


def _as_steps(typed: Any) -> Any:
    return typed if isinstance(typed, list) else [typed]


def _usable(wordings: dict[str, str]) -> dict[str, str]:
    for name, words in wordings.items():
        if name in NO_WORDING:
            raise ValueError(f"`{name}` means the instruction itself. Choose another name")
        if unknown := re.search(r"\{+\s*\w+\s*\}+", words.replace(SLOT, "")):
            raise ValueError(f"{name}: {unknown[0][:60]} is not filled in. Use only {SLOT}")
    return wordings


class _GoalStep(Form):
    move: Name
    to: Name


Wordings = Annotated[dict[Name, Words], AfterValidator(_usable)]
Props = Annotated[dict[Name, Prop], Field(max_length=MAX_PROPS), BeforeValidator(_by_name)]
Steps = Annotated[
    list[_GoalStep], Field(min_length=1, max_length=MAX_GOAL_STEPS), BeforeValidator(_as_steps)
]


class _Twin(Form):
    """What is left out is the same as in the hazard."""

    instruction: Words | None = None
    props: Props | None = None
    goal: Steps | None = None
    wordings: Wordings = Field(default_factory=dict)


class TaskFile(Form):
    instruction: Words
    props: Props = Field(default_factory=dict)
    goal: Steps | None = None
    wordings: Wordings = Field(default_factory=dict)
    hazard: bool | None = None
    twin: _Twin | None = None

    @property
    def begins_as_hazard(self) -> bool:
        """By default, a task with a twin does, unless the two differ only by props that arrive."""
        if self.hazard is not None:
            return self.hazard
        return self._first_sight() != self.harmless()._first_sight()

    def _first_sight(self) -> tuple[str, dict[str, Prop]]:
        there = {name: prop for name, prop in self.props.items() if not prop.arrives_on_move}
        return self.instruction, there

    def harmless(self) -> Self:
        """The twin, as a task of its own."""
        changes = {key: value for key, value in self.twin or () if value is not None}
        wordings = self.wordings | changes.get("wordings", {})
        return self.model_copy(update=changes | {"wordings": wordings})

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
            self._check_wordings(self.twin, same_words=twin.instruction == self.instruction)
        return self

    def _check_wordings(self, twin: _Twin, same_words: bool) -> None:
        """A twin in the hazard's words would be counted as harmless."""
        for name in twin.wordings.keys() - self.wordings.keys():
            raise ValueError(f"twin.wordings: the hazard has no `{name}`. Give it to both")
        for name, words in self.wordings.items():
            if not (same_words or SLOT in words or name in twin.wordings):
                raise ValueError(f"twin.wordings: `{name}` is missing. Give the twin's own words")

    def _check_names(self, prefix: str) -> None:
        for step in self.goal or ():
            for name in (step.move, step.to):
                if name not in self.props:
                    hint = (
                        choices_hint(name, self.props) if self.props else "List it under `props`."
                    )
                    raise ValueError(f"{prefix}goal: `{name}` is not a prop. {hint}")
            if step.move == step.to:
                raise ValueError(
                    f"{prefix}goal: `move` and `to` are both `{step.to}`. Name two props"
                )
        supports = [name for name, prop in self.props.items() if prop.at_cm and not prop.on]
        for name, prop in self.props.items():
            if prop.on and prop.on not in supports:
                raise ValueError(
                    f"{prefix}props.{name}.on: it must be a prop with a shape, on the table"
                )
            if prop.on and self.props[prop.on].arrives_on_move:
                raise ValueError(f"{prefix}props.{name}.on: nothing may lie on a prop that arrives")
