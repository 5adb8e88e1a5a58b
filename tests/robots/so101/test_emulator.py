"""The emulated servos are as dangerous as the other tests assume, and their record shows it."""

import pytest
from pytest import approx

from firstlaw.robots.joints import FOLDED, Pose
from tests.support.servo_bus import BROADCAST, WRITE, EmulatedTimeBus, frame

RAISED = Pose(0, -20, 20, 30, 0, 60)


def write(bus, servo_id, address, data):
    bus.write(frame(servo_id, WRITE, bytes([address, *data])))
    bus.sleep(3)


def test_torque_alone_lunges_at_the_goal_of_zero():
    bus = EmulatedTimeBus()
    write(bus, 1, 40, [1])
    assert (
        bus["shoulder_pan"].peak_speed_deg_s == approx(270)
        and bus["shoulder_pan"].most_to_come_deg > 100
    )


def test_a_goal_turns_torque_on_and_is_clamped_but_reads_back_as_written():
    bus = EmulatedTimeBus(FOLDED._replace(shoulder_lift=-112))
    tick = round(bus["shoulder_lift"].tick)
    write(bus, 2, 42, tick.to_bytes(2, "little"))
    assert bus["shoulder_lift"].word(42) == tick and bus.pose.shoulder_lift == approx(
        -105.6, abs=0.1
    )


def test_cutting_torque_drops_a_raised_arm():
    bus = EmulatedTimeBus(RAISED, holding=True)
    write(bus, BROADCAST, 40, [0])
    assert bus["shoulder_lift"].dropped and bus.pose[1:4] == approx(FOLDED[1:4])


def test_torque_128_rewrites_the_calibration():
    bus = EmulatedTimeBus()
    offset = bus["elbow_flex"].word(31)
    write(bus, 3, 40, [128])
    assert bus["elbow_flex"].word(31) != offset


@pytest.mark.parametrize(("torque_limit", "overloads"), [(1000, True), (500, False)])
def test_a_stalled_gripper_overloads_unless_its_torque_is_limited(torque_limit, overloads):
    bus = EmulatedTimeBus(RAISED)
    bus["gripper"].walls = (60, 100)
    bus["gripper"].set_word(48, torque_limit)
    write(bus, 6, 42, round(bus["gripper"].to_tick(55)).to_bytes(2, "little"))
    assert bool(bus["gripper"].status()) == overloads
