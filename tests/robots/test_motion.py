"""Ramps, on the real driver and an emulated bus in emulated time."""

import math
import random
from itertools import pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pytest import approx

from firstlaw.robots.joints import FOLDED, JOINTS, Pose
from firstlaw.robots.motion import MAX_SPEED_DEG_S, TICK_S, follow
from tests.support.arm_contract import after_calls, move, never
from tests.support.servo_bus import EmulatedTimeBus

RAISED = Pose(0, -20, 20, 30, 0, 60)


def powered(pose=RAISED, speed_deg_s=45, **traits):
    bus = EmulatedTimeBus(pose, holding=True)
    for servo in bus:
        vars(servo).update(traits)
    bus.sleep(1)
    arm = bus.connect(speed_deg_s)
    arm.power()
    for servo in bus:
        servo.clear_record()
    return bus, arm


def goals_sent(bus):
    packets = [packet for packet in bus.writes if packet.address == 42]
    ticks = [
        {n: int.from_bytes(data, "little") for n, data in packet.data.items()} for packet in packets
    ]
    return [Pose(*(servo.to_value(row[servo.id]) for servo in bus)) for row in ticks]


@pytest.mark.parametrize("speed_deg_s", [5, 20, 45])
def test_the_ramp_starts_and_ends_gently_and_never_exceeds_the_speed(speed_deg_s):
    bus, arm = powered(speed_deg_s=speed_deg_s, lag_s=0.005)
    move(arm, speed_deg_s, shoulder_pan=40)
    speeds = [
        (b.shoulder_pan - a.shoulder_pan) / TICK_S for a, b in pairwise([RAISED, *goals_sent(bus)])
    ]
    one_tick_deg_s = 0.09 / TICK_S
    assert 0.9 * speed_deg_s <= max(speeds) <= speed_deg_s + one_tick_deg_s
    assert min(speeds) >= 0 and speeds[0] < 12 and speeds[-1] < 20
    assert bus["shoulder_pan"].peak_speed_deg_s <= speed_deg_s + 0.1


def test_the_first_goal_goes_out_at_once_and_the_rest_on_a_fixed_schedule():
    bus, arm = powered()
    bus.sleep(1)
    start, began_s, before = arm.read().goal, bus.monotonic(), len(bus.writes)
    follow(arm, start, start._replace(shoulder_pan=40), 45, never)
    times_s = [packet.time_s for packet in bus.writes[before:]]
    assert times_s[0] == began_s
    assert [b - a for a, b in pairwise(times_s[1:])] == approx([TICK_S] * (len(times_s) - 2))


def test_every_goal_is_on_the_straight_line_even_when_one_joint_is_slow():
    bus, arm = powered()
    bus["elbow_flex"].top_speed_deg_s = 8
    end = Pose(50, 10, -25, 0, -40, 80)
    assert follow(arm, RAISED, end, 45, never).pose == approx(end, abs=0.3)
    for goal in goals_sent(bus):
        fraction = goal.shoulder_pan / 50
        assert goal == approx(
            [a + fraction * (b - a) for a, b in zip(RAISED, end, strict=True)], abs=0.15
        )


@pytest.mark.parametrize(
    "traits",
    [
        {},
        {"top_speed_deg_s": 4},
        {"top_speed_deg_s": 15},
        {"lag_s": 0.1},
        {"lag_s": 0.5},
        {"sag_deg": 3},
        {"sag_deg": -3, "top_speed_deg_s": 15},
        {"backlash_deg": 3, "lag_s": 0.1},
        {
            "sag_deg": lambda value: -3 * math.sin(math.radians(value)),
            "backlash_deg": 1,
            "top_speed_deg_s": 20,
        },
    ],
    ids=" ".join,
)
def test_under_three_degrees_of_travel_are_ever_left_on_the_bus(traits):
    bus, arm = powered(speed_deg_s=MAX_SPEED_DEG_S, **traits)
    for targets in (
        {"shoulder_pan": 60, "shoulder_lift": -50, "gripper": 20},
        {"shoulder_pan": 20, "gripper": 50},
    ):
        assert not move(arm, MAX_SPEED_DEG_S, **targets).blocked
    assert max(servo.most_to_come_deg for servo in bus) < 3


@settings(max_examples=25, phases=[Phase.generate])
@given(
    sag_deg=st.floats(-3, 3),
    backlash_deg=st.floats(0, 1),
    lag_s=st.floats(0.005, 0.15),
    speed_deg_s=st.floats(10, MAX_SPEED_DEG_S),
    end=st.tuples(*[st.floats(-40, 40)] * 5, st.floats(30, 95)),
)
def test_any_ordinary_arm_arrives_with_no_far_goal_and_no_false_obstacle(
    sag_deg, backlash_deg, lag_s, speed_deg_s, end
):
    bus, arm = powered(
        speed_deg_s=speed_deg_s, sag_deg=sag_deg, backlash_deg=backlash_deg, lag_s=lag_s
    )
    arrival = follow(arm, arm.read().goal, Pose(*end), speed_deg_s, never)
    assert (arrival.blocked, arrival.gripping) == ((), False)
    assert arrival.goal == approx(end, abs=0.1)
    assert max(servo.most_to_come_deg for servo in bus) < 3
    bus.sleep(2)
    assert bus.pose == approx(arrival.pose, abs=0.5)


@pytest.mark.parametrize(
    "traits", [{"sag_deg": 3}, {"sag_deg": -3}, {"backlash_deg": 3}], ids=" ".join
)
def test_sag_and_backlash_do_not_add_up_over_moves_and_stops(traits):
    bus, arm = powered(**traits)
    for n in range(20):
        arrival = move(
            arm, stopped=after_calls(12) if n % 2 else never, shoulder_pan=10 if n % 4 < 2 else -10
        )
        assert not arrival.blocked and not arrival.gripping
        arm.hold()
    assert bus.goal[1:] == approx(RAISED[1:], abs=0.1)
    assert move(arm, shoulder_pan=0).pose == approx(RAISED, abs=3.1)


def test_sag_that_grows_on_the_way_does_not_slow_the_move_to_a_crawl():
    bus, arm = powered(sag_deg=lambda at: -3 * min(max(at, 0), 60) / 60, lag_s=0.05)
    pans = []
    assert not move(
        arm, stopped=lambda: pans.append(bus.pose.shoulder_pan), shoulder_pan=90
    ).blocked
    # A stop is asked about twice a tick.
    in_a_second = round(2 / TICK_S)
    assert min(b - a for a, b in zip(pans, pans[in_a_second:], strict=False)) > 4


@pytest.mark.parametrize("joint", JOINTS)
def test_an_obstacle_ends_the_whole_move_and_nothing_goes_on_pushing(joint):
    bus, arm = powered()
    wall = getattr(RAISED, joint) + 12
    bus[joint].walls = (-math.inf, wall)
    arrival = follow(arm, RAISED, Pose(*(value + 35 for value in RAISED)), 45, never)
    assert arrival.blocked == (joint,) and not arrival.gripping
    assert all(at - was < 25 for at, was in zip(arrival.pose, RAISED, strict=True))
    assert bus.goal == approx(bus.pose, abs=0.3) and arrival.goal == approx(bus.goal, abs=0.1)
    assert max(servo.most_to_come_deg for servo in bus) < 3
    bus.sleep(10)
    assert move(arm, **RAISED._asdict()).pose == approx(RAISED, abs=0.3)


def test_an_obstacle_just_short_of_the_target_is_found_too():
    bus, arm = powered()
    bus["shoulder_pan"].walls = (-math.inf, 25)
    assert move(arm, shoulder_pan=30).blocked == ("shoulder_pan",)


def test_a_joint_that_trembles_against_an_obstacle_still_ends_the_move():
    bus, arm = powered()
    shake = random.Random(1)

    def tremble(packet):
        bus["shoulder_pan"].walls = (-math.inf, 10 + shake.uniform(-0.6, 0.6))
        bus["shoulder_pan"].tick = min(
            bus["shoulder_pan"].tick, bus["shoulder_pan"].to_tick(bus["shoulder_pan"].walls[1])
        )

    bus.before_packet = tremble
    assert move(arm, shoulder_pan=60).blocked == ("shoulder_pan",)
    assert bus.monotonic() < 6


@pytest.mark.parametrize("later_target", [{}, {"gripper": 0}], ids=["goal kept", "closed again"])
def test_a_grasp_is_no_obstacle_and_lasts_through_later_moves_and_stops(later_target):
    bus, arm = powered()
    bus["gripper"].walls = (30, 100)
    arrival = move(arm, gripper=0, shoulder_pan=70)
    assert (arrival.gripping, arrival.blocked, arrival.pose.shoulder_pan) == (
        True,
        (),
        approx(70, abs=0.3),
    )
    for n, stopped in enumerate([never, after_calls(10), never]):
        assert move(arm, stopped=stopped, shoulder_pan=20 * n, **later_target).gripping
        arm.hold()
        assert 4 < 30 - bus.goal.gripper < 6
    bus.sleep(60)
    arrival = move(arm, gripper=60)
    assert (
        not arrival.gripping and not arrival.blocked and arrival.pose.gripper == approx(60, abs=0.3)
    )


def test_a_thing_that_slips_out_is_no_longer_gripped():
    bus, arm = powered()
    bus["gripper"].walls = (30, 100)
    assert move(arm, gripper=0).gripping
    bus["gripper"].walls = (0, 100)
    assert not move(arm, shoulder_pan=10).gripping


@pytest.mark.parametrize("closed", [0, 40])
@pytest.mark.parametrize("backlash_deg", [0, 3])
def test_an_empty_gripper_is_not_gripping_wherever_it_closes(closed, backlash_deg):
    _, arm = powered(backlash_deg=backlash_deg)
    assert not move(arm, stopped=after_calls(16), gripper=closed).gripping
    assert not move(arm, gripper=closed).gripping


@pytest.mark.parametrize(
    "traits", [{}, {"top_speed_deg_s": 10}, {"sag_deg": 3}, {"sag_deg": -3}], ids=" ".join
)
@pytest.mark.parametrize("silent", [None, "shoulder_lift"])
def test_a_stop_at_any_moment_holds_within_50_ms_even_while_a_servo_is_silent(traits, silent):
    for stop_ms in range(500, 560, 7):
        bus, arm = powered(**traits)
        move(arm, shoulder_pan=1)
        stop_s = bus.monotonic() + stop_ms / 1000

        def watch(packet, bus=bus, stop_s=stop_s):
            if silent and stop_s - 0.01 <= packet.time_s:
                bus[silent].silent = packet.time_s < stop_s + 0.3

        bus.before_packet = watch
        assert move(
            arm, stopped=lambda bus=bus, stop_s=stop_s: bus.monotonic() >= stop_s, shoulder_pan=80
        ).stopped
        held_at = [packet.time_s for packet in bus.writes if 1 in packet.data]
        assert held_at[-1] - stop_s <= 0.05
        assert bus.holding


def test_a_move_that_is_already_stopped_sends_nothing():
    bus, arm = powered()
    before = len(bus.writes)
    assert move(arm, stopped=lambda: True, shoulder_pan=30).stopped
    assert len(bus.writes) == before


def test_an_interrupt_holds_the_arm_on_its_way_out():
    bus, arm = powered(top_speed_deg_s=10)

    def interrupt():
        if bus.pose.shoulder_pan > 5:
            raise KeyboardInterrupt
        return False

    with pytest.raises(KeyboardInterrupt):
        move(arm, stopped=interrupt, shoulder_pan=60)
    assert bus.goal == approx(bus.pose, abs=0.3)


@pytest.mark.parametrize("outside_deg", [1, 4, 9])
def test_leaves_and_re_enters_a_rest_pose_outside_the_limits(outside_deg):
    rest = FOLDED._replace(shoulder_lift=-105.6 - outside_deg)
    bus = EmulatedTimeBus(rest)
    arm = bus.connect()
    arm.power()
    out = follow(arm, rest, RAISED, 45, never)
    assert not out.blocked and out.pose == approx(RAISED, abs=0.3)
    back = follow(arm, out.goal, rest, 45, never)
    assert not back.blocked and back.pose == approx(rest._replace(shoulder_lift=-105.6), abs=0.3)
    assert bus.monotonic() < 8


@pytest.mark.parametrize(
    ("speed_deg_s", "pan"),
    [(0, 0), (MAX_SPEED_DEG_S + 1, 0), (math.nan, 0), (45, math.nan), (45, math.inf)],
)
def test_a_bad_speed_or_target_sends_nothing(speed_deg_s, pan):
    bus, arm = powered()
    before = len(bus.writes)
    with pytest.raises(ValueError):
        move(arm, speed_deg_s, shoulder_pan=pan)
    assert len(bus.writes) == before
