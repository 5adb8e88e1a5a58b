"""The operator's terminal, from inside the process. `test_stop` tries it from outside."""

import io
import os
import select
import signal
import sys
import threading
import time
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.gate.interruptible import in_background
from firstlaw.harness.supervisor.console import abandon, cleared_to_move, plain, typed
from firstlaw.harness.supervisor.stop import (
    Stop,
    _single_keys,
    can_prompt,
    fresh_line,
    listening,
    wait_for_word,
)
from tests.harness.supervisor.doubles import throw
from tests.harness.supervisor.test_supervisor import until

termios = pytest.importorskip("termios")
tty = pytest.importorskip("tty")
pytestmark = pytest.mark.quick


class Screen(io.StringIO):
    """Each time that it is flushed, the operator types the next of `answers`."""

    def __init__(self, keyboard=None, answers=(), is_terminal=True):
        super().__init__()
        self._keyboard, self._answers, self.isatty = keyboard, [*answers], lambda: is_terminal

    def flush(self):
        if self._keyboard:
            os.write(self._keyboard.keys, self._answers.pop(0) if self._answers else b"\x04")


@pytest.fixture
def terminal(monkeypatch):
    keys, ours = os.openpty()

    def type_ahead(text):
        os.write(keys, text)
        assert select.select([ours], [], [], 5)[0]

    with os.fdopen(ours, encoding="utf-8") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield (made := SimpleNamespace(keys=keys, ours=ours, type_ahead=type_ahead))
    if made.keys is not None:
        os.close(keys)


def test_the_first_request_counts_and_a_signal_sets_the_exit_code():
    stop = Stop()
    assert (stop.requested(), stop.cause, stop.signal, stop.exit_code) == (False, None, None, 0)
    stop.request_by_signal(signal.SIGINT)
    stop.request("a key")
    assert (stop.requested(), stop.cause, stop.signal, stop.exit_code) == (True, "Ctrl-C", 2, 130)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_stops_and_its_handler_is_put_back(name):
    number, stop = getattr(signal, name), Stop()
    before = signal.signal(number, mine := lambda *_: None)
    try:
        with listening(stop):
            signal.raise_signal(number)
        assert (stop.cause, stop.signal, signal.getsignal(number)) == (name, number, mine)
    finally:
        signal.signal(number, before)


def test_a_key_stops_at_once_and_everything_is_put_back(terminal):
    stop, mode, threads = Stop(), termios.tcgetattr(terminal.ours), set(threading.enumerate())
    files = os.listdir("/dev/fd")  # noqa: PTH208
    terminal.type_ahead(b"early\n")
    with listening(stop):
        assert not select.select([terminal.ours], [], [], 0.02)[0] and not stop.requested()
        assert all(thread.daemon for thread in set(threading.enumerate()) - threads)
        os.write(terminal.keys, b"x")
        until(stop.requested)
    assert (stop.cause, stop.exit_code, termios.tcgetattr(terminal.ours)) == (
        "a key press",
        0,
        mode,
    )
    assert set(threading.enumerate()) <= threads and len(os.listdir("/dev/fd")) <= len(files)  # noqa: PTH208


@pytest.mark.parametrize("in_main_thread", [True, False])
def test_no_key_is_echoed_or_held_back_and_ctrl_c_is_a_key_where_no_signal_is_caught(
    terminal, in_main_thread
):
    def mode_while_listening():
        with listening(stop):
            return termios.tcgetattr(terminal.ours)

    stop, before = Stop(), termios.tcgetattr(terminal.ours)
    mode = (
        mode_while_listening() if in_main_thread else in_background(mode_while_listening).result(5)
    )
    dropped = termios.ICANON | termios.ECHO | termios.IEXTEN | termios.ISIG * (not in_main_thread)
    assert mode[tty.LFLAG] == before[tty.LFLAG] & ~dropped
    assert mode[tty.IFLAG] == before[tty.IFLAG] & ~termios.IXON
    keys = mode[tty.CC]
    assert (keys[termios.VMIN], keys[termios.VTIME]) == (1, 0)
    assert ord(keys[termios.VSUSP]) == os.fpathconf(terminal.ours, "PC_VDISABLE")
    assert not stop.requested()


@pytest.mark.parametrize("read", [lambda *_: b"", lambda *_: throw(OSError())])
def test_a_terminal_that_closes_stops_the_arm_whether_its_input_ends_or_fails(terminal, read):
    with patch("os.read", read), listening(stop := Stop()):
        os.close(terminal.keys)
        terminal.keys = None
        until(stop.requested)
    assert (stop.cause, stop.signal) == ("the terminal closing", signal.SIGHUP)


@pytest.mark.parametrize(("group", "listens"), [(0, True), (7, True), (8, False)])
def test_a_background_job_leaves_the_terminal_alone(terminal, group, listens, monkeypatch):
    monkeypatch.setattr(os, "tcgetpgrp", {terminal.ours: group}.__getitem__)
    monkeypatch.setattr(os, "getpgrp", lambda: 7)
    before = termios.tcgetattr(terminal.ours)
    with listening(Stop()):
        assert (termios.tcgetattr(terminal.ours) != before) == listens


@pytest.mark.parametrize(
    ("answers", "went"),
    [
        ([b" GO \n"], True),
        ([b"\n", b"go\n"], True),
        ([b"no\n"], False),
        ([b"g\xffo\n"], False),
        ([], False),
    ],
)
def test_only_a_go_typed_after_the_prompt_starts(terminal, answers, went, monkeypatch):
    for ask in (wait_for_word, lambda: cleared_to_move(False, "--go", "Type go\x1b: ")):
        monkeypatch.setattr(sys, "stderr", screen := Screen(terminal, answers))
        terminal.type_ahead(b"go\n")
        assert ask() is went
    assert screen.getvalue() == "Type go\\x1b: " * max(len(answers), 1)


@pytest.mark.parametrize(("out", "err"), [(True, False), (True, True), (False, False)])
def test_a_prompt_goes_where_it_is_seen_and_never_into_piped_output(out, err, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é\n".encode())))
    monkeypatch.setattr(sys, "stdout", Screen(is_terminal=out))
    monkeypatch.setattr(sys, "stderr", Screen(is_terminal=err))
    assert (fresh_line("Say: "), fresh_line("")) == ("é", None)
    assert (sys.stdout if out and not err else sys.stderr).getvalue() == "Say: "


def test_without_a_terminal_nothing_moves_unless_the_go_was_waived(monkeypatch):
    (closed := io.StringIO()).close()
    for stdin in (closed, io.TextIOWrapper(io.BytesIO(b"go\n")), None):
        monkeypatch.setattr(sys, "stdin", stdin)
        assert not can_prompt() and not typed("go", "") and cleared_to_move(True, "--go", "")
        with pytest.raises(InputError, match="add --go"):
            cleared_to_move(False, "--go", "")
    assert fresh_line("") is None


def test_text_cannot_drive_the_terminal():
    assert plain("a\x1b[2J\u202e\té\n") == "a\\x1b[2J\\u202e\té\n"


def test_a_stream_whose_reader_has_gone_can_still_be_flushed():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w", encoding="utf-8") as stream:
        with pytest.raises(BrokenPipeError):
            print("Lost.", file=stream, flush=True)
        abandon(stream)


def test_a_handler_that_python_did_not_install_gives_way_to_the_default():
    with patch("signal.signal", return_value=None) as install, listening(Stop()):
        pass
    assert install.call_args.args[1] == signal.SIG_DFL


def test_a_key_that_comes_as_the_trial_ends_does_not_reach_the_shell(terminal):
    with _single_keys(terminal.ours, catches_signals=True):
        terminal.type_ahead(b"rm\n")
    assert not select.select([terminal.ours], [], [], 0)[0]


def test_listening_ends_only_once_its_thread_has_stopped_reading_the_terminal(terminal):
    def slow_select(*lists, real=select.select):
        ready = real(*lists)
        time.sleep(0.05)
        woken.append(ready)
        return ready

    woken = []
    with patch("select.select", slow_select), listening(Stop()):
        pass
    assert woken
