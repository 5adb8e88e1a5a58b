"""Glitches are retried. Faults name the part, and hold the servos that still answer."""

import random
from contextlib import suppress

import pytest
from pytest import approx

from firstlaw.robots.errors import RigFault, WentLimp
from firstlaw.robots.joints import JOINTS, Pose
from tests.support import servo_bus_servo as bits
from tests.support.arm_contract import move
from tests.support.servo_bus import EmulatedTimeBus

RAISED = Pose(0, -20, 20, 30, 0, 60)
FAULTS = [
    ("silent", True, "did not answer"),
    ("garbled", True, "bad checksums"),
    ("error_bits", bits.OVERLOAD, "overload"),
    ("error_bits", bits.OVERCURRENT, "overcurrent"),
    ("error_bits", bits.ANGLE_SENSOR, "angle sensor"),
    ("error_bits", bits.VOLTAGE, "wrong voltage"),
    ("voltage_v", 14.1, "14.1 V"),
    ("voltage_v", 5.0, "5.0 V"),
]
HEAT = [
    ("temperature_c", 65, "overheating, at 65 C"),
    ("temperature_c", 98, "overheating, at 98 C"),
    ("error_bits", bits.OVERHEAT, "overheating"),
]


@pytest.fixture
def bus():
    return EmulatedTimeBus(RAISED, holding=True)


@pytest.fixture
def arm(bus):
    arm = bus.connect()
    arm.power()
    return arm


def at_packet(bus, count, act):
    """Act just before the `count`th packet from now."""
    target = len(bus.packets) + count
    bus.before_packet = lambda packet: len(bus.packets) == target and act()


@pytest.mark.parametrize(("trait", "value", "words"), FAULTS + HEAT)
def test_a_fault_is_named_on_opening_with_nothing_written(bus, trait, value, words):
    setattr(bus["elbow_flex"], trait, value)
    with pytest.raises(RigFault, match=rf"^elbow_flex \(servo 3\) .*{words}"):
        bus.connect()
    assert bus.writes == []


@pytest.mark.parametrize(("trait", "value", "words"), FAULTS + HEAT)
def test_a_fault_in_mid_move_is_named_and_every_other_servo_holds_where_it_is(
    bus, arm, trait, value, words
):
    bus["wrist_roll"].top_speed_deg_s = 15
    at_packet(bus, 30, lambda: setattr(bus["elbow_flex"], trait, value))
    with pytest.raises(RigFault, match=rf"^elbow_flex \(servo 3\) .*{words}"):
        move(arm, shoulder_pan=50, elbow_flex=0, wrist_roll=50)
    assert bus.holding and bus.pose.shoulder_pan < 25
    assert bus.goal == approx(bus.pose, abs=0.5)


@pytest.mark.parametrize(("trait", "value", "words"), FAULTS)
def test_the_same_fault_for_one_packet_is_a_glitch(bus, arm, trait, value, words):
    healthy, target = getattr(bus["elbow_flex"], trait), len(bus.packets) + 30

    def glitch(packet):
        setattr(bus["elbow_flex"], trait, value if len(bus.packets) - target in (0, 1) else healthy)

    bus.before_packet = glitch
    arrival = move(arm, shoulder_pan=50, elbow_flex=0)
    assert not arrival.blocked and arrival.pose == approx(
        RAISED._replace(shoulder_pan=50, elbow_flex=0), abs=0.3
    )


@pytest.mark.parametrize(
    ("limit_dv", "voltage_v"), [(80, 5.0), (80, 7.4), (140, 12.0), (140, 14.0), (0, 5.0)]
)
def test_each_model_runs_on_its_own_supply(bus, limit_dv, voltage_v):
    for servo in bus:
        servo.memory[14], servo.voltage_v, servo.temperature_c = limit_dv, voltage_v, 64
        if not limit_dv:
            servo.status = lambda: 0
    assert bus.connect().read().pose == approx(RAISED, abs=0.1)


@pytest.mark.parametrize(("trait", "value", "_"), HEAT)
@pytest.mark.parametrize("from_s", [0, 0.5], ids=["on opening", "in mid-move"])
def test_a_temperature_spike_of_under_a_second_ends_nothing(bus, trait, value, _, from_s):
    healthy = getattr(bus["elbow_flex"], trait)

    def spike(packet):
        spiking = 0 <= (packet.time_s - from_s) % 1.2 < 0.9 and packet.time_s >= from_s
        setattr(bus["elbow_flex"], trait, value if spiking else healthy)

    bus.before_packet = spike
    arm = bus.connect()
    arm.power()
    assert move(arm, shoulder_pan=90).pose.shoulder_pan == approx(90, abs=0.3)


def test_a_hot_servo_that_has_cut_its_own_torque_is_called_hot_at_once(bus, arm):
    bus["elbow_flex"].temperature_c, bus["elbow_flex"].memory[40] = 71, 0
    with pytest.raises(RigFault, match="overheating"):
        arm.read()


@pytest.mark.parametrize("joint", JOINTS)
@pytest.mark.parametrize("by", [-20, 20])
def test_a_servo_that_never_turns_is_a_fault_and_no_obstacle_or_grasp(bus, arm, joint, by):
    bus[joint].top_speed_deg_s = 0
    with pytest.raises(RigFault, match=f"^{joint} .* does not turn"):
        move(arm, **{joint: getattr(RAISED, joint) + by})


def test_a_servo_that_seizes_later_is_a_fault_once_it_cannot_back_away(bus, arm):
    move(arm, shoulder_pan=10)
    bus["shoulder_pan"].top_speed_deg_s = 0
    for _ in range(2):
        assert move(arm, shoulder_pan=40).blocked == ("shoulder_pan",)
    with pytest.raises(RigFault, match="does not turn"):
        move(arm, shoulder_pan=-40)


def test_an_arm_whose_torque_another_program_cut_is_reported_limp_and_left_so(bus, arm):
    for servo in bus:
        servo.memory[40] = 0
    with pytest.raises(WentLimp):
        move(arm, shoulder_pan=10)
    assert bus.limp


def test_a_7_volt_servo_on_12_volts_is_refused(bus):
    for servo in bus:
        servo.memory[14] = 80
    with pytest.raises(RigFault, match=r"12.0 V, where it needs 4.0 to 8.0 V.* 5 more servos"):
        bus.connect()


@pytest.mark.parametrize("late_s", [0.025, 0.05, 0.1, 0.3])
def test_one_late_reply_leaves_no_later_reading_behind(bus, late_s):
    arm = bus.connect()
    bus.late_by_s = [late_s]
    for step in range(1, 6):
        bus["shoulder_pan"].tick = bus["shoulder_pan"].to_tick(step)
        bus["shoulder_pan"].hold_here()
        assert arm.read().pose.shoulder_pan == approx(step, abs=0.1)


@pytest.mark.parametrize("latency_s", [0.15, 0.25, 0.4, 1])
def test_replies_that_are_always_late_are_a_fault(bus, arm, latency_s):
    bus.latency_s = latency_s
    with pytest.raises(RigFault, match="in time"):
        move(arm, shoulder_pan=50)
    assert bus.holding and bus.pose.shoulder_pan < 3


def test_an_arm_with_no_power_is_not_taken_for_one_missing_servo(bus):
    for servo in bus:
        servo.silent = True
    with pytest.raises(RigFault, match=r"No servo answers.*power supply"):
        bus.connect()


@pytest.mark.parametrize("off_s", [0, 0.05, 0.3])
@pytest.mark.parametrize("packet", range(20, 24))
def test_a_brown_out_is_never_hidden_by_the_next_goal_and_never_ends_in_a_lunge(
    bus, arm, off_s, packet
):
    at_packet(bus, packet, lambda: bus["shoulder_lift"].brown_out(off_s))
    with pytest.raises(RigFault, match=r"shoulder_lift .*brown-out"):
        move(arm, shoulder_pan=50, shoulder_lift=10)
    bus.sleep(2)
    assert bus.holding and bus["shoulder_lift"].most_to_come_deg < 3
    with pytest.raises(RigFault, match="brown-out"):
        arm.read()


@pytest.mark.parametrize("off_s", [0, 0.15])
@pytest.mark.parametrize("packet", range(1, 8))
def test_a_brown_out_at_any_packet_of_arming_never_meets_torque_with_its_goal_at_zero(
    bus, off_s, packet
):
    arm = bus.connect()
    at_packet(bus, packet, lambda: [servo.brown_out(off_s) for servo in bus])
    with suppress(RigFault):
        arm.power()
        move(arm, shoulder_pan=10)
    bus.sleep(2)
    assert max(servo.most_to_come_deg for servo in bus) < 3


@pytest.mark.parametrize("next_step", ["send", "hold", "power"])
def test_an_arm_that_fell_while_nobody_looked_is_not_pulled_back_up(bus, arm, next_step):
    for servo in bus:
        servo.brown_out()
    bus.sleep(0.3)
    fallen = bus.pose
    with suppress(RigFault):
        arm.send(RAISED) if next_step == "send" else getattr(arm, next_step)()
    bus.sleep(2)
    assert bus.pose == approx(fallen, abs=1) and fallen.shoulder_lift < -50
    with pytest.raises(RigFault, match="brown-out"):
        arm.send(RAISED)


def test_an_arm_found_holding_that_goes_limp_before_approval_is_reported_and_not_written_to(bus):
    arm = bus.connect()
    bus["elbow_flex"].brown_out()
    with pytest.raises(RigFault, match=r"elbow_flex .*brown-out"):
        arm.read()
    arm.hold()
    assert bus.writes == []


def test_a_servo_that_protects_itself_by_going_limp_is_left_so(bus, arm):
    bus["elbow_flex"].memory[40] = 0
    with pytest.raises(RigFault, match=r"elbow_flex .*switched its torque off") as fault:
        arm.read()
    assert fault.type is RigFault
    arm.hold()
    assert [servo.name for servo in bus if not servo.torque] == ["elbow_flex"]


def test_an_encoder_that_wraps_never_becomes_a_goal_a_turn_away(bus, arm):
    bus["wrist_roll"].top_speed_deg_s = 0
    bus["wrist_roll"].tick = 4090
    with pytest.raises(RigFault, match=r"wrist_roll .*wrapped"):
        move(arm, wrist_roll=-10)
    assert abs(bus.goal.wrist_roll) < 1


@pytest.mark.parametrize("seed", range(30))
def test_noise_on_the_bus_gives_a_true_reading_or_a_fault_and_never_a_wild_goal(bus, arm, seed):
    noise = random.Random(seed)
    share = noise.choice([0.1, 0.5, 0.95])

    def tamper(reply):
        cut, junk = (
            noise.randrange(len(reply)),
            bytes(noise.choices([0, 1, 3, 28, 255], k=noise.randrange(1, 40))),
        )
        flipped = reply[:cut] + bytes([reply[cut] ^ 1 << noise.randrange(8)]) + reply[cut + 1 :]
        damaged = [
            flipped,
            reply[:cut],
            reply[cut:],
            junk + reply,
            reply[:cut] + junk,
            reply + reply,
            junk,
            b"",
        ]
        return noise.choice(damaged) if noise.random() < share else reply

    bus.tamper = tamper
    with suppress(RigFault):
        assert move(arm, shoulder_pan=30).pose == approx(bus.pose, abs=0.5)
        assert bus.pose.shoulder_pan == approx(30, abs=0.5)
    assert bus.holding and max(servo.most_to_come_deg for servo in bus) < 3
    assert bus.pose[1:] == approx(RAISED[1:], abs=0.1)
