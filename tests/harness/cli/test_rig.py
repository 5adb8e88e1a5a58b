import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from firstlaw.harness.cli import main, setting_up
from firstlaw.harness.rigs import discovery
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.harness.rigs.teaching import tip_m
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.clearance import distance_m
from firstlaw.robots.joints import FOLDED, JOINTS, Pose
from tests.harness.rigs.test_teaching import touching
from tests.robots.cameras.test_cameras import webcams  # noqa: F401
from tests.support.bench_rig import bench_rig, write_rig
from tests.support.model_server import YES, ModelServer, call, error
from tests.support.servo_bus import EXAMPLE_CALIBRATION, EmulatedTimeBus, ServoBus
from tests.support.terminal import Terminal, firstlaw

RAISED = Pose(10, -75, 60, 70, 0, 30)
FILE_CAMERAS = ("--wrist", "pics/wrist.png", "--fixed", "pics/fixed.png")


@pytest.fixture(autouse=True)
def none_of_this_computers_devices_or_calibrations(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path / "lerobot"))
    monkeypatch.setattr(discovery, "DEVICES", tmp_path / "dev")
    monkeypatch.setattr(discovery, "usb_ports", list)
    monkeypatch.setattr(discovery, "camera_indices", list)


@pytest.fixture
def rig(capsys):
    def run(*arguments):
        code = main.firstlaw(["rig", *map(str, arguments)])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in arguments and out else out + err

    return run


def saved_by_lerobot(name, pan_offset=None):
    entries = json.loads(EXAMPLE_CALIBRATION.read_text(encoding="utf-8"))
    if pan_offset:
        entries["shoulder_pan"]["homing_offset"] = pan_offset
    path = Path(f"lerobot/robots/so_follower/{name}.json").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(entries), encoding="utf-8")
    return path


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(target)
    return str(Path(name).absolute())


def held(pose=RAISED, **settings):
    return bench_rig(".", ServoBus(pose, holding=True), speed_deg_s=90, **settings)


def put(bus, pose):
    """As a hand would, on a limp arm."""
    for joint, value in zip(JOINTS, pose, strict=True):
        bus[joint].rest_tick = None
        bus[joint].tick = bus[joint].to_tick(value)


def test_init_tells_the_follower_from_the_leader_and_names_it_to_survive_a_replug(rig, monkeypatch):
    write_rig("pics", "unused")
    saved_by_lerobot("another", 11), (ours := saved_by_lerobot("ours"))
    leaders = Path(shutil.move(saved_by_lerobot("leader", 22), "leader.json"))
    with ServoBus(calibration_path=leaders) as leader, ServoBus() as follower:
        lasting = link("dev/serial/by-id/usb-board", follower.port)
        monkeypatch.setattr(
            discovery, "usb_ports", lambda: [leader.port, "no-such-port", follower.port]
        )
        assert rig("init", *FILE_CAMERAS)[0] == 0
        assert (read_rig_file("rig.yaml").port, read_rig_file("rig.yaml").calibration_path()) == (
            lasting,
            ours,
        )
        assert rig("check", "--no-model")[0] == 0
        assert leader.writes == follower.writes == []


@pytest.mark.usefixtures("webcams")
def test_init_photographs_each_camera_and_never_guesses_which_is_which(rig, monkeypatch):
    monkeypatch.setattr(discovery, "camera_indices", lambda: [0, 1])
    with ServoBus() as bus:
        code, said = rig("init", "--port", bus.port)
        assert (code, Path("rig.yaml").exists()) == (2, False)
        assert "--wrist and one of 0, 1" in said
        assert sorted(path.name for path in Path("calibration/cameras").iterdir()) == [
            "camera-0.jpg",
            "camera-1.jpg",
        ]
        answers = iter(["7", "1", "1", "0"])
        monkeypatch.setattr(setting_up, "attended", lambda: True)
        monkeypatch.setattr(setting_up, "fresh_line", lambda prompt: next(answers))
        lasting = link("dev/v4l/by-path/usb-socket-1", "../../video1")
        code, written = rig("init", "--port", bus.port, "--json")
    assert (code, written["cameras"]) == (0, {"wrist": lasting, "fixed": 0})
    assert written["next"] == "firstlaw rig calibrate"


def test_init_writes_paths_that_hold_from_the_rig_files_folder(rig):
    write_rig("pics", "unused")
    with ServoBus() as bus:
        options = ("--port", bus.port, "--calibration", "pics/calibration/arm.json", *FILE_CAMERAS)
        assert rig("init", "--rig", "lab/a.yaml", *options)[0] == 0
        assert rig("check", "--rig", "lab/a.yaml", "--no-model")[0] == 0


def test_init_refuses_a_calibration_that_the_servos_do_not_hold(rig):
    saved_by_lerobot("other", 11)
    with ServoBus() as bus:
        code, said = rig("init", "--port", bus.port, "--calibration", "other", *FILE_CAMERAS)
    assert (code, Path("rig.yaml").exists()) == (2, False)
    assert "other.json is not what" in said


def test_init_never_overwrites_and_says_when_there_is_no_arm(rig):
    assert rig("init") == (1, Mentions("no USB serial port"))
    Path("rig.yaml").write_text("mine", encoding="utf-8")
    assert rig("init") == (2, Mentions("already exists"))
    assert Path("rig.yaml").read_text(encoding="utf-8") == "mine"


class Mentions:
    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return self.text in other


def test_check_passes_a_healthy_rig_without_a_write(rig):
    with bench_rig(".") as (_, bus), ModelServer(YES, drive=call("done")) as server:
        code, report = rig("check", "--json", "--base-url", server.url, "--model", "test")
        assert (code, report["ok"], bus.writes, len(server.requests)) == (0, True, [], 6)
    parts = {part["part"]: part for part in report["parts"]}
    assert (
        parts["gripper"]["voltage_v"],
        parts["gripper"]["temperature_c"],
        parts["gripper"]["mode"],
    ) == (12, 30, 0)
    assert (parts["wrist camera"]["width"], parts["wrist camera"]["fps"]) == (320, None)


def test_check_reports_every_fault_at_once(rig):
    with (
        bench_rig(".", calibration=str(saved_by_lerobot("other", 11))) as (_, bus),
        ModelServer(error(401)) as server,
    ):
        bus["elbow_flex"].temperature_c, bus["wrist_roll"].silent = 80, True
        Path("fixed.png").unlink()
        code, report = rig("check", "--json", "--base-url", server.url, "--model", "test")
    failed = {part["part"] for part in report["parts"] if not part["ok"]}
    assert (code, failed) == (
        1,
        {"shoulder_pan", "calibration", "elbow_flex", "wrist_roll", "fixed camera", "model"},
    )


def test_check_goes_on_without_a_port_a_calibration_or_a_key(rig):
    write_rig(".", "no-such-port", calibration="nobody")
    code, said = rig("check")
    assert code == 1
    assert all(text in said for text in ("no-such-port", "`nobody`", "OPENAI_API_KEY", "320x240"))


@pytest.mark.parametrize(
    "settings", [{}, {"home": {"shoulder_pan": 7}, "limits": {"shoulder_lift": [-80, 40]}}]
)
def test_rest_folds_a_held_arm_before_releasing_it_and_needs_no_camera(rig, settings):
    with held(**settings) as (_, bus):
        Path("wrist.png").unlink()
        assert rig("rest", "--go", "--json") == (
            0,
            {"holding": False, "detail": "The arm is at rest, and limp."},
        )
        assert bus.limp and not any(servo.dropped for servo in bus)
        assert bus.pose == pytest.approx(
            FOLDED._replace(shoulder_pan=7 if settings else 10, gripper=30), abs=1.5
        )


def test_rest_sends_nothing_to_a_limp_arm(rig):
    with bench_rig(".", ServoBus(RAISED)) as (_, bus):
        assert rig("rest") == (0, Mentions("already limp"))
        assert bus.writes == []


@pytest.mark.parametrize("limits", [{}, {"gripper": [70, 100]}])
def test_rest_lets_go_of_a_thing_only_when_told_to(rig, limits):
    bus = EmulatedTimeBus(RAISED, holding=True)
    with bench_rig(".", bus, speed_deg_s=90, limits=limits):
        bus["gripper"].walls = (30, 100)
        bus["gripper"].set_word(42, round(bus["gripper"].to_tick(25)))
        assert rig("rest", "--go") == (1, Mentions("--open-gripper"))
        assert bus.writes == []
        assert rig("rest", "--go", "--open-gripper")[0] == 0
        assert bus.limp and bus.pose.gripper > 50


def test_rest_holds_an_arm_that_meets_an_obstacle(rig):
    with held() as (_, bus):
        bus["shoulder_lift"].walls = (-80, 100)
        assert rig("rest", "--go") == (1, Mentions("shoulder_lift met an obstacle"))
        assert bus.holding


@pytest.mark.parametrize(("stop", "code"), [("key", 1), ("signal", 143)])
def test_rest_at_a_terminal_waits_for_go_and_can_be_stopped(stop, code):
    with (
        bench_rig(".", ServoBus(RAISED, holding=True), speed_deg_s=5) as (_, bus),
        Terminal(firstlaw("rig", "rest")) as terminal,
    ):
        terminal.expect("type go")
        assert bus.writes == []
        terminal.type("go\n")
        while len(bus.writes) < 8 and terminal.process.poll() is None:
            time.sleep(0.01)
        terminal.type("x") if stop == "key" else terminal.process.send_signal(signal.SIGTERM)
        assert terminal.wait() == code
        assert bus.holding and bus.pose.shoulder_lift > -95 and terminal.restored


def test_teach_measures_the_table_and_each_prop_without_a_write():
    task = load_task("cube")
    outline = [touching(pan, 0.03, lift) for pan, lift in ((-5, 10), (5, 10), (5, 25), (-5, 25))]
    with (
        bench_rig(".") as (path, bus),
        Terminal(firstlaw("rig", "teach", "--task", "cube")) as terminal,
    ):

        def touch(prompt, pose, typed=""):
            terminal.expect(prompt)
            put(bus, pose)
            terminal.type(f"{typed}\n")

        for pans in ((0, 0, 0), (-30, 0, 30)):
            for n, pan in enumerate(pans, 1):
                touch(f"table {n},", touching(pan, 0.005))
        for name in task.props:
            touch(f"{name} 1,", touching(80, 0.03))
            touch(f"{name} 2,", outline[0], "undo")
            for n, pose in enumerate(outline, 1):
                touch(f"{name} {n},", pose)
            touch("type top", touching(0, 0.04), "top")
        assert terminal.wait() == 0
        assert "all in one place" in terminal.shown
        with open_real_rig(path, task) as taught:
            assert taught.table.z_m == pytest.approx(0.005, abs=0.002)
            for box in taught.layout.values():
                assert [distance_m(tip_m(pose), box) for pose in outline] == [0] * 4
                assert distance_m(tip_m(touching(80, 0.03)), box) > 0.1
        assert bus.writes == []


def test_teach_refuses_an_arm_under_torque():
    with held(), Terminal(firstlaw("rig", "teach")) as terminal:
        assert terminal.wait() == 1
        assert "firstlaw rig rest" in terminal.shown


def test_teach_needs_a_terminal(rig):
    write_rig(".", "no-such-port")
    assert rig("teach") == (2, Mentions("terminal"))


def test_calibrate_says_how_to_get_lerobot(rig, monkeypatch):
    monkeypatch.setattr("firstlaw.harness.rigs.calibration.find_spec", lambda name: None)
    write_rig(".", "no-such-port")
    assert rig("calibrate") == (2, Mentions(".[lerobot]"))
