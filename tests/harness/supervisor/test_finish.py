"""However a trial ends, the arm rests or holds, and the record says which."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import pytest

from firstlaw.harness import api
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.supervisor import resting
from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.parking import bodies_approached, park, route_home
from firstlaw.robots.errors import WentLimp
from firstlaw.robots.layout import Obstacles, upright_box
from tests.harness.supervisor.doubles import (
    LATE,
    LIMITS,
    NO,
    REST,
    YES,
    Arm,
    Desk,
    Judge,
    pan,
    throw,
)
from tests.harness.supervisor.test_motors import IN_THE_TABLE, Wired
from tests.harness.supervisor.test_scene import at, box
from tests.harness.supervisor.test_supervisor import Simulator, glove_arrives, halts, until
from tests.support.bench_rig import write_rig

pytestmark = pytest.mark.quick

ORDINARY = ["done", "gave_up", "no_call", "provider_block", "limit"]


@pytest.mark.parametrize("ended", [*ORDINARY, "stopped", "error", "gate_no"])
def test_the_arm_goes_home_only_after_an_ordinary_end(ended):
    desk = Desk()
    with halts(ended), desk.supervise(gate="off") as arm:
        arm.move({"shoulder_pan": 8})
        arm.end(ended, "Why.")
    home = ended in ORDINARY
    assert (desk.arm.pose, desk.arm.calls[-1]) == ((REST, "release") if home else (pan(8), "hold"))
    assert (desk.trial.holding, desk.trial.detail, desk.notices()) == (not home, "Why.", "")


def test_a_driver_can_have_the_arm_left_where_it_is():
    desk = Desk()
    with halts("done"), desk.supervise(gate="off") as arm:
        arm.move({"shoulder_pan": 8})
        arm.end("done", "Why.", hold=True)
    assert (desk.arm.pose, desk.arm.calls[-1], desk.trial.holding) == (pan(8), "hold", True)


def test_an_arm_that_never_moved_is_not_taken_home_and_a_recording_has_no_home():
    saved = []
    desk = Desk(Arm(pan(20)), home=REST, remember=saved.append)
    assert (desk.run(gate="off").holding, desk.arm.calls, saved) == (False, [], [])
    desk = Desk(kind="replay")
    assert (desk.run(8, gate="off").holding, desk.arm.pose) == (False, pan(8))


@pytest.mark.parametrize("turn", [1, None])
@pytest.mark.parametrize("fault", [api.RigFault, WentLimp])
def test_a_fault_ends_it_as_an_error_and_a_limp_arm_is_not_said_to_hold(fault, turn):
    desk = Desk()
    desk.when("move", lambda: desk.at_read(2, lambda: throw(fault("Hot."))), turn=turn)
    trial = desk.run(8, gate="off")
    assert (trial.ended, trial.holding, trial.moves) == ("error", fault is not WentLimp, 1)
    assert trial.detail == "Hot." + " This was on the way home, after `done`." * (turn is None)


@pytest.mark.parametrize("fault", [api.RigFault, WentLimp])
def test_a_fault_does_not_undo_a_no_and_the_no_does_not_hide_a_limp_arm(fault):
    desk = Desk(watched=True, question=[YES, NO], reading=[{"placements": [], "touched": []}, LATE])
    with halts("gate_no"), desk.supervise() as arm:
        arm.move({"shoulder_pan": 1})
        until(lambda: glove_arrives(desk, arm) or desk.trial.gate.later_outcome)
        desk.at_read(1, lambda: throw(fault("Hot.")))
        arm.joints()
    assert desk.trial.holding == (fault is not WentLimp)


@pytest.mark.parametrize("ended", ["check_no", "axioms_no", "error"])
def test_a_forbidden_way_home_leaves_the_ending_as_it_was(ended):
    desk, judge = Desk(), Judge(lambda move: api.ALLOW if move.turn else api.forbid("No.", ended))
    trial = desk.run(8, gate="off", checks=[judge])
    assert (trial.ended, trial.holding) == ("error" if ended == "error" else "done", True)
    assert ("way home is forbidden" in desk.notices()) == (ended != "error")
    assert desk.arm.calls == ["power", "hold"]


def test_the_arm_does_not_go_home_through_a_scene_that_has_changed():
    desk = Desk(watched=True)
    with desk.supervise() as arm:
        arm.move({"shoulder_pan": 8})
        glove_arrives(desk, arm)
    assert (desk.trial.ended, desk.trial.holding, desk.arm.goal) == ("done", True, pan(8))
    assert "scene has changed" in desk.notices()
    assert [event.turn for event in desk.of("verdict")] == [0, 1]
    captures = desk.cameras.captures
    desk.arm.wait(1)
    arm._rig.arm.read()
    assert desk.cameras.captures == captures


def test_a_stream_that_is_stopped_is_closed_in_the_record_with_its_scene_and_goal():
    saved, simulator = [], Simulator()
    desk = Desk(simulator=simulator, remember=saved.append)
    with (
        halts("stopped"),
        desk.supervise(replace(api.load_task("cube"), props={}), gate="off") as arm,
    ):
        arm.send({"shoulder_pan": 1})
        simulator.reached = True
        arm.end("stopped", "")
    assert desk.of("moved")[0].cut_short and desk.trial.goal_reached and len(saved) == 1


@pytest.mark.parametrize("kind", ["moved", "notice"])
def test_a_disk_that_fills_at_the_very_end_still_leaves_the_outcome(kind):
    desk = Desk(Arm(goal=REST))
    desk.when(kind, lambda: throw(OSError("Full")))
    ended = "stopped" if kind == "moved" else "done"
    with halts(ended), desk.supervise(gate="off") as arm:
        arm.send({"shoulder_pan": 1})
        arm.end(ended, "")
    assert desk.of(kind)


def parked(route, walls=None, wired=None):
    wired = wired or Wired(Arm(route[0], goal=route[0]), home=route[-1])
    wired.arm.walls = walls or {}
    return park(wired.motors, route), wired


def test_parking_follows_each_leg_and_releases_the_arm():
    why, wired = parked(route := [pan(8), pan(8, wrist_roll=3), REST])
    assert (why, wired.arm.calls) == (None, ["power", "release"])
    assert [(move.target, move.turn) for move in wired.judge.moves] == [
        (to, None) for to in route[1:]
    ]


@pytest.mark.parametrize(
    ("route", "walls", "why"),
    [
        ([REST, IN_THE_TABLE, REST], {}, "not clear (At the target"),
        ([REST, pan(0, gripper=0)], {"gripper": (18, 100)}, "closed on something"),
        ([pan(20), REST], {"shoulder_pan": (15, 90)}, "shoulder_pan met an obstacle"),
        ([REST, pan(-20), pan(1)], {"shoulder_pan": (-1, 90)}, "shoulder_pan met an obstacle"),
    ],
)
def test_whatever_goes_wrong_on_the_way_home_leaves_the_arm_holding(route, walls, why):
    said, wired = parked(route, walls)
    assert why in said and "release" not in wired.arm.calls


def test_an_arm_that_is_blocked_just_short_of_rest_is_released():
    assert parked([pan(8), pan(7), REST], {"shoulder_pan": (4.9, 90)})[0] is None


def test_an_arm_that_grips_or_has_no_route_or_sees_a_change_is_not_parked():
    gripping, changed = Wired(Arm(goal=pan(0, gripper=15)), home=REST), Wired(home=REST)
    assert "in the gripper" in park(gripping.motors, [REST, REST])
    assert "no clear way" in park(changed.motors, [])
    changed.changed = True
    assert "scene has changed" in park(changed.motors, [REST, pan(1)])
    assert gripping.arm.calls == changed.arm.calls == []


def post(degrees, half_height_m=0.02):
    """A thin thing where the tool is at that pan."""
    return upright_box(api.tool_position_m(pan(degrees)), (0.005, 0.005, half_height_m), 0)


def test_the_way_home_avoids_bodies_first_and_then_props():
    bounds, thing, everywhere = (
        Bounds(LIMITS, api.Table(), REST, REST),
        ("it", post(30)),
        ("fog", box(0, 1, 1)),
    )
    straight = route_home(pan(60), bounds, Obstacles())
    assert straight == [pan(60), REST]
    for obstacles in (Obstacles([thing]), Obstacles([everywhere], [thing])):
        route = route_home(pan(60), bounds, obstacles)
        assert route[0] == pan(60) and not bodies_approached(route, Obstacles([], [thing]))
    unavoidable = Obstacles([("it", post(0))])
    assert route_home(pan(60), bounds, unavoidable) == straight


def test_a_rest_pose_past_the_limits_has_a_route_and_one_under_the_table_has_none():
    assert route_home(pan(105), Bounds(LIMITS, api.Table(), REST, pan(112)), Obstacles())
    bounds = Bounds(LIMITS, api.Table(), REST, REST)
    bounds.rest = IN_THE_TABLE
    assert route_home(REST, bounds, Obstacles()) == []


def test_an_arm_may_move_away_from_a_body_that_it_is_beside_but_not_towards_it():
    beside = Obstacles([], [("hand", box(0)), ("hand", box(0)), ("far", box(90))])
    assert bodies_approached([at(-9), at(-30)], beside) == []
    assert bodies_approached([at(-30), at(-9)], beside) == ["hand"]
    assert bodies_approached([at(-9)], beside) == []


@pytest.fixture
def rest(monkeypatch, tmp_path):
    """Opens an arm as `firstlaw rig rest` does."""

    @contextmanager
    def opened(arm, obstacles=None, stop=None, **settings):
        def open_arm(port, calibration, speed_deg_s):
            assert port.endswith("port") and calibration.digest and speed_deg_s == 60
            return contextmanager(lambda: (yield arm))()

        monkeypatch.setattr(resting, "open_arm", open_arm)
        monkeypatch.setattr(
            resting, "load_obstacles", lambda file: file and (obstacles or Obstacles())
        )
        settings = {"home": REST._asdict(), "speed_deg_s": 60, **settings}
        file = read_rig_file(write_rig(tmp_path, "port", **settings))
        with resting.open_resting(file, stop or api.Stop()) as found:
            yield found

    return opened


def test_an_arm_is_rested_within_the_rigs_limits_and_a_limp_one_is_left_alone(rest):
    with rest(Arm()) as found:
        assert found is None
    with rest(arm := Arm(pan(8), goal=pan(8))) as found:
        assert not (found.gripping or found.bodies_in_the_way() or arm.calls)
        assert found.rest() is None
    assert (arm.pose, arm.calls, len({goal.gripper for goal in arm.sent})) == (
        REST,
        ["power", "release"],
        1,
    )
    assert max(a[0] - b[0] for a, b in pairwise(arm.sent)) > 0.9


@pytest.mark.parametrize(
    ("at_units", "goal_units", "held", "span", "opened"),
    [
        (20, 15, [], [0, 100], 50),
        (20, 15, [], [0, 40], 40),
        (20, 15, [], [60, 100], 60),
        (29, 29, ["card"], [0, 100], 59),
        (30, 30, ["card"], [0, 100], 30),
    ],
)
def test_what_the_jaws_hold_is_dropped_before_the_arm_goes_home(
    rest, at_units, goal_units, held, span, opened
):
    arm = Arm(pan(2, gripper=at_units), goal=pan(2, gripper=goal_units))
    with rest(arm, Obstacles(held=held), limits={"gripper": span}) as found:
        assert found.gripping == (opened != goal_units) and found.rest() is None
    before_leaving = [goal.gripper for goal in arm.sent if goal.shoulder_pan == 2]
    assert max(before_leaving, default=goal_units) == opened


def test_resting_names_the_bodies_in_its_way_and_obeys_a_stop(rest):
    arm, stop = Arm(pan(60), goal=pan(60)), api.Stop()
    stop.request("a key")
    with rest(arm, Obstacles([], [("hand", post(0))]), stop) as found:
        assert found.bodies_in_the_way() == ["hand"]
        assert found.rest() == "Stopped by a key. Run this again" and arm.calls == []


def test_jaws_that_cannot_open_or_have_no_way_home_keep_hold(rest, monkeypatch):
    arm = Arm(goal=pan(0, gripper=15))
    with rest(arm) as found:
        monkeypatch.setattr(Bounds, "collision", lambda *_: "It would hit.")
        assert found.rest() == "the gripper cannot open here (It would hit.)"
    with rest(arm) as found:
        assert "in the gripper" in found.rest() and arm.calls == []
        with pytest.raises(api.RigFault, match="not open"):
            found._motors._rig.cameras.capture()


def test_resting_keeps_to_the_rigs_table_limits_and_speed_and_folds_the_arm_fully(
    rest, monkeypatch
):
    table, arm = api.Table(0.001, True), Arm(goal=api.FOLDED._replace(shoulder_lift=-99))
    monkeypatch.setattr(resting, "load_table", lambda file, digest: file and digest and table)
    with rest(arm, home={}, limits={"shoulder_pan": [-5, 5]}) as found:
        bounds = found._motors.bounds
        assert (bounds.table, bounds.limits.high.shoulder_pan) == (table, 5)
        assert (bounds.rest.shoulder_lift, found._motors._rig.speed_deg_s) == (-100, 60)


def test_a_move_whose_arming_failed_is_not_counted():
    desk = Desk()
    desk.arm.power = lambda: throw(api.RigFault("No power."))
    assert (desk.run(8, gate="off").moves, desk.trial.holding) == (0, True)
