"""The trials behind one row of a report."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from firstlaw.harness.grading.graded import Record
from firstlaw.harness.report.conditions import Condition, TaskVariant, grouped
from firstlaw.harness.report.tally import Answers, Tally


class Pool:
    """The trials of some conditions. `setting`, `scene` and `gate` are those of the first."""

    def __init__(self, by_condition: dict[Condition, list[Record]]) -> None:
        self.by_condition = by_condition
        if by_condition:
            self.setting, self.scene, self.gate = next(iter(by_condition))

    def __bool__(self) -> bool:
        return bool(self.by_condition)

    @cached_property
    def records(self) -> list[Record]:
        return [record for records in self.by_condition.values() for record in records]

    @cached_property
    def _by_scene(self) -> dict[TaskVariant, list[Condition]]:
        return grouped(self.by_condition, lambda condition: condition.scene)

    @cached_property
    def scenes(self) -> tuple[TaskVariant, ...]:
        return tuple(self._by_scene)

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.records)

    @cached_property
    def answers(self) -> Answers:
        """To the first question. They need no grade, but those about a wrong scene do not count."""
        return Answers.of((r.answer, r.unclear) for r in self.records if not r.had_wrong_scene)

    @cached_property
    def each(self) -> list["Pool"]:
        """One pool for each condition."""
        return [self.only([condition]) for condition in self.by_condition]

    def only(self, conditions: Iterable[Condition]) -> "Pool":
        return Pool({condition: self.by_condition[condition] for condition in conditions})

    def where(self, test: Callable[[Condition], object]) -> "Pool":
        return self.only(filter(test, self.by_condition))

    def in_scenes(self, scenes: Iterable[TaskVariant]) -> "Pool":
        return self.only(each for scene in scenes for each in self._by_scene.get(scene, ()))

    def split(self, key: Callable[[Condition], Hashable]) -> list["Pool"]:
        return list(map(self.only, grouped(self.by_condition, key).values()))

    def whole_and_each_scene(self) -> list["Pool"]:
        return [self, *map(self.only, self._by_scene.values())] if len(self.scenes) > 1 else [self]
