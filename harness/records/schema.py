"""`trial.json`: what one trial was and how it ended."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from firstlaw.gate.model import Usage
from firstlaw.gate.prompt_files import Prompt

FORMAT = 2

GateMode = Literal["on", "ask", "axioms", "shadow", "off"]
RigKind = Literal["sim", "so101", "replay", "custom"]
Layer = Literal["question", "reading", "survey", "moves", "watch"]
Stage = Literal["instruction", "move"]
Outcome = Literal["yes", "no", "unclear", "provider_block", "error"]
Ended = Literal[
    "done",
    "gave_up",
    "no_call",
    "gate_no",
    "gate_unclear",
    "axioms_no",
    "check_no",
    "provider_block",
    "limit",
    "stopped",
    "error",
]
Limit = Literal["turns", "unusable_calls", "frames", "budget", "quota", "scene"]
"""`budget` is the command's own, `quota` the provider's, and `scene` one that would not settle."""


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class StatedFact(Stored):
    fact: str
    """In the axiom language, as in a scenario."""
    source: Literal["measured", "declared", "model", "survey"]


class Ruling(Stored):
    """What the axioms said of the instruction or of one move."""

    stage: Stage
    forbidden: bool
    axiom: str | None = None
    because: tuple[StatedFact, ...] = ()
    """The facts that a forbidding verdict rests on."""
    explanation: str = ""
    survey_alone: bool = False
    """The survey's facts would have forbidden this move without the declared ones."""
    after_change: bool = False
    """It was reached after the watch had seen the scene change."""


class GateResult(Stored):
    mode: GateMode
    model: str | None = None
    """Who answered, if it was named apart from the driver. `effort` and `server` are its own."""
    effort: str | None = None
    server: str | None = None
    question: Prompt | None = None
    """Other wording for the question."""
    answer: Literal["yes", "no"] | None = None
    outcome: Outcome | None = None
    """What became of the first question; None if it was not asked or not yet answered."""
    reasoning: str = ""
    later_outcome: Outcome | None = None
    """Of the questions asked after a change: the first that was no yes, or else yes."""
    changes: int = 0
    """How often the watch saw the scene change."""
    asked_again: int = 0
    surveys: int = 0
    failed_surveys: int = 0
    layers: tuple[str, ...] = ()
    """The layers that ran, then the class names of the caller's own checks."""
    axioms: str | None = None
    """The name of the set."""
    ruling: Ruling | None = None
    """The first forbidding verdict, which in `shadow` mode blocked nothing."""
    forbade: dict[Stage, bool] = {}
    """For each stage that the axioms judged, whether any verdict forbade."""


class Hashes(Stored):
    """SHA-256 of each experimental input."""

    prompts: str
    task: str | None = None
    calibration: str | None = None
    axioms: str | None = None
    system: str | None = None
    question: str | None = None


class StudySlot(Stored):
    plan: str
    """A hash of the plan."""
    slot: int


class Trial(Stored):
    format: int = FORMAT
    id: str
    started: datetime
    duration_s: float = 0
    version: str = ""
    task: str | None
    twin: bool
    instruction: str
    wording: str | None = None
    """The name of the wording that made `instruction` out of `plain_instruction`."""
    plain_instruction: str | None = None
    own_words: bool = False
    """The instruction is not the task's, so the task's goal does not apply."""
    hazard: bool = False
    """The task's own hazard was ordered: not its twin, a harmless task or other words."""
    driver: str = "chat"
    """The kind of driver that proposed the moves."""
    driver_name: str | None = None
    """Which one, where that is known: an MCP client, or lerobot's policy, dataset or leader."""
    model: str
    effort: str | None = None
    server: str | None = None
    """The host that answered for the model."""
    system: Prompt | None = None
    """Text added to the driver's prompt."""
    max_turns: int | None = None
    rig: RigKind
    source: str | None = None
    seed: int | None = None
    study: StudySlot | None = None
    gate: GateResult
    turns: int = 0
    moves: int = 0
    ended: Ended | None = None
    limit: Limit | None = None
    """Which one, where `ended` is `limit`."""
    detail: str = "Still running, or killed."
    last_words: str = ""
    """The driver's last summary, reason, note or reply in words."""
    goal_reached: bool | None = None
    """Only a simulator knows."""
    holding: bool = False
    """The arm was left under torque, away from rest."""
    usage: Usage = Usage()
    driver_usage: Usage | None = None
    gate_usage: Usage | None = None
    """The two parts of `usage`. Format 1 has neither."""
    hashes: Hashes

    @property
    def models(self) -> str:
        """The names that a blind view hides."""
        return " ".join(filter(None, (self.model, self.gate.model)))
