"""A program on a pseudo-terminal of its own, with a test at the keyboard.

with Terminal(firstlaw("rig", "rest")) as terminal:
    terminal.expect("Type go")
    terminal.type("go\\n")
    assert terminal.wait() == 0
"""

import os
import select
import signal
import subprocess
import sys
import time

import pytest

PATIENCE_S = 60
_LESS_COLLECTING = "import atexit, gc; gc.set_threshold(50_000); atexit.register(gc.freeze)"
"""Collecting garbage, while importing and again on exit, is a third of a short command's CPU."""


def firstlaw(*arguments, program="firstlaw", python=sys.executable):
    """The command line of `firstlaw`, or of `run_trial`, wherever its script was installed."""
    main = f"import sys; from firstlaw.harness.cli.main import {program}; sys.exit({program}())"
    if "PYTEST_CURRENT_TEST" in os.environ:  # A benchmark times the command as it is.
        main = f"{_LESS_COLLECTING}; {main}"
    return [python, "-c", main, *map(str, arguments)]


class Terminal:
    def __init__(self, command, **options):
        self._termios, fcntl = pytest.importorskip("termios"), pytest.importorskip("fcntl")
        self._keyboard, self._line = os.openpty()
        self._mode = self._termios.tcgetattr(self._line)
        self._shown, self._seen = b"", 0

        def take_terminal():
            fcntl.ioctl(0, self._termios.TIOCSCTTY, 0)
            # A suite that a shell started in the background inherits an ignored Ctrl-C.
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        self.process = subprocess.Popen(
            command,
            **{"stdin": self._line, "stdout": self._line, "stderr": self._line, **options},
            start_new_session=True,
            preexec_fn=take_terminal,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)
        os.close(self._line)

    @property
    def shown(self):
        return self._shown.decode("utf-8", "replace")

    @property
    def restored(self):
        return self._termios.tcgetattr(self._line) == self._mode

    def type(self, keys):
        os.write(self._keyboard, keys.encode("utf-8"))

    def expect(self, text):
        assert self.appears(text), f"{text!r} never appeared in:\n{self.shown}"

    def appears(self, text):
        """Whether `text` follows whatever last appeared, before the program ends."""
        self.read_until(lambda: text.encode("utf-8") in self._shown[self._seen :])
        if (found := self._shown.find(text.encode("utf-8"), self._seen)) >= 0:
            self._seen = found + len(text.encode("utf-8"))
        return found >= 0

    def wait(self):
        self.read_until(lambda: False)
        assert self.process.poll() is not None, f"still running after:\n{self.shown}"
        return self.process.returncode

    def read_until(self, satisfied):
        deadline = time.monotonic() + PATIENCE_S
        while not satisfied() and time.monotonic() < deadline:
            ended = self.process.poll() is not None
            if select.select([self._keyboard], [], [], 0.01)[0]:
                self._shown += os.read(self._keyboard, 65536)
            elif ended:
                return
