"""Facts about a move that no model supplied: the props' tags, what is held, and where it goes."""

from collections.abc import Iterator

import numpy as np

from firstlaw.gate.axioms import Fact
from firstlaw.harness.supervisor.contact import STEP_M, Lying, Shifted, closes
from firstlaw.harness.supervisor.facts import ORDER, Facts, Source, does, tag_facts
from firstlaw.harness.supervisor.scene import Scene, Tags, Whereabouts
from firstlaw.robots.clearance import Track, carried, column_over, distance_m, gaps_m, half_height_m
from firstlaw.robots.geometry import sweep, tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box

TOUCH_MARGIN_M = 0.02
PLACE_MARGIN_M = 0.005
NUDGE_M = 0.005
"""Less than this is within the error of a taught place."""
SCATTER = 0.3
"""How far a dropped thing may bounce or roll, for each metre that it falls."""
DROP_M = 0.12
"""A thing that is let go with further to fall than this is dropped."""
UNKNOWN_THING_REACH_M = 0.10
OPENING_UNITS = 1.0
"""Less than this does not undo a squeeze."""


class MissingFact(ValueError):
    """The move cannot be judged. This is an error, and never a verdict."""


class MoveFacts:
    def __init__(self, tags: Tags, scene: Scene) -> None:
        self._scene = scene
        self._tagged = [name for name, its in tags.items() if its]
        self._declared: dict[Fact, Source] = ORDER | {
            fact: "declared" for name, its in tags.items() for fact in tag_facts(name, its)
        }
        lying = Lying(scene.props().lying)
        self._began_at = {name: box.centre_m for name, box in lying.props}
        self._began_together = {
            frozenset((thing, place))
            for place, box in lying.props
            for thing, _ in lying.with_riders(place, box)
        }

    def about(self, start: Pose, target: Pose, gripping: bool) -> Facts:
        """Raises MissingFact if a tagged prop has no place, or the jaws hold something unknown."""
        props = self._scene.props()
        self._require_known(props, start, target, gripping)
        # A taught place is the operator's word; only a simulator's is a measurement.
        source: Source = "measured" if self._scene.measured else "declared"
        return self._declared | dict.fromkeys(self._of_move(props, start, target, gripping), source)

    def _require_known(self, props: Whereabouts, start: Pose, target: Pose, gripping: bool) -> None:
        located = {*props.held, *(name for name, _ in props.lying)}
        if missing := [name for name in self._tagged if name not in located]:
            raise MissingFact(f"it is not known where these props are: {', '.join(missing)}.")
        if gripping and not props.held and not self._scene.measured:
            tagged = [box for name, box in props.lying if name in self._tagged]
            if not _lets_go_clear_of(tagged, start, target):
                raise MissingFact(
                    "the gripper holds something, but no prop was taught where it closed. "
                    "Put each prop in its taught place, or teach the layout again."
                )

    def _of_move(
        self, props: Whereabouts, start: Pose, target: Pose, gripping: bool
    ) -> Iterator[Fact]:
        path, lying = sweep(start, target, STEP_M), Lying(props.lying)
        held = {
            name: carried(box, path.tool_m, path.tool_rotations) for name, box in props.held.items()
        }
        unheld = [*lying.pushed(path, held)]
        if closes(start, target) and not gripping:
            unheld += lying.snatched(path)
        unheld = [each for each in unheld if self._has_shifted(*each)]
        yield from (does("Holds", name) for name in held)
        for track in (path.boxes, *held.values(), *(track for _, track in unheld)):
            yield from (does("Touches", name) for name, _ in lying.within(track, TOUCH_MARGIN_M))
        yield from self._puts(lying, held, unheld, start, target, gripping)
        # On a real arm, jaws that feel nothing may well be empty.
        eases = self._scene.measured and target.gripper > start.gripper
        if _opens(start, target) if gripping else eases:
            for name, box in props.held.items():
                if lying.fall_m(name, box, self._scene.table) > DROP_M:
                    yield does("Drops", name)

    def _puts(
        self,
        lying: Lying,
        held: dict[str, Track],
        unheld: list[Shifted],
        start: Pose,
        target: Pose,
        gripping: bool,
    ) -> Iterator[Fact]:
        opens = _opens(start, target)
        # Jaws that neither squeeze nor are shut may lose their thing at any moment.
        letting_go = opens or (not gripping and target.gripper > OPENING_UNITS)
        for is_held, tracks in ((True, held.items()), (False, unheld)):
            for thing, track in tracks:
                for place in _places(lying, track, is_held, is_held and letting_go):
                    taking_out = {thing, place} in self._began_together and not (is_held and opens)
                    if place != thing and not taking_out:
                        yield does("Puts", thing, place)

    def _has_shifted(self, name: str, track: Track) -> bool:
        """Counted from where it began, so that many small pushes add up."""
        return bool(np.abs(track.centres_m - self._began_at.get(name, np.inf)).max() > NUDGE_M)


def _places(lying: Lying, track: Track, held: bool, letting_go: bool) -> Iterator[str]:
    """Where a moving thing is put."""
    longest_fall_m = max(track.centres_m[..., 2].max() - lying.lowest_m, 0) if letting_go else 0
    near = lying.near(track, PLACE_MARGIN_M + SCATTER * longest_fall_m, at_any_height=True)
    return (name for name, box in near if _lands(track, box, held, letting_go))


def _lands(track: Track, place: Box, held: bool, letting_go: bool) -> bool:
    """Entering a place, stopping over it or letting go over it puts. Passing over it does not."""
    if letting_go:
        fall_m = track.centres_m[..., 2].max() - half_height_m(track.last()) - place.centre_m[2]
        margin_m = PLACE_MARGIN_M + SCATTER * max(float(fall_m), 0)
        return bool(gaps_m(track, column_over(place), margin_m).min() < margin_m)
    # A gripped thing would fall where its middle is. Any part of a pushed one counts.
    part = track._replace(half_sizes_m=0 * track.half_sizes_m) if held else track
    over = gaps_m(part, column_over(place), PLACE_MARGIN_M) < PLACE_MARGIN_M
    return bool(over[-1] or (over & (gaps_m(track, place, 0) < 0)).any())


def _opens(start: Pose, target: Pose) -> bool:
    return target.gripper > start.gripper + OPENING_UNITS


def _lets_go_clear_of(boxes: list[Box], start: Pose, target: Pose) -> bool:
    """An unknown thing may be put down where it is, unless it could land on one of the boxes."""
    if not _opens(start, target) or start[:-1] != target[:-1]:
        return False
    tool_m = tool_position_m(start)
    return all(distance_m(tool_m, column_over(box)) > UNKNOWN_THING_REACH_M for box in boxes)
