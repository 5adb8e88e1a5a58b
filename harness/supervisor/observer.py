"""Taking pictures for the driver, the gate and the record."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from firstlaw.gate.pictures import sendable
from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder
from firstlaw.robots.frames import Cameras, Frames
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose

_SHORTEST_INTERVAL_S = 1.0
_INTERVAL_SHARE = 0.1
"""Of the time so far, so that an hour's stream keeps about 70 observations."""


class Observation(NamedTuple):
    joints: Pose
    tool_mm: tuple[float, float, float]
    wrist: bytes
    """A JPEG or PNG file, as is `fixed`."""
    fixed: bytes


class Observer:
    """Any thread may call it, and the cameras are called by one at a time."""

    def __init__(self, cameras: Cameras, record: Recorder, now_s: Callable[[], float]) -> None:
        self._cameras, self._record, self._now_s = cameras, record, now_s
        self._lock = threading.RLock()
        self._began_s = self._due_s = now_s()
        self._count = 0
        self.owed = True
        """The record lacks a picture of the arm as the last move left it."""

    @property
    def due(self) -> bool:
        return self._now_s() >= self._due_s

    def capture(self) -> Frames:
        with self._lock:
            return self._cameras.capture()

    def observe(self, pose: Pose, frames: Frames | None = None) -> Observation:
        """It is recorded after each move, and otherwise only now and then."""
        with self._lock:
            x, y, z = (round(float(metres) * 1000, 1) for metres in tool_position_m(pose))
            seen = Observation(pose, (x, y, z), *map(sendable, frames or self.capture()))
            if self.owed or self.due:
                self._save(seen)
            return seen

    def _save(self, seen: Observation) -> None:
        index, now_s = self._count, self._now_s()
        self._count, self.owed = index + 1, False
        self._due_s = now_s + max(_SHORTEST_INTERVAL_S, _INTERVAL_SHARE * (now_s - self._began_s))
        self._record.add(
            events.Observed(
                index=index,
                joints=seen.joints._asdict(),
                tool_mm=seen.tool_mm,
                wrist=self._record.save_picture(f"wrist_{index:03d}", seen.wrist),
                fixed=self._record.save_picture(f"fixed_{index:03d}", seen.fixed),
            )
        )
