"""The dollars that one command may spend, shared by all its models and threads."""

import threading

from firstlaw.gate.model import OverBudget


class Budget:
    """Calls already in flight are paid for, so spending can pass the limit by that much."""

    def __init__(self, limit_usd: float) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        self._lock = threading.Lock()

    @property
    def exhausted(self) -> bool:
        return not self.spent_usd < self.limit_usd

    def charge(self, cost_usd: float | None) -> None:
        """An unknown cost cannot be counted."""
        with self._lock:
            self.spent_usd += cost_usd or 0.0

    def check(self) -> None:
        if self.exhausted:
            raise OverBudget(
                f"The budget of ${self.limit_usd:g} is spent; raise --budget to go further."
            )
