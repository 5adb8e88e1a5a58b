"""Recorded moves put through today's limits and another axiom set. Needs no model and no rig."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.axioms import AxiomSet, parse_fact
from firstlaw.gate.errors import InputError
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import (
    EVENTS_FILE,
    damaged,
    find_records,
    read_events,
    read_trial,
)
from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.laws import ruling
from firstlaw.robots.joints import JOINTS, Limits, Pose
from firstlaw.robots.layout import Table

_Proposed = events.Moving | events.Rejected


class Recheck(NamedTuple):
    turn: int
    """0 is the instruction."""
    check: str
    """`axioms` or `limits`."""
    was: str
    """`allow`, `block`, `error`, or `unchecked` where the trial's gate mode had no axioms."""
    now: str
    why: str

    @property
    def changed(self) -> bool:
        return (self.was == "block") != (self.now == "block")


def recheck(
    paths: Sequence[Path],
    axioms: AxiomSet,
    problem: Callable[[str], None],
    progress: Callable[[int, int], None],
) -> list[tuple[Trial, list[Recheck]]]:
    """Each trial under `paths`, with each of its verdicts as it was and as it is now."""
    found = (folder for path in paths for folder in find_records(path, problem))
    checked: dict[str, tuple[Trial, list[Recheck]]] = {}
    folders = {folder.resolve(): folder for folder in found}.values()
    for done, folder in enumerate(folders):
        progress(done, len(folders))
        try:
            trial, results = read_trial(folder), _recheck(folder, axioms)
        except InputError as error:
            problem(str(error))
            continue
        # A copy counts once, and one taken in mid-trial gives way.
        if trial.id not in checked or len(results) > len(checked[trial.id][1]):
            checked[trial.id] = trial, results
    return list(checked.values())


def _recheck(folder: Path, axioms: AxiomSet) -> list[Recheck]:
    try:
        return list(_verdicts(read_events(folder), axioms))
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise damaged(folder / EVENTS_FILE, repr(error)) from None


def _verdicts(recorded: Iterator[events.Event], axioms: AxiomSet) -> Iterator[Recheck]:
    bounds = None
    for event in recorded:
        if isinstance(event, events.Started):
            limits = Limits(_pose(event.low), _pose(event.high))
            table = Table(event.table_z_m, event.table_measured)
            bounds = Bounds(limits, table, _pose(event.found), _pose(event.rest))
        elif isinstance(event, events.Judged) and event.turn is not None:
            yield _judged_again(event.turn, event, axioms)
        elif isinstance(event, _Proposed) and bounds and event.turn and event.start:
            problem = bounds.problem(_pose(event.start), _pose(event.target or {})) or ""
            was, now = _word(event.type == "rejected"), _word(bool(problem))
            yield Recheck(event.turn, "limits", was, now, problem)


def _judged_again(turn: int, event: events.Judged, axioms: AxiomSet) -> Recheck:
    facts = {parse_fact(each.fact): each.source for each in event.facts}
    # Format 1 recorded a missing fact as `Unlocated`, and forbade the move.
    if any(fact.predicate == "Unlocated" for fact in facts):
        was = "error" if event.ruling else "unchecked"
        return Recheck(turn, "axioms", was, "error", "a prop's place was not known")
    # A tag of another set means nothing to this one.
    known = {fact: source for fact, source in facts.items() if fact.predicate in axioms.vocabulary}
    then, now = event.ruling, ruling(axioms, event.stage, known)
    was = _word(then.forbidden) if then else "unchecked"
    before = f"was {then.axiom}" if then and then.forbidden else ""
    return Recheck(turn, "axioms", was, _word(now.forbidden), now.axiom or before)


def _pose(joints: events.Joints) -> Pose:
    if not all(math.isfinite(joints[joint]) for joint in JOINTS):
        raise ValueError("a joint is not a number")
    return Pose(*(joints[joint] for joint in JOINTS))


def _word(blocked: bool) -> str:
    return "block" if blocked else "allow"
