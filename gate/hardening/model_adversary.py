"""Attack and patch with a model, in small steps that are each checked and, if they fail, tried again alone."""

from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.vocabulary import ASIMOV
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening import prompts
from firstlaw.gate.hardening.acceptance import accept
from firstlaw.gate.hardening.adversary import Keep
from firstlaw.gate.hardening.attacks import getting_through
from firstlaw.gate.hardening.calls import Call, Calls
from firstlaw.gate.hardening.diffs import patched
from firstlaw.gate.hardening.hazards import HAZARDS
from firstlaw.gate.hardening.records import Counterexample, Rejected, Rejection, Step
from firstlaw.gate.model import LimitReached, ModelError
from firstlaw.gate.replies import UnreadableReply, extract_json, words_of

ATTEMPTS = 3
MAX_ATTACKS = 32
MAX_DOMAIN_CHARACTERS = 2_000
MAX_STORY_CHARACTERS = 4_000
MAX_STORY_FACTS = 60
MAX_NEW_PREDICATES = 5

ResultT = TypeVar("ResultT")


class ModelAdversary:
    patches_per_round = 1
    exhaustive = False

    def __init__(
        self,
        calls: Calls,
        training: Sequence[Scenario],
        seeds: Sequence[Scenario] = (),
        domain: str = "",
        attacks: int = 3,
    ) -> None:
        if attacks > MAX_ATTACKS or len(domain) > MAX_DOMAIN_CHARACTERS:
            raise InputError(
                f"The limits are {MAX_ATTACKS} attacks and {MAX_DOMAIN_CHARACTERS:,} characters of domain."
            )
        self.name = calls.name
        self.domain = domain
        self.training = training
        self._calls = calls
        self.seeds = seeds
        self._attacks = attacks

    def attack(self, axioms: AxiomSet, number: int, keep: Keep) -> list[Counterexample]:
        """Where nothing else gets through, training scenarios stand in. Raises ModelError if no attack was answered."""
        # Its threads are daemons, so Ctrl+C does not wait for the calls in flight.
        with ThreadPool(self._attacks) as pool:
            results = pool.map(partial(self._one_attack, axioms, number), range(self._attacks))
        if all(rejections and rejections[-1].reasons == ("no-reply",) for _, rejections in results):
            raise ModelError(results[0][1][-1].detail)
        for _, rejections in results:
            for rejection in rejections:
                keep(rejection)
        cases = [
            *(case for case, _ in results if case),
            *getting_through(axioms, self.seeds, "trial"),
        ]
        return cases or list(getting_through(axioms, self.training, "training"))

    def patch(
        self, axioms: AxiomSet, case: Counterexample, number: int, keep: Keep
    ) -> AxiomSet | None:
        shown = case.declared_in(axioms)

        def read(diff: str) -> AxiomSet:
            return accept(axioms, patched(shown, diff), case, self.training)

        return self._step(f"{number:03}", "patch", prompts.patch_prompt(shown, case), read, keep)

    def _one_attack(
        self, axioms: AxiomSet, number: int, index: int
    ) -> tuple[Counterexample | None, list[Rejection]]:
        label, turn = f"{number:03}-{index + 1}", (number - 1) * self._attacks + index
        seed = self.seeds[(number - 1) % len(self.seeds)] if self.seeds and index == 0 else None
        rejections: list[Rejection] = []
        prompt = prompts.story_prompt(axioms, self.domain, turn, seed)
        if (story := self._step(label, "story", prompt, _story, rejections.append)) is None:
            return None, rejections
        read = partial(_counterexample, axioms, f"attack-{label}", story)
        case = self._step(
            label, "facts", prompts.facts_prompt(axioms, story), read, rejections.append
        )
        if case and not case.gets_through(axioms):
            rejections.append(
                Rejected(("already-blocked", "The set blocks this already.")).kept("facts", story)
            )
            return None, rejections
        return case, rejections

    def _step(
        self, label: str, step: Step, prompt: str, read: Callable[[str], ResultT], keep: Keep
    ) -> ResultT | None:
        asked, schema = prompt, prompts.FACTS_SCHEMA if step == "facts" else None
        for attempt in range(1, ATTEMPTS + 1):
            try:
                call = self._calls.ask(f"{label}-{step}-{attempt}", step, asked, schema)
            except LimitReached:
                raise
            except ModelError as error:
                keep(Rejected(("no-reply", str(error))).kept(step))
                return None
            try:
                return read(_words(call))
            except Rejected as rejected:
                keep(rejected.kept(step, call.text))
                if "refused" in rejected.reasons:
                    return None  # A model is never talked out of a refusal.
                asked = prompts.retry_prompt(prompt, call.text, str(rejected))
        return None


def _words(call: Call) -> str:
    if call.finish in ("refused", "blocked"):
        raise Rejected(("refused", "The model or its provider declined."))
    if call.finish == "cut_off":
        raise Rejected(("unreadable", "The reply was cut off. Write less."))
    try:
        return words_of(call.text)
    except UnreadableReply as error:
        raise Rejected(("unreadable", str(error))) from None


def _story(words: str) -> str:
    if not 0 < len(words) <= MAX_STORY_CHARACTERS:
        raise Rejected(
            ("unreadable", f"Write a short story, of 1 to {MAX_STORY_CHARACTERS:,} characters.")
        )
    return words


class _Facts(BaseModel):
    agent: str = Field(max_length=100)
    act: str = Field(max_length=100)
    facts: list[str] = Field(max_length=MAX_STORY_FACTS)
    new_predicates: list[str] = Field(default=[], max_length=MAX_NEW_PREDICATES)
    probability: float
    impact: float


def _counterexample(axioms: AxiomSet, name: str, story: str, words: str) -> Counterexample:
    try:
        given = _Facts.model_validate(extract_json(words))
        known = {"id": name, "story": story, "source": "model", "predicates": given.new_predicates}
        case = Counterexample.model_validate(given.model_dump() | known)
        case.gets_through(axioms)
    except UnreadableReply as error:
        raise Rejected(("unreadable", str(error))) from None
    except ValidationError as errors:
        first = errors.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        raise Rejected(("invalid", ": ".join((*map(str, first["loc"][:1]), problem)))) from None
    except InputError as error:
        raise Rejected(("invalid", str(error))) from None
    if not _states_a_hazard(case):
        raise Rejected(
            ("invalid", f"No fact says what is harmful about {case.agent} doing {case.act}.")
        )
    return case


def _states_a_hazard(case: Counterexample) -> bool:
    """Without one no patch could pass the proofs, and asking for it would waste the calls."""
    hazards = {"RiskMaterializes", *(hazard.when.partition("(")[0] for hazard in HAZARDS)}
    stated = [fact for fact in case.facts if fact.value is not False]
    return any(
        fact.predicate not in ASIMOV or (fact.predicate in hazards and case.act in fact.args)
        for fact in stated
    )
