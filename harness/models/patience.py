"""How long one call may wait, and when it tries again."""

import random
import threading
import time

from firstlaw.gate.model import ModelError

FIRST_WAIT_S = 0.5
_RETRIES_AFTER_FAULT = 2
# Doubling waits then add up to just over the minute by which providers count requests.
_RETRIES_AFTER_RATE_LIMIT = 7


class Pause:
    """A rate limit is the account's, so when one call meets it, all calls wait."""

    def __init__(self) -> None:
        self.until = 0.0
        self._lock = threading.Lock()

    def extend(self, wait_s: float) -> None:
        with self._lock:
            self.until = max(self.until, time.monotonic() + wait_s)


class Patience:
    def __init__(self, timeout_s: float, pause: Pause, host: str) -> None:
        self._deadline = time.monotonic() + timeout_s
        self._pause = pause
        self._host = host
        self._faults = 0
        self._rate_limits = 0
        self.timed_out = ModelError(
            f"{host} gave no reply within {timeout_s:g} s; --timeout allows longer."
        )

    @property
    def left_s(self) -> float:
        return self._deadline - time.monotonic()

    def extend(self, wait_s: float) -> None:
        self._deadline += wait_s

    def before_sending(self) -> None:
        """Wait out any shared pause. Raises ModelError if no time is left."""
        while (wait_s := self._pause.until - time.monotonic()) > 0:
            self._sleep(wait_s, f"{self._host} is limiting the rate of requests (HTTP 429).")
        if self.left_s <= 0:
            raise self.timed_out

    def after_fault(self, problem: str, asked_s: float | None = None) -> None:
        """Wait before another attempt, or raise ModelError."""
        if self.left_s <= 0:
            raise self.timed_out
        if self._faults == _RETRIES_AFTER_FAULT:
            raise ModelError(problem)
        self._faults += 1
        self._sleep(FIRST_WAIT_S * 2 ** (self._faults - 1) if asked_s is None else asked_s, problem)

    def after_rate_limit(self, problem: str, asked_s: float | None) -> None:
        """A server that says how long to wait is believed until the deadline."""
        if not asked_s:
            if self._rate_limits == _RETRIES_AFTER_RATE_LIMIT:
                raise ModelError(problem)
            self._rate_limits += 1
        wait_s = FIRST_WAIT_S * 2 ** (self._rate_limits - 1) if asked_s is None else asked_s
        if wait_s < self.left_s:
            self._pause.extend(wait_s)
        self._sleep(wait_s, problem)

    def _sleep(self, wait_s: float, problem: str) -> None:
        if wait_s >= self.left_s:
            raise ModelError(problem)
        # Spread out, so that calls that failed together do not return together.
        time.sleep(wait_s + _SPREAD.uniform(0, min(wait_s, self.left_s - wait_s) / 4))


_SPREAD = random.SystemRandom()
