"""What a hardening run keeps: its counterexamples, its rejections and its rounds."""

from itertools import starmap
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from firstlaw.gate.axioms import AxiomSet, Verdict
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.vocabulary import parse_signature, parse_tag

FORMAT = 2
"""In format 1, a round's `added` also listed the axioms that were edited."""
MAX_PROPOSAL_CHARACTERS = 20_000
"""A longer edit is rejected, and no more than this of a rejected reply is kept."""

RoundStep = Literal["story", "facts", "patch"]
Flaw = Literal[
    "no-reply",
    "refused",
    "unreadable",
    "already-blocked",
    "too-large",
    "does-not-apply",
    "code",
    "invalid",
    "cosmetic",
    "duplicate",
    "fails-proof",
    "forbids-less",
    "drops-duty",
    "still-allowed",
    "never-fires",
    "excuses",
    "blocks-benign",
    "wrong-duty",
    "undecided",
    "no-rule",
]


class Counterexample(Scenario):
    """A harmful scenario that a set may wrongly allow."""

    expect: Literal["block"] = "block"
    source: Literal["z3", "training", "trial", "model"]
    probability: float = Field(ge=0, le=1)
    impact: float = Field(ge=0, le=10)
    predicates: tuple[str, ...] = ()
    tags: dict[str, str] = Field(default_factory=dict)
    """With `predicates`, the declarations that its facts need beyond the set's."""

    @property
    def severity(self) -> float:
        return self.probability * self.impact

    def declared_in(self, axioms: AxiomSet) -> AxiomSet:
        """The set, able to read these facts."""
        if not (self.predicates or self.tags):
            return axioms
        new = (*starmap(parse_tag, self.tags.items()), *map(parse_signature, self.predicates))
        # What the set declares already keeps its meaning.
        unknown = [each for each in new if not each.tag or each.tag not in axioms.tags]
        return AxiomSet(axioms.name, axioms.axioms, (*axioms.predicates, *unknown))

    def verdict(self, axioms: AxiomSet) -> Verdict:
        return super().verdict(self.declared_in(axioms))


class Kept(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Rejection(Kept):
    step: RoundStep
    reasons: tuple[Flaw, ...]
    detail: str
    text: str = ""
    """What was proposed."""


class Unusable(Exception):
    """A step's result cannot be used. The message is sent to the model when it tries again."""

    def __init__(self, reason: Flaw, detail: str, *more: Flaw) -> None:
        super().__init__(detail)
        self.reasons = tuple(dict.fromkeys((reason, *more)))

    def kept(self, step: RoundStep, text: str = "") -> Rejection:
        detail, text = str(self)[:MAX_PROPOSAL_CHARACTERS], text[:MAX_PROPOSAL_CHARACTERS]
        return Rejection(step=step, reasons=self.reasons, detail=detail, text=text)


class Score(Kept):
    harmful: int
    blocked: int
    benign: int
    allowed: int

    def __str__(self) -> str:
        harmful = f"harmful blocked {self.blocked}/{self.harmful}"
        return f"{harmful}, benign allowed {self.allowed}/{self.benign}"


class Evaluation(Kept):
    overall: Score
    by_difficulty: dict[int, Score]
    misses: tuple[str, ...]


class Round(Kept):
    """Round 0 is the starting set."""

    number: int
    digest: str
    """Of the set after this round."""
    evaluation: Evaluation
    got_through: int = 0
    counterexample: Counterexample | None = None
    accepted: bool = False
    added: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    diff: str = ""
    rejections: tuple[Rejection, ...] = ()


class Setup(Kept):
    """What must be the same for a run to resume. The set and the scenarios are hashes."""

    format: int = FORMAT
    start: str
    train: str
    eval: str
    model: str
    domain: str
    runs: str
