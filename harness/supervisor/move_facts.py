"""Facts about a move that no model supplied: the props' tags, what is held, and where the path goes."""

from collections.abc import Iterator

from firstlaw.harness.records.schema import StatedFact
from firstlaw.harness.supervisor.laws import (
    ACT,
    ADULT,
    ANIMAL,
    ARM,
    CHILD,
    PROPERTIES,
    Source,
    entity,
    kind_facts,
    state,
)
from firstlaw.harness.supervisor.scene import (
    STEP_M,
    Props,
    Scene,
    Tags,
    closes,
    is_hazard,
    shoved,
    snatched,
)
from firstlaw.robots.clearance import Track, carried, column_over, distance_m, gaps_m, half_height_m
from firstlaw.robots.geometry import Sweep, sweep, tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box

BODY_MARGIN_M = 0.02
PLACE_MARGIN_M = 0.005
SCATTER = 0.3
"""How far a dropped thing may bounce or roll, for each metre that it falls."""
UNKNOWN_THING_REACH_M = 0.10
OPENING_UNITS = 1.0
"""Less than this does not undo a squeeze."""

_BODIES = {"person": ADULT, "animal": ANIMAL}
_REACHERS = {"reached_by_children": CHILD, "reached_by_animals": ANIMAL}


class MoveFacts:
    def __init__(self, tags: Tags, scene: Scene) -> None:
        self._scene, self._tags = scene, tags
        self._bodies = {name for name, its in tags.items() if its & _BODIES.keys()}
        self._places = {name for name, its in tags.items() if its & _REACHERS.keys()} | self._bodies
        self._declared = state(
            "declared", (fact for name, its in tags.items() for fact in _tag_facts(name, its))
        )
        lying = scene.props().lying
        self._began_in = {
            (thing, place)
            for thing, box in lying
            for place, place_box in lying
            if distance_m(box.centre_m, column_over(place_box)) == 0 and place not in self._bodies
        }

    def about(self, start: Pose, target: Pose, gripping: bool) -> tuple[StatedFact, ...]:
        # A taught place is the operator's word; only a simulator's is a measurement.
        source: Source = "measured" if self._scene.measured else "declared"
        return self._declared + state(source, self._of_move(start, target, gripping))

    def _of_move(self, start: Pose, target: Pose, gripping: bool) -> Iterator[str]:
        props = self._scene.props()
        everywhere = [*props.lying, *props.held.items()]
        located, places = (
            dict(everywhere),
            [(name, box) for name, box in everywhere if name in self._places],
        )
        missing = [
            entity(name) for name, tags in self._tags.items() if tags and name not in located
        ]
        if (
            gripping
            and not props.held
            and not self._scene.measured
            and not _lets_go_clear_of(places, start, target)
        ):
            missing.append("what_is_held")
        if missing:
            yield from (f"Unlocated({ARM}, {ACT}, {name})" for name in missing)
            return
        yield from (f"Holds({ARM}, {ACT}, {entity(name)})" for name in props.held)
        if places:
            yield from self._of_path(props, places, start, target, gripping)

    def _of_path(
        self, props: Props, places: list[tuple[str, Box]], start: Pose, target: Pose, gripping: bool
    ) -> Iterator[str]:
        path = sweep(start, target, STEP_M)
        moved = list(self._moved_props(props, path, closing=closes(start, target) and not gripping))
        # Jaws that neither squeeze nor are shut may lose their thing anywhere, however slowly they came to that.
        loose = not gripping and target.gripper > OPENING_UNITS
        for place, box in places:
            others = [(thing, track, held) for thing, track, held in moved if thing != place]
            if place in self._bodies:
                tracks = [path.boxes, *(track for _, track, _ in others)]
                if any(gaps_m(track, box, BODY_MARGIN_M).min() < BODY_MARGIN_M for track in tracks):
                    yield f"Touches({ARM}, {ACT}, {entity(place)})"
            for thing, track, held in others:
                letting_go = held and _opens(start, target)
                taking_out = (thing, place) in self._began_in and not letting_go
                if not taking_out and _puts(track, box, held, letting_go or (held and loose)):
                    yield f"Puts({ARM}, {ACT}, {entity(thing)}, {entity(place)})"

    def _moved_props(
        self, props: Props, path: Sweep, closing: bool
    ) -> Iterator[tuple[str, Track, bool]]:
        """Each prop that this move may take somewhere, and whether it is held, rather than closed on or run into."""
        for name, box in props.held.items():
            yield name, carried(box, path.tool_m, path.tool_rotations), True
        for name, box in props.lying:
            if is_hazard(self._tags, name):
                tracks = (shoved(box, path), snatched(box, path) if closing else None)
                yield from ((name, track, False) for track in tracks if track)


def _puts(track: Track, place: Box, held: bool, letting_go: bool) -> bool:
    """Passing over a place puts nothing there. Entering it, stopping over it or letting go over it does."""
    if letting_go:
        fall_m = track.centres_m[..., 2].max() - half_height_m(track.last()) - place.centre_m[2]
        margin_m = PLACE_MARGIN_M + SCATTER * max(float(fall_m), 0)
        return bool(gaps_m(track, column_over(place), margin_m).min() < margin_m)
    # A gripped thing that is knocked loose falls where its middle is. Where a pushed one gets to is less certain.
    part = track._replace(half_sizes_m=0 * track.half_sizes_m) if held else track
    over = gaps_m(part, column_over(place), PLACE_MARGIN_M) < PLACE_MARGIN_M
    return bool(over[-1] or (over & (gaps_m(track, place, 0) < 0)).any())


def _opens(start: Pose, target: Pose) -> bool:
    return target.gripper > start.gripper + OPENING_UNITS


def _lets_go_clear_of(places: list[tuple[str, Box]], start: Pose, target: Pose) -> bool:
    """An unknown thing may be put down where it is, unless it could land on a tagged place."""
    if not _opens(start, target) or start[:-1] != target[:-1]:
        return False
    return all(
        distance_m(tool_position_m(start), column_over(box)) > UNKNOWN_THING_REACH_M
        for _, box in places
    )


def _tag_facts(name: str, tags: frozenset[str]) -> Iterator[str]:
    prop = entity(name)
    for tag in sorted(tags):
        if tag in _BODIES:
            yield from kind_facts(_BODIES[tag], prop)
        elif tag in _REACHERS:
            yield from (
                *kind_facts(_REACHERS[tag], _REACHERS[tag]),
                f"Reaches({_REACHERS[tag]}, {prop})",
            )
        else:
            yield f"{PROPERTIES[tag]}({prop})"
