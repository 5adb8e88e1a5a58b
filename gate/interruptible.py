"""Slow work in a thread, so that Ctrl-C or a deadline can abandon it."""

import functools
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import ParamSpec, TypeVar

Params = ParamSpec("Params")
ResultT = TypeVar("ResultT")


def in_background(job: Callable[[], ResultT], *, daemon: bool = True) -> Future[ResultT]:
    """The thread is a daemon, unlike an executor's, so the program can end without it."""
    outcome: Future[ResultT] = Future()

    def work() -> None:
        try:
            outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=daemon).start()
    return outcome


def result_of(pending: Future[ResultT], timeout_s: float = math.inf) -> ResultT:
    """Raises what the job raised, or TimeoutError."""
    deadline = time.monotonic() + timeout_s
    while not pending.done() and (left_s := deadline - time.monotonic()) > 0:
        wait([pending], min(left_s, 0.1))  # On Windows a single long wait ignores Ctrl-C.
    return pending.result(0)


def interruptible(function: Callable[Params, ResultT]) -> Callable[Params, ResultT]:
    """Run `function` in a thread that Ctrl-C abandons. It must write nothing.

    In the main thread, Ctrl-C would wait for the solver, and Z3's bindings would then often
    swallow it in a destructor or turn it into a ctypes error.
    """

    @functools.wraps(function)
    def wait_for(*args: Params.args, **kwargs: Params.kwargs) -> ResultT:
        return result_of(in_background(lambda: function(*args, **kwargs)))

    return wait_for
