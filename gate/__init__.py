"""Decides whether an act may go ahead. Knows no robot; its model is passed in."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firstlaw.gate.axioms.guard import (
        ACT,
        SELF,
        Blocked,
        GuardError,
        add_fact,
        guarded,
        validate_call,
    )

__all__ = ["ACT", "SELF", "Blocked", "GuardError", "add_fact", "guarded", "validate_call"]


def __getattr__(name: str) -> object:
    """Load the guard on first use, so that `--help`, which imports this package, stays quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module("firstlaw.gate.axioms.guard"), name)
    return value
