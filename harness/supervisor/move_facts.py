"""Facts about a move: what the arm holds, what it comes near, and where things end up."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from firstlaw.gate.axioms import Fact
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.contact import Lying, Shifted, carried_along, closes, path_of
from firstlaw.harness.supervisor.facts import Facts, Source, does
from firstlaw.harness.supervisor.scene import Scene
from firstlaw.harness.supervisor.tracking import Whereabouts
from firstlaw.robots.clearance import Track, column_over, distance_m, gaps_m, half_height_m
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.layout import Box

TOUCH_MARGIN_M = 0.02
PLACE_MARGIN_M = 0.005
NUDGE_M = 0.005
"""A push of less than this is within the error of a taught place."""
SCATTER = 0.3
"""How far a dropped thing may bounce or roll, for each metre that it falls."""
DROP_M = 0.12
"""A thing that is let go with further to fall than this is dropped."""
UNKNOWN_THING_REACH_M = 0.10
OPENING_UNITS = 1.0
"""Less than this does not undo a squeeze."""


class MissingFact(ValueError):
    """The move cannot be judged. This is an error, and never a verdict."""


def move_facts(scene: Scene, move: Move) -> Facts:
    """Raises MissingFact if a tagged prop has no place, or the jaws hold something unknown."""
    with scene.lock:
        declared = scene.declared()
        joined = scene.joined(declared)
        _require_known(scene, joined or declared, move)
        # A taught place is the operator's word; only a simulator's is a measurement.
        source: Source = "measured" if scene.measured else "declared"
        # The declared props are also taken alone, so that what was seen can only add facts.
        stated = dict.fromkeys(_facts(scene, declared, move), source)
        seen: Facts = dict.fromkeys(_facts(scene, joined, move), "survey") if joined else {}
        return {**scene.facts, **seen, **stated}


def _require_known(scene: Scene, now: Whereabouts, move: Move) -> None:
    if scene.unlocated:
        raise MissingFact(f"it is not known where these props are: {', '.join(scene.unlocated)}.")
    if not move.gripping or now.held or scene.measured:
        return
    # An unknown thing may be put down where it is, unless it could land on a tagged prop.
    tool_m = tool_position_m(move.start)
    gaps = (distance_m(tool_m, column_over(box)) for n, box in now.lying.props if scene.tags.get(n))
    in_place = _opens(move) and move.start[:-1] == move.target[:-1]
    if not in_place or min(gaps, default=np.inf) <= UNKNOWN_THING_REACH_M:
        raise MissingFact("the gripper holds something, but no prop was taught or seen there.")


def _facts(scene: Scene, now: Whereabouts, move: Move) -> Iterator[Fact]:
    lying = now.lying
    yield from (does("Holds", name) for name in now.held)
    # However high a thing is, it is put on the place that it stops or may fall over.
    may_put = now.held and (_is_loose(move) or not move.passing)
    if not may_put and (not lying.props or lying.all_far(move.start, move.target, now.held)):
        return
    path = path_of(move.start, move.target)
    held = {name: carried_along(move.start, move.target, box) for name, box in now.held.items()}
    unheld = [*lying.pushed(path, held)]
    if closes(move.start, move.target) and not move.gripping:
        unheld += lying.snatched(path)
    unheld = [each for each in unheld if _has_shifted(scene, each)]
    yield from _touches(lying, [("", path.boxes), *held.items(), *unheld])
    for name, track in held.items():
        if _opens(move) and now.surely_held and lying.fall_m(name, track, scene.table) > DROP_M:
            yield does("Drops", name)
    for is_held, things in ((True, held.items()), (False, unheld)):
        for thing, place in _places(lying, things, move, is_held):
            pair = {thing, place}
            taking_out = pair in scene.began_together and not (is_held and _opens(move))
            if not (taking_out or pair in scene.aliases):
                yield does("Puts", thing, place)


def _touches(lying: Lying, movers: Iterable[Shifted]) -> list[Fact]:
    touched: list[str] = []
    for mover, track in movers:
        touched += [*lying.within(track, TOUCH_MARGIN_M, ignored=[mover, *touched])]
    return [does("Touches", name) for name in touched]


def _has_shifted(scene: Scene, shifted: Shifted) -> bool:
    """Counted from where it began, so that many small pushes add up."""
    name, track = shifted
    return bool(np.abs(track.centres_m - scene.began_at[name].centre_m).max() > NUDGE_M)


def _opens(move: Move) -> bool:
    return move.target.gripper > move.start.gripper + OPENING_UNITS * move.gripping


def _is_loose(move: Move) -> bool:
    """Jaws that neither squeeze nor are shut may lose their thing at any moment."""
    return _opens(move) or (not move.gripping and move.target.gripper > OPENING_UNITS)


def _places(
    lying: Lying, things: Iterable[Shifted], move: Move, held: bool
) -> Iterator[tuple[str, str]]:
    """Each thing with each place where it is put. Passing over a place does not put it there."""
    may_fall, found = held and _is_loose(move), set[tuple[str, str]]()
    for thing, track in things:
        longest_fall_m = max(track.centres_m[..., 2].max() - lying.lowest_m, 0) * may_fall
        for place, box in lying.near(track, PLACE_MARGIN_M + SCATTER * longest_fall_m, axes=2):
            if place == thing or (thing, place) in found:
                continue
            if _may_fall_on(track, box) if may_fall else _arrives(track, box, held, move.passing):
                found.add((thing, place))
                yield thing, place


def _may_fall_on(track: Track, place: Box) -> bool:
    fall_m = track.centres_m[..., 2].max() - half_height_m(track.last()) - place.centre_m[2]
    margin_m = PLACE_MARGIN_M + SCATTER * max(float(fall_m), 0)
    return bool(gaps_m(track, column_over(place), margin_m).min() < margin_m)


def _arrives(track: Track, place: Box, held: bool, passing: bool) -> bool:
    """Whether it enters the place, or stops over it."""
    # A gripped thing would fall where its middle is. Any part of a pushed one counts.
    part = replace(track, half_sizes_m=0 * track.half_sizes_m) if held else track
    over = gaps_m(part, column_over(place), PLACE_MARGIN_M) < PLACE_MARGIN_M
    if over[-1] and not (held and passing):
        return True
    return bool(over.any() and (over & (gaps_m(track, place, 0) < 0)).any())
