"""The watch layer: showing the fixed camera's frames to a `Watch` for as long as a trial runs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

from firstlaw.gate.interruptible import in_background
from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.rigs.rig import Rig
from firstlaw.robots.arm import Arm, Reading
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Frames, Image, LiveCameras, decode_image, encode_jpeg
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Box
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.outlines import draw_outlines
from firstlaw.robots.seeing.watch import Watch

STILL_S = 0.5
BLIND_S = 2.0
"""Longer than this without a look is a fault."""
_LIVE_EVERY_S = 0.02
_CAPTURE_EVERY_S = 0.1


@dataclass
class _Vigil:
    """Watching one scene that the gate was shown."""

    watch: Watch
    image: Image | None
    """The last one looked at."""
    looked_at_s: float
    has_looked: bool = False
    changed: bool = False


class Lookout:
    """Looks from a thread of its own or, where time is simulated, at each reading of the arm."""

    def __init__(
        self, rig: Rig, camera: CameraPose, capture: Callable[[], Frames], record: Recorder
    ) -> None:
        self._rig, self._camera, self._capture, self._record = rig, camera, capture, record
        self._live = rig.cameras if isinstance(rig.cameras, LiveCameras) else None
        self._vigil: _Vigil | None = None
        self._thread: Future[None] | None = None
        self._closed = threading.Event()
        self._read_at_s = -1.0
        self.camera_moved = False

    @property
    def changed(self) -> bool:
        """Stays true until the next `begin`, even if the thing leaves again."""
        return self._vigil is not None and self._vigil.changed

    @property
    def unchanged(self) -> bool:
        return self._vigil is not None and self._vigil.has_looked and not self._vigil.changed

    @property
    def still(self) -> bool:
        return self._vigil is not None and self._vigil.watch.still_s >= STILL_S

    def emptied(self, place: Box) -> bool:
        return self._vigil is not None and self._vigil.watch.emptied(place)

    def begin(self, fixed: bytes, pose: Pose) -> None:
        """Compare with this frame from now on."""
        image = decode_image(fixed)
        height, width = image.shape[:2]
        if abs(self._camera.resized(width).size_px[1] - height) > 1:
            raise RigFault(
                f"The fixed camera gives {width}x{height} pictures, but its camera_pose is for "
                "another shape. Give its size_px as (width, height)."
            )
        watch = Watch(self._camera, self._rig.table, image, pose)
        self._vigil = _Vigil(watch, None, self._rig.now_s())
        if self._rig.clock:
            self._look(self._vigil)
        elif self._thread is None:
            self._thread = in_background(self._keep_looking)

    def follow(self, pose: Pose) -> None:
        """Note a reading of the arm. Raises RigFault if the watch cannot see."""
        if not (vigil := self._vigil) or self._closed.is_set():
            return
        now_s, read_at_s = self._rig.now_s(), self._read_at_s
        self._read_at_s = now_s
        vigil.watch.follow(pose, now_s)
        if self._thread is None:
            if now_s == read_at_s or now_s - vigil.looked_at_s > _CAPTURE_EVERY_S - 1e-6:
                self._look(vigil)
        elif self._thread.done():
            self._thread.result()
        if now_s > vigil.looked_at_s + BLIND_S:
            raise RigFault(f"The fixed camera gave the watch no frame for {BLIND_S:g} s.")

    def close(self) -> None:
        self._closed.set()
        if self._thread:  # Python aborts if it exits while a thread is inside OpenCV.
            wait([self._thread], BLIND_S)

    def _keep_looking(self) -> None:
        while self._vigil and not self._closed.is_set():
            self._look(self._vigil)
            self._closed.wait(_LIVE_EVERY_S if self._live else _CAPTURE_EVERY_S)

    def _look(self, vigil: _Vigil) -> None:
        image = self._live.latest_fixed() if self._live else decode_image(self._capture().fixed)
        if image is None and not self._rig.clock:
            return  # Only a simulator knows, without a frame, that nothing has changed.
        now_s = self._rig.now_s()
        # An old frame shows the arm in an old pose. It is only good for timing the stillness.
        if image is not None and (image is not vigil.image or vigil.changed):
            vigil.image = image
            change = vigil.watch.look(image, now_s)
            if change and not vigil.changed:
                vigil.changed = True
                drawn = encode_jpeg(draw_outlines(image, [("change", change.outline_px)]))
                name = f"change_{self._record.trial.gate.changes + 1:03d}"
                self._record.add(events.Changed(picture=self._record.save_picture(name, drawn)))
            self.camera_moved = bool(change and change.camera_moved)
        vigil.looked_at_s, vigil.has_looked = now_s, True


class FollowedArm:
    """An arm whose every reading also reaches the lookout."""

    def __init__(self, arm: Arm, lookout: Lookout) -> None:
        self._arm, self._lookout = arm, lookout

    def read(self) -> Reading:
        reading = self._arm.read()
        self._lookout.follow(reading.pose)
        return reading

    def __getattr__(self, name: str) -> Any:
        return getattr(self._arm, name)
