import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from firstlaw.harness.rigs.calibration_file import (
    MAX_BYTES,
    find_calibration,
    lerobot_calibrations,
    load_calibration,
)
from firstlaw.robots.errors import CalibrationError
from tests.support.arm_contract import move
from tests.support.servo_bus import EXAMPLE_CALIBRATION, EmulatedTimeBus

TEXT = EXAMPLE_CALIBRATION.read_text(encoding="utf-8")
EXAMPLE = load_calibration(EXAMPLE_CALIBRATION)


def load(data):
    Path("arm.json").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_calibration(Path("arm.json"))


def changed(joint, **fields):
    entries = json.loads(TEXT)
    entries[joint] |= fields
    return json.dumps(entries)


def test_degrees_count_from_the_middle_of_the_range_without_the_offset_or_drive_mode():
    pan = load(
        changed("shoulder_pan", drive_mode=1, homing_offset=2047, range_min=1000, range_max=3200)
    ).joints[0]
    assert (pan.value(2100), pan.value(3200)) == (0, approx(1100 * 360 / 4095))


@pytest.mark.parametrize(("drive_mode", "values"), [(0, [0, 0, 25, 100]), (1, [100, 100, 75, 0])])
def test_the_gripper_is_clamped_and_drive_mode_flips_it(drive_mode, values):
    calibration = load(changed("gripper", drive_mode=drive_mode, range_min=2000, range_max=3400))
    assert [calibration.joints[-1].value(tick) for tick in (1900, 2000, 2350, 3500)] == values
    assert calibration.joints[-1].tick(values[2]) == 2350
    assert (calibration.limits.low.gripper, calibration.limits.high.gripper) == (0, 100)


def test_every_tick_survives_the_round_trip():
    for joint in EXAMPLE.joints:
        ticks = range(joint.range_min, joint.range_max + 1)
        assert [joint.tick(joint.value(tick)) for tick in ticks] == list(ticks)


@pytest.mark.parametrize(("low", "high", "limit_deg"), [(0, 4095, 180), (110, 3980, 170.1)])
def test_a_full_turn_and_a_recorded_wrist_roll_are_both_healthy(low, high, limit_deg):
    limits = load(changed("wrist_roll", range_min=low, range_max=high)).limits
    assert (limits.low.wrist_roll, limits.high.wrist_roll) == approx(
        (-limit_deg, limit_deg), abs=0.1
    )


def test_a_range_past_the_encoders_end_is_refused_with_its_cure():
    with pytest.raises(CalibrationError, match="start with each joint in the middle"):
        load(changed("shoulder_lift", range_min=2030, range_max=4300))


def test_a_short_pan_that_was_swept_evenly_drives_the_arm():
    load(changed("shoulder_pan", range_min=1230, range_max=2864))
    arm = EmulatedTimeBus(calibration_path=Path("arm.json")).connect()
    arm.power()
    assert move(arm, shoulder_pan=70).pose.shoulder_pan == approx(70, abs=0.3)


def test_a_calibration_is_written_as_lerobot_writes_it():
    assert json.loads(EXAMPLE.to_json()) == json.loads(TEXT)


@pytest.mark.parametrize(
    ("joint", "fields", "words"),
    [
        ("shoulder_pan", {"range_min": 2020, "range_max": 2071}, "never swept"),
        ("gripper", {"range_min": 2047, "range_max": 2047}, "never swept"),
        ("wrist_roll", {"range_min": 1500, "range_max": 2500}, "never swept"),
        ("shoulder_lift", {"range_min": 0, "range_max": 4095}, "wrapped"),
        ("elbow_flex", {"range_min": 4, "range_max": 4089}, "wrapped"),
        ("shoulder_pan", {"range_min": 1950, "range_max": 3306}, "never swept"),
        ("shoulder_lift", {"range_min": 2030, "range_max": 4300}, "past the end"),
        ("wrist_roll", {"range_min": -20, "range_max": 4060}, "past the end"),
        ("wrist_flex", {"range_min": 0, "range_max": 2200}, "cut off"),
        ("gripper", {"range_min": 2800, "range_max": 4095}, "cut off"),
        ("wrist_roll", {"range_min": 0, "range_max": 3500}, "cut off"),
        ("shoulder_pan", {"range_min": 3306, "range_max": 790}, "backwards"),
        ("elbow_flex", {"id": 2}, "id 2"),
        ("elbow_flex", {"homing_offset": -2048}, "-2048"),
        ("elbow_flex", {"range_max": 3142.5}, "3142.5"),
        ("elbow_flex", {"range_max": float("nan")}, "NaN"),
        ("elbow_flex", {"range_max": None}, "null"),
        ("gripper", {"drive_mode": True}, "true"),
    ],
)
def test_a_bad_joint_is_refused_naming_the_file_the_joint_and_the_cure(joint, fields, words):
    with pytest.raises(CalibrationError, match=rf"^arm.json: {joint}.*{words}.*rig calibrate"):
        load(changed(joint, **fields))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            json.dumps(
                {"homing_offset": [0] * 6, "start_pos": [0] * 6, "calib_mode": ["DEGREE"] * 6}
            ),
            "old format",
        ),
        (TEXT.replace("elbow_flex", "elbow"), "elbow_flex is missing; 'elbow' is not a joint"),
        (TEXT.replace("elbow_flex", "wrist_flex"), "'wrist_flex' is given twice"),
        (TEXT.replace("elbow_flex", "Gripper"), "'gripper' is given twice"),
        (TEXT.replace('"range_min"', '"min"'), "shoulder_pan has no range_min"),
        (TEXT[:200], r"line \d+ is not valid JSON"),
        ("", "not valid JSON"),
        ("[]", "not a calibration"),
        (b"\x80\x04\x95\xff", "not a calibration"),
        ("[" * 60_000, "not a calibration"),
        ("9" * 60_000, "not a calibration"),
        (TEXT + " " * MAX_BYTES, "limit of 65,536"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_is_no_calibration_says_why(data, words):
    with pytest.raises(CalibrationError, match=f"^arm.json: .*{words}"):
        load(data)


@pytest.mark.parametrize("name", ["missing.json", "."])
def test_a_path_that_cannot_be_read_says_so(name):
    with pytest.raises(CalibrationError, match="Check the path"):
        load_calibration(Path(name))


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("3306", "3306.0").replace("gripper", "Gripper"),
        TEXT.replace("3306", '"3306"'),
        json.dumps(json.loads(TEXT), sort_keys=True),
    ],
    ids=["notepad", "powershell", "retyped", "quoted", "sorted"],
)
def test_saving_it_another_way_changes_neither_numbers_nor_digest(data):
    assert (load(data).joints, load(data).digest) == (EXAMPLE.joints, EXAMPLE.digest)


def test_one_tick_changes_the_digest():
    assert load(changed("gripper", range_max=3461)).digest != EXAMPLE.digest


@given(
    st.integers(0, len(TEXT)), st.integers(0, 30), st.text('{}[]",:0123456789.-e ntrul', max_size=6)
)
def test_any_edit_loads_or_is_refused_cleanly(start, size, typed):
    try:
        low, high = load(TEXT[:start] + typed + TEXT[start + size :]).limits
    except CalibrationError as error:
        assert str(error).startswith("arm.json: ")
    else:
        assert all(a < b for a, b in zip(low, high, strict=True))


def test_lerobot_ids_are_found_where_lerobot_looks_strongest_override_first(monkeypatch, tmp_path):
    places = {
        "HOME": ".cache/huggingface/lerobot/calibration",
        "XDG_CACHE_HOME": "huggingface/lerobot/calibration",
        "HF_HOME": "lerobot/calibration",
        "HF_LEROBOT_HOME": "calibration",
        "HF_LEROBOT_CALIBRATION": "",
    }
    for variable in places:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "HOME"))
    for variable, inside in places.items():
        monkeypatch.setenv(variable, str(tmp_path / variable))
        for folder in ("so101_follower", "so_follower"):
            path = tmp_path / variable / inside / "robots" / folder / "my.arm.json"
            path.parent.mkdir(parents=True)
            path.touch()
            assert find_calibration("my.arm") == path
    assert len(lerobot_calibrations()) == 2
    with pytest.raises(CalibrationError, match=r"`other`. Choose from: my.arm\.$"):
        find_calibration("other")
