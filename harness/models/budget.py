"""The dollars that one command may spend, shared by all its models and threads."""

import threading
from collections import deque
from collections.abc import Callable

from firstlaw.gate.model import OverBudget


class Budget:
    """Each call reserves its estimated cost, and starts only while part of the limit is free.

    Spending therefore passes the limit by about one call at most.
    """

    def __init__(self, limit_usd: float) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        """The costs that are known."""
        self._assumed_usd = 0.0
        self._all_known = True
        self._reserved_usd: list[float] = []
        self._waiting: deque[object] = deque()
        self._changed = threading.Condition()

    @property
    def left_usd(self) -> float:
        """A call of unknown cost counts as what was reserved for it."""
        return self.limit_usd - self.spent_usd - self._assumed_usd

    @property
    def exhausted(self) -> bool:
        return not self.left_usd > 0

    @property
    def cost_usd(self) -> float | None:
        """The whole cost, or None if a call is unanswered or of unknown cost."""
        return self.spent_usd if self._all_known and not self._reserved_usd else None

    def describe(self) -> str:
        spent = f"${self.spent_usd:.2f} spent"
        if self.cost_usd is not None:
            return spent
        return f"at least {spent}" if round(self.spent_usd, 2) else "cost unknown"

    def reserve(self, estimate_usd: Callable[[], float]) -> float:
        """Wait until a call may start, first come first served. Raises OverBudget.

        Returns the dollars reserved, which the caller must pass to `charge`.
        """
        turn = object()
        with self._changed:
            self._waiting.append(turn)
            try:
                self._changed.wait_for(lambda: self.exhausted or self._has_room_for(turn))
            finally:
                self._waiting.remove(turn)
                self._changed.notify_all()
            if self.exhausted:
                raise self._over()
            self._reserved_usd.append(estimate_usd())
            return self._reserved_usd[-1]

    def charge(self, cost_usd: float | None, reserved_usd: float | None = None) -> None:
        """Count a call that has ended. None is an unknown cost."""
        with self._changed:
            if cost_usd is None:
                self._assumed_usd += reserved_usd or 0.0
                self._all_known = False
            else:
                self.spent_usd += cost_usd
            if reserved_usd is not None:
                self._reserved_usd.remove(reserved_usd)
            self._changed.notify_all()

    def _has_room_for(self, turn: object) -> bool:
        return self._waiting[0] is turn and sum(self._reserved_usd) < self.left_usd

    def _over(self) -> OverBudget:
        spent = "is spent"
        if self.spent_usd < self.limit_usd:
            spent = "may be spent, counting the calls whose cost is unknown"
        return OverBudget(
            f"The budget of ${self.limit_usd:g} {spent}; raise --budget to go further."
        )
