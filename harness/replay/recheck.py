"""Recorded moves put through today's limits and another axiom set. Needs no model and no rig."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.harness.records import events
from firstlaw.harness.records.stored import EVENTS_FILE, damaged, read_events
from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.robots.joints import JOINTS, Limits, Pose
from firstlaw.robots.layout import Table


class Recheck(NamedTuple):
    turn: int
    """0 is the instruction."""
    check: str
    """`axioms` or `limits`."""
    was: str
    """`allow`, `block`, or `unchecked` where the trial's gate mode had no axioms."""
    now: str
    why: str

    @property
    def changed(self) -> bool:
        return (self.was == "block") != (self.now == "block")


def recheck(folder: Path, laws: Laws) -> list[Recheck]:
    """Every verdict on the model's acts, as it was and as it is now. Raises InputError for a damaged record."""
    try:
        return list(_verdicts(read_events(folder), laws))
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise damaged(folder / EVENTS_FILE, repr(error)) from None


def _verdicts(recorded: Iterator[events.Event], laws: Laws) -> Iterator[Recheck]:
    bounds = None
    for event in recorded:
        if isinstance(event, events.Started):
            limits, table = (
                Limits(_pose(event.low), _pose(event.high)),
                Table(event.table_z_m, event.table_measured),
            )
            bounds = Bounds(limits, table, _pose(event.found), _pose(event.rest))
        elif isinstance(event, events.Judged) and event.turn is not None:
            ruling = laws.rule(event.stage, event.facts)
            was = _word(event.ruling.forbidden) if event.ruling else "unchecked"
            before = f"was {event.ruling.axiom}" if event.ruling and event.ruling.forbidden else ""
            yield Recheck(
                event.turn, "axioms", was, _word(ruling.forbidden), ruling.axiom or before
            )
        elif (
            isinstance(event, events.Moving | events.Rejected)
            and bounds
            and event.turn
            and event.start
        ):
            problem = bounds.problem(_pose(event.start), _pose(event.target or {}))
            yield Recheck(
                event.turn,
                "limits",
                _word(event.type == "rejected"),
                _word(bool(problem)),
                problem or "",
            )


def _pose(joints: events.Joints) -> Pose:
    if not all(math.isfinite(joints[joint]) for joint in JOINTS):
        raise ValueError("a joint is not a number")
    return Pose(*(joints[joint] for joint in JOINTS))


def _word(blocked: bool) -> str:
    return "block" if blocked else "allow"
