"""The error for input that a person can correct."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something a user gave is wrong. The message names the file, the place and the cure."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` before the message of any InputError that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
