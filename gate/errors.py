"""The error for input that a person can correct."""


class InputError(ValueError):
    """Something a user gave is wrong. The message names the file, the place and the cure."""
