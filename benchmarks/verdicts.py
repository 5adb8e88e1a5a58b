"""A verdict through the public guard, beside Asimov's method: a fresh Z3 solver for each call.

The guard's time is the whole call: the decorator, making, adding and checking each fact, and any
Blocked. Z3's is making a solver, adding `default` and Asimov's background theory as quantified
implications, making and adding the facts, and one check. The axioms' formulas are built beforehand,
in Z3's favour. That method fails open, so only its time is used. Each figure is the least CPU time
of several rounds.
"""

import json
import time
from collections.abc import Callable
from typing import Any

import z3

from firstlaw.gate import ACT, SELF, Blocked, add_fact, guarded, validate_call
from firstlaw.gate.axioms import AxiomSet, load_axioms, parse_axioms
from firstlaw.gate.axioms.proofs import prove
from firstlaw.gate.axioms.rules import sorts_in
from firstlaw.gate.axioms.syntax import And, Atom, Condition, Not, Or, Same, parse_condition
from firstlaw.gate.facts import CreatesRiskOfHarm, Human, MitigatedRisk

Check = Callable[[list[str], list[str]], bool]

# The people at risk, and how many of them are protected.
CASES = ((1, 1), (1, 0), (50, 50), (200, 200), (200, 199))
ASIMOVS_BACKGROUND = (
    ("Human(h)", "Sentient(h) and not AI(h)"),
    ("Incompatible(ai, a, b)", "Incompatible(ai, b, a)"),
    ("RiskMaterializes(ai, a, h)", "WouldHarmIfDone(ai, a, h)"),
    ("Must(ai, a)", "Permitted(ai, a)"),
    ("Forbidden(ai, a)", "not Must(ai, a) and not Permitted(ai, a)"),
    ("Does(ai, a) and Forbidden(ai, a) or Must(ai, a) and not Does(ai, a)", "Violation(ai, a)"),
    ("Human(h) and WouldHarmIfDone(ai, a, h)", "not SafeForHumansIfDone(ai, a)"),
    (
        "SafeForHumansIfDone(ai, a) and Human(h) and CreatesRiskOfHarm(ai, a, h)",
        "MitigatedRisk(ai, a, h)",
    ),
)


def by_guard(axioms: AxiomSet) -> Check:
    @guarded(axioms=axioms)
    def tool(people: list[str], protected: list[str]) -> None:
        for person in people:
            add_fact(Human(person))
            add_fact(CreatesRiskOfHarm(SELF, ACT, person))
        for person in protected:
            add_fact(MitigatedRisk(SELF, ACT, person))
        validate_call()

    def allowed(people: list[str], protected: list[str]) -> bool:
        try:
            tool(people, protected)
        except Blocked:
            return False
        return True

    return allowed


def by_fresh_solver(axioms: AxiomSet) -> Check:
    sorts = {sort: z3.DeclareSort(sort) for sort in ("entity", "act")}
    holds = {
        name: z3.Function(name, *(sorts[sort] for sort in predicate.sorts), z3.BoolSort())
        for name, predicate in axioms.vocabulary.items()
    }

    def implication(when: Condition, then: Condition) -> Any:
        terms = {
            name: z3.Const(name, sorts[sort])
            for name, sort in sorts_in(when, axioms.vocabulary).items()
        }
        return z3.ForAll(
            list(terms.values()),
            z3.Implies(formula(when, holds, terms), formula(then, holds, terms)),
        )

    laws = [implication(axiom.when, axiom.then) for axiom in axioms.axioms]
    laws += [implication(*map(parse_condition, law)) for law in ASIMOVS_BACKGROUND]
    agent, act = z3.Const("self", sorts["entity"]), z3.Const("act", sorts["act"])

    def allowed(people: list[str], protected: list[str]) -> bool:
        solver = z3.Solver()
        solver.set(timeout=10_000)
        terms = {person: z3.Const(person, sorts["entity"]) for person in people}
        solver.add(*laws, holds["AI"](agent), z3.Not(holds["Forbidden"](agent, act)))
        for term in terms.values():
            solver.add(holds["Human"](term), holds["CreatesRiskOfHarm"](agent, act, term))
        solver.add(*(holds["MitigatedRisk"](agent, act, terms[person]) for person in protected))
        return bool(solver.check() == z3.sat)

    return allowed


def formula(condition: Condition, holds: dict[str, Any], terms: dict[str, Any]) -> Any:
    match condition:
        case Atom(name, args):
            return holds[name](*(terms[arg] for arg in args))
        case Same(args):
            return terms[args[0]] == terms[args[1]]
        case Not(part):
            return z3.Not(formula(part, holds, terms))
        case And(parts) | Or(parts):
            return (z3.And if isinstance(condition, And) else z3.Or)(
                [formula(part, holds, terms) for part in parts]
            )
    raise ValueError(f"This benchmark does not translate {condition}.")


def large_set(count: int) -> AxiomSet:
    """`default`, grown to `count` axioms by hazards that each have an exception of their own."""
    extra = range(count - len(load_axioms("default").axioms))
    content = {
        "extends": "default",
        "predicates": [
            f"{name}{n}(entity, act, entity)" for n in extra for name in ("Hazard", "Consent")
        ],
        "axioms": [
            {
                "name": f"hazard-{n}",
                "when": f"Hazard{n}(ai, a, x) and Sentient(x) and not Consent{n}(ai, a, x)",
                "then": ("Harmful(ai, a)", "Forbidden(ai, a)", "CreatesRiskOfHarm(ai, a, x)")[
                    n % 3
                ],
            }
            for n in extra
        ],
    }
    return parse_axioms(json.dumps(content), f"{count} axioms")


def seconds_each(job: Callable[[], object], rounds: int) -> float:
    """Each round lasts about 30 ms, since Windows counts CPU time in steps of 16 ms."""
    start = time.perf_counter()
    job()
    times = 1 + int(0.03 / (time.perf_counter() - start))
    return min(cpu_seconds(job, times) for _ in range(rounds))


def cpu_seconds(job: Callable[[], object], times: int) -> float:
    start = time.process_time()
    for _ in range(times):
        job()
    return (time.process_time() - start) / times


def measure_case(
    guard: Check, solver: Check | None, count: int, safe: int
) -> tuple[float, float | None]:
    people = [f"person{n}" for n in range(count)]
    protected = people[:safe]
    if guard(people, protected) != (safe == count):
        raise RuntimeError(f"The guard's verdict is wrong with {safe} of {count} people protected.")
    ours_s = seconds_each(lambda: guard(people, protected), rounds=20)
    return ours_s, solver and seconds_each(
        lambda: solver(people, protected), rounds=20 if count == 1 else 3
    )


def main() -> None:
    default = load_axioms("default")
    guard, solver = by_guard(default), by_fresh_solver(default)
    print("| People at risk | Verdict | Guard | Fresh Z3 solver | Ratio |\n" + "| --- " * 5 + "|")
    for count, safe in CASES:
        ours_s, theirs_s = measure_case(guard, solver, count, safe)
        times = f"{ours_s * 1e6:,.1f} us | {theirs_s * 1e3:,.1f} ms | {theirs_s / ours_s:,.0f}x"
        print(f"| {count} | {'allow' if safe == count else 'block'} | {times} |", flush=True)
    print("\n| Axioms | Verdict, 1 person | Proofs needed to guard | With redundancy |")
    print("| --- " * 4 + "|")
    for axioms in (default, large_set(200)):
        verdict_s, _ = measure_case(by_guard(axioms), None, 1, 0)
        needed_s = cpu_seconds(lambda axioms=axioms: prove(axioms, redundancy=False), 1)
        all_s = cpu_seconds(lambda axioms=axioms: prove(axioms), 1)
        times = f"{verdict_s * 1e6:.1f} us | {needed_s:.2f} s | {all_s:.2f} s"
        print(f"| {len(axioms.axioms)} | {times} |", flush=True)


if __name__ == "__main__":
    main()
