"""The servo bus: feetech-servo-sdk with its traps mended, and read-only until told otherwise."""

import errno
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Protocol

import scservo_sdk as sdk
import serial

from firstlaw.robots.errors import RigFault
from firstlaw.robots.so101.registers import TORQUE_ENABLE, WRITABLE

BAUD = 1_000_000
PROMPT_S = 0.025
"""A reply takes about 3 ms, or 16 on the slowest adapters. This is short enough for a stop to wait behind."""
PATIENT_S = 0.06

_PACKET_OVERHEAD = 6
_MAX_OWED_BYTES = 4096


class Line(Protocol):
    """The part of a serial port that the bus uses."""

    @property
    def timeout(self) -> float | None: ...
    @timeout.setter
    def timeout(self, seconds: float | None, /) -> None: ...
    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...
    def reset_input_buffer(self) -> None: ...


class Reply(NamedTuple):
    error_bits: int
    data: bytes


class Bus:
    """Not for two threads at once. Every method raises RigFault if the port is lost."""

    def __init__(self, line: Line, port: str) -> None:
        self.port = port
        self._wire = _Wire(line, port)
        self._packets = sdk.PacketHandler(0)
        self._owed_bytes = 0
        self.garbled = False
        """Whether the last request got bytes that were no valid reply."""

    @property
    def in_step(self) -> bool:
        """False while a late reply may still come, and be taken for the answer to the next request."""
        return self._owed_bytes == 0

    def allow_writes(self, allowed: bool) -> None:
        self._wire.writable = allowed

    def ping(self, servo_id: int) -> bool:
        self._packets.txPacket(self._wire, [0, 0, servo_id, 2, sdk.INST_PING, 0])
        return servo_id in self._replies([servo_id], 0, PATIENT_S)

    def read(self, ids: Sequence[int], addresses: range, timeout_s: float) -> dict[int, Reply]:
        """One attempt. A servo whose reply is missing or damaged is left out."""
        if len(ids) == 1:
            self._packets.readTx(self._wire, ids[0], addresses.start, len(addresses))
        else:
            self._packets.syncReadTx(self._wire, addresses.start, len(addresses), list(ids), len(ids))
        return self._replies(ids, len(addresses), timeout_s)

    def read_singly(self, ids: Sequence[int], addresses: range) -> dict[int, Reply]:
        """In a sync read each servo waits for the one before it, so only this shows which one is silent."""
        replies: dict[int, Reply] = {}
        for servo_id in ids:
            replies |= self.read([servo_id], addresses, PATIENT_S)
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

    def _replies(self, ids: Sequence[int], size: int, timeout_s: float) -> dict[int, Reply]:
        # Late replies come first, so waiting for them too and keeping the newest brings the bus back in step.
        wanted = len(ids) * (size + _PACKET_OVERHEAD) + self._owed_bytes
        received = self._wire.receive(wanted, timeout_s)
        replies, self.garbled = {}, False
        while not self._wire.isPacketTimeout():
            packet, result = self._packets.rxPacket(self._wire)
            if result != sdk.COMM_SUCCESS:
                self.garbled = True
            elif packet[sdk.PKT_ID] in ids and len(packet) == size + _PACKET_OVERHEAD:
                replies[packet[sdk.PKT_ID]] = Reply(packet[sdk.PKT_ERROR], bytes(packet[sdk.PKT_PARAMETER0 : -1]))
        self._owed_bytes = 0 if len(replies) == len(ids) else min(wanted - received, _MAX_OWED_BYTES)
        return replies


class _Wire:
    """Stands in for the SDK's PortHandler, which spins, keeps old input and times out by the wall clock."""

    def __init__(self, line: Line, port: str) -> None:
        self._line, self._port = line, port
        self._received = bytearray()
        self.writable = False

    @property
    def is_using(self) -> bool:
        """The SDK's busy flag sticks after an interrupted read, and would refuse the hold that follows."""
        return False

    @is_using.setter
    def is_using(self, busy: bool) -> None: ...

    def clearPort(self) -> None: ...

    def setPacketTimeout(self, size: int) -> None: ...

    def writePort(self, packet: list[int]) -> int | None:
        """Every byte for the servos passes here."""
        asks = packet[sdk.PKT_INSTRUCTION] in (sdk.INST_PING, sdk.INST_READ, sdk.INST_SYNC_READ)
        if not asks:
            self._check_write(packet[sdk.PKT_INSTRUCTION], packet[sdk.PKT_PARAMETER0 : -1])
        try:
            if asks:
                self._line.reset_input_buffer()
            return self._line.write(bytes(packet))
        except Exception as error:
            raise self._lost() from error

    def receive(self, size: int, timeout_s: float) -> int:
        """Block once for a whole batch of replies, which the SDK then parses from memory."""
        try:
            if self._line.timeout != timeout_s:
                self._line.timeout = timeout_s
            self._received = bytearray(self._line.read(size))
        except Exception as error:
            raise self._lost() from error
        return len(self._received)

    def readPort(self, size: int) -> bytearray:
        taken = self._received[: max(size, 0)]
        del self._received[: len(taken)]
        return taken

    def isPacketTimeout(self) -> bool:
        return not self._received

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
            raise RigFault(f"Refused to write to address {address}: firstlaw never changes a servo's stored settings.")

    def _lost(self) -> RigFault:
        """An unplugged port raises OSError, or on POSIX termios.error, which is not one."""
        return RigFault(f"The serial port {self._port} stopped working. Check the arm's USB cable.")


@contextmanager
def open_bus(port: str) -> Iterator[Bus]:
    """Take the port for this process alone. Closing it writes nothing, so a holding arm goes on holding."""
    try:
        line = serial.Serial(port, BAUD, timeout=PROMPT_S, write_timeout=1.0, exclusive=True)
    except Exception as error:
        raise RigFault(f"The serial port {port} {_why_not_opened(error)}") from error
    try:
        yield Bus(line, port)
    finally:
        with suppress(OSError):
            line.close()


def _why_not_opened(error: Exception) -> str:
    code = getattr(error, "errno", None)
    # Windows reports a port in use as access denied, and pyserial keeps only the text of that.
    if code in (errno.EAGAIN, errno.EBUSY) or (sys.platform == "win32" and "PermissionError" in str(error)):
        return "is in use. Close the other program that has it open."
    if code == errno.EACCES:
        return "is not open to this user. On Linux, run `sudo usermod -aG dialout $USER` and log in again."
    return "cannot be opened. Plug in the arm's USB cable, or run `firstlaw rig init` to find its port."
