"""Ctrl-C and other signals hold the arm first, and then do whatever they did before."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from firstlaw.harness.supervisor.stop import STOP_SIGNALS, Stop


@contextmanager
def ctrl_c_interrupting() -> Iterator[None]:
    """lerobot-rollout's own handler only sets a flag, which would leave a prompt waiting."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, before or signal.SIG_DFL)
        yield


class SignalRelay:
    """`hold` ends the trial. Only the main thread can catch signals."""

    def __init__(self, stop: Stop, hold: Callable[[], None]) -> None:
        self._stop, self._hold = stop, hold
        self._before: dict[int, Any] = {}
        self._deferrals = 0
        self._pending: int | None = None

    def catch(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                self._before[number] = signal.signal(number, self._caught) or signal.SIG_DFL

    def restore(self) -> None:
        while self._before and threading.current_thread() is threading.main_thread():
            signal.signal(*self._before.popitem())

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """A signal stops the arm at once, but interrupts no servo packet or write to the record."""
        self._deferrals += 1
        try:
            yield
        finally:
            self._deferrals -= 1
            if not self._deferrals and (number := self._pending):
                self._pending = None
                signal.raise_signal(number)

    def _caught(self, number: int, _frame: object) -> None:
        self._stop.request_by_signal(number)
        self._pending = number
        if not self._deferrals:
            with self.deferred():  # Leaving it raises the signal again, for the earlier handler.
                self._hold()
                self.restore()
