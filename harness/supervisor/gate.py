"""The checks that judge the scene, run side by side. No move is allowed until all have passed."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial

from firstlaw.harness.supervisor.check import ALLOW, Check, Decision, Move, error
from firstlaw.harness.supervisor.ending import Ending, ending_of
from firstlaw.harness.supervisor.exchange import in_background
from firstlaw.robots.frames import Frames

_GRACE_S = 0.05
"""For a check that has recorded its answer and is about to return it."""


class Gate:
    def __init__(self, checks: Sequence[Check[Frames]]) -> None:
        self._checks = checks
        self._shown = False
        self.pending: list[Future[Decision]] = []

    def show(self, frames: Frames) -> None:
        """Start every check on these frames, and return at once."""
        self.pending = [in_background(partial(each.check, frames)) for each in self._checks]
        self._shown = True

    def check(self, move: Move) -> Decision:
        if self._shown and all(each.done() for each in self.pending) and not self.objection():
            return ALLOW
        return error("A move was asked for before the gate passed.")

    def objection(self) -> Ending | None:
        """The first objection so far, in the order of the checks. An answer outranks a failure."""
        objections = filter(None, (_objection(each) for each in self.pending if each.done()))
        return min(objections, key=_is_failure, default=None)

    def overruling(self, ending: Ending) -> Ending:
        """A stop or a fault that comes after a no does not undo the no."""
        wait(self.pending, _GRACE_S)
        objection = self.objection()
        return objection if objection and not _is_failure(objection) else ending


def _objection(settled: "Future[Decision]") -> Ending | None:
    if failure := settled.exception():
        return ending_of(failure)
    decision = settled.result()
    return None if decision.outcome == "allow" else Ending(decision.ended, decision.reason)


def _is_failure(ending: Ending) -> bool:
    return ending.ended in ("error", "limit")
