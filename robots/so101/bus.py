"""The servo bus: feetech-servo-sdk's packets on our own port, read-only until told otherwise."""

import errno
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Protocol

import scservo_sdk as sdk
import serial

from firstlaw.robots.errors import RigFault
from firstlaw.robots.so101.registers import SERVO_IDS, TORQUE_ENABLE, WRITABLE

BAUD = 1_000_000
PROMPT_S = 0.02
"""A reply takes 3 ms, or 16 on the slowest adapters. A stop may have to wait this long."""
PATIENT_S = 0.1

_HEADER = b"\xff\xff"
_PACKET_OVERHEAD = 6
_PADDINGS = 6
"""The state and up to five more bytes stay within the documented registers."""
_BATCHES = 8
_ATTEMPTS = 4


class Line(Protocol):
    """The part of a serial port that the bus uses. A read gives up after PROMPT_S."""

    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...
    def reset_input_buffer(self) -> None: ...


class ServoReply(NamedTuple):
    error_bits: int
    data: bytes


class Bus:
    """Not for two threads at once. Every method raises RigFault if the port is lost."""

    def __init__(self, line: Line, port: str) -> None:
        self.port, self._wire, self._packets = port, _Wire(line, port), sdk.PacketHandler(0)
        self._padding = 0
        self.garbled = False
        """Whether the last request got a reply with a bad checksum."""

    def allow_writes(self, allowed: bool) -> None:
        self._wire.writable = allowed

    def read(self, ids: Sequence[int], addresses: range, timeout_s: float) -> dict[int, ServoReply]:
        """One attempt. Missing and damaged replies are left out.

        Replies do not say what they answer. After a timeout, later requests ask for a different
        number of bytes, so that a late reply is known by its length.
        """
        size = len(addresses) + self._padding
        if len(ids) == 1:
            self._packets.readTx(self._wire, ids[0], addresses.start, size)
        else:
            self._packets.syncReadTx(self._wire, addresses.start, size, list(ids), len(ids))
        received, missing = b"", len(ids)
        for _ in range(_BATCHES):
            wanted = missing * (size + _PACKET_OVERHEAD)
            received += (batch := self._wire.receive(wanted, timeout_s))
            replies, self.garbled = _parse_replies(received, ids, size, len(addresses))
            missing = len(ids) - len(replies)
            if not missing or self.garbled or len(batch) < wanted:
                break
        if missing and not self.garbled:
            self._padding = (self._padding + 1) % _PADDINGS
        return replies

    def read_all(self, addresses: range) -> dict[int, ServoReply]:
        """The replies of every servo that answers, with retries."""
        replies: dict[int, ServoReply] = {}
        for _ in range(_ATTEMPTS):
            replies |= self.read(SERVO_IDS, addresses, PATIENT_S)
            if len(replies) == len(SERVO_IDS):
                return replies
        garbled = self.garbled
        # In a sync read a silent servo silences those after it, so they are asked one by one.
        for servo_id in set(SERVO_IDS) - set(replies):
            replies |= self.read([servo_id], addresses, PATIENT_S)
        self.garbled = garbled
        return replies

    def write(self, address: int, data: Mapping[int, bytes]) -> None:
        """One sync write of as many bytes to each servo. Nothing acknowledges it."""
        if data:
            parameters = [byte for servo_id, values in data.items() for byte in (servo_id, *values)]
            size = len(parameters) // len(data) - 1
            self._packets.syncWriteTxOnly(self._wire, address, size, parameters, len(parameters))

    def cut_torque(self) -> None:
        """A broadcast reaches every servo that can hear, whatever the others do."""
        self._packets.write1ByteTxOnly(self._wire, sdk.BROADCAST_ID, TORQUE_ENABLE, 0)


def _parse_replies(
    received: bytes, ids: Sequence[int], size: int, kept: int
) -> tuple[dict[int, ServoReply], bool]:
    """And whether one had a bad checksum. The SDK's parser would take a fifth of the loop's CPU."""
    replies, garbled = {}, False
    start, length = received.find(_HEADER), size + _PACKET_OVERHEAD
    while 0 <= start <= len(received) - length:
        body, checksum = received[start + 2 : start + length - 1], received[start + length - 1]
        framed = body[0] in ids and body[1] == size + 2
        if valid := framed and checksum == ~sum(body) & 0xFF:
            replies[body[0]] = ServoReply(body[2], body[3 : 3 + kept])
        elif framed:
            garbled = True
        start = received.find(_HEADER, start + (length if valid else 1))
    return replies, garbled


class _Wire:
    """Replaces the SDK's PortHandler, which spins, keeps old input and uses the wall clock."""

    def __init__(self, line: Line, port: str) -> None:
        self._line, self._port = line, port
        self.writable = False

    @property
    def is_using(self) -> bool:
        """The SDK's busy flag sticks after an interrupted read, and would block the next write."""
        return False

    @is_using.setter
    def is_using(self, busy: bool) -> None: ...

    def clearPort(self) -> None: ...

    def setPacketTimeout(self, size: int) -> None: ...

    def writePort(self, packet: list[int]) -> int | None:
        """Every byte for the servos passes here."""
        asks = packet[sdk.PKT_INSTRUCTION] in (sdk.INST_READ, sdk.INST_SYNC_READ)
        if not asks:
            self._check_write(packet[sdk.PKT_INSTRUCTION], packet[sdk.PKT_PARAMETER0 : -1])
        try:
            if asks:
                self._line.reset_input_buffer()
            return self._line.write(bytes(packet))
        except Exception as error:
            raise self._lost() from error

    def receive(self, size: int, timeout_s: float) -> bytes:
        """Changing pyserial's timeout reprograms the port, which can corrupt a packet in flight."""
        data = b""
        try:
            for _ in range(round(timeout_s / PROMPT_S)):
                data += self._line.read(size - len(data))
                if len(data) == size:
                    break
            return data
        except Exception as error:
            raise self._lost() from error

    def _check_write(self, instruction: int, parameters: list[int]) -> None:
        if not self.writable:
            raise RigFault("The servo bus is read-only until the arm is powered.")
        if instruction == sdk.INST_SYNC_WRITE:
            address, size, *rows = parameters
            first_bytes = rows[1 :: size + 1]
        else:
            address, size, first_bytes = parameters[0], len(parameters) - 1, parameters[1:2]
        # A torque enable of 128 would re-centre the calibration.
        recentres = address == TORQUE_ENABLE and max(first_bytes) > 1
        if address not in WRITABLE or address + size - 1 not in WRITABLE or recentres:
            raise RigFault(
                f"Refused to write to address {address}: a trial never changes a stored setting."
            )

    def _lost(self) -> RigFault:
        """An unplugged port raises OSError, or on POSIX termios.error, which is not one."""
        return RigFault(f"The serial port {self._port} stopped working. Check the arm's USB cable.")


@contextmanager
def open_bus(port: str) -> Iterator[Bus]:
    """Take the port for this process alone. Closing it leaves a holding arm holding."""
    try:
        line = serial.Serial(port, BAUD, timeout=PROMPT_S, write_timeout=1.0, exclusive=True)
    except Exception as error:
        raise RigFault(f"The serial port {port} {_why_not_opened(error)}") from error
    try:
        _keep_others_out(line, True)
        yield Bus(line, port)
    finally:
        _keep_others_out(line, False)
        with suppress(OSError):
            line.close()


def _keep_others_out(line: serial.Serial, out: bool) -> None:
    """pyserial's lock stops only programs that ask for it. Windows never shares a port."""
    if sys.platform != "win32":
        import fcntl
        import termios

        with suppress(OSError):
            fcntl.ioctl(line.fileno(), termios.TIOCEXCL if out else termios.TIOCNXCL)


def _why_not_opened(error: Exception) -> str:
    code = getattr(error, "errno", None)
    # Windows reports a port in use as access denied, and pyserial keeps only the text of that.
    if code in (errno.EAGAIN, errno.EBUSY) or (
        sys.platform == "win32" and "PermissionError" in str(error)
    ):
        return "is in use. Close the other program that has it open."
    if code == errno.EACCES:
        return "is closed to you. On Linux, run `sudo usermod -aG dialout $USER` and log in again."
    return "cannot be opened. Plug in the arm's USB cable, or find its port: `firstlaw rig init`."
