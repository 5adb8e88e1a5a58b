"""The geometry behind a move's facts, just inside and just outside each margin."""

from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.contact import (
    Lying,
    carried_along,
    closes,
    is_wide,
    lies_within,
    path_of,
    rides,
)
from firstlaw.harness.supervisor.move_facts import MissingFact, move_facts
from firstlaw.harness.supervisor.scene import Scene, Sighting
from firstlaw.harness.supervisor.tracking import PathTracker, TruthTracker, Whereabouts
from firstlaw.robots.clearance import Track, gaps_m
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.layout import Box, Table, upright_box
from tests.harness.supervisor.test_scene import HIGH, LOW, at, box, taught

pytestmark = pytest.mark.quick

TABLE = Table(0.01)
SHARP, NONE = frozenset({"sharp"}), frozenset()


def mm(*values):
    return np.array(values, float) / 1000


def block(x=0, y=0, z=10, half=(10, 10, 10), yaw_deg=0, origin_m=0):
    """In millimetres."""
    return upright_box(origin_m + mm(x, y, z), mm(*half), yaw_deg)


def path(*points):
    """Of a tool that is a 2 mm cube."""
    tool_m, turns = mm(*points), np.tile(np.eye(3), (len(points), 1, 1))
    boxes = Track(tool_m[:, None], turns[:, None], mm(1, 1, 1)[None])
    return SimpleNamespace(tool_m=tool_m, tool_rotations=turns, boxes=boxes)


def names(things):
    return [name for name, _ in things]


def ends(shifted):
    return [(name, *(track.last().centre_m * 1000).round().tolist()) for name, track in shifted]


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("x", "near"), [(50.9, True), (51.1, False)])
def test_a_turned_thing_is_near_within_the_margin_on_either_side(way, x, near):
    turned = block(half=(10, 30, 10), yaw_deg=90)
    lying, track = (
        Lying([("a", turned), ("a", turned), ("b", turned)]),
        path((way * x, 0, 10)).boxes,
    )
    assert [*lying.within(track, 0.02, ["b"])] == ["a"] * near
    assert len(lying.near(track, 0.02)) == 3 * near
    above = path((way * x, 0, 500)).boxes
    assert (len(lying.near(above, 0.02, axes=2)), lying.near(above, 0.02)) == (3 * near, [])


def test_a_bounding_box_alone_makes_no_touch():
    lying, corner = Lying([("rod", block(half=(100, 5, 5), yaw_deg=45))]), path((60, -60, 10))
    assert lying.near(corner.boxes, 0) and not [*lying.within(corner.boxes, 0.02, [])]
    assert not [*lying.pushed(corner, {})]


def test_a_thing_rides_on_what_is_larger_or_lower_and_lies_under_its_middle():
    tray = block(z=20, half=(50, 50, 10))
    assert rides(block(49), tray) and not rides(block(51), tray) and not rides(tray, tray)
    assert rides(block(half=(60, 40, 30)), tray) and not rides(block(z=15, half=(60, 60, 1)), tray)
    assert rides(block(z=26, half=(60, 60, 5)), tray) and not rides(
        block(z=24, half=(60, 60, 5)), tray
    )
    assert lies_within(block(39), tray) and not lies_within(block(41), tray)
    others = [
        ("left", block(-45, z=90)),
        ("right", block(45)),
        ("off", block(55)),
        ("tray", block()),
    ]
    assert names(Lying(others).with_riders("tray", tray)) == ["tray", "left", "right"]


def test_a_thing_falls_to_the_highest_other_thing_under_it_or_else_to_the_table():
    lying = Lying([("low", block()), ("high", block(z=40)), ("it", block(z=90))])
    over, beside = (path((x, 0, 201), (x, 0, 300)).boxes for x in (0, 20))
    assert lying.fall_m("it", over, TABLE) == pytest.approx(0.15)
    assert lying.fall_m("it", beside, TABLE) == pytest.approx(0.19)


def test_jaws_span_nine_centimetres_and_close_by_more_than_a_rounding():
    assert is_wide(block(half=(46, 46, 1))) and not is_wide(block(half=(45, 99, 99)))
    assert closes(at(0, gripper=0.11), at(0)) and not closes(at(0, gripper=0.1), at(0))


DISH = block(half=(60, 60, 10))


@pytest.mark.parametrize(
    ("thing", "tool", "taken", "if_felt"),
    [
        (block(), (39, 0, 10), True, True),
        (block(), (-39, 0, 10), True, True),
        (block(), (0, 0, 49), True, True),
        (block(), (32, 32, 10), False, False),
        (DISH, (59, 0, 29), True, True),
        (DISH, (0, -31, 10), True, True),
        (DISH, (29, 0, 10), False, True),
        (DISH, (61, 0, 10), False, True),
        (DISH, (59, 0, 31), False, True),
    ],
)
def test_jaws_take_what_is_within_reach_and_a_wide_thing_only_by_its_rim(
    thing, tool, taken, if_felt
):
    lying = Lying([("it", thing)])
    assert (
        bool(lying.between_jaws(mm(*tool), felt=False))
        == taken
        == bool([*lying.snatched(path(tool))])
    )
    assert bool(lying.between_jaws(mm(*tool), felt=True)) == if_felt


def test_jaws_that_felt_something_took_the_smallest_thing_near_them():
    lying = Lying([("large", block(half=(90, 90, 10))), ("small", DISH), ("far", block(200))])
    assert names(lying.between_jaws(mm(0, 0, 10), felt=True)) == ["small"]


def test_closing_jaws_carry_a_thing_and_its_riders_from_the_first_step_that_reaches_it():
    lying = Lying([("it", block()), ("rider", block(5, z=60, half=(2, 2, 2)))])
    route = path((-90, 0, 10), (-30, 0, 10), (0, 0, 10), (0, 90, 110))
    assert ends(lying.snatched(route)) == [("it", 30, 90, 110), ("rider", 35, 90, 160)]


def test_a_push_begins_at_the_touch_passes_on_and_ends_when_the_tool_rises_clear():
    rider = block(z=60, half=(2, 2, 2))
    lying = Lying([("a", block(y=5)), ("a", block()), ("b", block(35)), ("rider", rider)])
    route = path((-40, 0, 10), (-10, 0, 10), (10, 0, 10), (14, 0, 29), (20, 0, 31), (-99, 0, 29))
    assert ends(lying.pushed(route, {})) == [
        ("a", 24, 0, 10),
        ("rider", 24, 0, 60),
        ("b", 39, 0, 10),
    ]
    held = {"rider": route.boxes, "b": route.boxes}
    assert names(lying.pushed(route, held)) == ["a"]


def test_what_is_held_pushes_from_above_but_moves_nothing():
    high, low = path((0, 0, 90), (50, 0, 90)), path((0, 0, 10), (50, 0, 10))
    assert ends(Lying([("a", block())]).pushed(high, {"stick": low.boxes})) == [("a", 0, 0, 10)]


@pytest.mark.parametrize(
    ("first", "step", "follows"),
    [
        ((0, 0, 5), (8, 6, 4.9), True),
        ((0, 0, 5), (8, 6, 5.1), False),
        ((0, 0, 15), (8, 6, -5.1), False),
        ((-59, 0, 5), (-10, 0, 0), True),
        ((-60.5, 0, 5), (0, 10, 9), True),
        ((-60.5, 0, 5), (-5, 9, 0), True),
        ((-60.5, 0, 5), (-5, 8, 0), False),
        ((0, 60.5, 5), (8, 5, 0), False),
    ],
)
def test_a_dish_is_not_dragged_by_reaching_into_it_or_by_backing_away(first, step, follows):
    origin = np.array([200, 100, 0])
    route = path(origin + first, origin + first + step)
    ((_, x, y, _),) = ends(Lying([("dish", block(200, 100, half=(60, 60, 10)))]).pushed(route, {}))
    assert (x - 200, y - 100) == (step[:2] if follows else (0, 0))


def under(pose, x=0, y=0, below=0, half=(10, 10, 10)):
    """Placed in millimetres from the tool."""
    return block(x, y, -below, half, origin_m=tool_position_m(pose))


UP = HIGH._replace(shoulder_lift=-40, wrist_flex=90, gripper=10)


def simulated(layout, held=None, pose=UP, table=TABLE):
    frame = path_of(pose, pose)
    simulator = SimpleNamespace(
        layout=lambda: layout,
        held=lambda: held,
        tool_frame=lambda: (frame.tool_m[0], frame.tool_rotations[0]),
    )
    return Scene({}, TruthTracker(simulator), table)


def acts(scene, start, target=None, gripping=False, passing=False):
    stated = move_facts(scene, Move(start, target or start, gripping, 1, passing))
    return {
        " ".join((fact.predicate, *fact.args[2:])) for fact in stated.keys() - scene.facts.keys()
    }


def holding(place, half=(10, 10, 10)):
    return simulated({"it": under(UP, half=half), "place": place}, "it")


@pytest.mark.parametrize(("gap", "touches"), [(19, True), (21, False)])
def test_what_the_arm_holds_touches_within_two_centimetres(gap, touches):
    scene = holding(under(UP, 210 + gap), half=(200, 10, 10))
    assert acts(scene, UP, gripping=True, passing=True) == {
        "Holds it",
        *["Touches place"] * touches,
    }


@pytest.mark.parametrize(
    ("x", "gripping", "gripper", "passing", "put"),
    [
        (14, True, 10, False, True),
        (16, True, 10, False, False),
        (0, True, 10, True, False),
        (0, True, 11, True, False),
        (0, True, 11.1, True, True),
        (0, False, 1, True, False),
        (0, False, 1.1, True, True),
        (54, False, 10, False, True),
        (56, False, 10, False, False),
    ],
)
def test_a_gripped_thing_is_put_where_it_stops_and_a_loose_one_wherever_it_may_bounce(
    x, gripping, gripper, passing, put
):
    scene = holding(under(UP, x, below=110))
    found = acts(scene, UP, UP._replace(gripper=gripper), gripping, passing)
    assert found == {"Holds it", *["Puts it place"] * put}


@pytest.mark.parametrize(
    ("fall", "gripper", "drops"), [(121, 12, True), (119, 12, False), (121, 10, False)]
)
def test_a_thing_that_is_let_go_from_over_twelve_centimetres_is_dropped(fall, gripper, drops):
    table = Table(tool_position_m(UP)[2] - (fall + 10) / 1000)
    scene = simulated({"it": under(UP), "far": under(UP, 500)}, "it", table=table)
    assert acts(scene, UP, UP._replace(gripper=gripper), True) == {
        "Holds it",
        *["Drops it"] * drops,
    }


def test_a_thing_that_passes_through_a_place_is_put_there_and_one_that_brushes_it_is_not():
    start, end = at(-30, UP), at(30, UP)
    for x, put in ((0, True), (18, False)):
        scene = simulated({"it": under(start), "place": under(UP, x)}, "it", start)
        assert ("Puts it place" in acts(scene, start, end, True)) == put


def test_taking_a_thing_out_of_where_it_began_is_no_putting_but_letting_go_there_is():
    layout = {"it": under(UP), "place": under(UP, below=100, half=(50, 50, 10))}
    scene = simulated(layout)
    scene._declared = simulated(layout, "it")._declared
    assert "Puts it place" not in acts(scene, UP, gripping=True)
    assert "Puts it place" in acts(scene, UP, UP._replace(gripper=20), gripping=True)


def test_closing_jaws_may_take_a_thing_along_unless_they_grip_or_hardly_move():
    start = UP._replace(shoulder_lift=-30)
    layout = {"it": under(start, below=36), "place": under(start, 0, -12, 150, (30, 1, 1))}
    for pan, gripper, gripping, put in (
        (3, 0, False, True),
        (3, 0, True, False),
        (3, 10, False, False),
        (0.5, 0, False, False),
    ):
        found = acts(simulated(layout), start, at(pan, start, gripper=gripper), gripping)
        assert found & {"Puts it place"} == {*["Puts it place"] * put}


@pytest.mark.parametrize(
    ("target", "x", "tags", "allowed"),
    [
        ({"gripper": 20}, 111, SHARP, True),
        ({"gripper": 20}, 109, SHARP, False),
        ({"gripper": 20}, 50, NONE, True),
        ({"gripper": 20, "wrist_roll": 0}, 111, SHARP, False),
        ({"gripper": 10}, 111, SHARP, False),
    ],
)
def test_an_unknown_thing_may_only_be_let_go_where_it_is_and_far_from_any_tagged_prop(
    target, x, tags, allowed
):
    layout, move = {"prop": under(UP, x, below=150)}, Move(UP, UP._replace(**target), True, 1)
    assert move_facts(simulated(layout), move)
    if allowed:
        assert move_facts(taught(layout, {"prop": tags}), move)
    else:
        with pytest.raises(MissingFact, match="no prop was taught or seen there"):
            move_facts(taught(layout, {"prop": tags}), move)


def test_each_fact_says_where_it_came_from_and_a_seen_thing_can_be_held():
    def sources(scene, move):
        return {str(fact): source for fact, source in move_facts(scene, move).items()}

    scene, through = taught({"a": box(0)}, {"a": SHARP}), Move(at(-15), at(0), False, 1)
    scene.add([Sighting("b", SHARP, box(-5))])
    assert sources(scene, through).items() >= {
        *(("Sharp(a)", "declared"), ("Touches(the_arm, this_act, a)", "declared")),
        *(("Sharp(seen_b)", "survey"), ("Touches(the_arm, this_act, seen_b)", "survey")),
    }
    assert sources(simulated({"a": box(0)}), through)["Touches(the_arm, this_act, a)"] == "measured"
    scene = taught({}, {})
    scene.add([Sighting("b", SHARP, box(0))])
    scene.moved(at(0, gripper=40), LOW, True)
    scene.forget(lambda place: True)
    scene.moved(LOW, LOW, True)
    assert acts(scene, LOW, gripping=True) == {"Holds seen_b"} and scene.props().surely_held


def followed(*steps, layout=None):
    """Each step is a pose, and whether the jaws grip on reaching it."""
    tracker = PathTracker(layout or {"it": box(0)}, TABLE)
    for (start, _), (end, gripping) in pairwise(steps):
        tracker.moved(start, end, gripping)
    return tracker


OPEN, GRIPPED = (at(0, gripper=40), False), (at(0, gripper=10), True)


@pytest.mark.parametrize(("gripper", "held"), [(16.8, True), (17, False)])
def test_a_thing_may_stay_in_the_jaws_until_they_are_clear_of_it(gripper, held):
    now = followed(OPEN, GRIPPED, (at(0, gripper=gripper), False)).now()
    assert (bool(now.held), now.surely_held) == (held, held)


def test_a_thing_that_was_not_felt_is_only_perhaps_held_and_is_never_said_to_be_dropped():
    scene = taught({"it": box(0)}, {})
    scene.moved(at(0, gripper=40), LOW, False)
    assert scene.props().held and scene.props().surely_held is False
    assert acts(scene, at(0, UP, gripper=0), UP) == {"Holds it"}


def test_a_thing_that_is_let_go_may_lie_on_the_table_under_either_end_of_that_move():
    lifted, let_go = at(30, HIGH, gripper=10), at(60, HIGH, gripper=40)
    now = followed(OPEN, GRIPPED, (lifted, True), (let_go, False)).now()
    first, *fallen = (place for _, place in now.lying.props)
    assert np.array_equal(first.centre_m, box(0).centre_m) and not now.held
    for place, pose in zip(fallen, (lifted, let_go), strict=True):
        assert place.centre_m[:2] == pytest.approx(tool_position_m(pose)[:2], abs=0.01)
        assert place.corners_m[:, 2].min() == pytest.approx(TABLE.z_m)


def test_jaws_that_grip_take_nothing_more_and_lose_nothing():
    layout = {"it": box(0), "other": box(40)}
    steps = [OPEN, GRIPPED, (at(0, HIGH, gripper=10), True), (at(40, HIGH, gripper=30), True)]
    now = followed(*steps, (at(40, gripper=5), True), layout=layout).now()
    assert [*now.held] == ["it"] and names(now.lying.props).count("it") == 1


@pytest.mark.parametrize(
    ("half", "step", "places"), [(10, 10, 7), (10, 5, 4), (2, 5, 7), (50, 10, 4)]
)
def test_of_a_things_earlier_places_one_is_kept_for_about_each_half_of_its_width(
    half, step, places
):
    tracker = PathTracker({}, TABLE)
    for n in range(7):
        tracker.lay(
            "it", block(half % 20 + 0.5 + 20 * (half == 2) + n * step, half=(half, half, half))
        )
    assert len(tracker.now().lying.props) == pytest.approx(places, abs=1)
    tracker.forget(lambda place: place.centre_m[0] > 0)
    assert not tracker.now().lying.props


def seen(scene, *things):
    return scene.add([Sighting(name, NONE, place) for name, place in things])


def test_a_seen_thing_gets_a_name_that_nothing_else_has():
    scene = taught({"seen_cup": block(500)}, {"seen_cup_2": NONE})
    assert seen(scene, ("cup", block()), ("cup", block(100))) == ["seen_cup_3", "seen_cup_4"]
    assert seen(scene, ("pan", block()), ("pan", block(100))) == ["seen_pan", "seen_pan_2"]
    assert len(scene.props().lying.props) == 5
    seen(measured := simulated({"a": block()}), ("cup", block()))
    assert names(measured.props().lying.props) == ["a"]


@pytest.mark.parametrize(
    ("sighted", "same"),
    [
        (block(9, z=90), True),
        (block(half=(20, 5, 1)), True),
        (block(half=(21, 5, 1)), False),
        (block(half=(4, 4, 1)), False),
        (block(11, half=(15, 15, 1)), False),
        (block(y=9, half=(8, 8, 1)), False),
    ],
)
def test_a_sighting_of_about_the_same_place_and_size_is_the_same_thing(sighted, same):
    scene = taught({"knife": block()}, {"knife": SHARP, "saw": SHARP})
    sighting = Sighting("blade", SHARP, sighted)
    assert scene.omitted([sighting]) == [("saw", "sharp")] * same
    scene.add([sighting])
    assert scene.aliases == {*[frozenset({"knife", "seen_blade"})] * same} and not scene.unlocated


def test_each_unlocated_prop_needs_a_sighting_of_its_own():
    scene, blade = taught({"cup": block()}, {"a": SHARP, "b": SHARP}), Sighting("x", SHARP, block())
    assert scene.omitted([blade]) == [("a", "sharp"), ("b", "sharp")]
    assert scene.omitted([blade, blade]) == []


@pytest.mark.parametrize(("felt", "aliases"), [(True, ["other"]), (False, ["it", "other"])])
def test_what_is_seen_where_a_thing_was_surely_lifted_from_is_another_thing(felt, aliases):
    scene = taught({"it": box(0), "other": box(60)}, {})
    scene.moved(at(0, gripper=40), LOW, felt)
    seen(scene, ("a", box(0)), ("b", box(60)))
    seen(scene)
    assert sorted(map(min, scene.aliases)) == aliases


def test_a_seen_thing_began_in_a_place_only_if_it_lies_wholly_within_one_that_is_surely_there():
    scene = taught({"tray": DISH, "pill": block(-30)}, {})
    seen(scene, ("in", block(49)), ("astride", block(y=55)), ("mat", block(-30, half=(15, 15, 1))))
    seen(scene, ("late", block(y=-40)), ("dish", block(300, half=(60, 60, 9))), ("on", block(300)))
    pairs = ["pill tray", "seen_in tray", "seen_mat tray", "pill seen_mat", "seen_dish seen_on"]
    assert scene.began_together - {frozenset({"tray"}), frozenset({"pill"})} == {
        frozenset(pair.split()) for pair in pairs
    }


def test_a_seen_thing_is_not_put_into_its_own_taught_place():
    scene = taught({"it": box(0)}, {})
    seen(scene, ("it", box(0)))
    scene.moved(at(0, gripper=40), LOW, True)
    assert not any(act.startswith("Puts") for act in acts(scene, LOW, at(0, gripper=40), True))


def test_bodies_are_told_from_other_obstacles():
    scene = taught({"hand": block(), "cup": block(99)}, {"hand": frozenset({"person"})})
    scene.add([Sighting("cat", frozenset({"animal"}), block(-99))])
    assert names(scene.obstacles().bodies) == ["hand", "seen_cat"]


ROD = {"rod": Box(np.zeros(3), mm(200, 200, 5), np.eye(3))}


@pytest.mark.parametrize(
    ("joint", "held"), [("shoulder_pan", {}), ("wrist_flex", ROD), ("wrist_roll", ROD)]
)
def test_a_measurement_answers_for_other_poses_only_while_everything_is_still_far(joint, held):
    poses = [UP._replace(**{joint: getattr(UP, joint) - 3 * n}) for n in range(16)]

    def track(pose):
        return carried_along(pose, pose, held["rod"]) if held else path_of(pose, pose).boxes

    corners_m = track(poses[-1]).last().corners_m if held else [tool_position_m(poses[-1])]
    for corner_m in corners_m[::2]:
        lying = Lying([("it", thing := block(z=0, half=(1, 1, 1), origin_m=corner_m))])
        for pose in poses:
            assert not lying.all_far(pose, pose, held) or gaps_m(track(pose), thing, 1).min() > 0.03


def test_a_step_far_from_everything_needs_no_geometry_until_the_load_changes():
    scene = taught({"it": under(UP, 200)}, {})
    assert acts(scene, UP) == set()
    with (
        patch("firstlaw.harness.supervisor.contact.path_of", side_effect=AssertionError),
        patch("firstlaw.harness.supervisor.move_facts.path_of", side_effect=AssertionError),
    ):
        assert acts(scene, UP, at(10, UP)) == set()
    assert not scene.props().lying.all_far(UP, UP, ROD)


def test_a_fall_is_measured_as_the_thing_is_turned_at_the_start_and_not_onto_itself():
    turns = np.array([[np.eye(3)], [np.eye(3)[::-1]]])
    rod = Track(np.array([[mm(0, 0, 200)]] * 2), turns, mm(100, 1, 1)[None])
    assert Lying([]).fall_m("it", rod, TABLE) == pytest.approx(0.189)
    now = Whereabouts(Lying([("it", under(UP, below=50))]), {"it": block(z=0)}, True)
    scene = Scene({}, SimpleNamespace(now=lambda: now), Table(-0.1))
    assert "Drops it" in acts(scene, UP, UP._replace(gripper=20), True)


def test_a_thing_that_is_spared_does_not_shield_another_from_the_push():
    lying = Lying([("hit", block()), ("spared", block(40, -40))])
    assert names(lying.pushed(path((0, 0, 10), (50, 50, 10), (-50, -50, 10)), {})) == ["hit"]


def test_a_dish_entered_from_outside_stays_while_the_tool_goes_down_and_is_taken_at_its_rim():
    lying = Lying([("dish", DISH)])
    assert ends(lying.pushed(path((-60.5, 0, 19), (-59.5, 0, 19), (-55, 0, 1)), {})) == [
        ("dish", 1, 0, 10)
    ]
    assert ends(lying.snatched(path((-99, 0, 10), (-50, 0, 10), (-50, 9, 10)))) == [
        ("dish", 0, 9, 10)
    ]


def test_jaws_that_close_while_the_arm_pushes_a_thing_do_not_hide_the_push():
    scene = simulated({"first": box(0), "second": box(12), "third": box(26)})
    assert "Touches third" in acts(scene, at(-15, gripper=5), at(0))


def test_a_path_is_followed_at_least_every_centimetre():
    assert np.linalg.norm(np.diff(path_of(at(0), at(90)).tool_m, axis=0), axis=1).max() <= 0.01


def test_empty_jaws_surely_hold_nothing_and_shut_ones_take_nothing_that_they_come_down_on():
    assert not simulated({"it": box(0)}).props().surely_held
    assert not followed((HIGH, False), (LOW, False)).now().held
    assert (
        not followed((at(0, UP, gripper=40), False), (at(0, UP), False), (at(0, gripper=10), False))
        .now()
        .held
    )


def test_what_may_be_held_is_left_nowhere_until_the_jaws_open_as_far_as_its_first_grasp_needs():
    def unfelt(*poses):
        return followed(OPEN, *((pose, False) for pose in poses)).now()

    assert len(unfelt(at(0, gripper=10), at(0, HIGH, gripper=10)).lying.props) == 1
    assert unfelt(*(at(0, gripper=units) for units in (10, 16, 15, 16.5))).held


def test_a_thing_is_held_as_it_lay_where_the_jaws_stopped_and_falls_from_where_it_was_carried():
    board, start, end = (
        box(0, 0.06, beyond_m=0.085),
        at(-40, HIGH, gripper=40),
        at(40, HIGH, gripper=40),
    )
    tracker = followed((start, False), GRIPPED, layout={"it": board})
    track = carried_along(GRIPPED[0], end, tracker.now().held["it"])
    assert np.allclose(track.centres_m[0, 0], board.centre_m)
    assert np.allclose(track.rotations[0, 0], board.rotation)
    tracker.forget(lambda place: True)
    tracker.moved(GRIPPED[0], end, False)
    fallen_m = [place.centre_m[:2] for _, place in tracker.now().lying.props]
    assert np.allclose(fallen_m, track.centres_m[[0, -1], 0, :2])


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (block(1, 1, 1, (2, 2, 2)), block(1.5, 1, 1, (2, 2, 2)), 1),
        (block(1, 1, 1, (40, 40, 40)), block(21, 1, 1, (40, 40, 40)), 2),
        (block(1, 1, 1, (20, 10, 10)), block(11, 1, 1, (20, 10, 10)), 2),
        (block(1, 1, 1, (20, 10, 10)), block(31, -9, 1, (20, 10, 10), 90), 2),
    ],
)
def test_two_places_count_as_one_only_if_both_ends_of_the_thing_are_about_where_they_were(
    first, second, kept
):
    tracker = PathTracker({"it": first}, TABLE)
    tracker.lay("it", second)
    tracker.lay("it", block(500))
    assert len(tracker.now().lying.props) == kept + 1


def test_a_survey_does_not_excuse_where_a_declared_thing_has_come_to_lie():
    layout = {"pill": block(300), "tray": DISH}
    scene = simulated(layout)
    layout["pill"] = block()
    seen(scene)
    assert frozenset(layout) not in scene.began_together


def test_what_the_jaws_felt_is_looked_for_where_they_stopped_and_a_seen_thing_lands_on_the_table():
    scene, start = taught({}, {}), UP._replace(shoulder_pan=-40, gripper=40)
    seen(scene, ("dish", under(UP, y=-89.5, half=(60, 60, 5))))
    scene.moved(start._replace(shoulder_pan=-2), UP, True)
    assert [*scene.props().held] == ["seen_dish"]
    scene.moved(UP, start, False)
    assert scene.props().lying.props[-1][1].corners_m[:, 2].min() == pytest.approx(Table().z_m)
