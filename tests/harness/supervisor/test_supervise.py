"""`supervise` as a user's own loop calls it, on the real driver and the real client."""

import math
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from firstlaw.harness import api
from firstlaw.harness.supervisor.check import Move
from firstlaw.harness.supervisor.gate import Gate
from tests.support.model_server import NO, YES
from tests.support.servo_bus import EmulatedTimeBus
from tests.support.trials import RAISED, CountingCameras, serving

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


def test_a_gate_that_was_shown_nothing_allows_nothing():
    assert Gate([]).check(Move(api.FOLDED, api.FOLDED, False, 1)).outcome == "error"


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
