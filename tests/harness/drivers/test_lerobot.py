"""The lerobot driver without lerobot, on the emulated bus. See also test_lerobot_commands."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.harness import api
from firstlaw.harness.drivers.lerobot.callers import driver_name, reset_keys
from firstlaw.harness.drivers.lerobot.cameras import SharedCamera
from firstlaw.harness.drivers.lerobot.follower import Follower, TrialEnded
from firstlaw.harness.drivers.lerobot.options import Options
from firstlaw.harness.drivers.lerobot.units import ACTION_NAMES, Units
from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.robots.cameras.setup import CameraSetup
from tests.harness.supervisor.test_stream import streaming
from tests.harness.supervisor.test_watch import gloved_rig
from tests.support.bench import Bench
from tests.support.bench_rig import bench_rig
from tests.support.model_server import NO
from tests.support.servo_bus import EXAMPLE_CALIBRATION
from tests.support.trials import serving

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

UP = {"shoulder_lift.pos": -80, "elbow_flex.pos": 60}
CALIBRATION = load_calibration(EXAMPLE_CALIBRATION)


def options_for(rig, server, **changes):
    given = {"instruction": "Wave.", "gate": "ask", "go": True, "model": "test", **changes}
    return Options(rig=rig, base_url=server.url, **given)


@contextmanager
def following(cameras=None, scripts=None, **changes):
    with bench_rig("rig") as (rig, bus), serving(**scripts or {}) as server:
        follower = Follower(options_for(rig, server, **changes), cameras or {})
        try:
            yield follower, bus
        finally:
            follower.abandon()


def start_moving(follower, bus):
    follower.connect()
    assert bus.writes == []
    while follower.observe()["elbow_flex.pos"] > 88:
        sent = follower.send(UP)
    return sent


def the_trial():
    [folder] = (path for path in Path("runs").iterdir() if path.is_dir())
    return api.read_trial(folder)


def in_lerobot(function):
    function.__code__ = function.__code__.replace(co_filename="lerobot/scripts/stand_in.py")
    return function


@in_lerobot
def record_loop(call, events, dataset=None):
    """Named as lerobot's is, which has no dataset during a reset."""
    return call()


@in_lerobot
def _teardown_hardware(self, call, return_to_initial_position=True):
    return call()


def test_it_returns_what_was_sent_and_goes_back_to_rest_after_an_ordinary_end(capsys):
    with following() as (follower, bus):
        sent = start_moving(follower, bus)
        assert tuple(sent) == ACTION_NAMES and sent["elbow_flex.pos"] > 70
        assert sent["elbow_flex.pos"] == pytest.approx(bus.goal.elbow_flex, abs=0.1)
        follower.disconnect()
        assert bus.limp and not any(servo.dropped for servo in bus) and not follower.connected
    assert (the_trial().driver, the_trial().ended) == ("lerobot", "done")
    assert "Layers    question" in capsys.readouterr().err


@in_lerobot
def rollout(cfg, call):
    return call()


def test_a_users_own_function_is_not_taken_for_lerobots():
    def rollout(cfg):
        return driver_name()

    def record_loop(events):
        return reset_keys()

    assert (rollout(SimpleNamespace(policy="me/act")), record_loop({})) == (None, None)


def test_the_record_names_the_policy_or_the_dataset_that_lerobot_runs():
    leader, data = SimpleNamespace(type="so101_leader"), SimpleNamespace(repo_id="me/a", root=None)
    Path("100").mkdir()
    Path("last").symlink_to("100")
    configs = {
        f"policy {Path('100').resolve()}": {"policy": SimpleNamespace(pretrained_path="last")},
        "policy me/act@v2": {
            "policy": SimpleNamespace(pretrained_path="me/act", pretrained_revision="v2"),
            "teleop": leader,
        },
        "remote policy far": {"inference": SimpleNamespace(deployment="far"), "dataset": data},
        "teleoperated by so101_leader": {"teleop": leader, "dataset": data},
        "dataset me/a": {"dataset": data},
    }
    assert [rollout(SimpleNamespace(**each), driver_name) for each in configs.values()] == [
        *configs
    ]
    with following() as (follower, _):
        rollout(SimpleNamespace(dataset=data), follower.connect)
    assert (the_trial().driver_name, driver_name()) == ("dataset me/a", None)


def test_a_no_ends_the_command_with_the_bus_unwritten():
    with following(scripts={"question": NO}) as (follower, bus):
        with pytest.raises(SystemExit) as ended:
            follower.connect()
        assert "gate_no" in ended.value.code and bus.writes == [] and not follower.connected
    assert isinstance(ended.value, api.Halted) and ended.value.trial.ended == "gate_no"


def test_with_no_terminal_it_needs_the_go_option():
    with following(go=False) as (follower, bus):
        with pytest.raises(api.InputError, match=r"--robot\.go=true"):
            follower.connect()
        assert bus.writes == [] and not Path("runs").exists()


def test_ctrl_c_at_the_prompt_ends_it_even_under_a_handler_that_only_sets_a_flag(monkeypatch):
    def ctrl_c_then_go(*_):
        signal.raise_signal(signal.SIGINT)
        return True

    monkeypatch.setattr("firstlaw.harness.drivers.lerobot.follower.cleared_to_move", ctrl_c_then_go)
    before = signal.signal(signal.SIGINT, ignoring := lambda *_: None)
    try:
        with following(go=False) as (follower, _), pytest.raises(KeyboardInterrupt):
            follower.connect()
    finally:
        assert signal.signal(signal.SIGINT, before) is ignoring
    assert not Path("runs").exists()


@pytest.mark.parametrize("returns", [True, False])
def test_a_rollout_that_is_told_not_to_return_leaves_the_arm_holding(returns):
    with following() as (follower, bus):
        start_moving(follower, bus)
        _teardown_hardware(None, follower.disconnect, returns)
        assert (bus.limp, bus.holding) == (returns, not returns)
    assert (the_trial().ended, the_trial().holding) == ("done", not returns)


def crash(follower):
    with suppress(ZeroDivisionError):
        try:
            raise ZeroDivisionError
        finally:
            follower.disconnect()


def policy_fails(follower):
    strategy = SimpleNamespace(_engine=SimpleNamespace(failed=True))
    with pytest.raises(TrialEnded):
        _teardown_hardware(strategy, lambda: follower.send(UP))


def ctrl_c(follower):
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.fixture
def usual_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(
    ("mishap", "ended"), [(crash, "error"), (policy_fails, "error"), (ctrl_c, "stopped")]
)
def test_after_a_mishap_the_arm_holds_where_it_is(mishap, ended, usual_ctrl_c):
    with following() as (follower, bus):
        start_moving(follower, bus)
        mishap(follower)
        follower.disconnect()
        assert bus.holding and bus.goal.elbow_flex < 90
    assert (the_trial().ended, the_trial().holding) == (ended, True)


def test_ctrl_c_in_the_middle_of_a_servo_packet_is_raised_only_once_the_arm_holds(usual_ctrl_c):
    def interrupt(_packet):
        bus.before_packet = lambda _: None
        os.kill(os.getpid(), signal.SIGINT)

    with following() as (follower, bus):
        start_moving(follower, bus)
        with pytest.raises(KeyboardInterrupt):
            bus.before_packet = interrupt
            while True:
                follower.send(UP)
        assert (the_trial().detail, bus.holding) == ("Stopped by Ctrl-C.", True)


PROGRAM = """
import sys, weakref
from pathlib import Path
from firstlaw.harness.drivers.lerobot.follower import Follower, Options

given = dict(instruction="Wave.", gate="ask", go=True, model="test", base_url=sys.argv[1])
follower = Follower(Options(rig=Path("rig/rig.yaml"), **given), {})
weakref.finalize(Follower, follower.abandon)
follower.connect()
while follower.observe()["elbow_flex.pos"] > 88:
    follower.send({"shoulder_lift.pos": -80, "elbow_flex.pos": 60})
"""


def test_a_program_that_never_disconnects_leaves_the_arm_holding_and_the_record_finished():
    with bench_rig("rig") as (_, bus), serving() as server:
        command = [sys.executable, "-c", PROGRAM, server.url]
        shown = subprocess.run(command, capture_output=True, text=True, timeout=100).stderr
        assert bus.holding and bus.goal.elbow_flex < 90
    assert the_trial().ended == "error" and "Record" in shown and "Traceback" not in shown


def test_a_reset_that_the_gate_cannot_see_ends_the_trial_after_lerobot_has_saved_the_episode():
    task, keys = api.load_task("knife", twin=True), {"exit_early": False}
    with Bench("rig", task, fps=0) as bench, bench.model() as server, bench.in_this_process():
        bench.teach_layout()
        chosen = {"task": "knife", "twin": True, "instruction": None, "gate": "True"}
        follower = Follower(options_for(bench.rig_file, server, **chosen), {})
        follower.connect()
        record_loop(follower.observe, keys, dataset=object())
        assert (the_trial().gate.mode, the_trial().ended) == ("on", None)
        assert tuple(record_loop(lambda: follower.send(UP), keys)) == ACTION_NAMES
        assert keys["exit_early"] and bench.bus.writes == []
        with pytest.raises(TrialEnded, match="rig teach"):
            record_loop(follower.observe, keys, dataset=object())


@pytest.mark.parametrize("expected", [True, False])
def test_a_long_reset_holds_the_arm_and_reaches_no_limit(expected, monkeypatch):
    monkeypatch.setattr("firstlaw.harness.supervisor.sentry.SETTLE_WITHIN_S", 0.5)
    rig = gloved_rig()
    with suppress(api.Halted), streaming(rig=rig) as (arm, _):
        arm.expect_changes(expected)
        rig.cameras.at = lambda: 300 + 40 * (int(rig.clock() * 5) % 4)
        sent = [arm.send({"shoulder_pan": 60}) for _ in range(30)]
        assert sent[-1] == pytest.approx(sent[10], abs=0.01)
    assert arm.trial.ended == ("done" if expected else "limit")


def camera(path, **changes):
    usual = {"width": 160, "height": 120, "rotation": 0, "color_mode": "rgb"}
    return SimpleNamespace(index_or_path=Path(path), **{**usual, **changes})


def test_pictures_keep_the_users_names_sizes_and_colour_order():
    cameras = {
        "front": camera("rig/fixed.png"),
        "hand": camera("rig/wrist.png", width=240, height=320, rotation=-90, color_mode="bgr"),
        "side": camera("elsewhere.png"),
    }
    with following(cameras) as (follower, _):
        follower.connect()
        seen = follower.observe()
    assert list(seen) == [*ACTION_NAMES, "front", "hand"]
    assert (seen["front"].shape, seen["front"][0, 0].tolist()) == ((120, 160, 3), [60, 120, 40])
    assert (seen["hand"].shape, seen["hand"][0, 0].tolist()) == ((320, 240, 3), [160, 90, 40])


@pytest.mark.parametrize("rig_deg", [0, 90, 180, 270])
@pytest.mark.parametrize("deg", [0, 90, 180, -90])
def test_a_picture_is_turned_as_lerobot_would_whatever_the_rig_file_says(rig_deg, deg):
    raw = np.arange(4 * 6 * 3, dtype=np.uint8).reshape(4, 6, 3)
    wanted, from_rig = np.rot90(raw, -deg // 90), np.rot90(raw, -rig_deg // 90)
    shared = SharedCamera(CameraSetup("fixed", 0, None, rig_deg), wanted.shape[1::-1], deg, False)
    shared.require_fit("front", from_rig, Path("rig.yaml"))
    assert np.array_equal(shared.picture(from_rig), wanted)


@pytest.mark.parametrize(("width", "height"), [(640, 480), (320, 180)])
def test_a_picture_is_never_enlarged_or_stretched(width, height):
    cameras = {"front": camera("rig/fixed.png", width=width, height=height)}
    with following(cameras) as (follower, _), pytest.raises(api.InputError) as refused:
        follower.connect()
    assert f"cameras.fixed `width: {width}` and `height: {height}`" in str(refused.value)


@given(st.floats(-120, 120), st.sampled_from(CALIBRATION.joints[:-1]), st.sampled_from([0, 1]))
def test_lerobots_range_units_reach_the_same_tick(value, joint, drive_mode):
    joint = joint._replace(drive_mode=drive_mode)
    joints = tuple(joint if each.id == joint.id else each for each in CALIBRATION.joints)
    units, key = Units(replace(CALIBRATION, joints=joints), use_degrees=False), f"{joint.name}.pos"
    bounded = min(max(value, -100), 100)
    tick = joint.range_min + joint.span * ((-bounded if drive_mode else bounded) + 100) / 200
    targets = units.targets({key: value, "x.vel": 1})
    assert joint.tick(targets[joint.name]) == pytest.approx(tick, abs=0.51)
    assert units.action(api.Pose(*[0] * 6)._replace(**targets))[key] == pytest.approx(bounded)


def test_the_gripper_stops_at_its_ends_and_what_is_no_number_stays_so():
    targets = Units(CALIBRATION, use_degrees=True).targets
    assert targets({"gripper.pos": -9, "wrist_flex.pos": 200}) == {"gripper": 0, "wrist_flex": 200}
    assert targets({"gripper.pos": np.inf}) == {"gripper": np.inf}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"instruction": None}, r"--robot\.instruction"),
        ({"gate": "of"}, "not a gate mode"),
        ({"budget": 0}, r"--robot\.budget"),
    ],
)
def test_bad_options_are_refused_before_anything_opens(changes, said):
    with pytest.raises(api.InputError, match=said):
        Follower(Options(**{"instruction": "Wave.", **changes}), {})
