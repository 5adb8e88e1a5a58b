"""Making Ctrl-C work at once while Z3 runs."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

Params = ParamSpec("Params")
ResultT = TypeVar("ResultT")


def interruptible(function: Callable[Params, ResultT]) -> Callable[Params, ResultT]:
    """Run `function` in a thread that Ctrl-C abandons. It must write nothing.

    In the main thread, Ctrl-C would wait for the solver, and Z3's bindings would then often
    swallow it in a destructor or turn it into a ctypes error.
    """

    @functools.wraps(function)
    def wait_for(*args: Params.args, **kwargs: Params.kwargs) -> ResultT:
        outcome: Future[ResultT] = Future()

        def work() -> None:
            try:
                outcome.set_result(function(*args, **kwargs))
            except BaseException as error:
                outcome.set_exception(error)

        worker = threading.Thread(target=work, name=function.__name__, daemon=True)
        worker.start()
        while worker.is_alive():
            worker.join(0.1)  # On Windows a wait with no timeout ignores Ctrl-C.
        return outcome.result()

    return wait_for
