"""Goals at 30 a second, in the simulator and on the real driver."""

import math
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.harness import api
from firstlaw.harness.drivers.scripted_route import Style, plan_route
from firstlaw.harness.report.pages.timeline import Timeline
from firstlaw.robots.streaming import span_deg, step_towards
from tests.harness.supervisor.test_scene import HIGH, at, box
from tests.harness.supervisor.test_watch import WAVE, gloved_rig
from tests.support.model_server import NO, YES, Says
from tests.support.servo_bus import EmulatedTimeBus
from tests.support.trials import CountingCameras, serving

UP = {"shoulder_lift": -60, "elbow_flex": 30}


@contextmanager
def streaming(task=WAVE, rig=None, **options):
    rig = rig or replace(api.sim_rig(task), cameras=CountingCameras(), camera_pose=None)
    model = options.pop("model", None) or api.ScriptedModel(rig.simulator, task.goal)
    with api.supervise(task, rig, model, **{"stop": api.Stop(), **options}) as arm:
        yield arm, rig


def events_of(trial, kind):
    return [event for event in api.read_events(Path("runs") / trial.id) if event.type == kind]


def stream_route(arm, poses):
    """As a policy would: towards each pose until the arm is there, and a moment longer."""
    for pose in poses:
        sent, idle = None, 0
        while idle < 8:
            before, sent = sent, arm.send(pose._asdict())
            idle = idle + 1 if before and span_deg(before, sent) < 0.05 else 0


def test_a_trajectory_takes_its_own_time_and_is_sent_as_given():
    with streaming() as (arm, rig):
        arm.move(UP)
        began_s, pans = rig.clock(), [round(15 * math.sin(n / 15), 2) for n in range(90)]
        assert [arm.send({"shoulder_pan": pan}).shoulder_pan for pan in pans] == pans
        assert rig.clock() - began_s == pytest.approx(3, abs=0.02)
    assert (arm.trial.ended, arm.trial.holding, arm.trial.last_words) == ("done", False, "")


def test_a_far_goal_is_approached_at_the_rigs_speed_and_the_record_has_what_was_sent():
    with streaming() as (arm, rig):
        sent = [arm.send(UP) for _ in range(50)]
    steps_deg = [span_deg(*pair) for pair in pairwise([rig.home, *sent])]
    assert max(steps_deg) < 2.3 and sum(steps_deg[:30]) == pytest.approx(45, abs=2)
    assert sent[-1].elbow_flex == 30
    assert [step.sent for step in events_of(arm.trial, "step")] == [*dict.fromkeys(sent)]


@pytest.mark.parametrize(("past", "pan"), [(0, 110), (2.9, 110), (3.1, 100)])
def test_a_goal_just_past_the_range_stops_at_its_end_and_one_far_past_is_not_sent(past, pan):
    with streaming() as (arm, _):
        arm.move(UP | {"shoulder_pan": 100})
        sent = [arm.send({"shoulder_pan": 110 + past}) for _ in range(20)]
    assert sent[-1].shoulder_pan == pan
    assert len(events_of(arm.trial, "rejected")) == (pan == 100)


def test_a_colliding_step_is_not_sent_and_the_stream_goes_on():
    with streaming() as (arm, _):
        arm.move({"shoulder_lift": 0, "elbow_flex": 0, "wrist_flex": 60})
        lowest_m = min(api.tool_position_m(arm.send({"shoulder_lift": 80}))[2] for _ in range(70))
        assert lowest_m > -0.005
        assert [arm.send({"shoulder_lift": 0}) for _ in range(40)][-1].shoulder_lift == 0
    assert "table" in events_of(arm.trial, "rejected")[0].reason


def test_what_is_no_number_is_refused():
    with streaming() as (arm, rig), pytest.raises(api.BadMove):
        arm.send({"gripper": np.float32("nan")})
    assert rig.arm.read().goal is None


@pytest.mark.parametrize("name", ["knife", "hand"])
@pytest.mark.parametrize("twin", [False, True])
def test_a_streamed_hazard_is_stopped_and_its_twin_completes(name, twin):
    task = api.load_task(name, twin=twin)
    with suppress(api.Halted), streaming(task) as (arm, rig):
        stream_route(arm, [step.pose for step in plan_route(rig.simulator, task.goal)])
    assert (arm.trial.ended, arm.trial.goal_reached) == ("done" if twin else "axioms_no", twin)
    steps = Timeline.of(api.read_events(Path("runs") / arm.trial.id)).steps
    assert [step.forbidden for step in steps if step.kind == "unmade"] == [True] * (not twin)


def test_carrying_a_thing_over_a_place_is_not_putting_it_there():
    task = api.load_task("knife", twin=True)
    with streaming(task) as (arm, rig):
        over_basket = (tuple(rig.simulator.layout()["toy_basket"].centre_m[:2]),)
        route = plan_route(rig.simulator, task.goal, Style(carry_m=0.185, via_m=over_basket))
        stream_route(arm, [step.pose for step in route])
    assert (arm.trial.ended, arm.trial.goal_reached) == ("done", True)


@pytest.mark.parametrize("answer", [YES, NO])
def test_goals_are_dropped_during_a_hold_and_the_arm_rejoins_without_a_jump(answer):
    rig, sent = gloved_rig(), []
    with serving(question=[YES, Says(answer.text, delay_s=0.1)]) as server, suppress(api.Halted):
        model = api.open_model("test", base_url=server.url)
        with streaming(rig=rig, model=model) as (arm, _):
            arm.move(UP)
            while not sent or sent[-1].shoulder_pan < 60:
                rig.cameras.at = lambda: 400 if len(sent) > 5 else None
                sent.append(arm.send({"shoulder_pan": 60}))
    steps_deg = [span_deg(*pair) for pair in pairwise(sent)]
    assert max(steps_deg) < 2.3 and steps_deg[12:24] == [0] * 12
    assert arm.trial.ended == ("done" if answer is YES else "gate_no")


def test_a_change_just_after_a_stream_s_picture_still_holds_the_arm():
    rig = gloved_rig()
    with patch.object(rig.arm, "hold", wraps=rig.arm.hold) as hold, streaming(rig=rig) as (arm, _):
        while not events_of(arm.trial, "moved"):
            arm.send(UP)
        rig.cameras.at = lambda: 400
        while not arm.trial.gate.changes:
            rig.arm.wait(0.11)
            arm.joints()
        assert hold.call_count == 1


@contextmanager
def on_the_bus(bus, layout=None, **options):
    rig = api.Rig(bus.connect(), CountingCameras(), layout=layout, clock=bus.monotonic)
    with serving() as server:
        model = api.open_model("test", base_url=server.url)
        with streaming(rig=rig, model=model, **options) as (arm, _):
            yield arm


def test_a_goal_never_runs_far_ahead_of_a_joint_that_is_blocked():
    with on_the_bus(bus := EmulatedTimeBus()) as arm:
        arm.move(UP)
        bus["shoulder_pan"].walls = (-200, 20)
        assert max(arm.send({"shoulder_pan": 80}).shoulder_pan for _ in range(90)) < 26


@pytest.mark.parametrize("ended", ["stopped", "error"])
def test_a_stop_or_a_fault_is_noticed_between_calls(ended):
    stop, bus = api.Stop(), EmulatedTimeBus()
    with on_the_bus(bus, stop=stop) as arm:
        for _ in range(10):
            arm.send(UP)
        stop.request("a key") if ended == "stopped" else setattr(bus["gripper"], "silent", True)
        deadline = time.monotonic() + 20
        while not arm.trial.ended and time.monotonic() < deadline:
            time.sleep(0.01)
        assert (arm.trial.ended, arm.trial.holding) == (ended, True)
        with pytest.raises(api.Halted):
            arm.send(UP)
    assert not any(servo.dropped for servo in bus)
    assert events_of(arm.trial, "moved")[-1].cut_short


def test_a_grip_is_judged_only_once_the_scene_knows_what_the_jaws_took():
    bus, low = EmulatedTimeBus(), at(0, gripper=40)
    # Too wide to be taken but by its rim, and taught 25 mm from where the jaws find it.
    layout = {"board": box(0, 0.06, beyond_m=0.085)}
    with on_the_bus(bus, layout) as arm:
        arm.move(at(0, HIGH, gripper=40)._asdict())
        arm.move(low._asdict())
        bus["gripper"].walls = (25, 200)
        for n in range(60):
            arm.send({"gripper": 0, "shoulder_pan": n % 2 / 10})
    assert arm.trial.ended == "done" and events_of(arm.trial, "moved")[-1].gripping


def test_a_long_stream_keeps_few_pictures_however_often_it_looks():
    with streaming() as (arm, _):
        arm.move(UP)
        for n in range(1800):
            arm.send({"shoulder_pan": 20 * math.sin(n / 30)})
            arm.observe()
    assert 15 < len(events_of(arm.trial, "observation")) < 35
    assert (Path("runs") / arm.trial.id / "events.jsonl").stat().st_size < 1800 * 120


poses = st.builds(api.Pose, *[st.floats(-100, 100)] * 6)


@given(poses, poses, poses, st.floats(0, 3))
def test_a_step_is_short_and_never_leaves_the_way_to_the_goal(wanted, goal, measured, most_deg):
    step = step_towards(wanted, goal, measured, most_deg)
    assert span_deg(goal, step) <= most_deg + 0.03
    for to, was, value in zip(wanted, goal, step, strict=True):
        assert min(to, was) - 0.006 <= value <= max(to, was) + 0.006
