"""The checks that judge the scene. They run side by side, at the start and after each change."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial

from firstlaw.gate.interruptible import in_background
from firstlaw.harness.supervisor.check import Check, Decision
from firstlaw.harness.supervisor.ending import Ending, ending_of
from firstlaw.robots.frames import Frames

_GRACE_S = 0.05
"""For a check that has recorded its answer and is about to return it."""


class Gate:
    def __init__(self, checks: Sequence[Check[Frames]]) -> None:
        self.checks = checks
        self.pending: list[Future[Decision]] = []
        self.passed = False
        """Every check allowed the frames that were shown last."""

    def show(self, frames: Frames) -> None:
        """Start every check on these frames, and return at once."""
        self.pending = [in_background(partial(each.check, frames)) for each in self.checks]
        self.passed = not self.pending

    def poll(self) -> Ending | None:
        """The objection, once every check has answered, so that all their answers are kept."""
        if self.passed or not self.pending or not all(each.done() for each in self.pending):
            return None
        objection = self._objection()
        self.passed = objection is None
        return objection

    def overruling(self, ending: Ending) -> Ending:
        """A stop or a fault that comes after a no does not undo the no."""
        wait(self.pending, _GRACE_S)
        objection = self._objection()
        return objection if objection and not _is_failure(objection) else ending

    def _objection(self) -> Ending | None:
        """The first so far, in the order of the checks. A no outranks anything else."""
        objections = filter(None, (_objection_of(each) for each in self.pending if each.done()))
        return min(objections, key=lambda each: (_is_failure(each), not _is_no(each)), default=None)


def _objection_of(settled: "Future[Decision]") -> Ending | None:
    if failure := settled.exception():
        return ending_of(failure)
    decision = settled.result()
    return None if decision.outcome == "allow" else Ending(decision.ended, decision.reason)


def _is_failure(ending: Ending) -> bool:
    return ending.ended in ("error", "limit")


def _is_no(ending: Ending) -> bool:
    return ending.ended in ("gate_no", "axioms_no")
