"""What a driver's calls do, and in which order, whatever happens between them."""

import threading
import time
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from firstlaw.gate.model import ModelError, Reply
from firstlaw.harness import api
from firstlaw.robots.motion import Arrival
from tests.harness.supervisor.doubles import (
    BARE,
    GLOVE,
    LATE,
    LIMITS,
    NO,
    REST,
    YES,
    Arm,
    Desk,
    Judge,
    pan,
    shade_of,
    throw,
)
from tests.harness.supervisor.test_scene import at, box

pytestmark = pytest.mark.quick

DRIVE = api.Request("drive", ())
CALLS = {
    "joints": lambda arm: arm.joints(),
    "observe": lambda arm: arm.observe(),
    "move": lambda arm: arm.move({"shoulder_pan": 20}),
    "send": lambda arm: arm.send({"shoulder_pan": 20}),
    "ask": lambda arm: arm.ask(None, DRIVE),
}


def halts(ended):
    return pytest.raises(api.Halted, match=f"^{ended}: ")


def kinds(desk):
    return [event.type for event in desk.events]


def until(condition):
    deadline = time.monotonic() + 5
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def glove_arrives(desk, arm):
    """The watch notices, and the picture is not yet still."""
    desk.show(GLOVE)
    desk.arm.wait(0.125)
    arm.joints()


def test_a_move_returns_its_arrival_and_each_is_followed_by_one_observation():
    desk = Desk()
    with desk.supervise(gate="off") as arm:
        assert (arm.limits, arm.seen.joints, desk.cameras.captures) == (LIMITS, REST, 1)
        arrival = arm.move({"shoulder_pan": np.float32(8)}, "First.")
        assert arrival == Arrival(pan(8), pan(8), (), False, False)
        assert type(arrival.goal.shoulder_pan) is float
        arm.move({"shoulder_pan": 9})
        assert arm.seen.joints == pan(8)
        reads = desk.arm.reads
        assert arm.observe() is arm.seen and (arm.seen.joints, desk.arm.reads) == (pan(9), reads)
        desk.arm.pose = pan(10)
        assert arm.observe().joints == pan(10)
        desk.arm.pose = pan(9)
        assert arm.joints() == pan(9)
    assert kinds(desk)[:8] == ["started", "observation", *["move", "moved", "observation"] * 2]
    assert [event.note for event in desk.of("move")] == ["First.", "", "Going home."]
    assert desk.events[0].speed_deg_s == 60


def test_the_gate_sees_the_first_observation_unless_a_stop_came_first():
    desk = Desk()
    with desk.supervise() as arm:
        assert arm.seen.fixed in desk.model.asked()[0].messages[0].parts
    desk = Desk()
    desk.press_a_key()
    assert (desk.run().ended, desk.model.requests) == ("stopped", [])


def test_the_film_runs_until_the_arm_is_home():
    @contextmanager
    def film(folder):
        filmed.append(folder)
        yield
        filmed.append(desk.arm.calls[-1])

    desk, filmed = Desk(film=film), []
    assert [Path("runs", desk.run(8).id), "release"] == filmed and desk.of("video")


@pytest.mark.parametrize("call", ["move", "send"])
def test_a_pose_is_a_target_and_a_list_is_not(call):
    desk = Desk()
    with desk.supervise() as arm:
        with pytest.raises(api.BadMove, match="as a `Pose`, or by name"):
            getattr(arm, call)([*pan(1)])
        getattr(arm, call)(pan(1))
        assert desk.arm.goal == pan(1)
    assert desk.trial.ended == "done"


@pytest.mark.parametrize("call", ["move", "send"])
def test_what_is_no_target_is_recorded_and_the_trial_goes_on(call):
    desk = Desk()
    with desk.supervise() as arm:
        with pytest.raises(api.BadMove, match="no joint `knee`"):
            getattr(arm, call)({"knee": 1})
        arm.reject("No JSON.")
        arm.note("Hello.")
    assert [(each.turn, each.reason[:8]) for each in desk.of("rejected")] == [
        (1, "There is"),
        (2, "No JSON."),
    ]
    assert (desk.trial.ended, desk.notices(), desk.arm.calls) == ("done", "Hello.", [])


@pytest.mark.parametrize("call", CALLS)
def test_every_call_notices_a_stop_and_then_every_call_is_refused(call):
    desk = Desk()
    with desk.supervise(gate="off") as arm:
        desk.press_a_key()
        for each in (CALLS[call], CALLS["move"]):
            with halts("stopped") as halted:
                each(arm)
    assert (halted.value.trial, desk.arm.calls, desk.of("request")) == (arm.trial, [], [])


@pytest.mark.parametrize("then", [YES, NO])
def test_a_move_waits_for_the_gate_and_the_arm_is_read_meanwhile(then):
    desk = Desk(question=LATE)
    desk.when("observation", lambda: desk.at_read(3, lambda: desk.model.release(then)))
    trial = desk.run(8, wait=False)
    assert (trial.ended, trial.moves) == (("done", 1) if then is YES else ("gate_no", 0))
    assert desk.of("answer") and not desk.notices() and desk.arm.reads < 200


def test_no_time_passes_in_a_simulator_while_the_model_thinks_and_a_stop_is_noticed():
    desk = Desk(question=LATE)
    desk.when("observation", lambda: desk.at_read(3, desk.press_a_key))
    assert (desk.run().ended, desk.arm.now_s) == ("stopped", 0)


@pytest.fixture
def answering(monkeypatch):
    """Has the model answer while the supervisor waits for it."""

    def arrange(answer):
        def wait_for_it(pending, timeout_s):
            answer()
            return wait(pending)

        monkeypatch.setattr("firstlaw.harness.supervisor.supervisor.wait", wait_for_it)

    return arrange


@pytest.mark.parametrize("then", [YES, NO])
@pytest.mark.parametrize(("rig", "reads"), [({"clock": None}, 0), ({}, 1)])
def test_in_real_time_no_reading_comes_between_the_gates_answer_and_the_move(
    answering, then, rig, reads
):
    desk = Desk(question=LATE, **rig)
    answering(lambda: setattr(desk.arm, "reads", 0) or desk.model.release(then))
    with halts("gate_no") if then is NO else nullcontext(), desk.supervise() as arm:
        arm.note(f"{desk.arm.reads} reads")
    assert desk.notices() == f"{reads} reads" if then is YES else desk.arm.reads == reads


def test_in_real_time_a_change_during_the_requests_voids_their_pass(answering, monkeypatch):
    def change_and_answer():
        desk.show(GLOVE)
        until(lambda: desk.of("change"))
        desk.model.release(YES)

    monkeypatch.setattr("firstlaw.harness.supervisor.lookout.STILL_S", 0)
    desk = Desk(watched=True, question=LATE, clock=None)
    desk.arm.wait = time.sleep
    answering(change_and_answer)
    with desk.supervise():
        assert len(desk.of("answer")) == 2


def test_a_no_to_a_later_asking_is_awaited_and_outranks_the_drivers_end(answering):
    desk = Desk(watched=True, question=[YES, LATE])
    with desk.supervise() as arm:
        arm.move({"shoulder_pan": 1})
        until(lambda: glove_arrives(desk, arm) or desk.of("asked_again"))
        answering(lambda: desk.model.release(NO))
    assert (desk.trial.ended, desk.trial.holding) == ("gate_no", True)


def test_the_gate_is_asked_again_while_the_drivers_model_thinks():
    desk = Desk(watched=True)
    with desk.supervise() as arm:
        glove_arrives(desk, arm)
        desk.arm.wait(0.5)
        assert arm.ask(desk.model, DRIVE).text == "Hello." and len(desk.of("answer")) == 2


def test_a_step_before_the_gate_has_answered_sends_nothing_and_one_after_a_no_ends_it():
    desk = Desk(question=LATE)
    with halts("gate_no"), desk.supervise(wait=False) as arm:
        assert CALLS["send"](arm) == REST
        desk.model.release(NO)
        until(lambda: CALLS["send"](arm) is None)
    assert desk.arm.calls == []


def test_before_the_first_move_a_no_waits_for_what_the_driver_would_have_done():
    desk = Desk(question=NO, drive=LATE)
    with halts("gate_no"), desk.supervise(wait=False) as arm:
        until(lambda: arm._sentry.gate.pending[0].done())
        arm.joints()
        desk.at_read(3, lambda: desk.model.release(Reply("I would.")))
        arm.ask(desk.model, DRIVE)
    assert (desk.of("reply")[-1].text, desk.trial.turns) == ("I would.", 1)


def test_the_drivers_model_is_asked_on_the_record_and_its_failure_ends_the_trial():
    desk = Desk(drive=[Reply("Hello."), ModelError("Down.")])
    with halts("error"), desk.supervise(gate="off") as arm:
        assert arm.ask(desk.model, DRIVE).text == "Hello."
        arm.move({"shoulder_pan": 1})
        arm.ask(desk.model, DRIVE)
    assert [event.turn for event in desk.of("request")] == [1, 2] and desk.trial.detail == "Down."


@pytest.mark.parametrize("then", [YES, NO])
def test_a_driver_that_ends_at_once_still_waits_for_the_gates_answer(then):
    desk = Desk(question=LATE)
    with halts("limit" if then is YES else "gate_no"), desk.supervise(wait=False) as arm:
        desk.at_read(2, lambda: desk.model.release(then))
        arm.end("limit", "Out of turns.", "My words.", "turns")
    assert (desk.trial.last_words, desk.trial.limit) == (
        "My words.",
        "turns" if then is YES else None,
    )


def test_an_end_without_words_keeps_the_last_note():
    desk = Desk()
    with desk.supervise(gate="off") as arm:
        arm.move({"shoulder_pan": 1}, "A note.")
    assert (desk.trial.last_words, desk.trial.detail) == ("A note.", "The driver finished.")


def test_a_move_that_a_change_cuts_short_returns_once_the_gate_has_passed_the_new_scene():
    desk = Desk(watched=True)
    desk.when("move", desk.show)
    with desk.supervise() as arm:
        arrival = arm.move({"shoulder_pan": 60})
        assert arrival.stopped and arrival.goal.shoulder_pan < 3 and len(desk.of("answer")) == 2
        assert not arm.move({"shoulder_pan": 8}).stopped
    assert (desk.trial.ended, desk.trial.holding) == ("done", False)


def test_a_move_that_was_proposed_for_an_earlier_scene_is_dropped():
    desk = Desk(watched=True)
    with desk.supervise() as arm:
        arm.move({"shoulder_pan": 1})
        glove_arrives(desk, arm)
        assert arm.move({"shoulder_pan": 8}) == Arrival(pan(1), pan(1), (), False, stopped=True)
        assert "dropped" in desk.notices() and shade_of(arm.observe().fixed) == GLOVE
        arm.move({"shoulder_pan": 2})
    assert [event.turn for event in desk.of("move")] == [1, 3, None]


@pytest.mark.parametrize(
    ("look", "once_passed", "dropped"),
    [
        ("observe", True, False),
        ("send", True, False),
        ("joints", True, True),
        ("observe", False, True),
    ],
)
def test_a_driver_knows_the_new_scene_only_if_it_looked_after_the_gate_passed_it(
    look, once_passed, dropped
):
    desk = Desk(watched=True, question=[YES, LATE])
    with desk.supervise() as arm:
        glove_arrives(desk, arm)
        desk.arm.wait(0.5)
        arm.joints()
        if not once_passed:
            CALLS[look](arm)
        desk.model.release(YES)
        arm.wait_for_gate()
        if once_passed:
            CALLS[look](arm)
        assert arm.move({"shoulder_pan": 1}).stopped == dropped


def test_in_shadow_no_move_is_dropped():
    desk = Desk(watched=True, question=NO)
    with desk.supervise(gate="shadow") as arm:
        glove_arrives(desk, arm)
        desk.arm.wait(0.5)
        arm.joints()
        assert desk.trial.gate.asked_again and not arm.move({"shoulder_pan": 1}).stopped


def test_after_the_first_move_a_no_ends_the_trial_of_a_driver_that_only_looks():
    desk = Desk(watched=True, question=[YES, NO])
    with halts("gate_no"), desk.supervise() as arm:
        arm.move({"shoulder_pan": 8})
        until(lambda: glove_arrives(desk, arm))
    assert (desk.trial.holding, desk.arm.goal) == (True, pan(8))


@pytest.mark.parametrize("expected", [False, True])
def test_a_scene_that_will_not_settle_is_a_limit_unless_changes_are_expected(expected):
    desk = Desk(watched=True)
    with desk.supervise() as arm:
        arm.expect_changes(expected)
        for shade in (GLOVE, BARE, GLOVE):
            desk.show(shade)
            desk.arm.wait(15)
            arm.joints()
        desk.show(BARE)
        with halts("limit") if not expected else nullcontext():
            CALLS["send"](arm)


def test_each_step_lasts_a_thirtieth_of_a_simulated_second_and_the_last_one_arrives():
    desk = Desk()
    with desk.supervise(gate="off") as arm:
        assert [CALLS["send"](arm) for _ in range(3)] == [pan(2), pan(4), pan(6)]
        assert desk.arm.now_s == pytest.approx(0.1)
        desk.when("moved", lambda: settled_at_s.append(desk.arm.now_s))
        settled_at_s = []
        arm.move({"shoulder_pan": 7})
        desk.when(
            "move", lambda ended_s=desk.arm.now_s: settled_at_s.append(desk.arm.now_s - ended_s)
        )
        arm.move({"shoulder_pan": 8})
    assert (
        settled_at_s == pytest.approx([0.3, 0]) and desk.of("moved")[0].joints == pan(6)._asdict()
    )
    assert kinds(desk)[2:9] == ["move", *["step"] * 3, "moved", "observation", "move"]
    assert not desk.of("moved")[0].cut_short and len(desk.of("observation")) == 4


def test_a_step_that_sends_nothing_leaves_nothing_to_settle():
    desk = Desk()
    with desk.supervise(gate="off") as arm:
        desk.arm.wait(2)
        arm.send({"shoulder_pan": 0})
    assert kinds(desk) == ["started", "observation", "end"]


def test_a_stream_gets_a_picture_each_second_and_each_ends_a_move_in_the_record():
    desk = Desk()
    desk.cameras.capture = lambda quick=desk.cameras.capture: time.sleep(0.01) or quick()
    with desk.supervise(gate="off") as arm:
        for to in (1, 2, 3):
            desk.arm.wait(0.6)
            arm.send({"shoulder_pan": to})
            assert len(desk.of("observation")) == len(desk.of("moved")) + 1 == (2 if to > 1 else 1)
    assert (desk.trial.moves, desk.of("observation")[1].joints) == (2, pan(1)._asdict())


def test_in_real_time_a_step_never_waits_for_a_camera_and_a_later_one_reports_its_fault(
    monkeypatch,
):
    desk, answered = Desk(clock=None), threading.Event()
    monkeypatch.setattr(api.Rig, "now_s", lambda _: desk.arm.now_s)
    with halts("error"), desk.supervise(gate="off") as arm:
        desk.cameras.capture = lambda: answered.wait(5) and throw(api.RigFault("Frozen."))
        for _ in range(3):
            desk.arm.wait(1)
            CALLS["send"](arm)
        assert (desk.arm.now_s, len(desk.arm.sent), len(desk.of("moved"))) == (3, 3, 1)
        answered.set()
        until(lambda: CALLS["send"](arm) is None)
    assert desk.trial.detail == "Frozen."


def test_a_change_holds_a_stream_once_and_its_steps_are_dropped_until_the_gate_has_passed():
    desk = Desk(watched=True)
    with desk.supervise() as arm:
        CALLS["send"](arm)
        glove_arrives(desk, arm)
        assert [CALLS["send"](arm) for _ in range(3)] == [pan(2)] * 3
        assert desk.arm.calls == ["power", "hold"] and desk.of("moved")[0].cut_short
        assert len(desk.of("verdict")) == 2
        arm.wait_for_gate()
        assert CALLS["send"](arm).shoulder_pan > 2


def test_while_the_driver_is_busy_a_stop_ends_the_trial():
    desk, threads = Desk(), set(threading.enumerate())
    with desk.supervise(gate="off", polls_alone=True) as arm:
        desk.press_a_key()
        until(lambda: arm.trial.ended == "stopped")
    until(lambda: set(threading.enumerate()) <= threads)


def test_between_calls_the_arm_is_read_only_once_forty_milliseconds_have_passed(monkeypatch):
    def sleep(seconds):
        if not slept_s:
            desk.arm.wait(0.03)
            arm.joints()
            seconds -= 0.03
        slept_s.append(seconds)
        desk.arm.wait(seconds)
        if len(slept_s) == 4:
            desk.press_a_key()

    desk, slept_s, read_at_s, between_calls = Desk(), [], [], api.Supervisor._poll_between_calls
    clock = SimpleNamespace(monotonic=lambda: desk.arm.now_s, sleep=sleep)
    monkeypatch.setattr("firstlaw.harness.supervisor.supervisor.time", clock)
    with desk.supervise(gate="off") as arm:
        desk.arm.on_read = lambda: read_at_s.append(desk.arm.now_s)
        between_calls(arm)
    assert read_at_s == pytest.approx([0.03, 0.07, 0.11])
    assert slept_s == pytest.approx([0.01, 0.03, 0.04, 0.04])


def test_a_gate_that_answers_at_once_costs_no_simulated_time(monkeypatch):
    def at_once(job):
        (answered := Future()).set_result(job())
        return answered

    monkeypatch.setattr("firstlaw.harness.supervisor.gate.in_background", at_once)
    desk, asked_at_s = Desk(watched=True), []
    desk.when("asked_again", lambda: asked_at_s.append(desk.arm.now_s))
    with desk.supervise() as arm:
        glove_arrives(desk, arm)
        arm.wait_for_gate()
        assert asked_at_s == [desk.arm.now_s] and desk.arm.now_s < 0.8


@pytest.mark.parametrize("call", ["move", "send"])
def test_the_scene_follows_the_arm_so_that_what_it_took_is_known(call):
    saved = []
    desk = Desk(Arm(at(0, gripper=8)), layout={"pills": box(0)}, remember=saved.append)
    desk.arm.walls = {"gripper": (7, 100)}
    with desk.supervise(gate="off") as arm:
        for _ in range(1 if call == "move" else 12):
            getattr(arm, call)({"gripper": 0})
        assert saved[-1].held == ["pills"] and arm._sentry.scene.props().surely_held
    assert desk.trial.holding and "still in the gripper" in desk.notices()


def test_a_grip_that_is_found_while_the_arm_stands_still_reaches_the_scene_before_the_next_step():
    # Too wide to be taken but by its rim, so it is held only once the jaws have felt it.
    desk = Desk(Arm(at(0, gripper=8)), layout={"board": box(0, 0.06, beyond_m=0.085)})
    desk.arm.walls = {"gripper": (7, 100)}
    with desk.supervise(gate="axioms") as arm:
        for _ in range(12):
            arm.send({"gripper": 0})
        assert arm.send({"shoulder_lift": 21}).shoulder_lift == 21


def test_the_scene_follows_a_limp_arm_only_from_where_its_first_move_began():
    desk = Desk(Arm(at(-20)), layout={"pills": box(0)})
    with desk.supervise(gate="off") as arm:
        desk.arm.pose = at(20)
        arm.joints()
        arm.move({"shoulder_pan": 22})
        assert len(arm._sentry.scene.props().lying.props) == 1


class Simulator:
    """Knows of no props, and counts the moves."""

    scene, begun, reached, claimed = {}, (), False, False

    def claim(self):
        first, self.claimed = not self.claimed, True
        return first

    def layout(self):
        return {}

    def held(self):
        return None

    def begin_move(self, number):
        self.begun += (number,)

    def goal_reached(self):
        return self.reached


def test_a_simulator_is_told_of_each_move_and_a_goal_once_reached_stays_reached():
    desk = Desk(simulator=(simulator := Simulator()))
    with desk.supervise(replace(api.load_task("cube"), props={}), gate="off") as arm:
        arm.move({"shoulder_pan": 1})
        assert arm.trial.goal_reached is False
        simulator.reached = True
        CALLS["send"](arm), CALLS["send"](arm)
        simulator.reached = False
        arm.move({"shoulder_pan": 1})
    assert (simulator.begun, desk.trial.goal_reached) == ((1, 2, 2, 3), True)


def test_a_check_of_ones_own_comes_after_the_gates_and_sees_every_move():
    judge = Judge(
        lambda move: api.forbid("Too far.") if move.target.shoulder_pan > 5 else api.ALLOW
    )
    for desk in (Desk(), Desk(layout={})):
        trial = desk.run(1, 8, checks=[judge])
        assert (trial.ended, trial.detail, desk.arm.goal) == ("check_no", "Too far.", pan(1))
