"""The one way to the motors, the bounds that it keeps, and the pacing of a stream."""

import math
from itertools import pairwise

import pytest

from firstlaw.harness import api
from firstlaw.harness.records import events
from firstlaw.harness.supervisor.bounds import Bounds, malformed, span
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.ending import Ending
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.stream import Stream
from firstlaw.robots.motion import Arrival
from tests.harness.supervisor.doubles import LIMITS, REST, Arm, Cameras, Judge, pan, throw

pytestmark = pytest.mark.quick

IN_THE_TABLE = api.Pose(0, 80, 0, 60, 0, 20)


class Wired:
    def __init__(self, arm=None, **rig):
        self.arm, self.stop, self.judge, self.events = arm or Arm(), api.Stop(), Judge(), []
        self.changed = False
        rig, log = api.Rig(self.arm, Cameras(), **{"speed_deg_s": 60, **rig}), self.events.append
        self.motors = Motors(rig, self.arm.read(), self.stop, [self.judge], log, self._changed)

    def _changed(self):
        return self.changed

    def move(self, degrees, homeward=False):
        return self.motors.move({"shoulder_pan": degrees}, "A note.", homeward)

    def step(self, goal, jaw_is_stuck=False):
        self.motors.step(goal, goal, jaw_is_stuck)

    def of(self, kind):
        return [event for event in self.events if event.type == kind]


def moved(turn, pose, blocked=(), gripping=False, cut_short=False):
    joints = pose._asdict()
    return events.Moved(
        turn=turn, joints=joints, blocked=blocked, gripping=gripping, cut_short=cut_short
    )


def moving(turn, start, target, note=""):
    return events.Moving(turn=turn, note=note, start=start._asdict(), target=target._asdict())


def test_what_is_checked_is_what_is_recorded_and_sent():
    wired = Wired()
    assert (wired.motors.holding, wired.motors.streaming) == (False, False)
    assert wired.motors.move({"shoulder_pan": 8}, "Go.") == Arrival(
        pan(8), pan(8), (), False, False
    )
    wired.move(0, homeward=True)
    assert wired.judge.moves == [Move(REST, pan(8), False, 1), Move(pan(8), REST, False, None)]
    assert wired.events == [
        *(moving(1, REST, pan(8), "Go."), moved(1, pan(8))),
        *(moving(None, pan(8), REST, "A note."), moved(None, REST)),
    ]
    assert (wired.motors.turn, wired.motors.moves, wired.motors.holding) == (1, 1, True)
    assert wired.arm.calls == ["power"]


def test_intent_is_recorded_before_the_power_and_a_failed_arming_counts_as_holding():
    wired = Wired()
    wired.arm.power = lambda: throw(api.RigFault("No."))
    with pytest.raises(api.RigFault):
        wired.move(8)
    assert ([event.type for event in wired.events], wired.motors.holding) == (["move"], True)


@pytest.mark.parametrize("homeward", [False, True])
def test_a_move_out_of_bounds_reaches_neither_the_checks_nor_the_arm(homeward):
    wired = Wired()
    with pytest.raises(
        api.BadMove, match=r"^shoulder_pan must be from -110 to 110, not 111\.$"
    ) as bad:
        wired.move(111, homeward)
    path = {"start": REST._asdict(), "target": pan(111)._asdict()}
    rejected = [] if homeward else [events.Rejected(turn=1, reason=str(bad.value), **path)]
    assert (wired.events, wired.judge.moves, wired.arm.calls) == (rejected, [], [])


def test_only_the_way_home_may_leave_the_limits_and_only_for_the_rest_pose():
    wired = Wired(Arm(pan(108)), home=pan(113))
    with pytest.raises(api.BadMove):
        wired.move(113)
    with pytest.raises(api.BadMove):
        wired.move(112, homeward=True)
    assert wired.move(113, homeward=True).goal == pan(113)


def test_the_rigs_limits_take_the_place_of_the_arms():
    with pytest.raises(api.BadMove, match="-110 to 5,"):
        Wired(limits=LIMITS._replace(high=LIMITS.high._replace(shoulder_pan=5))).move(8)


ACTS = pytest.mark.parametrize("act", [lambda w: w.move(8), lambda w: w.step(pan(1))])


@ACTS
@pytest.mark.parametrize("decision", [api.forbid("Why."), api.error("Why.")])
def test_a_check_that_does_not_allow_ends_it_with_nothing_sent(act, decision):
    wired = Wired()
    wired.judge.decide = lambda move: decision
    with pytest.raises(Ending, match="Why") as raised:
        act(wired)
    assert (raised.value.ended, wired.arm.calls, wired.events) == (decision.ended, [], [])


@ACTS
def test_a_stop_during_the_checks_comes_before_the_power(act):
    wired = Wired()
    wired.judge.decide = lambda move: wired.stop.request("a key") or api.ALLOW
    with pytest.raises(Ending, match="Stopped by a key") as raised:
        act(wired)
    assert (raised.value.ended, wired.arm.calls) == ("stopped", [])


def test_a_change_during_the_checks_sends_nothing():
    wired = Wired()
    wired.changed = True
    assert wired.move(8) == Arrival(REST, REST, (), False, stopped=True)
    wired.step(pan(1))
    assert (wired.arm.calls, wired.events, wired.motors.goal) == ([], [], REST)


def test_a_change_in_mid_move_holds_the_arm_and_a_stop_also_ends_the_trial():
    wired = Wired()
    wired.arm.on_read = lambda: setattr(wired, "changed", wired.arm.pose.shoulder_pan > 2)
    assert wired.move(40).stopped and wired.motors.goal.shoulder_pan < 4
    assert wired.events[-1] == moved(1, wired.arm.pose, cut_short=True)
    wired.changed, wired.arm.on_read = False, lambda: wired.stop.request("a key")
    with pytest.raises(Ending, match="a key"):
        wired.move(40)
    assert wired.arm.goal.shoulder_pan < 4 and wired.arm.calls == ["power", "hold", "hold"]


def test_an_obstacle_and_a_grip_are_recorded_and_the_next_check_knows_of_the_grip():
    wired = Wired()
    wired.arm.walls = {"shoulder_pan": (-5, 5), "gripper": (18, 100)}
    wired.motors.move({"gripper": 0}, "")
    wired.move(30)
    assert wired.events[-1] == moved(2, pan(5, gripper=18), ("shoulder_pan",), gripping=True)
    assert [move.gripping for move in wired.judge.moves] == [False, True]


def test_a_limp_arm_starts_from_where_it_now_lies_and_rests_there():
    wired = Wired(table=(table := api.Table(0.001, True)))
    wired.arm.pose = pan(30)
    wired.move(32)
    bounds = wired.motors.bounds
    assert wired.judge.moves[0].start == bounds.rest == bounds.found == pan(30)
    assert (bounds.table, bounds.limits) == (table, LIMITS)


@pytest.mark.parametrize(
    ("goal", "home", "pose"), [(None, None, pan(5)), (None, REST, pan(30)), (REST, None, pan(30))]
)
def test_the_rest_pose_stays_if_the_arm_is_near_it_or_holding_or_has_a_home(goal, home, pose):
    wired = Wired(Arm(goal=goal), home=home)
    wired.arm.pose = pose
    wired.motors.poll()
    assert (wired.motors.bounds.rest, wired.motors.goal) == (REST, goal or pose)


def test_once_powered_the_goal_is_what_was_sent_and_a_move_waits_for_no_reading():
    wired = Wired()
    wired.move(8)
    wired.arm.pose, wired.arm.goal = pan(7), pan(7.9)
    wired.motors.poll()
    assert (wired.motors.pose, wired.motors.goal) == (pan(7), pan(8))
    wired.changed, reads = True, wired.arm.reads
    assert wired.move(9)[:2] == (pan(7), pan(8)) and wired.arm.reads == reads


@pytest.mark.parametrize(
    ("pose", "released"),
    [
        (pan(13, gripper=90), True),
        (pan(13.1), False),
        (pan(2.9), False),
        (pan(8, wrist_roll=5.1), False),
    ],
)
def test_the_torque_is_cut_only_within_five_degrees_of_rest(pose, released):
    wired = Wired(home=pan(8))
    wired.motors.move(pose._asdict() | {"gripper": 21}, "")
    wired.arm.pose = pose
    wired.motors.poll()
    assert (wired.motors.release() is None) == released == (wired.arm.goal is None)
    assert wired.motors.holding is not released


@pytest.mark.parametrize("home", [None, REST])
def test_an_arm_found_holding_is_released_only_if_the_rig_has_a_home(home):
    wired = Wired(Arm(pan(1), goal=REST), home=home)
    assert (wired.motors.holding, wired.motors.pose, wired.motors.goal) == (True, pan(1), REST)
    assert (wired.motors.release() is None) == (home is not None) == (wired.arm.goal is None)


def test_a_stream_is_one_move_whose_steps_are_checked_from_where_the_joints_are():
    wired = Wired()
    wired.move(0)
    wired.step(first := pan(1, gripper=21))
    wired.motors.reject("Not this one.")
    wired.step(pan(2))
    wired.motors.end_stream()
    wired.motors.end_stream()
    wired.motors.reject("Nor this.")
    assert wired.judge.moves[1:] == [
        Move(REST, first, False, 2, passing=True),
        Move(pan(0, gripper=21), pan(2), False, 2, passing=True),
    ]
    assert wired.events[2:] == [
        *(moving(2, REST, first), events.Stepped(sent=first)),
        *(events.Rejected(turn=2, reason="Not this one."), events.Stepped(sent=pan(2))),
        *(moved(2, REST), events.Rejected(turn=3, reason="Nor this.")),
    ]
    assert (wired.arm.sent[-2:], wired.motors.moves) == ([first, pan(2)], 2)


@pytest.mark.parametrize(("step_deg", "sent"), [(0.007, False), (0.008, True)])
def test_a_step_too_small_to_matter_is_not_sent(step_deg, sent):
    wired = Wired()
    wired.step(pan(step_deg))
    assert bool(wired.arm.calls) == sent


@pytest.mark.parametrize(
    ("wanted", "goal", "problem"), [(pan(114), pan(1), "not 114"), (REST, IN_THE_TABLE, "table")]
)
def test_a_step_towards_no_reachable_pose_or_into_the_table_is_not_sent(wanted, goal, problem):
    wired = Wired()
    with pytest.raises(api.BadMove, match=problem):
        wired.motors.step(wanted, goal, False)
    assert wired.arm.calls == []


def test_in_a_stream_a_grip_counts_from_the_step_after_the_jaw_sticks_until_it_opens():
    wired = Wired()
    steps = [(15, True), (15, False), (15, True), (15, False), (20, False), (20, False)]
    for n, (gripper, stuck) in enumerate(steps, 1):
        wired.step(pan(n, gripper=gripper), stuck)
    assert [move.gripping for move in wired.judge.moves] == [False] * 3 + [True] * 2 + [False]


def test_holding_takes_back_the_last_step():
    wired = Wired()
    wired.step(pan(2))
    wired.motors.hold()
    assert wired.motors.goal == wired.arm.goal == REST
    assert wired.events[-1] == moved(1, REST, cut_short=True)


def test_the_record_states_the_bounds():
    started = Bounds(LIMITS, api.Table(0.001, True), pan(1), pan(2)).event(30)
    poses = started.low, started.high, started.found, started.rest
    assert [api.Pose(**each) for each in poses] == [*LIMITS, pan(1), pan(2)]
    assert (started.table_z_m, started.table_measured, started.speed_deg_s) == (0.001, True, 30)


def test_each_end_of_a_range_is_allowed_and_a_joint_that_lies_outside_may_stay():
    bounds = Bounds(LIMITS, api.Table(), REST, pan(112))
    assert bounds.out_of_range(REST, LIMITS.low) is bounds.out_of_range(REST, LIMITS.high) is None
    assert bounds.problem(pan(111), pan(111, gripper=5)) is None
    assert bounds.problem(pan(110), pan(112)) and bounds.out_of_range(pan(110), pan(112))
    assert bounds.problem(REST, pan(-110.01, gripper=100.01)) == (
        "shoulder_pan must be from -110 to 110, not -110.01. "
        "gripper must be from 0 to 100, not 100.01."
    )
    assert "into the table" in bounds.problem(REST, IN_THE_TABLE)
    assert span(-10.26, 20.37) == "-10.2 to 20.3"


@pytest.mark.parametrize("folded", ["found", "rest"])
def test_an_arm_may_fold_where_it_was_found_and_where_it_rests(folded):
    limits = api.Limits(api.Pose(*[-120] * 6), api.Pose(*[120] * 6))
    poses = {"found": REST, "rest": REST}
    assert Bounds(limits, api.Table(), **poses).problem(REST, api.FOLDED)
    assert not Bounds(limits, api.Table(), **poses | {folded: api.FOLDED}).problem(REST, api.FOLDED)


@pytest.mark.parametrize(
    ("targets", "problem"),
    [
        ({}, "No joint is given"),
        ({"gripper": 1, "x" * 61: 1}, f"no joint `{'x' * 60}`"),
        ({"gripper": True}, "gripper must be a finite number, not True"),
        ({"gripper": "5"}, "not '5'"),
        ({"gripper": math.inf}, "not inf"),
        ({"gripper": 10**400}, "must be a finite number"),
    ],
)
def test_what_is_not_a_joint_and_a_number_is_named(targets, problem):
    assert problem in malformed(targets)


class Paced(Wired):
    def __init__(self, speed_deg_s=30, arm=None):
        super().__init__(arm)
        self.arm.now_s = 100.0
        self.stream = Stream(self.motors, speed_deg_s, lambda: self.arm.now_s)

    def send(self, times=1, every_s=1 / 32, joint="shoulder_pan", to=60):
        """The joint's goal after each step."""
        goals = []
        for _ in range(times):
            self.motors.poll()
            self.stream.step({joint: to})
            self.arm.wait(every_s)
            goals.append(getattr(self.motors.goal, joint))
        return goals


@pytest.mark.parametrize(("speed_deg_s", "step_deg"), [(30, 1), (90, 3)])
def test_a_stream_keeps_to_the_rigs_speed_however_often_it_is_called(speed_deg_s, step_deg):
    assert Paced(speed_deg_s).send(3, every_s=1 / 30) == [step_deg, 2 * step_deg, 3 * step_deg]
    assert Paced(speed_deg_s).send(11, every_s=1 / 300)[-1] == pytest.approx(2 * step_deg)


@pytest.mark.parametrize(("speed_deg_s", "step_deg"), [(15, 1), (60, 2.2), (90, 3)])
def test_a_pause_earns_two_steps_at_most_and_never_a_jump(speed_deg_s, step_deg):
    first, second = Paced(speed_deg_s).send(2, every_s=10)
    assert second - first == pytest.approx(step_deg)


def test_a_goal_just_past_the_range_is_clipped_and_one_far_past_is_reported_once_a_second():
    paced = Paced(arm=Arm(pan(109.5)))
    assert paced.send(to=112) == [110]
    assert paced.send(5, every_s=0.5, to=114) == [110] * 5
    assert ["not 114" in event.reason for event in paced.of("rejected")] == [True] * 3


@pytest.mark.parametrize(("start", "way"), [(20, 1), (20, -1), (-20, 1)])
def test_a_joint_that_meets_an_obstacle_rests_for_two_seconds_and_may_back_away(start, way):
    paced, wall = Paced(arm=Arm(pan(start))), start + 2 * way
    paced.arm.walls = {"shoulder_pan": sorted((wall, -100 * way))}
    leads = [round((goal - wall) * way, 1) for goal in paced.send(82, to=start + 40 * way)]
    backs, pushes = (
        [n for n, (was, now) in enumerate(pairwise(leads), 1) if (now - was) * sign > 0.5]
        for sign in (-1, 1)
    )
    assert (max(leads), leads[40], backs[0]) == (5.5, 0, 12)
    assert min(n for n in pushes if n > backs[0]) == backs[0] + 64
    assert [event.reason for event in paced.of("rejected")] == ["shoulder_pan met an obstacle."]
    paced.send(12, to=start + 40 * way)
    assert paced.send(12, to=start)[-1] == start


@pytest.mark.parametrize(
    ("creep_deg", "lead_deg", "stuck"), [(0.2, 5, True), (0.3, 5, False), (0, 4.3, False)]
)
def test_a_joint_that_creeps_or_only_sags_has_met_no_obstacle(creep_deg, lead_deg, stuck):
    paced = Paced(arm=Arm(goal=pan(lead_deg)))
    paced.arm.walls = {"shoulder_pan": (creep_deg, creep_deg)}
    paced.send(2, every_s=0.15, to=lead_deg)
    assert bool(paced.of("rejected")) == stuck


def test_jaws_that_stick_keep_squeezing_and_count_as_a_grip():
    paced = Paced()
    paced.arm.walls = {"gripper": (18, 100)}
    assert paced.send(12, joint="gripper", to=0)[-1] == 13 and not paced.motors.gripping
    assert paced.send(9, joint="gripper", to=0)[-1] == 13
    assert paced.motors.gripping and not paced.of("rejected")


def test_a_joint_that_has_reached_its_goal_is_not_stuck_for_having_lagged():
    paced = Paced(arm=Arm(pan(20), goal=pan(25)))
    paced.arm.walls = {"shoulder_pan": (20, 20)}
    paced.send(3, every_s=0.25, to=21)
    assert not paced.of("rejected")


@pytest.mark.parametrize(("asked", "then"), [(0.1, 0), (0, 2)])
def test_a_slow_stream_finds_an_obstacle_at_its_next_step_and_forgets_it_once_it_asks_no_more(
    asked, then
):
    paced = Paced(arm=Arm(pan(-1), goal=pan(5)))
    paced.arm.walls = {"shoulder_pan": (0, 0)}
    paced.send(3, every_s=0.25, to=5)
    assert paced.of("rejected")
    assert paced.send(3, every_s=0.25, to=asked)[-1] == 0 and paced.send(to=5) == [then]
