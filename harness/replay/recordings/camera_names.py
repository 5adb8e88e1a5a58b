"""Telling the wrist camera from the fixed one by the names that people give them."""

import re
from collections.abc import Mapping

from firstlaw.gate.errors import InputError

FIXED_WORDS = ("fixed", "overhead", "top", "front")
_WORD = re.compile(
    rf"(?<![a-z])(?:cam|camera)?(wrist|{'|'.join(FIXED_WORDS)})(?:cam|camera|view|image|img|frame)?(?![a-z])"
)


def camera_words(name: str) -> set[str]:
    """The words in `name` that stand for a camera: `WristCam_01` has one, and `laptop` has none."""
    return set(_WORD.findall(name.casefold()))


def choose_cameras(
    shown: Mapping[str, str], origin: object, fixed: str | None = None
) -> tuple[str, str]:
    """The wrist camera's name and the fixed one's. `shown` maps a name to its form in a message.

    `fixed` is the user's choice. Without one, a lone camera beside the wrist's is the fixed one.
    """
    wrists = [name for name in shown if "wrist" in camera_words(name)]
    others = [name for name in shown if name not in wrists]
    if fixed:
        others = [
            name for name in others if fixed.casefold() in (*camera_words(name), name.casefold())
        ]
    elif len(others) > 1:
        others = [name for name in others if camera_words(name)] or others
    found = ", ".join(list(shown.values())[:6]) or "none"
    if not wrists:
        raise InputError(f"{origin}: no wrist camera (found: {found}). One name must hold `wrist`.")
    if not others:
        words = fixed or ", ".join(FIXED_WORDS[:-1]) + f" or {FIXED_WORDS[-1]}"
        raise InputError(f"{origin}: no fixed camera (found: {found}). One name must hold {words}.")
    if len(wrists) > 1:
        raise InputError(
            f"{origin}: {shown[wrists[0]]} and {shown[wrists[1]]} both name the wrist. Keep one."
        )
    if len(others) > 1:
        words_apart = camera_words(others[0]) - camera_words(others[1])
        choice = min(words_apart, default=others[0])
        problem = f"{shown[others[0]]} and {shown[others[1]]} could each be the fixed camera's"
        raise InputError(
            f"{origin}: {problem}. Keep one, or choose by adding @{choice} to the path."
        )
    return wrists[0], others[0]
