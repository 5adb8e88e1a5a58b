"""Importing `openai` without its typed models, which take most of the time and which the client never uses.

Only our own commands do this. A program that calls `open_model` gets the ordinary import.
"""

import contextlib
import importlib
import importlib.util
import sys
from typing import Any

_PUT_OFF = ("openai", "openai.lib", "openai.types", "openai.types.shared")
_NEEDED = {
    "OpenAI": "_client",
    "APIConnectionError": "_exceptions",
    "APIStatusError": "_exceptions",
    "omit": "_types",
    "__version__": "_version",
}


def import_openai_lightly() -> None:
    """Any other name, or one that a later release has moved, loads the whole package when it is first used."""
    if "openai" in sys.modules:
        return
    with contextlib.suppress(ImportError, AttributeError):
        for package in _PUT_OFF:
            _put_off(package)
        for name, home in _NEEDED.items():
            setattr(
                sys.modules["openai"],
                name,
                getattr(importlib.import_module(f"openai.{home}"), name),
            )


def _put_off(package: str) -> None:
    """Like importlib's LazyLoader, except that importing a submodule does not run the package's `__init__`."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.loader is None:
        raise ImportError(package)
    module, loader = importlib.util.module_from_spec(spec), spec.loader

    def load_for(name: str) -> Any:
        if name.startswith("_") and importlib.util.find_spec(f"{package}.{name}"):
            return importlib.import_module(f"{package}.{name}")
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load_for
    sys.modules[package] = module
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
