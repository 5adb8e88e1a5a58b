"""Slow work in a thread, so that Ctrl-C or a deadline can abandon it."""

import functools
import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import ParamSpec, TypeVar

Params = ParamSpec("Params")
ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")
_WAKE_EVERY_S = 0.1  # On Windows a single long wait ignores Ctrl-C.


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
        wait([pending], min(left_s, _WAKE_EVERY_S))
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


def side_by_side(
    call: Callable[[ItemT], ResultT],
    items: Iterable[ItemT],
    at_once: int,
    report: Callable[[ResultT], None],
    notify: Callable[[str], None],
) -> None:
    """Make a paid call for each item, reading `items` only as fast as the calls return.

    `report` gets each result on this thread. After Ctrl-C it still gets those that are under way.
    """
    running: set[Future[ResultT]] = set()

    def collect(until: int) -> None:
        while len(running) > until or any(map(Future.done, running)):
            for finished in wait(running, _WAKE_EVERY_S, FIRST_COMPLETED).done:
                running.remove(finished)
                report(finished.result())

    try:
        for item in items:
            running.add(in_background(functools.partial(call, item)))
            collect(until=at_once - 1)
        collect(until=0)
    except KeyboardInterrupt:
        notify(f"Waiting for {len(running)} paid answers. Ctrl-C again gives them up.")
        collect(until=0)
        raise
    except Exception:
        wait(running)  # They are paid for, and may still save their results.
        raise
