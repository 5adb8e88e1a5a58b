"""An emulated bus of six STS3215 servos, on a pseudo-terminal or on emulated time.

    with ServoBus() as bus:                  # bus.port, bus.calibration_path
        bus["gripper"].walls = (30, 100)     # a thing to grasp; see Servo for more
        ...
        assert bus.writes == []

`python -m tests.support.servo_bus [CALIBRATION]` prints a port and serves it until interrupted.
"""

import json
import os
import select
import sys
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from firstlaw.robots.joints import FOLDED, JOINTS, Pose
from tests.support.servo_bus_servo import Servo

EXAMPLE_CALIBRATION = Path(__file__).parents[2] / "calibration" / "example.json"
PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 1, 2, 3, 0x82, 0x83
BROADCAST = 0xFE
READ_TIMEOUT_S = 0.02
TIOCGEXCL = 0x80045440


class Packet(NamedTuple):
    time_s: float
    id: int
    instruction: int
    parameters: bytes

    @property
    def is_write(self):
        return self.instruction not in (PING, READ, SYNC_READ)

    @property
    def address(self):
        return self.parameters[0]

    @property
    def data(self):
        """What a write gives each id."""
        if self.instruction != SYNC_WRITE:
            return {self.id: self.parameters[1:]}
        rows, size = self.parameters[2:], self.parameters[1] + 1
        return {rows[n]: rows[n + 1 : n + size] for n in range(0, len(rows), size)}


def frame(servo_id, code, parameters=b""):
    body = bytes([servo_id, len(parameters) + 2, code, *parameters])
    return b"\xff\xff" + body + bytes([~sum(body) & 0xFF])


class Servos:
    """The servos and their protocol. A limp arm falls to `rest`: `pose`, or folded if `holding`."""

    def __init__(
        self,
        pose=FOLDED,
        *,
        calibration_path=EXAMPLE_CALIBRATION,
        holding=False,
        rest=None,
        latency_s=0.0,
    ):
        entries = json.loads(Path(calibration_path).read_text(encoding="utf-8"))
        rest = rest or (FOLDED if holding else pose)
        self.calibration_path, self.latency_s = calibration_path, latency_s
        self._servos = {
            n: Servo(n, entries[n], *values) for n, *values in zip(JOINTS, pose, rest, strict=True)
        }
        self._by_id = {servo.id: servo for servo in self._servos.values()}
        self.lock = threading.RLock()
        self._began_s = self.monotonic()
        self._input = b""
        self.packets = []
        """Every valid packet from the host."""
        self.before_packet = lambda packet: None
        """Called with each packet before it takes effect, to inject a fault at an exact moment."""
        self.tamper = lambda reply: reply
        self.late_by_s = []
        """Delays for the next replies, one each."""
        self.lose = lambda packet: False
        self.unplugged = False
        self.physics = None
        """An ArmPhysics that moves the joints. Without one, each servo moves itself."""
        if holding:
            for servo in self:
                servo.hold_here()

    def monotonic(self):
        return time.monotonic()

    def __getitem__(self, joint):
        self.advance()
        return self._servos[joint]

    def __iter__(self):
        self.advance()
        return iter(self._servos.values())

    @property
    def writes(self):
        return [packet for packet in self.packets if packet.is_write]

    @property
    def pose(self):
        return Pose(*(servo.value for servo in self))

    @property
    def goal(self):
        return Pose(*(servo.goal for servo in self))

    @property
    def holding(self):
        return all(servo.torque for servo in self)

    @property
    def limp(self):
        return not any(servo.torque for servo in self)

    def unplug(self):
        """The USB cable. The servos keep their power."""
        self.unplugged = True

    def advance(self):
        """Move the joints on to the present."""
        with self.lock:
            now_s = self.monotonic() - self._began_s
            for mover in [self.physics] if self.physics else self._servos.values():
                mover.advance(now_s)

    def _receive(self, data):
        """Yields each reply with its delay."""
        self._input += data
        while (start := self._input.find(b"\xff\xff")) >= 0 and len(self._input) >= start + 6:
            end = start + 4 + self._input[start + 3]
            if len(self._input) < end:
                return
            raw, self._input = self._input[start:end], self._input[end:]
            if len(raw) >= 6 and raw == frame(raw[2], raw[4], raw[5:-1]):
                reply = self._handle(Packet(self.monotonic(), raw[2], raw[4], raw[5:-1]))
                if reply:
                    yield (
                        self.tamper(reply),
                        self.latency_s + (self.late_by_s.pop(0) if self.late_by_s else 0),
                    )

    def _handle(self, packet):
        with self.lock:
            self.advance()
            self.packets.append(packet)
            self.before_packet(packet)
            if self.unplugged or self.lose(packet):
                return b""
            if packet.instruction == SYNC_READ:
                return self._sync_read(*packet.parameters)
            if packet.instruction in (WRITE, SYNC_WRITE):
                self._write(packet)
            return self._reply(
                packet.id, *packet.parameters if packet.instruction == READ else (0, 0)
            )

    def _write(self, packet):
        data = packet.data
        for servo in self._servos.values():
            if servo.answers and (values := data.get(servo.id) or data.get(BROADCAST)):
                servo.write(packet.address, values)

    def _sync_read(self, address, size, *ids):
        """Each servo waits for the one before it, so a silent one silences the rest."""
        replies = b""
        for servo_id in ids:
            if not (reply := self._reply(servo_id, address, size)):
                break
            replies += reply
        return replies

    def _reply(self, servo_id, address, size):
        servo = self._by_id.get(servo_id)
        if servo is None or not servo.answers:
            return b""
        reply = frame(servo_id, servo.status(), servo.read(address, size))
        return reply[:-1] + bytes([reply[-1] ^ 0x55]) if servo.garbled else reply


class ServoBus(Servos):
    """In real time, behind the pseudo-terminal `port`."""

    def __enter__(self):
        if sys.platform == "win32":
            import pytest

            pytest.skip("Windows has no pseudo-terminals")
        import tty

        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._closing = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._closing = True
        self._thread.join()
        os.close(self._slave)

    def _serve(self):
        while not self.unplugged:
            if not select.select([self._master], [], [], 0.02)[0]:
                if self._closing:
                    break
                self._reopen_after_a_kill()
                continue
            with self.lock:
                replies = list(self._receive(os.read(self._master, 4096)))
            for reply, delay_s in replies:
                time.sleep(delay_s)
                os.write(self._master, reply)
        os.close(self._master)

    @property
    def exclusive(self):
        """Whether Linux would refuse the port to another program, unless root runs it."""
        import fcntl

        return any(fcntl.ioctl(self._slave, TIOCGEXCL, bytes(4)))

    def _reopen_after_a_kill(self):
        """A real port stops being exclusive when its last user dies, but this one is still open."""
        import fcntl
        import termios

        with suppress(OSError):
            if self.exclusive:
                fcntl.flock(self._slave, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.ioctl(self._slave, termios.TIOCNXCL)
                fcntl.flock(self._slave, fcntl.LOCK_UN)


class EmulatedTimeBus(Servos):
    """A driver's serial line and its clock, so that motion is quick and repeatable.

    As a context manager, it is the bus that any command in this process finds.
    """

    port = "emulated"

    def __init__(self, *args, latency_s=0.003, **options):
        self._now_s, self._pending, self.timeout = 0.0, [], READ_TIMEOUT_S
        self._patches = []
        super().__init__(*args, latency_s=latency_s, **options)

    def __enter__(self):
        from firstlaw.robots.so101 import driver
        from firstlaw.robots.so101.bus import Bus

        self._patches.append(
            patch.multiple(driver, open_bus=lambda port: nullcontext(Bus(self, port)), time=self)
        )
        self._patches[-1].start()
        return self

    def __exit__(self, *_):
        self._patches.pop().stop()

    def connect(self, speed_deg_s=45):
        from firstlaw.harness.rigs.calibration_file import load_calibration
        from firstlaw.robots.so101.bus import Bus
        from firstlaw.robots.so101.driver import So101

        return So101(
            Bus(self, "emulated"), load_calibration(self.calibration_path), speed_deg_s, clock=self
        )

    def monotonic(self):
        return self._now_s

    def sleep(self, seconds):
        self._now_s += seconds

    def write(self, data):
        self._require_cable()
        for reply, delay_s in self._receive(data):
            due_s = max([self._now_s + delay_s, *(due_s for due_s, _ in self._pending)])
            self._pending.append((due_s, reply))
        return len(data)

    def reset_input_buffer(self):
        self._pending = [(due_s, reply) for due_s, reply in self._pending if due_s > self._now_s]

    def read(self, size):
        self._require_cable()
        deadline_s, data = self._now_s + self.timeout, b""
        while len(data) < size and self._pending and self._pending[0][0] <= deadline_s:
            due_s, reply = self._pending.pop(0)
            self._now_s, data = max(self._now_s, due_s), data + reply
        if len(data) < size:
            self._now_s = deadline_s
        elif len(data) > size:
            self._pending.insert(0, (self._now_s, data[size:]))
        return data[:size]

    def _require_cable(self):
        if self.unplugged:
            raise OSError(5, "Input/output error")


if __name__ == "__main__":
    with ServoBus(
        calibration_path=Path(sys.argv[1]) if sys.argv[1:] else EXAMPLE_CALIBRATION
    ) as served:
        print(served.port, flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
