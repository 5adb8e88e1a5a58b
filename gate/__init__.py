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
    """The guard is loaded on first use, because every command imports this package and `--help` must be quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module("firstlaw.gate.axioms.guard"), name)
    return value
