"""Opt-in: FIRSTLAW_LEROBOT_PYTHON names a Python that has both lerobot and firstlaw."""

import os
import time
from pathlib import Path

import pytest

from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.robots.joints import JOINTS
from tests.support.bench_rig import bench_rig
from tests.support.servo_bus import BROADCAST, PING, ServoBus, frame
from tests.support.terminal import Terminal, firstlaw

PYTHON = os.environ.get("FIRSTLAW_LEROBOT_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="set FIRSTLAW_LEROBOT_PYTHON")

MIDDLE_TICK = 2047
HALF_SWEEPS = dict(zip(JOINTS, (1200, 1190, 1100, 1150, 0, 700), strict=True))


def calibrating(*options):
    return Terminal(firstlaw("rig", "calibrate", *options, python=PYTHON))


def sweep(terminal, bus, half_sweeps):
    terminal.expect("middle of ")
    for servo in bus:
        servo.rest_tick, servo.tick = None, MIDDLE_TICK
    terminal.type("\n")
    terminal.expect("MIN")
    for side in (-1, 1, 0):
        for servo in bus:
            servo.tick = MIDDLE_TICK + side * half_sweeps[servo.name]
        until = len(bus.packets) + 3
        while len(bus.packets) < until:
            terminal.expect("MIN")
            time.sleep(0.01)


def finish(terminal, bus, *, mirrored=False):
    terminal.type("\n")
    terminal.expect("Close the gripper")
    bus["gripper"].tick = MIDDLE_TICK + HALF_SWEEPS["gripper"] * (1 if mirrored else -1)
    terminal.type("\n")
    if mirrored:
        terminal.expect("type closed")
        terminal.type("closed\n")
    assert terminal.wait() == 0, terminal.shown


def stored(bus):
    return [[servo.word(address) for address in (9, 11, 31)] for servo in bus]


@pytest.mark.parametrize(
    ("named", "mirrored"), [("calibration/arm.json", False), ("my_lerobot_id", True)]
)
def test_a_sweep_is_filed_and_the_arm_is_never_powered(named, mirrored):
    with bench_rig(".", calibration=named) as (path, bus), calibrating() as terminal:
        powered = []
        bus.before_packet = lambda packet: powered.append(not bus.limp)
        sweep(terminal, bus, HALF_SWEEPS)
        finish(terminal, bus, mirrored=mirrored)
        assert not any(powered)
        assert read_rig_file(path).calibration_path().parent == Path("calibration").absolute()
        with open_real_rig(path, None) as rig:
            assert rig.arm.limits.high.shoulder_pan == pytest.approx(1200 * 360 / 4095, abs=0.2)
            assert rig.arm.read().pose.gripper == 0
    assert len(list(Path("calibration").glob("*.old"))) == named.endswith(".json")


@pytest.mark.parametrize(("key", "code"), [("\n", 2), ("\x03", 130), (None, 130)])
def test_a_bad_or_abandoned_sweep_leaves_the_servos_as_they_were(key, code):
    with bench_rig(".") as (path, bus), calibrating() as terminal:
        before = stored(bus)
        sweep(terminal, bus, {**HALF_SWEEPS, "shoulder_pan": 20})
        assert stored(bus) != before
        terminal.type(key) if key else terminal.process.terminate()
        assert terminal.wait() == code, terminal.shown
        assert stored(bus) == before
        assert code == 130 or "shoulder_pan's range" in terminal.shown
        with open_real_rig(path, None):
            pass


def test_an_old_calibration_that_cannot_be_put_back_is_reported():
    with bench_rig(".") as (_, bus), calibrating() as terminal:
        sweep(terminal, bus, HALF_SWEEPS)
        bus["elbow_flex"].silent = True
        assert terminal.wait() == 1
        assert "could not be put back" in terminal.shown


def test_an_arm_under_torque_is_not_dropped():
    with bench_rig(".", ServoBus(holding=True)) as (_, bus), calibrating() as terminal:
        assert terminal.wait() == 1
        assert bus.writes == []


class NewServos(ServoBus):
    """As they leave the factory: every one has id 1, and answers a broadcast ping."""

    def __init__(self):
        super().__init__()
        for servo in self:
            servo.id, servo.memory[5], servo.silent = 1, 1, True

    def _handle(self, packet):
        self._by_id = {servo.id: servo for servo in self if not servo.silent}
        if (packet.id, packet.instruction) == (BROADCAST, PING):
            return b"".join(frame(servo_id, 0) for servo_id in self._by_id)
        reply = super()._handle(packet)
        for servo in self:
            servo.id = servo.memory[5]
        return reply


def test_new_servos_get_their_ids_and_then_a_calibration():
    with bench_rig(".", NewServos()) as (path, bus), calibrating("--motors") as terminal:
        for joint in reversed(JOINTS):
            terminal.expect(f"'{joint}' motor only")
            for servo in bus:
                servo.silent = servo.name != joint
            terminal.type("\n")
        terminal.expect("chain all six")
        for servo in bus:
            servo.silent = False
        terminal.type("\n")
        sweep(terminal, bus, HALF_SWEEPS)
        finish(terminal, bus)
        with open_real_rig(path, None):
            assert [servo.id for servo in bus] == [1, 2, 3, 4, 5, 6]
