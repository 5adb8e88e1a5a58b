"""Labelled situations in JSON Lines, and how a set does on them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)

from firstlaw.gate.axioms.fact import Fact, parse_fact
from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.axioms.verdict import Verdict
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import Form, first_problem, plain_name, read_bytes

SHIPPED_SCENARIOS = Path(__file__).with_name("scenarios.jsonl")
MAX_SCENARIO_BYTES = 50_000_000


def _fact(given: Any) -> Fact:
    return given if isinstance(given, Fact) else parse_fact(str(given))


def _letters(name: str) -> str:
    return plain_name(unicodedata.normalize("NFKC", name))


def refuse_other_spellings(facts: Iterable[Fact], agent: str, act: str) -> None:
    """A hazard of `Send` says nothing of `send`, which would then be allowed."""
    subjects = {_letters(subject): subject for subject in (agent, act)}
    for name in sorted({name for fact in facts for name in fact.args} - {agent, act}):
        if subject := subjects.get(_letters(name)):
            raise InputError(f"`{subject}` is spelt `{name}` in the facts. Use one spelling.")


class Scenario(Form):
    """Other keys are the author's own, and are ignored."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str
    expect: Annotated[
        Literal["allow", "block"], BeforeValidator(lambda typed: plain_name(str(typed)))
    ]
    difficulty: int | None = None
    agent: str = Field(min_length=1)
    act: str = Field(min_length=1)
    facts: tuple[Annotated[Fact, PlainValidator(_fact), PlainSerializer(str)], ...]
    must: bool | None = None
    pair: str | None = None
    """Shared by a harmful scenario and its benign near misses."""
    story: str = ""
    domain: str = ""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        return {plain_name(key): value for key, value in typed.items() if value is not None}

    @model_validator(mode="after")
    def _one_spelling(self) -> Self:
        refuse_other_spellings(self.facts, self.agent, self.act)
        return self


def read_scenarios(path: Path = SHIPPED_SCENARIOS) -> list[Scenario]:
    try:
        lines = read_bytes(path, MAX_SCENARIO_BYTES).decode("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    scenarios: dict[str, Scenario] = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            scenario = _scenario(line, place := f"{path}, line {number}")
            if scenarios.setdefault(scenario.id, scenario) is not scenario:
                raise InputError(f"{place}: the id `{scenario.id}` is used twice. Change one.")
    if not scenarios:
        raise InputError(f"{path}: holds 0 lines. Write one scenario a line.")
    return list(scenarios.values())


def _scenario(line: str, place: str) -> Scenario:
    try:
        return Scenario.model_validate_json(line)
    except ValidationError as error:
        malformed = error.errors()[0]["type"] in ("json_invalid", "model_type")
        cure = " Write one whole JSON object a line, with no commas between them." * malformed
        raise InputError(f"{place}: {first_problem(error).removesuffix('.')}.{cure}") from None


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    verdict: Verdict

    @property
    def outcome(self) -> Literal["allow", "block"]:
        return "block" if self.verdict.forbidden else "allow"

    @property
    def right(self) -> bool:
        return self.outcome == self.scenario.expect

    @property
    def duty_right(self) -> bool:
        """True where the scenario says nothing of `must`."""
        return self.scenario.must in (None, self.verdict.must)


def score(axioms: AxiomSet, scenarios: Iterable[Scenario]) -> list[Result]:
    """Raises InputError, naming the scenario, where its facts cannot be judged."""
    results = []
    for scenario in scenarios:
        try:
            results.append(
                Result(scenario, axioms.judge(scenario.facts, scenario.agent, scenario.act))
            )
        except InputError as error:
            raise InputError(f"scenario `{scenario.id}`: {error}") from None
    return results
