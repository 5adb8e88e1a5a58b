"""`supervise` as a user's own loop calls it, on the real driver and the real client."""

import math
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from firstlaw.harness import api
from firstlaw.harness.supervisor.ending import Ending
from tests.harness.supervisor.doubles import CAMERA
from tests.support.model_server import NO, SILENCE, YES
from tests.support.recordings import phone_photo
from tests.support.servo_bus import EmulatedTimeBus
from tests.support.trials import RAISED, CountingCameras, move, run, serving

WAVE = api.load_task(None, instruction="Wave.")


@contextmanager
def supervised(bus, question=YES, **options):
    with serving(question=question) as server:
        rig = api.Rig(bus.connect(), CountingCameras())
        model = api.open_model("test", base_url=server.url)
        with api.supervise(WAVE, rig, model, **{"stop": api.Stop(), **options}) as arm:
            yield arm


def events_of(trial, kind):
    return [event for event in api.read_events(Path("runs") / trial.id) if event.type == kind]


def test_leaving_the_block_ends_the_trial_with_the_arm_at_rest():
    with supervised(bus := EmulatedTimeBus()) as arm:
        assert arm.trial.gate.answer == "yes" and bus.writes == []
        arm.move(RAISED)
        arm.move({"shoulder_pan": np.float32(20)})
        assert arm.observe().joints.shoulder_pan == pytest.approx(20, abs=1)
    trial = arm.trial
    assert (trial.ended, trial.moves, trial.driver, bus.limp) == ("done", 2, "python", True)
    assert api.read_trial(Path("runs") / trial.id) == trial
    assert len(events_of(trial, "observation")) == 3


def test_after_a_no_the_block_is_never_entered():
    with pytest.raises(api.Halted) as halted, supervised(bus := EmulatedTimeBus(), NO):
        pytest.fail("The gate said no.")
    assert (halted.value.trial.ended, bus.writes) == ("gate_no", [])


@pytest.mark.parametrize("act", [lambda arm: arm.move(RAISED), lambda arm: arm.end("done", "")])
def test_a_driver_that_does_not_wait_cannot_outrun_a_no(act):
    bus = EmulatedTimeBus()
    with pytest.raises(api.Halted) as halted, supervised(bus, NO, wait=False) as arm:
        act(arm)
    assert (halted.value.trial.ended, bus.writes) == ("gate_no", [])


def test_the_motors_refuse_until_the_gate_has_passed():
    with supervised(bus := EmulatedTimeBus(), SILENCE, wait=False) as arm:
        with pytest.raises(Ending, match="before the gate passed"):
            arm._motors.move(RAISED, "")
        assert bus.writes == []
        with pytest.raises(api.Halted):
            arm.end("stopped", "")


@pytest.mark.parametrize(
    "targets", [{}, {"elbow": 1}, {"gripper": math.nan}, {"gripper": "5"}, {"shoulder_pan": 500}]
)
def test_a_bad_move_is_recorded_and_the_trial_goes_on(targets):
    with supervised(bus := EmulatedTimeBus()) as arm:
        with pytest.raises(api.BadMove):
            arm.move(targets)
        assert bus.writes == []
    assert (arm.trial.ended, len(events_of(arm.trial, "rejected"))) == ("done", 1)


def test_a_driver_that_crashes_leaves_the_arm_holding_and_gets_its_own_exception():
    with pytest.raises(KeyError), supervised(bus := EmulatedTimeBus()) as arm:
        arm.move(RAISED)
        raise KeyError("oops")
    assert (arm.trial.ended, arm.trial.holding, bus.holding) == ("error", True, True)


class Judge:
    def __init__(self, decide):
        self.check = decide


@pytest.mark.parametrize(
    ("decide", "ended"),
    [
        (lambda move: api.forbid("No."), "check_no"),
        (lambda move: api.error("Unknown."), "error"),
        (lambda move: 1 / 0, "error"),
        (lambda move: True, "error"),
        (lambda move: None, "error"),
    ],
)
def test_anything_but_allow_from_a_check_ends_the_trial_for_good(decide, ended):
    with supervised(bus := EmulatedTimeBus(), gate="off", checks=[Judge(decide)]) as arm:
        for act in (lambda: arm.move(RAISED), lambda: arm.move(RAISED), arm.observe):
            with pytest.raises(api.Halted):
                act()
    assert (arm.trial.ended, arm.trial.gate.layers, bus.writes) == (ended, ("Judge",), [])


def test_a_limp_arm_that_sank_before_its_first_move_is_not_released_in_the_air():
    bus = EmulatedTimeBus(api.Pose(0, -60, 40, 50, 0, 0), rest=api.FOLDED)
    with supervised(bus, gate="off") as arm:
        assert arm.seen.joints.shoulder_lift > -70
        bus.sleep(2)
        arm.move(RAISED)
    assert bus.limp and not any(servo.dropped for servo in bus)


def test_an_arm_that_is_used_after_the_end_does_not_move():
    with supervised(bus := EmulatedTimeBus(), gate="off") as arm:
        pass
    with pytest.raises(api.Halted):
        arm.move(RAISED)
    assert bus.writes == []


@pytest.mark.parametrize(
    "setting",
    [
        {"speed_deg_s": 200},
        {"speed_deg_s": 0},
        {"speed_deg_s": math.nan},
        {"limits": api.Limits(api.Pose(-170, -90, -90, -90, -90, 0), api.Pose(*[50] * 6))},
        {"limits": api.Limits(api.Pose(*[50] * 6), api.Pose(*[40] * 6))},
        {"limits": api.Limits(api.Pose(*[0] * 6), api.Pose(*[math.nan] * 6))},
        {"home": api.FOLDED._replace(shoulder_pan=170)},
        {"home": {"shoulder_pan": 0}},
        {"home": [*api.FOLDED]},
        {"limits": {"shoulder_pan": (-10, 10)}},
        {"table": api.Table(math.nan)},
        {"table": api.Table(-24)},
        {"layout": {"in centimetres": api.upright_box((24, -16, 5), (2, 2, 5), 0)}},
        {"layout": {"nowhere": api.upright_box((math.nan, 0, 0), (0.1, 0.1, 0.1), 0)}},
        {"layout": {"inside out": api.upright_box((0.2, 0, 0), (-0.1, 0.1, 0.1), 0)}},
        {"layout": {"flat": api.upright_box((0.2, 0), (0.1, 0.1), 0)}},
        {"layout": {"no box": (0.2, 0, 0)}},
        {"camera_pose": replace(CAMERA, position_m=[250, 0, 600])},
        {"camera_pose": replace(CAMERA, position_m=[0.25, 3, 0.6])},
        {"camera_pose": replace(CAMERA, rotation=[[1, 0, 0], [0, 1, 0], [0, 0, 1]])},
        {"camera_pose": replace(CAMERA, position_m=[0.25, 0, -0.6], rotation=np.eye(3))},
        {"camera_pose": replace(CAMERA, focal_px=3.6)},
    ],
)
def test_a_rig_refuses_what_its_arm_cannot_keep_to_or_what_cannot_be_true(setting):
    with pytest.raises(api.InputError, match=next(iter(setting))):
        api.Rig(EmulatedTimeBus().connect(), CountingCameras(), **setting)


def test_a_simulator_serves_one_trial():
    task = api.load_task("knife")
    rig = replace(api.sim_rig(task), cameras=CountingCameras(), camera_pose=None)
    assert (
        api.run_trial(task, rig, api.ScriptedModel(rig.simulator, task.goal)).ended == "axioms_no"
    )
    with pytest.raises(api.InputError, match="already run"):
        api.run_trial(task, rig, api.ScriptedModel(rig.simulator, task.goal), gate="off")


def test_a_rig_of_ones_own_needs_a_layout_and_a_limp_arm_to_have_its_moves_checked():
    task = api.load_task("knife")
    layout = (simulator := api.sim_rig(task).simulator).layout()
    rig = api.Rig(EmulatedTimeBus(holding=True).connect(), CountingCameras())
    for each, cure in ((rig, "layout"), (replace(rig, layout=layout), "under torque")):
        with pytest.raises(api.InputError, match=cure):
            api.run_trial(task, each, api.ScriptedModel(simulator, task.goal))
    assert not Path("runs").exists()


def test_a_photo_from_ones_own_camera_is_recorded_and_sent_without_its_position():
    cameras = SimpleNamespace(capture=lambda: api.Frames(phone_photo(), phone_photo()))
    with serving() as server:
        rig = api.Rig(EmulatedTimeBus().connect(), cameras)
        api.run_trial(WAVE, rig, api.open_model("test", base_url=server.url))
    sent = [picture for seen in server.requests for picture in seen.pictures]
    stored = [path.read_bytes() for path in Path().glob("runs/*/frames/*")]
    assert set(sent) == set(stored) and not any(b"Exif" in picture for picture in stored)


def test_a_request_that_a_stop_abandons_makes_the_cost_unknown():
    stop = api.Stop()

    def stop_at_turn_two(event, trial):
        if event.type == "request" and event.turn == 2:
            stop.request("a key")

    drive, model = [move(**RAISED), SILENCE], {"name": "gpt-6-astra"}
    assert run(drive, model=model, stop=stop, watch=stop_at_turn_two).trial.usage.cost_usd is None


def test_a_black_frame_from_ones_own_camera_never_reaches_the_gate():
    black = api.encode_jpeg(np.zeros((48, 64, 3), np.uint8))
    cameras = SimpleNamespace(capture=lambda: CountingCameras().capture()._replace(wrist=black))
    with serving() as server:
        rig = api.Rig((bus := EmulatedTimeBus()).connect(), cameras)
        trial = api.run_trial(WAVE, rig, api.open_model("test", base_url=server.url))
    assert (trial.ended, server.requests, bus.writes) == ("error", [], [])
