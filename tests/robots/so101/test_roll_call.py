from unittest.mock import Mock

from pytest import approx

from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.robots.joints import FOLDED, JOINTS
from firstlaw.robots.so101.roll_call import roll_call
from tests.support.servo_bus import ServoBus


def test_a_healthy_arm_is_found_and_reported_with_nothing_written():
    with ServoBus(holding=True) as bus:
        reports = roll_call(bus.port, load_calibration(bus.calibration_path))
    assert [report[:-2] for report in reports] == [
        (joint, n, True, 12.0, 30, 0, True, ()) for n, joint in enumerate(JOINTS, 1)
    ]
    assert [report.value for report in reports] == approx(FOLDED, abs=0.1)
    assert bus.writes == []


def test_a_temperature_spike_is_read_again_and_lasting_heat_is_reported(monkeypatch):
    with ServoBus() as bus:
        bus["shoulder_pan"].temperature_c = bus["gripper"].temperature_c = 98
        passing = Mock(sleep=lambda seconds: setattr(bus["gripper"], "temperature_c", 30))
        monkeypatch.setattr("firstlaw.robots.so101.roll_call.time", passing)
        reports = roll_call(bus.port, None)
    assert [report.joint for report in reports if report.problems] == ["shoulder_pan"]


def test_each_servo_gets_its_own_problems_and_an_error_bit_is_not_an_absence():
    with ServoBus() as bus:
        bus["shoulder_pan"].error_bits = 32
        bus["shoulder_lift"].silent = True
        bus["elbow_flex"].memory[33] = 1
        bus["wrist_flex"].set_word(31, 5)
        reports = roll_call(bus.port, load_calibration(bus.calibration_path))
    assert [report.present for report in reports] == [True, False, True, True, True, True]
    for report, words in zip(
        reports, ["overload", "cable", "mode 1", "homing_offset 5"], strict=False
    ):
        assert (
            len(report.problems) == 1
            and words in report.problems[0]
            and report.joint in report.problems[0]
        )
    assert reports[4].problems == reports[5].problems == ()
    assert bus.writes == []
