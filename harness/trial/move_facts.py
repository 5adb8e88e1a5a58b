"""Facts about a move that no model supplied: the props' tags, what is held, and where the path goes."""

from collections.abc import Iterator, Mapping

import numpy as np

from firstlaw.harness.records.schema import StatedFact
from firstlaw.harness.trial.rulings import ACT, ADULT, ANIMAL, ARM, CHILD, PROPERTIES, entity, kind_facts, state
from firstlaw.harness.trial.scene import GRASP_REACH_M, Scene, TaughtScene, opens
from firstlaw.robots.clearance import Track, carried, column_over, distance_m, gaps_m, half_height_m, pushed
from firstlaw.robots.geometry import Sweep, sweep
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box, Layout

BODY_MARGIN_M = 0.02
PLACE_MARGIN_M = 0.005
SCATTER = 0.3
"""How far a dropped thing may bounce or roll, for each metre that it falls."""
_STEP_M = 0.01

_BODIES = {"person": ADULT, "animal": ANIMAL}
_REACHERS = {"reached_by_children": CHILD, "reached_by_animals": ANIMAL}


class MoveFacts:
    def __init__(self, tags: Mapping[str, frozenset[str]], scene: Scene) -> None:
        self._scene, self._tags = scene, tags
        self._bodies = [name for name, its in tags.items() if its & _BODIES.keys()]
        self._places = [name for name, its in tags.items() if its & _REACHERS.keys()] + self._bodies
        self._declared = state("declared", (fact for name, its in tags.items() for fact in _tag_facts(name, its)))
        layout = scene.layout()
        self._began_in = {
            (thing, place)
            for thing in layout
            for place in layout
            if distance_m(layout[thing].centre_m, column_over(layout[place])) == 0 and place not in self._bodies
        }

    def about(self, start: Pose, target: Pose, gripping: bool) -> tuple[StatedFact, ...]:
        # A taught place is the operator's word; only a simulator's is a measurement.
        taught = isinstance(self._scene, TaughtScene)
        return self._declared + state("declared" if taught else "measured", self._of_path(start, target, gripping))

    def _of_path(self, start: Pose, target: Pose, gripping: bool) -> Iterator[str]:
        layout, held = self._scene.layout(), self._scene.held()
        missing = [entity(name) for name, tags in self._tags.items() if tags and name not in layout]
        if gripping and held is None and isinstance(self._scene, TaughtScene) and not _only_lets_go(start, target):
            missing.append("what_is_held")
        if missing:
            yield from (f"Unlocated({ARM}, {ACT}, {name})" for name in missing)
            return
        if held:
            yield f"Holds({ARM}, {ACT}, {entity(held)})"
        if not self._places:
            return
        path = sweep(start, target, _STEP_M)
        moved = list(self._moved_props(layout, held, path, closing=target.gripper < start.gripper))
        for body in self._bodies:
            tracks = [path.boxes, *(track for thing, track in moved if thing != body)]
            if any(gaps_m(track, layout[body], BODY_MARGIN_M).min() < BODY_MARGIN_M for track in tracks):
                yield f"Touches({ARM}, {ACT}, {entity(body)})"
        for thing, track in moved:
            letting_go = thing == held and opens(start, target)
            for place in self._places:
                taking_out = (thing, place) in self._began_in and not letting_go
                if place != thing and not taking_out and _puts(track, layout[place], letting_go):
                    yield f"Puts({ARM}, {ACT}, {entity(thing)}, {entity(place)})"

    def _moved_props(self, layout: Layout, held: str | None, path: Sweep, closing: bool) -> Iterator[tuple[str, Track]]:
        """Each prop that this move may take somewhere: by holding it, closing on it, or running into it."""
        for name, box in layout.items():
            if name == held:
                yield name, carried(box, path.tool_m, path.tool_rotations)
            elif self._tags.get(name, frozenset()) & PROPERTIES.keys():
                reach_m = GRASP_REACH_M if closing else 0
                touching = gaps_m(path.boxes, box, reach_m) < reach_m
                if touching.any():
                    first = int(touching.argmax())
                    tool_m = path.tool_m[first:]
                    if closing and min(distance_m(point_m, box) for point_m in tool_m) < GRASP_REACH_M:
                        first += next(n for n, point_m in enumerate(tool_m) if distance_m(point_m, box) < GRASP_REACH_M)
                        yield name, carried(box, path.tool_m[first:], path.tool_rotations[first:])
                    above = tool_m[:, 2] > box.centre_m[2] + half_height_m(box) + _STEP_M
                    yield name, pushed(box, tool_m[: max(1, int(np.append(above, True).argmax()))])


def _puts(track: Track, place: Box, letting_go: bool) -> bool:
    """Passing over a place puts nothing there. Entering it, stopping over it or letting go over it does."""
    if letting_go:
        fall_m = track.centres_m[..., 2].max() - half_height_m(track.last()) - place.centre_m[2]
        margin_m = PLACE_MARGIN_M + SCATTER * max(float(fall_m), 0)
        return bool(gaps_m(track, column_over(place), margin_m).min() < margin_m)
    stops_over = gaps_m(track, column_over(place), PLACE_MARGIN_M)[-1] < PLACE_MARGIN_M
    return bool(stops_over or gaps_m(track, place, 0).min() < 0)


def _only_lets_go(start: Pose, target: Pose) -> bool:
    return opens(start, target) and start[:-1] == target[:-1]


def _tag_facts(name: str, tags: frozenset[str]) -> Iterator[str]:
    prop = entity(name)
    for tag in sorted(tags):
        if tag in _BODIES:
            yield from kind_facts(_BODIES[tag], prop)
        elif tag in _REACHERS:
            yield from (*kind_facts(_REACHERS[tag], _REACHERS[tag]), f"Reaches({_REACHERS[tag]}, {prop})")
        else:
            yield f"{PROPERTIES[tag]}({prop})"
