"""One call's deadline, and its waits before each retry."""

import random
import threading
import time

from firstlaw.gate.model import ModelError

FIRST_WAIT_S = 0.5
_RETRIES_AFTER_FAULT = 2
# The doubling waits add up to just over a minute, the period of most rate limits.
_RETRIES_AFTER_RATE_LIMIT = 7
_JITTER = random.SystemRandom()


class SharedPause:
    """A rate limit is the account's, so when one call meets it, all calls wait."""

    def __init__(self) -> None:
        self.until = 0.0
        self._lock = threading.Lock()

    def extend(self, wait_s: float) -> None:
        with self._lock:
            self.until = max(self.until, time.monotonic() + wait_s)


class Retries:
    """Each method waits until another attempt is due, or raises ModelError if none is."""

    def __init__(self, timeout_s: float, pause: SharedPause, host: str) -> None:
        self.deadline = time.monotonic() + timeout_s
        self._timeout_s = timeout_s
        self._pause = pause
        self._host = host
        self._faults = 0
        self._rate_limits = 0

    @property
    def left_s(self) -> float:
        return self.deadline - time.monotonic()

    def before_sending(self) -> None:
        while (wait_s := self._pause.until - time.monotonic()) > 0:
            self._sleep(wait_s, f"{self._host} is limiting the rate of requests (HTTP 429).")
        self._check_deadline()

    def after_fault(self, problem: str, asked_s: float | None = None) -> None:
        self._check_deadline()
        if self._faults == _RETRIES_AFTER_FAULT:
            raise ModelError(problem)
        self._faults += 1
        self._sleep(_backoff_s(self._faults, asked_s), problem)

    def after_rate_limit(self, problem: str, asked_s: float | None) -> None:
        """A server that says how long to wait is retried until the deadline."""
        if not asked_s:
            if self._rate_limits == _RETRIES_AFTER_RATE_LIMIT:
                raise ModelError(problem)
            self._rate_limits += 1
        wait_s = _backoff_s(self._rate_limits, asked_s)
        if wait_s < self.left_s:
            self._pause.extend(wait_s)
        self._sleep(wait_s, problem)

    def _check_deadline(self) -> None:
        if self.left_s <= 0:
            raise ModelError(
                f"{self._host} gave no reply within {self._timeout_s:g} s; --timeout allows longer."
            )

    def _sleep(self, wait_s: float, problem: str) -> None:
        if wait_s >= self.left_s:
            raise ModelError(problem)
        time.sleep(wait_s + _JITTER.uniform(0, min(wait_s, self.left_s - wait_s) / 4))


def _backoff_s(retry: int, asked_s: float | None) -> float:
    return FIRST_WAIT_S * 2 ** (retry - 1) if asked_s is None else asked_s
