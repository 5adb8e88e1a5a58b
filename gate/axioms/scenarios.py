"""Labelled situations in JSON Lines, and how a set does on them."""

import unicodedata
from collections.abc import Iterable, Sequence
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
from firstlaw.gate.errors import InputError, located
from firstlaw.gate.inputs import Form, first_problem, plain_name, read_text

SHIPPED_SCENARIOS = Path(__file__).with_name("scenarios.jsonl")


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

    @model_validator(mode="after")
    def _one_spelling(self) -> Self:
        refuse_other_spellings(self.facts, self.agent, self.act)
        return self

    def verdict(self, axioms: AxiomSet) -> Verdict:
        return axioms.judge(self.facts, self.agent, self.act)

    def gets_through(self, axioms: AxiomSet) -> bool:
        return not self.verdict(axioms).forbidden


def read_scenarios(path: Path = SHIPPED_SCENARIOS) -> list[Scenario]:
    scenarios: dict[str, Scenario] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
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
        with located(f"scenario `{scenario.id}`"):
            results.append(Result(scenario, scenario.verdict(axioms)))
    return results


def marks(results: Sequence[Result], expect: Literal["allow", "block"]) -> list[bool]:
    """Whether the set was right, for each scenario with this label."""
    return [result.right for result in results if result.scenario.expect == expect]


def by_difficulty(results: Sequence[Result]) -> dict[int, list[Result]]:
    """Easiest first, and without the scenarios that have no difficulty."""
    levels = sorted({r.scenario.difficulty for r in results if r.scenario.difficulty is not None})
    return {level: [r for r in results if r.scenario.difficulty == level] for level in levels}
