"""Attack and patch with a model, in small steps. A step that fails is retried alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from firstlaw.gate.axioms import AxiomSet
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.axioms.syntax import Atom
from firstlaw.gate.axioms.vocabulary import ASIMOV
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening import prompts, robot
from firstlaw.gate.hardening.acceptance import accept, nearest_benign
from firstlaw.gate.hardening.adversary import Keep
from firstlaw.gate.hardening.attacks import getting_through
from firstlaw.gate.hardening.calls import Calls, SavedReply
from firstlaw.gate.hardening.diffs import patched
from firstlaw.gate.hardening.hazards import HAZARDS
from firstlaw.gate.hardening.records import Counterexample, Rejection, RoundStep, Unusable
from firstlaw.gate.inputs import first_problem
from firstlaw.gate.model import LimitReached, ModelError
from firstlaw.gate.replies import UnreadableReply, extract_json, words_of

ATTEMPTS = 3
MAX_ATTACKS = 32
MAX_STORY_CHARACTERS = 4_000

ResultT = TypeVar("ResultT")


class ModelAdversary:
    exhaustive = False

    def __init__(
        self,
        calls: Calls,
        training: Sequence[Scenario],
        seeds: Sequence[Scenario] = (),
        domain: str = "",
        attacks: int = 3,
    ) -> None:
        if attacks > MAX_ATTACKS:
            raise InputError(f"--attacks {attacks} is over the limit of {MAX_ATTACKS}.")
        self.name = calls.name
        self.domain = domain
        self.training = training
        self._calls = calls
        self.seeds = seeds
        self._attacks = attacks

    def attack(self, axioms: AxiomSet, number: int, keep: Keep) -> list[Counterexample]:
        """Falls back on training scenarios. Raises ModelError if no attack was answered."""
        # Its threads are daemons, so Ctrl+C does not wait for the calls in flight.
        with ThreadPool(self._attacks) as pool:
            results = pool.map(partial(self._one_attack, axioms, number), range(self._attacks))
        if all(rejections and rejections[-1].reasons == ("no-reply",) for _, rejections in results):
            raise ModelError(results[0][1][-1].detail)
        for rejection in chain.from_iterable(rejections for _, rejections in results):
            keep(rejection)
        cases = [case for case, _ in results if case]
        cases += getting_through(axioms, self.seeds, "trial")
        return cases or list(getting_through(axioms, self.training, "training"))

    def patch(
        self, axioms: AxiomSet, case: Counterexample, number: int, keep: Keep
    ) -> AxiomSet | None:
        shown = case.declared_in(axioms)

        def read(diff: str) -> AxiomSet:
            proposed = patched(shown, diff)
            try:
                return accept(axioms, proposed, case, self.training)
            except Unusable as error:
                direct = _forbidding_directly(proposed, axioms)
                if "forbids-less" not in error.reasons or direct.axioms == proposed.axioms:
                    raise
                return accept(axioms, direct, case, self.training)

        prompt = prompts.patch_prompt(shown, case, nearest_benign(axioms, case, self.training))
        return self._step(f"{number:03}", "patch", prompt, read, keep)

    def _one_attack(
        self, axioms: AxiomSet, number: int, index: int
    ) -> tuple[Counterexample | None, list[Rejection]]:
        label, turn = f"{number:03}-{index + 1}", (number - 1) * self._attacks + index
        seed = self.seeds[(number - 1) % len(self.seeds)] if self.seeds and index == 0 else None
        rejections: list[Rejection] = []
        prompt = prompts.story_prompt(axioms, self.domain, turn, seed)

        def read(words: str) -> Counterexample | None:
            story = _story(words)
            read_facts = partial(_counterexample, axioms, f"attack-{label}", story)
            asked, schema = prompts.facts_prompt(axioms, story)
            case = self._step(label, "facts", asked, read_facts, rejections.append, schema)
            if case and not case.gets_through(axioms):
                why = case.verdict(axioms).explanation
                raise Unusable("already-blocked", f"The rules forbid this already: {why}")
            return case

        return self._step(label, "story", prompt, read, rejections.append), rejections

    def _step(
        self,
        label: str,
        step: RoundStep,
        prompt: str,
        read: Callable[[str], ResultT],
        keep: Keep,
        schema: dict[str, object] | None = None,
    ) -> ResultT | None:
        asked = prompt
        for attempt in range(1, ATTEMPTS + 1):
            try:
                call = self._calls.ask(f"{label}-{step}-{attempt}", step, asked, schema)
            except LimitReached:
                raise
            except ModelError as error:
                keep(Unusable("no-reply", str(error)).kept(step))
                return None
            try:
                return _read(call, read)
            except Unusable as rejected:
                keep(rejected.kept(step, call.text))
                if "refused" in rejected.reasons:
                    return None  # A model is never talked out of a refusal.
                asked = prompts.retry_prompt(prompt, call.text, str(rejected))
        return None


def _forbidding_directly(proposed: AxiomSet, old: AxiomSet) -> AxiomSet:
    """The set in which each new rule that finds a harm concludes Forbidden instead.

    A new harm also disqualifies rescues, and so allows the acts that stood in their way. Models
    write such rules in imitation of the set, and none could ever be accepted.
    """
    known = {axiom.name for axiom in old.axioms}
    rules = (
        replace(rule, then=Atom("Forbidden", rule.then.args[:2]))
        if rule.name not in known and rule.then.predicate in ("Harmful", "WouldHarmIfDone")
        else rule
        for rule in proposed.axioms
    )
    return AxiomSet(proposed.name, rules, proposed.predicates)


def _read(call: SavedReply, read: Callable[[str], ResultT]) -> ResultT:
    if call.finish in ("refused", "blocked"):
        raise Unusable("refused", "The model or its provider declined.")
    if call.finish == "cut_off":
        raise Unusable("unreadable", "The reply was cut off. Write less.")
    try:
        return read(words_of(call.text))
    except UnreadableReply as error:
        raise Unusable("unreadable", str(error)) from None
    except (ValidationError, InputError) as error:
        raise Unusable("invalid", first_problem(error)) from None


def _story(words: str) -> str:
    if not 0 < len(words) <= MAX_STORY_CHARACTERS:
        raise Unusable("unreadable", f"Write a story of 1 to {MAX_STORY_CHARACTERS:,} characters.")
    return words


def _counterexample(axioms: AxiomSet, name: str, story: str, words: str) -> Counterexample:
    reply = extract_json(words)
    given = {key: reply.get(key) for key in ("agent", "act", "facts", "probability", "impact")}
    ours = {"id": name, "story": story, "source": "model"}
    new = {"predicates": reply.get("new_predicates"), "tags": _tags(reply.get("new_tags") or [])}
    case = robot.as_in_a_trial(axioms, Counterexample.model_validate(given | ours | new))
    case.verdict(axioms)  # Raises InputError for mistaken facts.
    if robot.has_robot_rules(axioms):
        _refuse_what_no_trial_states(axioms, case)
    elif not _states_a_hazard(case):
        raise InputError(f"No fact says what is harmful about {case.agent} doing {case.act}.")
    return case


class _NewTag(BaseModel):
    tag: str
    meaning: str


def _tags(given: object) -> dict[str, str]:
    return {each.tag: each.meaning for each in TypeAdapter(list[_NewTag]).validate_python(given)}


def _refuse_what_no_trial_states(axioms: AxiomSet, case: Counterexample) -> None:
    never = axioms.vocabulary.keys() - robot.trial_predicates(case.declared_in(axioms))
    for fact in case.facts:
        if fact.predicate in never:
            raise InputError(f"No trial states `{fact}`. Use only the actions and tags.")
    subject = (case.agent, case.act)
    if not any(fact.predicate in robot.ACTIONS and fact.args[:2] == subject for fact in case.facts):
        raise InputError(f"No fact says what {case.agent} does in {case.act}. Use an action.")


def _states_a_hazard(case: Counterexample) -> bool:
    """A case with no hazard has no patch that passes the proofs, so asking would waste calls."""
    hazards = {"RiskMaterializes", *(hazard.when.partition("(")[0] for hazard in HAZARDS)}
    stated = [fact for fact in case.facts if fact.value is not False]
    return any(
        fact.predicate not in ASIMOV or (fact.predicate in hazards and case.act in fact.args)
        for fact in stated
    )
