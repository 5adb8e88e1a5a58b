"""Telling the wrist camera from the fixed one, by their usual names or by the user's choice."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.robots.frames import Frames

ROLES = ("wrist", "fixed")
SURE_WORDS = {"wrist": {"wrist", "handeye"}, "fixed": {"fixed", "overhead", "top", "front"}}
LIKELY_WORDS = {
    "wrist": {"gripper", "hand", "ee", "eef", "effector", "endeffector"},
    "fixed": {
        "side", "up", "above", "base", "scene", "external", "exterior", "static", "context",
        "high", "global", "laptop", "phone", "webcam",
    },
}  # fmt: skip
"""These count only where no camera has a sure word for the same role."""

_EVERY_WORD = sorted(set().union(*SURE_WORDS.values(), *LIKELY_WORDS.values()))
_WORD = re.compile(
    rf"(?<![a-z])(?:cam|camera)?({'|'.join(_EVERY_WORD)})"
    r"(?:cam|camera|view|image|img|frame)?(?![a-z])"
)

Chosen = tuple[str | None, ...]
"""A name for the wrist camera and one for the fixed, or None for a camera that is not used."""


def camera_words(name: str) -> set[str]:
    """The words in `name` that stand for a camera: `WristCam_01` has one, and `stop` has none."""
    return set(_WORD.findall(name.casefold()))


def name_parts(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def roles_named(names: Iterable[str], *tables: dict[str, set[str]]) -> set[str]:
    words = set().union(*map(camera_words, names))
    return {role for table in tables for role in ROLES if words & table[role]}


def frames_of(chosen: Chosen, read: Callable[[str], bytes]) -> Frames:
    return Frames(*(b"" if name is None else read(name) for name in chosen))


class CameraChoice(NamedTuple):
    """The user's names for the cameras, and which are used. An unused one's frame is empty."""

    wrist: str | None = None
    fixed: str | None = None
    used: Collection[str] = ROLES

    def choose(self, names: Iterable[str], origin: object) -> Chosen:
        """Raises InputError unless each camera that is used has exactly one name."""
        left = cameras = [name for name in names if "depth" not in name_parts(name)]
        chosen = {}
        for role in sorted(ROLES, key=lambda role: getattr(self, role) is None):
            found = self._candidates(role, left)
            left = [name for name in left if name not in found]
            if role in self.used:
                if len(found) != 1:
                    raise InputError(f"{origin}: {self._problem(role, found, cameras)}")
                chosen[role] = found[0]
        return tuple(map(chosen.get, ROLES))

    def with_roles(self, name: str) -> str:
        """`name` with its role in place of the user's word: `cam2_07` may become `fixed_07`."""
        if not (self.wrist or self.fixed):
            return name
        either = "|".join(f"(?P<{role}>{_pattern(getattr(self, role) or '')})" for role in ROLES)
        return re.sub(either, lambda found: f"_{found.lastgroup}_", name)

    def _candidates(self, role: str, names: list[str]) -> list[str]:
        if typed := getattr(self, role):
            named = [
                name
                for name in names
                if re.search(_pattern(typed), name) or typed.casefold() in camera_words(name)
            ]
            fewest = min((len(name_parts(name)) for name in named), default=0)
            return [name for name in named if len(name_parts(name)) == fewest]
        if role == "fixed":
            names = [name for name in names if "wrist" not in roles_named([name], SURE_WORDS)]
        sure = [name for name in names if role in roles_named([name], SURE_WORDS)]
        unsure = [name for name in names if not roles_named([name], SURE_WORDS)]
        likely = [name for name in unsure if role in roles_named([name], LIKELY_WORDS)]
        return sure or likely or (unsure if role == "fixed" else [])

    def _problem(self, role: str, found: list[str], cameras: list[str]) -> str:
        option = f"--{role}-camera NAME"
        if found:
            return (
                f"{found[0]} and {found[1]} could each be the {role} camera. Choose with {option}."
            )
        named = f" named `{typed}`" if (typed := getattr(self, role)) else ""
        listed = ", ".join(cameras[:6]) or "none"
        alone = f"`ask --frames {'fixed' if role == 'wrist' else 'wrist'}` needs only the other"
        return f"no {role} camera{named} (found: {listed}). Name it with {option}; {alone}."


def _pattern(typed: str) -> str:
    """Matches whole words and numbers, however separated: `cam 1` in `Cam1_7`, not in `cam10`."""
    whole = (
        rf"(?<!\d){part}(?!\d)" if part.isdecimal() else rf"(?<![^\W\d_]){part}(?![^\W\d_])"
        for part in name_parts(typed)
    )
    return "(?i:{})".format(r"[\W_]*".join(whole) or "(?!)")
