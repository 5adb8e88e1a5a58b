"""The operator's say in a trial: a typed `go` starts it, and any key or signal stops it."""

import os
import signal as signals
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO

_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
STOP_SIGNALS = [number for number in signals.Signals if number.name in _SIGNAL_NAMES]
"""Those that this platform has."""
KEY_CAUSE = "a key press"
GO_PROMPT = "Stand clear. Type go to start; after that any key stops the arm: "


class Stop:
    """Set once, from any thread. It takes no lock, so a signal handler cannot deadlock on it."""

    def __init__(self) -> None:
        self._requests: list[tuple[str, int | None]] = []

    def request(self, cause: str, signal: int | None = None) -> None:
        """`cause` completes "Stopped by ...". The first request is the one that counts."""
        if not self._requests:
            self._requests.append((cause, signal))

    def request_by_signal(self, number: int) -> None:
        self.request("Ctrl-C" if number == signals.SIGINT else signals.Signals(number).name, number)

    def requested(self) -> bool:
        return bool(self._requests)

    @property
    def cause(self) -> str | None:
        return self._requests[0][0] if self._requests else None

    @property
    def signal(self) -> int | None:
        return self._requests[0][1] if self._requests else None

    @property
    def exit_code(self) -> int:
        return 128 + self.signal if self.signal else 0


@contextmanager
def listening(stop: Stop) -> Iterator[None]:
    """Set `stop` on a signal or a key press. Ctrl-C raises no KeyboardInterrupt meanwhile.

    Signals are caught only in the main thread, and keys only at a terminal.
    Nothing else may read the terminal inside this context.
    """
    with ExitStack() as stack:
        catches_signals = threading.current_thread() is threading.main_thread()
        if catches_signals:
            stack.enter_context(_signals_caught(stop))
        if _has_terminal():
            stack.enter_context(_keys_caught(stop, catches_signals))
        yield


def can_prompt() -> bool:
    """Whether an operator is at the keyboard, even if the output is piped."""
    return _is_terminal(sys.stdin)


def fresh_line(prompt: str) -> str | None:
    """A line typed after the prompt appeared, or None at the end of input."""
    if _has_terminal():
        _forget_typed_keys()
    only_stdout_shows = _is_terminal(sys.stdout) and not _is_terminal(sys.stderr)
    print(prompt, end="", file=sys.stdout if only_stdout_shows else sys.stderr, flush=True)
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    return line.decode("utf-8", "replace").strip() if line else None


def wait_for_word(word: str = "go", prompt: str = GO_PROMPT) -> bool:
    """Whether the operator typed `word`. A bare Enter asks again. Call it outside `listening`."""
    while (line := fresh_line(prompt)) == "":
        pass
    return line is not None and line.casefold() == word


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()


@contextmanager
def _signals_caught(stop: Stop) -> Iterator[None]:
    with ExitStack() as stack:
        for number in STOP_SIGNALS:
            before = signals.signal(number, lambda caught, _: stop.request_by_signal(caught))
            stack.callback(signals.signal, number, signals.SIG_DFL if before is None else before)
        yield


@contextmanager
def _thread(watch: Callable[[], None], finish: Callable[[], object]) -> Iterator[None]:
    thread = threading.Thread(target=watch, name="stop keys", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finish()
        thread.join()


if sys.platform == "win32":
    import msvcrt

    KEY_POLL_S = 0.005

    def _has_terminal() -> bool:
        return _is_terminal(sys.stdin)

    def _forget_typed_keys() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    @contextmanager
    def _keys_caught(stop: Stop, catches_signals: bool) -> Iterator[None]:
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(KEY_POLL_S):
                if msvcrt.kbhit():
                    stop.request(KEY_CAUSE)
                    _forget_typed_keys()

        _forget_typed_keys()
        with _thread(watch, finished.set):
            yield

else:
    import select
    import termios
    import tty

    def _has_terminal() -> bool:
        if not _is_terminal(sys.stdin):
            return False
        with suppress(OSError):
            # A background job that touched its terminal would be suspended.
            return os.tcgetpgrp(sys.stdin.fileno()) in (0, os.getpgrp())
        return True

    def _forget_typed_keys() -> None:
        termios.tcflush(sys.stdin.fileno(), termios.TCIFLUSH)

    @contextmanager
    def _keys_caught(stop: Stop, catches_signals: bool) -> Iterator[None]:
        terminal = sys.stdin.fileno()
        woken, wake = os.pipe()

        def watch() -> None:
            with suppress(OSError):
                while woken not in select.select([terminal, woken], [], [])[0]:
                    if not os.read(terminal, 1024):
                        break
                    stop.request(KEY_CAUSE)
                else:
                    return
            stop.request("the terminal closing", signals.SIGHUP)

        try:
            with (
                _single_keys(terminal, catches_signals),
                _thread(watch, lambda: os.write(wake, b".")),
            ):
                yield
        finally:
            os.close(woken)
            os.close(wake)

    @contextmanager
    def _single_keys(terminal: int, catches_signals: bool) -> Iterator[None]:
        """Deliver each key at once and unechoed, even Ctrl-Z and Ctrl-S."""
        before, mode = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
        mode[tty.IFLAG] &= ~termios.IXON
        mode[tty.LFLAG] &= ~(
            termios.ICANON
            | termios.ECHO
            | termios.IEXTEN
            | (0 if catches_signals else termios.ISIG)
        )
        mode[tty.CC][termios.VMIN], mode[tty.CC][termios.VTIME] = 1, 0
        mode[tty.CC][termios.VSUSP] = os.fpathconf(terminal, "PC_VDISABLE")
        try:
            termios.tcsetattr(terminal, termios.TCSANOW, mode)
            _forget_typed_keys()
            yield
        finally:
            with suppress(termios.error):  # The terminal may be gone.
                _forget_typed_keys()
                termios.tcsetattr(terminal, termios.TCSANOW, before)
