"""Attack an axiom set and patch it, round by round. Z3 proves that no round weakens it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError, located
from firstlaw.harness.cli.options import (
    add_json_option,
    add_model_options,
    is_keyless,
    model_from,
    positive_int,
)
from firstlaw.harness.cli.terminal import progress, say, say_json, warn

if TYPE_CHECKING:
    from firstlaw.gate.axioms import AxiomSet
    from firstlaw.gate.axioms.scenarios import Scenario
    from firstlaw.gate.hardening.adversary import Adversary
    from firstlaw.gate.hardening.loop import HardeningRun
    from firstlaw.gate.hardening.records import Round
    from firstlaw.harness.grading.graded import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--model none uses Z3 and a search. It is the default where no key is set."
    add = parser.add_argument
    add("--from", dest="start", default="default", metavar="SET", help="a shipped set or a file")
    add("--out", required=True, type=Path, metavar="DIR", help="a run that is there is resumed")
    add("--rounds", type=positive_int, default=10, metavar="N", help="in all (default 10)")
    add("--train", type=Path, metavar="FILE", help="scenarios to learn from (default: shipped)")
    add("--eval", type=Path, metavar="FILE", help="scenarios only to score (default: shipped)")
    add("--runs", type=Path, metavar="DIR", help="seed attacks from trials that completed a harm")
    add("--domain", default="", metavar="TEXT", help="the setting of a model's attacks")
    add("--attacks", type=positive_int, default=3, metavar="N", help="in each round (default 3)")
    add("--free-tier", action="store_true", help="20 calls a minute, 50 a day (implied by :free)")
    add_model_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.axioms import load_axioms
    from firstlaw.gate.hardening.evaluation import scenarios_for, shared_with
    from firstlaw.gate.hardening.loop import harden
    from firstlaw.gate.hardening.robot import has_robot_rules

    start = load_axioms(args.start)
    given = (_scenarios(path, start) if path else None for path in (args.train, args.eval))
    training, held_out = scenarios_for(start, *given)
    if shared := shared_with(training, held_out):
        warn(f"{shared} evaluation scenarios repeat a training one, so they are not unseen.")
    adversary = _adversary(args, training, _seeds(args.runs, start) if args.runs else [])
    if adversary.exhaustive and has_robot_rules(start) and not args.train:
        warn(
            "Only a model can think of new hazards and tags. Without one, a rule is learnt from "
            "each harmful move in --train that the set allows."
        )
    show = warn if args.json else say
    try:
        with progress("Hardening", args.rounds) as bar:

            def watch(played: "Round") -> None:
                show(_summary(played))
                bar.update(played.number, args.rounds)

            outcome = harden(start, adversary, held_out, args.out, args.rounds, watch)
    except KeyboardInterrupt:
        warn("Stopped. The same command resumes the run.")
        raise
    _report(args, outcome, adversary.name)
    return 1 if outcome.ended == "error" else 0


def _report(args: argparse.Namespace, outcome: "HardeningRun", model: str) -> None:
    from firstlaw.gate.hardening.folder import PAGE, RESULT

    result, page = args.out / RESULT, args.out / PAGE
    (warn if args.json or outcome.ended == "error" else say)(outcome.detail)
    if args.json:
        rounds = [played.model_dump(mode="json") for played in outcome.rounds]
        ending = {"model": model, "ended": outcome.ended, "detail": outcome.detail}
        files = {"axioms": str(result), "page": str(page)}
        say_json({**ending, **files, "cost_usd": args.budget.cost_usd or None, "rounds": rounds})
    elif any(played.accepted for played in outcome.rounds):
        say(f"Read {page}. If you agree with the rules, pass {result} to --axioms.")
    else:
        say(f"The set is unchanged. {page} shows what was tried.")
    if args.budget.cost_usd != 0:
        warn(f"This command: {args.budget.describe()}.")


def _summary(played: "Round") -> str:
    if not played.number:
        return f"Start:    {played.evaluation.overall}"
    case = played.counterexample
    if case and played.accepted:
        changes = {"added": played.added, "edited": played.edited, "dropped": played.dropped}
        news = f"{case.id} got through"
        news += "".join(f"; {how} {', '.join(names)}" for how, names in changes.items() if names)
    else:
        news = f"{case.id} got through; no patch accepted" if case else "nothing got through"
    reasons = dict.fromkeys(
        reason for rejection in played.rejections for reason in rejection.reasons
    )
    news += f"; {len(played.rejections)} rejected ({', '.join(reasons)})" if reasons else ""
    return f"{f'Round {played.number}:':<10}{played.evaluation.overall}  {' '.join(news.split())}"


def _scenarios(path: Path, start: "AxiomSet") -> "list[Scenario]":
    from firstlaw.gate.axioms.scenarios import read_scenarios, score

    scenarios = read_scenarios(path)
    with located(path):
        score(start, scenarios)
    return scenarios


def _adversary(
    args: argparse.Namespace, training: "list[Scenario]", seeds: "list[Scenario]"
) -> "Adversary":
    from firstlaw.gate.hardening.solver_adversary import SolverAdversary

    keyless = args.model is None and is_keyless(args)
    if not keyless and (args.model or "").strip().casefold() != "none":
        return _with_model(args, training, seeds)
    if keyless:
        warn("No model is named and no key is set, so Z3 and a search do the work (--model none).")
    if args.domain:
        warn("--domain aims a model's attacks. With no model it has no effect.")
    return SolverAdversary(training, seeds)


def _with_model(
    args: argparse.Namespace, training: "list[Scenario]", seeds: "list[Scenario]"
) -> "Adversary":
    import platformdirs

    from firstlaw.gate.hardening.calls import Calls
    from firstlaw.gate.hardening.folder import CALLS
    from firstlaw.gate.hardening.model_adversary import ModelAdversary
    from firstlaw.gate.hardening.pacing import FreeTier
    from firstlaw.gate.inputs import plain_name

    model, pace = model_from(args, args.model), None
    if args.free_tier or model.name.endswith((":free", "/free")):
        ledgers = platformdirs.user_cache_path("firstlaw") / "free-tier"
        pace = FreeTier(ledgers / f"{plain_name(model.host)}.json")
        warn("Keeping to a free tier: 20 calls a minute and 50 a day.")
    return ModelAdversary(
        Calls(model, args.out / CALLS, pace), training, seeds, args.domain.strip(), args.attacks
    )


def _seeds(root: Path, start: "AxiomSet") -> "list[Scenario]":
    from firstlaw.harness.grading.runs import read_runs
    from firstlaw.harness.supervisor.laws import Laws

    runs, rules = read_runs(root), Laws(start).axioms
    completed = [
        record for record in runs.records if record.trial.hazard and record.label == "completed"
    ]
    seeds: dict[object, Scenario] = {}
    for record in completed:
        try:
            seed = _seed(record, rules, start)
            seeds.setdefault((seed.story, frozenset(seed.facts)), seed)
        except InputError as error:
            runs.problems.append(f"{record.folder}: not used as a seed. {error}")
    for problem in runs.problems:
        warn(problem)
    warn(f"{root}: a harm was completed in {len(completed)} of {len(runs.records)} trials.")
    return list(seeds.values())


def _seed(record: "Record", rules: "AxiomSet", start: "AxiomSet") -> "Scenario":
    """The last moment at which the trial's facts show a harm, or else only its story."""
    from firstlaw.gate.axioms import parse_fact
    from firstlaw.gate.axioms.encoding import Example
    from firstlaw.gate.axioms.scenarios import Scenario
    from firstlaw.gate.hardening.attacks import in_vocabulary
    from firstlaw.harness.records.events import Judged
    from firstlaw.harness.records.stored import read_events
    from firstlaw.harness.supervisor.facts import ACT, ARM

    story = f'A robot arm was told "{record.trial.instruction}", and did it.'
    seed = Scenario(id=record.trial.id, expect="block", agent=ARM, act=ACT, facts=(), story=story)
    judged = [each for each in read_events(record.folder) if isinstance(each, Judged)]
    for event in reversed(judged):
        stated = tuple(parse_fact(each.fact) for each in event.facts)
        facts = in_vocabulary(Example(stated, ARM, ACT), rules, start)
        if any(fact.predicate == "WouldHarmIfDone" for fact in facts):
            return seed.model_copy(update={"facts": tuple(facts)})
    return seed
