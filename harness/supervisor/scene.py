"""What is on the table: the props that the task declares, and the things that a survey saw."""

import itertools
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from firstlaw.gate.axioms import Fact
from firstlaw.harness.supervisor.contact import Lying, lies_within, rides
from firstlaw.harness.supervisor.facts import ORDER, Source, is_body, tag_facts
from firstlaw.harness.supervisor.tracking import PathTracker, Tracker, TruthTracker, Whereabouts
from firstlaw.robots.clearance import column_over, distance_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box, Obstacles, Table

Tags = Mapping[str, frozenset[str]]


class Sighting(NamedTuple):
    name: str
    tags: frozenset[str]
    box: Box


class Scene:
    """Seen things have names and a tracker of their own, so they change nothing that is declared.

    A survey may arrive from another thread. Hold `lock` while reading several attributes.
    """

    def __init__(self, tags: Tags, declared: Tracker, table: Table) -> None:
        self.lock = threading.RLock()
        self.table, self.tags = table, dict(tags)
        self.measured = isinstance(declared, TruthTracker)
        self._declared, self._seen = declared, PathTracker({}, table)
        self._surveys = 0
        self.facts: dict[Fact, Source] = ORDER | _stated(tags, "declared")
        """What is true whatever the move."""
        lying = declared.now().lying
        self.began_at = dict(lying.props)
        self.began_together = {
            frozenset((thing, place))
            for place, box in lying.props
            for thing, _ in lying.with_riders(place, box)
        }
        """Pairs of which one lay on or in the other when they were first known."""
        self.aliases: set[frozenset[str]] = set()
        """Pairs of names for one thing, which was declared and seen, or seen twice."""
        self.unlocated = [name for name, its in tags.items() if its and name not in self.began_at]
        """Tagged props that have no place, until a survey accounts for them."""

    def declared(self) -> Whereabouts:
        return self._declared.now()

    def joined(self, declared: Whereabouts) -> Whereabouts | None:
        """The declared and the seen together. None if nothing has been seen."""
        seen = self._seen.now()
        if not (seen.lying.props or seen.held):
            return None
        surely_held = declared.surely_held or seen.surely_held
        held = {**declared.held, **seen.held}
        return Whereabouts(_together(declared.lying, seen.lying), held, surely_held)

    def moved(self, start: Pose, end: Pose, gripping: bool) -> None:
        with self.lock:
            self._declared.moved(start, end, gripping)
            self._seen.moved(start, end, gripping)

    def restate(self, was: Pose, now: Pose) -> None:
        with self.lock:
            self._declared.restate(was, now)
            self._seen.restate(was, now)

    def props(self) -> Whereabouts:
        """The best that is known: a simulator's truth, or else the declared and the seen."""
        with self.lock:
            declared = self.declared()
            return declared if self.measured else self.joined(declared) or declared

    def obstacles(self) -> Obstacles:
        with self.lock:
            props = [*self.declared().lying.props, *self._seen.now().lying.props]
            return Obstacles(props, [p for p in props if is_body(self.tags.get(p[0], ()))])

    def forget(self, emptied: Callable[[Box], bool]) -> None:
        """Drop each place of a seen thing that now shows empty. What is held stays held."""
        with self.lock:
            self._seen.forget(emptied)

    def omitted(self, sightings: Sequence[Sighting]) -> list[tuple[str, str]]:
        """Each unlocated prop and tag of it that the sightings do not account for."""
        with self.lock:
            # A sighting of a prop that has a place accounts for no other.
            spare = [
                tag
                for each in sightings
                for tag in each.tags
                if not any(
                    tag in self.tags.get(name, ()) and _same_thing(each.box, box)
                    for name, box in self.began_at.items()
                )
            ]
            wanted = [(name, tag) for name in self.unlocated for tag in sorted(self.tags[name])]
        tags = [tag for _, tag in wanted]
        return [(name, tag) for name, tag in wanted if tags.count(tag) > spare.count(tag)]

    def add(self, sightings: Iterable[Sighting]) -> list[str]:
        """Join a survey's things to the scene, and return the name that each has in the facts."""
        with self.lock:
            known = self.obstacles().props
            new = {self._named(each): each.box for each in sightings}
            # What is now seen where a thing was lifted from is another thing.
            now = self.props()
            left = [prop for prop in known if not (now.surely_held and prop[0] in now.held)]
            self.aliases |= {
                frozenset((name, other))
                for (name, box), (other, its_box) in itertools.product(new.items(), left)
                if _same_thing(box, its_box)
            }
            # By a later survey, a thing may have left the places that it is still listed at.
            present = [*new.items(), *(() if self._surveys else known)]
            self.began_together |= {
                frozenset((thing, place))
                for (thing, box), (place, its_box) in itertools.permutations(present, 2)
                if (thing in new or place in new) and rides(box, its_box)
                # An outline may be too large, and take in the middle of a thing beside it.
                if lies_within(box, its_box)
            }
            for name, box in new.items():
                self._seen.lay(name, box)
            self.began_at |= new
            self.facts = self.facts | _stated({name: self.tags[name] for name in new}, "survey")
            self.unlocated, self._surveys = [], self._surveys + 1
            return list(new)

    def _named(self, sighting: Sighting) -> str:
        first = f"seen_{sighting.name}"
        names = itertools.chain([first], (f"{first}_{n}" for n in itertools.count(2)))
        name = next(name for name in names if name not in self.tags and name not in self.began_at)
        self.tags[name] = sighting.tags
        return name


def _stated(tags: Tags, source: Source) -> dict[Fact, Source]:
    return {fact: source for name, its in tags.items() for fact in tag_facts(name, its)}


@lru_cache(maxsize=4)
def _together(first: Lying, second: Lying) -> Lying:
    return Lying((*first.props, *second.props))


def _same_thing(first: Box, second: Box) -> bool:
    """Each one's middle is within the other's outline, and neither is over twice as long."""
    lengths_m = [column_over(box).half_size_m[:2].max() for box in (first, second)]
    return bool(np.max(lengths_m) <= 2 * np.min(lengths_m)) and all(
        distance_m(np.array([*one.centre_m[:2], other.centre_m[2]]), column_over(other)) == 0
        for one, other in ((first, second), (second, first))
    )
