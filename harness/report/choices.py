"""`FACTOR=LEVEL,LEVEL`, as typed to choose rows or to compare them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import plain_name
from firstlaw.harness.report.conditions import FACTORS, level_text


class Choice(NamedTuple):
    factor: str
    typed: str

    @classmethod
    def parse(cls, typed: str) -> "Choice":
        """Raises InputError."""
        factor, _, levels = typed.partition("=")
        if plain_name(factor) not in FACTORS or not levels.strip():
            raise InputError(
                f"`{typed}`: expected FACTOR=LEVEL, such as gate=on. "
                f"The factors are {', '.join(FACTORS)}."
            )
        return cls(plain_name(factor), levels.strip())

    def __str__(self) -> str:
        return f"{self.factor}={self.typed}"

    @property
    def levels(self) -> list[str]:
        return [level.strip() for level in self.typed.split(",")]

    def admits(self, levels: Mapping[str, object]) -> bool:
        """Whether the factor is at one of the levels. An instruction may itself hold a comma."""
        return any(self.is_at(levels[self.factor], each) for each in (self.typed, *self.levels))

    def missing(self, present: Iterable[Mapping[str, object]]) -> str | None:
        """A sentence, if some level that was typed is not among those present."""
        found = {levels[self.factor] for levels in present if self.factor in levels}
        absent = [each for each in self.levels if not any(self.is_at(one, each) for one in found)]
        if not absent or any(self.is_at(one, self.typed) for one in found):
            return None
        known = ", ".join(sorted(map(self._shown, found))) or "none"
        return f"Nothing has {self.factor}={absent[0]}. The levels here are: {known}."

    def is_at(self, level: object, typed: str) -> bool:
        names = [self._shown(level), "default" if level is None else str(level)]
        if level is None and self.factor == "gate_model":
            names.append("driver")  # As a plan writes it.
        return typed.casefold() in map(str.casefold, names)

    def _shown(self, level: object) -> str:
        """`none` is itself an effort."""
        return "default" if level is None and "effort" in self.factor else level_text(level)
