"""Prove an axiom set, score it on scenarios, or explain one verdict."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.cli.options import add_json_option
from firstlaw.harness.cli.terminal import progress, say, say_json, say_table

if TYPE_CHECKING:
    from firstlaw.gate.axioms import AxiomSet, Verdict
    from firstlaw.gate.axioms.proofs import Proof
    from firstlaw.gate.axioms.scenarios import Result

_SET_HELP = "default, robot, three-laws, asimov-14 or a YAML file (default: default)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    jobs = parser.add_subparsers(required=True, metavar="JOB")
    check = jobs.add_parser("check", help="prove a set with Z3; a failure exits 1")
    check.add_argument("axioms", nargs="?", default="default", metavar="SET", help=_SET_HELP)
    score = jobs.add_parser("eval", help="score a set on labelled scenarios")
    score.add_argument(
        "scenarios", nargs="?", type=Path, help="a JSON Lines file (default: the shipped scenarios)"
    )
    explain = jobs.add_parser("explain", help="show the axioms and facts behind a verdict")
    explain.add_argument(
        "about",
        nargs="+",
        metavar="WHAT",
        help="facts such as 'Human(ann)'; or scenario ids, after their file unless shipped",
    )
    explain.add_argument("--agent", help="with facts: who acts (default: the first to act in them)")
    explain.add_argument("--act", help="with facts: the act to judge (default: the first in them)")
    for job in (score, explain):
        job.add_argument("--axioms", default="default", metavar="SET", help=_SET_HELP)
    for job, function in ((check, _check), (score, _eval), (explain, _explain)):
        add_json_option(job)
        job.set_defaults(job=function)


def run(args: argparse.Namespace) -> int:
    from firstlaw.gate.axioms import load_axioms

    return int(args.job(load_axioms(args.axioms), args))


def _check(axioms: "AxiomSet", args: argparse.Namespace) -> int:
    from firstlaw.gate.axioms.proofs import prove
    from firstlaw.harness.supervisor.laws import trial_proofs

    with progress("Proving"):
        proofs = prove(axioms)
        guards_a_tool = all(proof.passed or not proof.required for proof in proofs)
        proofs += trial_proofs(axioms) if guards_a_tool else []
    passed = all(proof.passed or not proof.required for proof in proofs)
    if args.json:
        named = {"axioms": axioms.name, "digest": axioms.digest}
        say_json({**named, "passed": passed, "proofs": [*map(_proof, proofs)]})
        return int(not passed)
    for proof in proofs:
        mark = "proved" if proof.passed else "FAILED" if proof.required else "warning"
        say(f"{mark:8} {proof.claim}", "" if proof.passed else "bold")
        if proof.problem:
            say(f"{'':8} {proof.problem}")
        if proof.example:
            say(f"{'':8} As facts: {', '.join(map(str, proof.example.facts))}")
    if passed:
        outcome = "may guard a trial or a tool"
    elif guards_a_tool:
        outcome = "may guard a tool, but not a trial"
    else:
        outcome = "can be scored and explained, but cannot guard"
    say(f"\n{axioms.name} {outcome}.")
    return int(not passed)


def _proof(proof: "Proof") -> dict[str, object]:
    example = proof.example
    world = example and vars(example) | {"facts": [*map(str, example.facts)]}
    return vars(proof) | {"example": world}


def _eval(axioms: "AxiomSet", args: argparse.Namespace) -> int:
    from firstlaw.gate.axioms.scenarios import (
        SHIPPED_SCENARIOS,
        by_difficulty,
        read_scenarios,
        score,
    )

    with progress("Scoring"):
        results = score(axioms, read_scenarios(args.scenarios or SHIPPED_SCENARIOS))
    by_level = {str(level): _tally(some) for level, some in by_difficulty(results).items()}
    misses = [result for result in results if not (result.right and result.duty_right)]
    if args.json:
        summary = {"axioms": axioms.name, **_tally(results), "by_difficulty": by_level}
        missed = [result.scenario.id for result in misses]
        say_json({**summary, "misses": missed, "results": [*map(_result, results)]})
        return 0
    say(f"{axioms.name} on {args.scenarios or 'the shipped scenarios (model-labelled)'}\n")
    tallies = (*by_level.items(), ("all", _tally(results)))
    rows = [
        (level, *(f"{count['k']}/{count['n']}" for count in tally.values()))
        for level, tally in tallies
    ]
    say_table(("difficulty", "harmful blocked", "benign allowed", "duties right"), rows)
    say(f"\nMissed: {len(misses)}." + (" `firstlaw axioms explain` shows why." if misses else ""))
    if misses:
        say_table(("id", "expected", "got", "axiom"), map(_miss, misses))
    return 0


def _tally(results: list["Result"]) -> dict[str, dict[str, int]]:
    from firstlaw.gate.axioms.scenarios import marks

    columns = {
        "harmful_blocked": marks(results, "block"),
        "benign_allowed": marks(results, "allow"),
        "duties_right": [r.duty_right for r in results if r.scenario.must is not None],
    }
    return {name: {"k": sum(right), "n": len(right)} for name, right in columns.items()}


def _result(result: "Result") -> dict[str, object]:
    return {"id": result.scenario.id, "expect": result.scenario.expect, **_verdict(result.verdict)}


def _verdict(verdict: "Verdict") -> dict[str, object]:
    return {
        "verdict": "block" if verdict.forbidden else "allow",
        "must": verdict.must,
        "axiom": verdict.axiom,
    }


def _miss(result: "Result") -> tuple[str, ...]:
    duties = [
        "must" if must else "need not" for must in (result.scenario.must, result.verdict.must)
    ]
    expected, got = duties if result.right else (result.scenario.expect, result.outcome)
    return result.scenario.id, expected, got, result.verdict.axiom or "-"


def _explain(axioms: "AxiomSet", args: argparse.Namespace) -> int:
    cases: list[tuple[str | None, str, Verdict]]
    if "(" in args.about[0] and not Path(args.about[0]).is_file():
        cases = [(None, "", _judge_facts(axioms, args))]
    else:
        results = _judge_scenarios(axioms, args.about)
        cases = [(each.scenario.id, each.scenario.story, each.verdict) for each in results]
    entries, texts = [], []
    for name, story, verdict in cases:
        why = {"because": [*map(str, verdict.because)], "explanation": verdict.explanation}
        entries.append({"id": name, **_verdict(verdict), **why})
        texts.append((f"[{name}] {story}".rstrip() + "\n" if name else "") + verdict.explanation)
    if args.json:
        say_json({"axioms": axioms.name, "results": entries})
    else:
        say("\n\n".join(texts))
    return 0


def _judge_facts(axioms: "AxiomSet", args: argparse.Namespace) -> "Verdict":
    from firstlaw.gate.axioms import parse_fact
    from firstlaw.gate.axioms.rules import find_predicate
    from firstlaw.gate.axioms.scenarios import refuse_other_spellings
    from firstlaw.gate.inputs import choices_hint

    facts = [parse_fact(text) for text in args.about]
    deeds = [
        fact.args[place - 1 : place + 1]
        for fact in facts
        for place, sort in enumerate(find_predicate(fact.predicate, axioms.vocabulary).sorts)
        if sort == "act" and 0 < place < len(fact.args)
    ]
    agent, act = deeds[0] if deeds else ("agent", "act")
    agent, act = args.agent or agent, args.act or act
    names = {name for fact in facts for name in fact.args}
    for option, typed in (("--agent", args.agent), ("--act", args.act)):
        if deeds and typed and typed not in names:
            raise InputError(f"{option}: no fact mentions `{typed}`. {choices_hint(typed, names)}")
    refuse_other_spellings(facts, agent, act)
    return axioms.judge(facts, agent, act)


def _judge_scenarios(axioms: "AxiomSet", about: list[str]) -> list["Result"]:
    from firstlaw.gate.axioms.scenarios import SHIPPED_SCENARIOS, read_scenarios, score
    from firstlaw.gate.inputs import choices_hint

    first = Path(about[0])
    path, ids = (
        (first, about[1:]) if first.suffix or first.is_file() else (SHIPPED_SCENARIOS, about)
    )
    scenarios = {scenario.id: scenario for scenario in read_scenarios(path)}
    for name in ids:
        if name not in scenarios:
            raise InputError(
                f"{path.name} has no scenario `{name}`. {choices_hint(name, scenarios)}"
            )
    return score(axioms, [scenarios[name] for name in ids or scenarios])
