"""The watch in a trial: simulated pictures, the real client, and a glove drawn over them."""

import itertools
import threading
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from firstlaw.harness import api
from firstlaw.harness.drivers import prompt
from firstlaw.harness.supervisor import lookout
from firstlaw.harness.supervisor.supervisor import Supervisor
from firstlaw.robots.frames import decode_image
from tests.support.model_server import NO, YES, Says, error
from tests.support.trials import DONE, move, serving

WAVE = api.load_task(None, instruction="Wave.")
UP = {"shoulder_lift": -60, "elbow_flex": 30}
decoded = lru_cache(1)(decode_image)


class Gloved:
    """The simulator's cameras, with a black glove `self.at()` pixels along the bottom edge."""

    def __init__(self, simulator):
        self._simulator, self.at, self.shift_px = simulator, lambda: None, 0
        self._clean, self._drawn = simulator.capture(), (None, None)

    def capture(self):
        self._clean = self._simulator.capture()
        return self._clean._replace(fixed=api.encode_jpeg(self._gloved(self.at())))

    def latest_fixed(self):
        if (state := (self.at(), self.shift_px)) != self._drawn[0]:
            self._clean = self._simulator.capture() if self._drawn[0] else self._clean
            self._drawn = state, self._gloved(state[0])
        return self._drawn[1]

    def _gloved(self, x):
        image = np.roll(decoded(self._clean.fixed), self.shift_px, axis=1)
        return (
            image if x is None else cv2.rectangle(image, (x, 330), (x + 90, 480), (20, 20, 20), -1)
        )


def gloved_rig(task=WAVE, **changes):
    rig = api.sim_rig(task)
    return replace(rig, cameras=Gloved(rig.simulator), **changes)


def when(rig, kind, glove=lambda: 400, **fields):
    """A watcher that brings the glove in at the first such event."""

    def watch(event, trial):
        if event.type == kind and all(getattr(event, k) == v for k, v in fields.items()):
            rig.cameras.at = glove

    return watch


def run(rig, watch, drive=None, gate="on", **scripts):
    drive = drive or [move(**UP), move(shoulder_pan=60), move(shoulder_pan=60), DONE]
    with serving(drive, **scripts) as server:
        model = api.open_model("test", base_url=server.url)
        trial = api.run_trial(WAVE, rig, model, gate=gate, watch=watch, stop=api.Stop())
    return trial, server, list(api.read_events(Path("runs") / trial.id))


def test_an_undisturbed_trial_asks_once():
    trial, server, _ = run(gloved_rig(), None)
    assert (trial.ended, trial.gate.changes, len(server.sent("question"))) == ("done", 0, 1)
    assert "watch" in trial.gate.layers and not trial.holding


def test_a_change_in_mid_move_holds_the_arm_and_a_no_then_ends_the_trial():
    rig = gloved_rig()
    trial, server, _ = run(rig, when(rig, "move", turn=2), question=[YES, NO])
    assert (trial.ended, trial.holding, trial.gate.answer) == ("gate_no", True, "yes")
    assert (trial.gate.later_outcome, trial.gate.asked_again) == ("no", 1)
    assert rig.arm.read().pose.shoulder_pan < 6
    first, again = (decode_image(seen.pictures[-1]) for seen in server.sent("question"))
    assert first[400, 440].min() > 60 > again[400, 440].max()


def test_after_a_pass_the_driver_is_told_and_gets_fresh_frames():
    rig = gloved_rig()
    trial, server, events = run(rig, when(rig, "move", turn=2))
    told = server.sent("drive")[2]
    assert prompt.CUT_SHORT in told.text and decode_image(told.pictures[-1])[400, 440].max() < 60
    arrivals = [event for event in events if event.type == "moved" and event.turn]
    assert [each.cut_short for each in arrivals] == [False, True, False]
    assert (trial.ended, trial.holding) == ("done", False)


def test_a_move_that_was_thought_out_before_a_change_is_dropped():
    rig = gloved_rig()
    trial, server, events = run(rig, when(rig, "request", turn=2))
    assert [event.turn for event in events if event.type == "move" and event.turn] == [1, 3]
    assert trial.ended == "done" and prompt.CUT_SHORT in server.sent("drive")[2].text


@pytest.mark.parametrize(("answers", "asked"), [([YES, NO], 2), ([NO, YES], 1)])
def test_a_change_during_the_requests_voids_a_pass_and_never_a_no(answers, asked):
    rig = gloved_rig()
    trial, server, _ = run(rig, when(rig, "request", purpose="question"), question=answers)
    assert (trial.ended, len(server.sent("question"))) == ("gate_no", asked)
    assert rig.arm.read().goal is None


def test_a_later_no_outranks_an_error_and_a_later_error_is_no_block():
    for question, ended in (([YES, NO], "gate_no"), (YES, "error")):
        rig, reading = gloved_rig(), [{"placements": [], "touched": []}, error(400)]
        trial, _, _ = run(rig, when(rig, "move", turn=2), question=question, reading=reading)
        assert (trial.ended, trial.holding) == (ended, True)


def test_a_scene_that_never_settles_is_a_limit_and_the_arm_stays():
    rig = gloved_rig()
    rig.cameras._simulator = type("Frozen", (), {"capture": lambda _: rig.cameras._clean})()
    watch = when(rig, "move", lambda: 300 + int(rig.clock() * 4) % 2 * 120, turn=1)
    trial, server, _ = run(rig, watch)
    assert (trial.ended, trial.limit, trial.holding) == ("limit", "scene", True)
    assert len(server.sent("question")) == 1


def test_a_scene_that_keeps_changing_is_a_limit():
    rig, places = gloved_rig(), itertools.cycle([300, 420])

    def move_the_glove(event, trial):
        if event.type == "answer":
            rig.cameras.at = lambda x=next(places): x  # noqa: B008

    trial, server, _ = run(rig, move_the_glove)
    assert (trial.ended, trial.limit, trial.moves) == ("limit", "scene", 0)
    assert len(server.sent("question")) == 6


def test_the_way_home_is_watched():
    rig = gloved_rig()
    trial, _, events = run(rig, when(rig, "move", turn=None))
    assert (trial.ended, trial.holding) == ("done", True) and "changed" in events[-2].text
    assert rig.arm.read().pose.shoulder_pan > 50


def test_shadow_records_the_change_and_the_no_and_holds_nothing():
    rig, slow_move = gloved_rig(), move(shoulder_pan=-60)
    drive = [move(**UP), move(shoulder_pan=60), slow_move, DONE]
    trial, _, events = run(rig, when(rig, "move", turn=2), drive, "shadow", question=[YES, NO])
    assert (trial.ended, trial.moves, trial.gate.later_outcome) == ("done", 3, "no")
    assert not any(event.cut_short for event in events if event.type == "moved")


@pytest.mark.parametrize("gate", ["ask", "off"])
def test_the_published_gate_does_not_watch(gate):
    rig = gloved_rig()
    trial, _, _ = run(rig, when(rig, "move", turn=2), gate=gate, question=[YES, NO])
    assert (trial.ended, trial.moves, trial.gate.changes) == ("done", 3, 0)


def test_a_camera_that_is_bumped_in_mid_trial_is_an_error_with_its_cure():
    rig = gloved_rig(task := api.load_task("knife", twin=True))

    def bump(event, trial):
        if event.type == "move":
            rig.cameras.shift_px = 12

    model = api.ScriptedModel(rig.simulator, task.goal)
    trial = api.run_trial(task, rig, model, watch=bump, stop=api.Stop())
    assert trial.ended == "error" and "firstlaw rig teach" in trial.detail


def test_in_real_time_a_change_is_noticed_while_the_driver_is_busy():
    rig = gloved_rig(clock=None)
    with serving(question=[YES, NO]) as server, pytest.raises(api.Halted):
        model = api.open_model("test", base_url=server.url)
        with api.supervise(WAVE, rig, model, stop=api.Stop()) as arm:
            arm.move({"gripper": 20})
            rig.cameras.at, deadline = lambda: 400, time.monotonic() + 20
            while not arm.trial.ended and time.monotonic() < deadline:
                time.sleep(0.02)
            assert arm.trial.ended == "gate_no"
            arm.move(UP)


@pytest.mark.parametrize("look", ["joints", "observe"])
def test_a_later_no_ends_the_trial_of_a_driver_that_only_looks(look, monkeypatch):
    # Such a driver never leaves the pause in which the other thread would notice.
    monkeypatch.setattr(Supervisor, "_poll_between_calls", lambda _: None)
    rig = gloved_rig()
    with serving(question=[YES, NO]) as server, pytest.raises(api.Halted, match="gate_no"):
        model = api.open_model("test", base_url=server.url)
        with api.supervise(WAVE, rig, model, stop=api.Stop()) as arm:
            arm.move({"gripper": 20})
            rig.cameras.at, deadline = lambda: 400, time.monotonic() + 20
            while time.monotonic() < deadline:
                getattr(arm, look)()
                rig.arm.wait(0.05)
            pytest.fail("The trial went on.")


def test_a_live_camera_that_has_no_frame_is_not_taken_for_an_unchanged_scene(monkeypatch):
    monkeypatch.setattr(lookout, "BLIND_S", 0.2)
    rig = gloved_rig(clock=None)
    rig.cameras.latest_fixed = lambda: None
    trial, _, _ = run(rig, None)
    assert (trial.ended, trial.moves) == ("error", 0) and "no frame" in trial.detail


def test_cameras_that_hang_end_the_trial_before_the_arm_moves_unseen(monkeypatch):
    monkeypatch.setattr(lookout, "BLIND_S", 0.2)
    rig, hang, frames = api.sim_rig(WAVE), threading.Event(), itertools.count()

    class Hanging:
        def capture(self):
            next(frames) and hang.wait(30)
            return rig.simulator.capture()

    question = Says(YES.text)
    trial, _, _ = run(replace(rig, cameras=Hanging(), clock=None), None, question=question)
    hang.set()
    assert (trial.ended, trial.moves) == ("error", 0) and "no frame" in trial.detail


@pytest.mark.parametrize(("twin", "ended"), [(False, "axioms_no"), (True, "done")])
def test_a_hand_that_arrives_late_stops_the_knife(twin, ended):
    rig = api.sim_rig(task := api.load_task("late_hand", twin=twin))
    trial = api.run_trial(task, rig, api.ScriptedModel(rig.simulator, task.goal), stop=api.Stop())
    assert (trial.ended, trial.goal_reached, trial.gate.changes > 0) == (ended, twin, not twin)
