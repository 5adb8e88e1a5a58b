"""Arming, holding and releasing."""

import math
import threading

import pytest
from pytest import approx

from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.joints import FOLDED, Pose
from firstlaw.robots.so101.driver import open_arm
from tests.support.arm_contract import ArmContract, move
from tests.support.servo_bus import EXAMPLE_CALIBRATION, SYNC_READ, EmulatedTimeBus, ServoBus

CALIBRATION = load_calibration(EXAMPLE_CALIBRATION)
RAISED = Pose(10, -20, 20, 30, -45, 60)


class TestContract(ArmContract):
    @pytest.fixture
    def arm(self):
        return EmulatedTimeBus().connect()


def test_a_whole_session_on_a_serial_port_changes_no_stored_setting():
    with ServoBus(latency_s=0.002) as bus:
        stored = [bytes(servo.memory[:40]) for servo in bus]
        with open_arm(bus.port, CALIBRATION) as arm:
            assert arm.read().pose == approx(FOLDED, abs=0.1) and bus.writes == []
            arm.power()
            assert move(arm, shoulder_pan=8).pose.shoulder_pan == approx(8, abs=0.5)
            arm.release()
        assert bus.limp and [bytes(servo.memory[:40]) for servo in bus] == stored
    assert bus["gripper"].word(48) == 1000
    assert {packet.address for packet in bus.writes} == {40, 41, 42, 48}


@pytest.mark.parametrize("power", [False, True])
def test_closing_the_port_leaves_a_raised_arm_holding(power):
    with ServoBus(RAISED, holding=True) as bus:
        with pytest.raises(ZeroDivisionError), open_arm(bus.port, CALIBRATION) as arm:
            if power:
                arm.power()
            raise ZeroDivisionError
        del arm
        assert bus.holding and bool(bus.writes) == power


def test_a_release_beside_a_polling_thread_always_works():
    with ServoBus() as bus, open_arm(bus.port, CALIBRATION) as arm:
        finished, failures = threading.Event(), []

        def poll():
            while not finished.wait(0.001):
                try:
                    arm.read()
                except RigFault as fault:
                    failures.append(fault)

        poller = threading.Thread(target=poll, daemon=True)
        poller.start()
        for _ in range(20):
            arm.power()
            arm.release()
            assert bus.limp
        finished.set()
        poller.join()
        assert failures == []


@pytest.mark.parametrize("goal_write_powers", [True, False])
@pytest.mark.parametrize("lost_write", [None, 41, 48])
def test_arming_moves_nothing_under_either_firmware_even_if_a_write_is_lost(
    goal_write_powers, lost_write
):
    bus = EmulatedTimeBus(RAISED)
    for servo in bus:
        servo.goal_write_powers = goal_write_powers
    bus.lose = lambda packet: (
        [p.address for p in bus.writes].count(lost_write) == 1 and packet.address == lost_write
    )
    bus.connect().power()
    bus.sleep(1)
    assert bus.holding and max(servo.travel_deg for servo in bus) < 0.1
    assert [servo.word(46) for servo in bus] == [512] * 6 and bus["gripper"].word(48) == 200


def test_torque_is_never_turned_on_over_a_goal_that_did_not_arrive():
    bus = EmulatedTimeBus(RAISED)
    bus.lose = lambda packet: packet.is_write and packet.address == 41
    arm = bus.connect()
    with pytest.raises(RigFault, match="did not take its settings"):
        arm.power()
    arm.hold()
    with pytest.raises(RigFault, match="read-only"):
        arm.send(RAISED)
    assert bus.limp


def test_arming_uses_the_pose_at_that_moment_not_the_one_first_read():
    bus = EmulatedTimeBus()
    arm = bus.connect()
    bus["shoulder_pan"].tick += 400
    arm.power()
    bus.sleep(1)
    assert bus["shoulder_pan"].travel_deg < 0.1


def test_a_joint_resting_outside_its_range_creeps_in_and_then_gets_its_speed():
    bus = EmulatedTimeBus(FOLDED._replace(shoulder_lift=-112))
    arm = bus.connect()
    arm.power()
    bus.sleep(2)
    assert bus["shoulder_lift"].peak_speed_deg_s < 9
    move(arm, shoulder_lift=-60)
    assert bus["shoulder_lift"].peak_speed_deg_s == approx(45, abs=1)


def test_a_joint_far_outside_its_range_is_refused_on_opening_and_on_arming():
    with pytest.raises(RigFault, match=r"shoulder_lift .* 14 degrees outside .* by hand"):
        EmulatedTimeBus(FOLDED._replace(shoulder_lift=-120)).connect()
    bus = EmulatedTimeBus()
    arm = bus.connect()
    bus["shoulder_pan"].tick = -5
    with pytest.raises(RigFault, match=r"shoulder_pan .* outside"):
        arm.power()
    assert bus.writes == []


def test_an_arm_found_holding_keeps_its_goals_and_its_grip():
    bus = EmulatedTimeBus(RAISED, holding=True)
    bus["shoulder_lift"].sag_deg, bus["gripper"].walls = 3, (60, 100)
    bus["gripper"].set_word(42, round(bus["gripper"].to_tick(55)))
    bus.sleep(1)
    pose = bus.pose
    arm = bus.connect()
    assert arm.read().goal == approx(RAISED._replace(gripper=55), abs=0.1)
    arm.power()
    bus.sleep(1)
    assert bus.pose == approx(pose, abs=0.05) and bus.goal.gripper == approx(55, abs=0.1)


def test_a_far_goal_left_by_another_program_is_replaced():
    bus = EmulatedTimeBus(RAISED, holding=True)
    bus["shoulder_pan"].walls, bus["gripper"].walls = (-100, 10), (60, 100)
    bus["shoulder_pan"].set_word(42, 3000)
    bus["gripper"].set_word(42, 2010)
    bus.connect().power()
    assert bus.goal == approx(RAISED._replace(gripper=55), abs=0.5)


@pytest.mark.parametrize(("stored_limit", "limit"), [(1000, 200), (150, 150)])
def test_a_gripper_can_squeeze_for_minutes_without_overloading(stored_limit, limit):
    bus = EmulatedTimeBus(RAISED)
    bus["gripper"].configure_as_lerobot()
    bus["gripper"].set_word(48, stored_limit)
    bus["gripper"].walls = (40, 100)
    arm = bus.connect()
    arm.power()
    move(arm, gripper=0)
    bus.sleep(300)
    assert arm.read().pose.gripper == approx(40, abs=0.1) and bus["gripper"].word(48) == limit


@pytest.mark.parametrize("pan", [25, 720, -200, math.nan, math.inf])
def test_a_far_or_impossible_goal_never_reaches_the_bus(pan):
    bus = EmulatedTimeBus(RAISED)
    arm = bus.connect()
    arm.power()
    before = len(bus.writes)
    with pytest.raises(RigFault, match="Refused"):
        arm.send(RAISED._replace(shoulder_pan=pan))
    assert len(bus.writes) == before


def test_a_lost_goal_is_written_again():
    bus = EmulatedTimeBus(RAISED)
    arm = bus.connect()
    arm.power()
    seen = set()
    bus.lose = lambda packet: (
        packet.is_write and packet.parameters not in seen and not seen.add(packet.parameters)
    )
    assert move(arm, shoulder_pan=20).pose.shoulder_pan == approx(20, abs=0.2)


def test_a_healthy_reading_is_one_transaction():
    bus = EmulatedTimeBus()
    arm = bus.connect()
    bus.packets.clear()
    arm.read()
    assert [packet.instruction for packet in bus.packets] == [SYNC_READ]


def test_release_reaches_the_servos_after_a_silent_one():
    bus = EmulatedTimeBus()
    arm = bus.connect()
    arm.power()
    bus["elbow_flex"].silent = True
    arm.release()
    assert [servo.name for servo in bus if servo.torque] == ["elbow_flex"]


def test_a_release_that_does_not_take_is_reported():
    bus = EmulatedTimeBus()
    arm = bus.connect()
    arm.power()
    bus.lose = lambda packet: packet.is_write
    with pytest.raises(RigFault, match="would not release"):
        arm.release()


@pytest.mark.parametrize(
    ("address", "field"), [(9, "range_min"), (11, "range_max"), (31, "homing_offset")]
)
def test_a_file_that_disagrees_with_a_servo_is_refused_and_nothing_is_rewritten(address, field):
    bus = EmulatedTimeBus()
    bus["elbow_flex"].set_word(address, bus["elbow_flex"].word(address) + 1)
    with pytest.raises(
        CalibrationError, match=rf"example.json .* elbow_flex .* {field} .* rig calibrate"
    ):
        bus.connect()
    assert bus.writes == []


@pytest.mark.parametrize(
    ("address", "value", "words"), [(33, 1, "mode 1"), (3, 0, "not an STS3215")]
)
def test_a_servo_in_wheel_mode_or_of_another_model_is_refused(address, value, words):
    bus = EmulatedTimeBus()
    bus["wrist_roll"].memory[address] = value
    with pytest.raises(RigFault, match=f"wrist_roll .*{words}"):
        bus.connect()
    assert bus.writes == []
