"""The bus layer's own guards, and the traps of the SDK."""

import errno
import io
import subprocess
import sys
import time
from contextlib import nullcontext
from unittest.mock import Mock

import pytest
import scservo_sdk as sdk
import serial
from hypothesis import given
from hypothesis import strategies as st

from firstlaw.robots.errors import RigFault
from firstlaw.robots.motion import MAX_SPEED_DEG_S
from firstlaw.robots.so101.bus import PATIENT_S, PROMPT_S, Bus, open_bus
from firstlaw.robots.so101.registers import SERVO_IDS, SETTINGS, STATE
from tests.support.servo_bus import EmulatedTimeBus, ServoBus, frame

pytestmark = pytest.mark.quick


def emulated(writable):
    servos = EmulatedTimeBus()
    bus = Bus(servos, "emulated")
    if writable:
        bus.allow_writes(True)
    return servos, bus


def test_nothing_but_reads_leaves_a_read_only_bus():
    servos, bus = emulated(writable=False)
    assert len(bus.read(SERVO_IDS, STATE, PATIENT_S)) == 6
    for address in range(71):
        with pytest.raises(RigFault, match="read-only"):
            bus.write(address, {1: b"\0"})
    with pytest.raises(RigFault, match="read-only"):
        bus.cut_torque()
    assert servos.writes == []


@pytest.mark.parametrize(
    ("address", "data"),
    [
        (9, b"\0\0"),
        (31, b"\0\0"),
        (39, b"\0"),
        (39, b"\0\1"),
        (49, b"\0\0"),
        (55, b"\0"),
        (40, b"\x80"),
        (40, b"\x02"),
        (40, b"\x80\0"),
        (42, bytes(9)),
    ],
)
def test_stored_settings_their_lock_and_recentring_are_refused_even_when_powered(address, data):
    servos, bus = emulated(writable=True)
    with pytest.raises(RigFault, match="never changes"):
        bus.write(address, {1: bytes(len(data)), 2: data})
    assert servos.writes == []


@pytest.mark.parametrize(
    ("address", "data", "allowed"),
    [
        (40, b"\1\x80", True),
        (40, b"\x80\1", False),
        (41, b"\x80", True),
        (48, b"\xf4\1", True),
        (49, b"\1", True),
        (49, b"\1\0", False),
        (39, b"\0\0", False),
    ],
)
def test_a_write_to_one_servo_or_to_several_passes_the_same_guard(address, data, allowed):
    servos, bus = emulated(writable=True)
    for write in (
        lambda: bus.write(address, {1: data, 2: bytes(len(data))}),
        lambda: bus._packets.writeTxOnly(bus._wire, 3, address, len(data), [*data]),
    ):
        with nullcontext() if allowed else pytest.raises(RigFault, match=f"address {address}"):
            write()
    sent = [{1: data, 2: bytes(len(data))}, {3: data}]
    assert [packet.data for packet in servos.writes] == (sent if allowed else [])


def test_cutting_the_torque_reaches_every_servo_and_writes_can_be_forbidden_again():
    bus = Bus(servos := EmulatedTimeBus(holding=True), "emulated")
    bus.allow_writes(True)
    bus.write(42, {})
    bus.cut_torque()
    assert servos.limp and len(servos.writes) == 1
    bus.allow_writes(False)
    with pytest.raises(RigFault, match="read-only"):
        bus.cut_torque()


def test_replies_add_up_over_the_attempts_and_no_more_is_asked_once_all_have_answered():
    servos, bus = emulated(writable=False)
    servos.tamper = lambda reply: (
        reply[:96] if len(servos.packets) == 1 else reply[len(reply) // 2 :]
    )
    assert sorted(bus.read_all(STATE)) == [*SERVO_IDS] and len(servos.packets) == 2


def test_a_garbled_reply_is_reported_and_asked_for_again_at_the_same_length():
    servos, bus = emulated(writable=False)
    assert not bus.garbled
    servos["shoulder_lift"].garbled = True
    assert list(bus.read_all(STATE)) == [1, 3, 4, 5, 6] and bus.garbled
    assert {packet.parameters[1] for packet in servos.packets} == {len(STATE)}
    assert bus.read([1], STATE, PATIENT_S) and not bus.garbled
    assert [packet.id for packet in servos.packets[-2:]] == [2, 1]


def test_a_garbled_reply_is_not_waited_out():
    servos, bus = emulated(writable=False)
    servos["gripper"].garbled = True
    assert len(bus.read(SERVO_IDS, STATE, PATIENT_S)) == 5 and servos.monotonic() < PROMPT_S


def test_each_timeout_changes_the_length_that_is_asked_for():
    servos, bus = emulated(writable=False)
    servos["shoulder_pan"].silent = True
    for _ in range(7):
        bus.read([1], range(56, 58), PROMPT_S)
    assert [packet.parameters[1] for packet in servos.packets] == [2, 3, 4, 5, 6, 7, 2]


def test_a_reply_that_was_already_waiting_is_not_taken_for_the_present_state():
    servos, bus = emulated(writable=False)
    servos.tamper = lambda reply: reply * 2
    bus.read([6], STATE, PATIENT_S)
    servos["gripper"].error_bits = 32
    assert bus.read([6], STATE, PATIENT_S)[6].error_bits == 32


@pytest.mark.parametrize("noise", [b"", b"\xff", b"\xff\xff\0"])
def test_replies_that_trickle_in_after_noise_are_read_whole_even_if_they_hold_a_header(noise):
    data = b"\xff\xff\x02\x06"
    waiting = io.BytesIO(noise + frame(1, 0, data) + frame(2, 0, b"abcd") + b"later")
    bus = Bus(Mock(read=lambda size: waiting.read(min(size, 7))), "slow")
    assert bus.read([1, 2], range(4), PATIENT_S) == {1: (0, data), 2: (0, b"abcd")}
    assert not bus.garbled and (noise or waiting.read() == b"later")


def test_the_port_is_closed_even_if_it_has_gone(monkeypatch):
    gone = Mock(side_effect=OSError)
    monkeypatch.setattr(
        serial, "Serial", Mock(return_value=Mock(fileno=gone, close=Mock(side_effect=OSError)))
    )
    with open_bus("port") as bus:
        assert bus.port == "port"
    serial.Serial.return_value.close.assert_called_once()


def test_a_line_that_never_falls_silent_is_given_up():
    line = Mock(read=Mock(side_effect=bytes))
    assert Bus(line, "noisy").read([1], STATE, PATIENT_S) == {} and line.read.call_count == 8


def test_a_silent_servo_is_left_out_rather_than_read_as_zero_or_as_before():
    servos, bus = emulated(writable=False)
    bus.read(SERVO_IDS, STATE, PATIENT_S)
    servos["elbow_flex"].silent = True
    assert list(bus.read(SERVO_IDS, STATE, PATIENT_S)) == [1, 2]
    assert list(bus.read_all(STATE)) == [1, 2, 4, 5, 6]


def test_a_sync_read_keeps_the_error_byte():
    servos, bus = emulated(writable=False)
    servos["gripper"].error_bits = 32
    assert bus.read(SERVO_IDS, range(56, 58), PATIENT_S)[6].error_bits == 32


@pytest.mark.parametrize("timeouts", range(1, 6))
def test_a_late_reply_is_never_taken_for_other_registers(timeouts):
    servos, bus = emulated(writable=False)
    state = bus.read([1], STATE, PATIENT_S)
    servos.late_by_s = [timeouts * PATIENT_S + 0.01]
    for _ in range(timeouts):
        assert bus.read([1], SETTINGS, PATIENT_S) == {}
    assert bus.read([1], STATE, PATIENT_S) == state


def test_an_interrupted_read_does_not_block_the_next_write():
    servos, bus = emulated(writable=True)

    def interrupt(size):
        raise KeyboardInterrupt

    servos.read = interrupt
    with pytest.raises(KeyboardInterrupt):
        bus.read(SERVO_IDS, STATE, PATIENT_S)
    bus.cut_torque()
    assert len(servos.writes) == 1


def test_another_user_of_the_sdk_cannot_swap_our_bytes():
    servos, bus = emulated(writable=True)
    sdk.PacketHandler(1)
    try:
        bus.write(48, {1: b"\xf4\x01"})
    finally:
        sdk.PacketHandler(0)
    assert servos["shoulder_pan"].word(48) == 500


@given(
    st.lists(
        st.binary(max_size=40)
        | st.sampled_from([b"\xff\xff", b"\xff\xff\x01\x1c", b"\xff\xff\x01\x00"])
    )
)
def test_any_bytes_before_a_reply_give_that_reply_or_none(junk):
    servos, bus = emulated(writable=False)
    true = bus.read(SERVO_IDS, STATE, PATIENT_S)
    servos.tamper = lambda reply: b"".join(junk) + reply
    assert bus.read(SERVO_IDS, STATE, PATIENT_S).items() <= true.items()


def test_waiting_for_a_silent_servo_blocks_rather_than_spins():
    with ServoBus() as servos, open_bus(servos.port) as bus:
        servos["shoulder_pan"].silent = True
        began_s = time.thread_time()
        assert bus.read([1], STATE, 0.2) == {}
        assert time.thread_time() - began_s < 0.05


def test_a_port_in_use_is_refused_until_it_is_closed():
    with ServoBus() as servos:
        with (
            open_bus(servos.port),
            pytest.raises(RigFault, match="is in use"),
            open_bus(servos.port),
        ):
            pass
        with open_bus(servos.port) as bus:
            assert bus.read([1], STATE, 5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_the_port_is_closed_even_to_programs_that_take_no_lock():
    with ServoBus() as servos:
        with open_bus(servos.port):
            time.sleep(0.05)
            assert servos.exclusive
        assert not servos.exclusive


def test_an_open_port_is_never_reprogrammed(monkeypatch):
    with ServoBus() as servos, open_bus(servos.port) as bus:
        monkeypatch.setattr(serial.Serial, "_reconfigure_port", lambda *_: pytest.fail("it was"))
        servos.late_by_s = [3 * PROMPT_S]
        assert bus.read([1], STATE, 5)
        bus.read([1], STATE, PROMPT_S)


@pytest.mark.parametrize("exists", [False, True])
def test_a_path_that_is_no_port_names_the_cure(tmp_path, exists):
    if exists:
        (tmp_path / "port").touch()
    with (
        pytest.raises(RigFault, match=r"cannot be opened.*rig init"),
        open_bus(str(tmp_path / "port")),
    ):
        pass


@pytest.mark.parametrize(
    ("platform", "error", "cure"),
    [
        ("linux", OSError(errno.EACCES, "PermissionError"), "dialout"),
        ("win32", serial.SerialException("PermissionError(13)"), "is in use"),
        ("win32", ValueError("No such port"), "rig init"),
    ],
)
def test_each_reason_that_a_port_does_not_open_has_its_cure(platform, error, cure, monkeypatch):
    monkeypatch.setattr(serial, "Serial", opened := Mock(side_effect=error))
    monkeypatch.setattr("firstlaw.robots.so101.bus.sys", Mock(platform=platform))
    with pytest.raises(RigFault, match=cure), open_bus("port"):
        pass
    opened.assert_called_with("port", 1_000_000, timeout=0.02, write_timeout=1, exclusive=True)


def test_an_unplugged_cable_is_a_fault_on_every_later_call():
    with ServoBus() as servos, open_bus(servos.port) as bus:
        bus.allow_writes(True)
        servos.unplug()
        for call in [lambda: bus.read([1], STATE, 5), bus.cut_torque]:
            with pytest.raises(RigFault, match=f"{servos.port} .* USB cable"):
                call()


MOVE_FOREVER = """
import sys
from pathlib import Path
from firstlaw.robots.motion import MAX_SPEED_DEG_S, follow
from firstlaw.harness.rigs.calibration_file import load_calibration
from firstlaw.robots.so101.driver import open_arm

with open_arm(sys.argv[1], load_calibration(Path(sys.argv[2])), MAX_SPEED_DEG_S) as arm:
    arm.power()
    start = arm.read().goal
    end = start._replace(shoulder_pan=100, wrist_roll=100)
    follow(arm, start, end, MAX_SPEED_DEG_S, lambda: False)
"""


@pytest.mark.parametrize("top_speed_deg_s", [3 * MAX_SPEED_DEG_S, 20])
def test_after_kill_9_the_arm_travels_under_three_degrees_and_holds(top_speed_deg_s):
    with ServoBus() as servos:
        servos["wrist_roll"].top_speed_deg_s = top_speed_deg_s
        killed_at = []

        def kill_as_a_goal_arrives(packet):
            if packet.is_write and servos.pose.shoulder_pan > 12 and not killed_at:
                process.kill()
                killed_at.append(servos.pose)

        servos.before_packet = kill_as_a_goal_arrives
        command = [sys.executable, "-c", MOVE_FOREVER, servos.port, str(servos.calibration_path)]
        process = subprocess.Popen(command)
        assert process.wait(60) == -9
        time.sleep(0.3)
        assert servos.holding
        assert (
            0
            < max(abs(now - then) for now, then in zip(servos.pose, killed_at[0], strict=True))
            < 3
        )
        with open_bus(servos.port) as bus:
            assert bus.read([1], STATE, 5)
