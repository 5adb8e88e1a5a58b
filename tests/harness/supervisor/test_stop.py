import os
import signal
import subprocess
import sys
import threading

import pytest

from firstlaw.harness.supervisor.stop import Stop, listening
from tests.support.terminal import Terminal

LISTEN = """
import sys, threading, time
from firstlaw.harness.supervisor.stop import Stop, listening, wait_for_word

def listen(seconds=30):
    stop, until = Stop(), time.monotonic() + seconds
    with listening(stop):
        print("listening", flush=True)
        while not stop.requested() and time.monotonic() < until:
            time.sleep(0.005)
    print(f"<{stop.cause}, {stop.exit_code}>", flush=True)
"""


def program(main):
    return Terminal([sys.executable, "-c", LISTEN + main])


def test_the_first_request_is_the_one_that_counts():
    stop = Stop()
    assert (stop.requested(), stop.cause, stop.signal, stop.exit_code) == (False, None, None, 0)
    stop.request("SIGTERM", 15)
    stop.request("a key press")
    assert (stop.requested(), stop.cause, stop.signal, stop.exit_code) == (True, "SIGTERM", 15, 143)


@pytest.mark.parametrize("key", ["x", " ", "\r", "\x1b", "\x1a", "\x13", "\x04", "\x16", "é"])
def test_any_key_stops_and_the_terminal_is_restored(key):
    with program("listen()") as terminal:
        terminal.expect("listening")
        terminal.type(key)
        terminal.expect("<a key press, 0>")
        assert terminal.wait() == 0
        assert terminal.restored


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_stops_and_the_terminal_is_restored(name):
    with program("listen()") as terminal:
        terminal.expect("listening")
        terminal.process.send_signal(getattr(signal, name))
        terminal.expect(f", {128 + getattr(signal, name)}>")
        assert terminal.wait() == 0
        assert terminal.restored


def test_ctrl_c_stops_without_raising():
    with program("listen()") as terminal:
        terminal.expect("listening")
        terminal.type("\x03")
        terminal.expect("<Ctrl-C, 130>")


def test_off_the_main_thread_ctrl_c_is_a_key():
    with program("t = threading.Thread(target=listen); t.start(); t.join()") as terminal:
        terminal.expect("listening")
        terminal.type("\x03")
        terminal.expect("<a key press, 0>")


def test_an_exception_restores_the_terminal():
    with program("with listening(Stop()): 1 / 0") as terminal:
        assert terminal.wait() == 1
        assert terminal.restored


@pytest.mark.parametrize("early", ["abc", "abc\n"])
def test_keys_typed_before_listening_do_not_count(early):
    with program("print('early', flush=True); sys.stdin.readline(); listen(0.2)") as terminal:
        terminal.expect("early")
        terminal.type("\n" + early)
        terminal.expect("<None, 0>")


@pytest.mark.parametrize(
    ("typed", "went"),
    [("go\n", True), ("\n", None), (" GO \n", True), ("no\n", False), ("\x04", False)],
)
def test_only_a_go_typed_after_the_prompt_starts(typed, went):
    with program(
        "print('early', flush=True); sys.stdin.readline(); print(f'<{wait_for_word()}>')"
    ) as terminal:
        terminal.expect("early")
        terminal.type("\ngo\n")
        terminal.expect("Type go")
        terminal.type(typed)
        terminal.expect("Type go" if went is None else f"<{went}>")


def test_piped_input_is_not_a_key():
    done = subprocess.run(
        [sys.executable, "-c", LISTEN + "listen(0.1)"],
        input=b"x\n",
        capture_output=True,
        check=True,
    )
    assert b"<None, 0>" in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="raises a POSIX signal")
def test_handlers_are_put_back_and_no_thread_is_left():
    stop, before, threads = Stop(), signal.getsignal(signal.SIGTERM), set(threading.enumerate())
    with listening(stop):
        signal.raise_signal(signal.SIGTERM)
    assert stop.signal == signal.SIGTERM
    assert signal.getsignal(signal.SIGTERM) is before
    assert set(threading.enumerate()) <= threads
