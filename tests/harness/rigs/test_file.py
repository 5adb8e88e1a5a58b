import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.joints import FOLDED, Pose
from tests.support.servo_bus import EXAMPLE_CALIBRATION

LINES = {"port": "COM4", "calibration": "arm.json", "cameras": "{wrist: 0, fixed: 1}"}
RANGE = load_calibration(EXAMPLE_CALIBRATION).limits


def rig(**lines):
    Path("lab").mkdir(exist_ok=True)
    shutil.copyfile(EXAMPLE_CALIBRATION, "lab/arm.json")
    Path("lab/rig.yaml").write_text(
        "".join(f"{k}: {v}\n" for k, v in {**LINES, **lines}.items()), encoding="utf-8"
    )
    return read_rig_file("lab/rig.yaml")


def test_the_example_reads_as_written():
    file = read_rig_file(EXAMPLE_CALIBRATION.with_name("rig.example.yaml"))
    assert (file.wrist, file.fixed) == (
        CameraSetup("wrist", 2),
        CameraSetup("fixed", 1, (640, 480), 180),
    )
    assert (file.home, file.speed_deg_s) == ({"shoulder_pan": 7, "shoulder_lift": -102}, 45)
    limits = file.narrowed(file.load_calibration().limits)
    assert limits == RANGE._replace(low=RANGE.low._replace(gripper=40))


def test_paths_are_relative_to_the_file_with_either_slash():
    file = rig(calibration=r"sub\arm.json", cameras="{wrist: 0.png, fixed: pics/f.mp4}")
    lab = Path("lab").absolute()
    assert file.calibration_path() == lab / "sub" / "arm.json"
    assert (file.port, file.wrist.source, file.fixed.source) == (
        "COM4",
        lab / "0.png",
        lab / "pics" / "f.mp4",
    )


@pytest.mark.parametrize("name", ["my_arm", "None", "010", "arm.v2"])
def test_a_lerobot_id_is_looked_up(name, monkeypatch):
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", "saved")
    Path("saved/robots/so_follower").mkdir(parents=True)
    shutil.copyfile(EXAMPLE_CALIBRATION, f"saved/robots/so_follower/{name}.json")
    assert rig(calibration=name).load_calibration().limits == RANGE
    with pytest.raises(CalibrationError, match=name):
        rig(calibration="other").load_calibration()


def test_joints_may_be_spelled_as_people_and_lerobot_do():
    assert rig(home="{Shoulder Pan: +7, gripper.pos: 10.0}").home == {
        "shoulder_pan": 7,
        "gripper": 10,
    }


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"speed_deg_s": "91"}, "line 4: speed_deg_s.*90"),
        ({"speed_deg_s": "0"}, "speed_deg_s.*5"),
        ({"speed_deg_s": "nan"}, "speed_deg_s"),
        ({"speed": "20"}, "Did you mean speed_deg_s|Choose from"),
        ({"home": "{elbow: 3}"}, "Did you mean elbow_flex"),
        ({"home": "{gripper: 1, gripper.pos: 2}"}, "twice"),
        ({"home": "{shoulder_pan: 7,5}"}, "`5` is not a joint"),
        ({"home": "{shoulder_lift: 0}"}, "not the folded pose"),
        ({"home": "{shoulder_lift: -102, elbow_flex: 0}"}, "give all of"),
        ({"home": "{shoulder_pan: 170}"}, "home.shoulder_pan: 170 is outside"),
        ({"limits": "{gripper: [100, 40]}"}, r"\[40, 100\]"),
        ({"limits": "{gripper: 40}"}, "in brackets"),
        (
            {"limits": "{gripper: [40, 100.1]}"},
            "limits.gripper.*beyond the calibrated range, 0.0 to 100.0",
        ),
        ({"cameras": "{wrist: 1, fixed: 1}"}, "same camera"),
        ({"cameras": "{wrist: 1}"}, "cameras.fixed: this is missing"),
        ({"cameras": "{wrist: 1, fixed: {source: 2, rotate: 45}}"}, "0, 90, 180 or 270"),
        ({"cameras": "{wrist: 1, fixed: {source: 2, width: 640}}"}, "both"),
        ({"cameras": "{wrist: 1, fixed: {source: 2, width: 3840, height: 2160}}"}, "1920x1080"),
        ({"calibration": r'"C:\arm.json"'}, "single quotes"),
    ],
)
def test_a_mistake_is_named(lines, message):
    with pytest.raises(InputError, match=message):
        rig(**lines).load_calibration()


def test_a_missing_file_points_to_rig_init():
    with pytest.raises(InputError, match="firstlaw rig init"):
        read_rig_file("rig.yaml")


@given(
    found=st.builds(Pose, *(st.floats(low, high) for low, high in zip(*RANGE, strict=True))),
    limp=st.booleans(),
)
def test_a_partial_home_never_completes_to_a_raised_pose(found, limp):
    file = rig(home="{shoulder_pan: 7}", limits="{shoulder_lift: [-40, 40], gripper: [40, 100]}")
    home = file.rest_pose(found, limp, RANGE)
    assert home.shoulder_lift <= -88 and home.elbow_flex >= 81
    assert (home.shoulder_pan, home.gripper) == (7, max(found.gripper, 40))


@pytest.mark.parametrize(("found_deg", "home_deg"), [(-95, -95), (170, 100), (-170, -100)])
def test_an_arm_is_not_folded_onto_its_open_jaw(found_deg, home_deg):
    assert rig().rest_pose(Pose(0, 0, 0, 0, found_deg, 50), False, RANGE).wrist_roll == home_deg


def test_an_arm_that_lay_folded_goes_back_to_its_own_fold():
    found = Pose(3, -99, 90, 50, 20, 5)
    assert rig(home="{shoulder_pan: 7}").rest_pose(found, True, RANGE) == found._replace(
        shoulder_pan=7
    )
    assert (
        rig(home="{shoulder_pan: 7}").rest_pose(found, False, RANGE).wrist_flex == FOLDED.wrist_flex
    )


def test_a_home_given_in_full_may_lie_elsewhere():
    file = rig(home="{shoulder_lift: 60, elbow_flex: -20, wrist_flex: 0}")
    assert file.rest_pose(FOLDED, True, RANGE)[1:4] == (60, -20, 0)
    assert not file.home_is_folded
