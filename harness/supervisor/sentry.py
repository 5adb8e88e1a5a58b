"""Whether the arm may move now: the gate has passed the scene, and the scene is still that one."""

from dataclasses import dataclass

from firstlaw.gate.pictures import sendable
from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.check import ALLOW, Decision, Move, error
from firstlaw.harness.supervisor.ending import Ending
from firstlaw.harness.supervisor.gate import Gate
from firstlaw.harness.supervisor.lookout import Lookout
from firstlaw.harness.supervisor.observer import Observer
from firstlaw.harness.supervisor.scene import Scene
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Frames, decode_image, is_black
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Obstacles

SETTLE_WITHIN_S = 20.0
MAX_CHANGES_IN_A_ROW = 5
CALM_S = 30.0
"""After this long without a change, the count starts again."""
_CAMERA_MOVED = (
    "The fixed camera has moved, so the gate no longer knows where things are. "
    "Place it again with `firstlaw rig teach`."
)


@dataclass
class Sentry:
    """Shows the gate the scene, and shows it again after each change that the lookout sees."""

    rig: Rig
    gate: Gate
    lookout: Lookout | None
    observer: Observer
    scene: Scene | None
    record: Recorder
    holds: bool
    """False in shadow mode, where the arm waits only for the first answers."""
    askings: int = 0
    expects_changes: bool = False
    """A person is resetting the table, so no limit applies to how long or how often it changes."""
    _first_passed: bool = False
    _passed_at_s: float | None = None
    _unsettled_since_s: float | None = None
    _changes_in_a_row: int = 0
    _remembered: object = None

    @property
    def open(self) -> bool:
        if not self.holds:
            return self._first_passed
        return self.gate.passed and (self.lookout is None or self.lookout.unchanged)

    def interrupted(self) -> bool:
        return not self.open

    def check(self, move: Move) -> Decision:
        return (
            ALLOW if self._first_passed else error("A move was asked for before the gate passed.")
        )

    def show(self, frames: Frames, pose: Pose) -> None:
        looks_live = self.gate.checks and not self.rig.is_recording
        if looks_live and any(is_black(decode_image(frame)) for frame in frames):
            raise RigFault("A camera gave a black picture. Uncover it, and light the table.")
        if self.lookout and self.rig.check_camera and not self.askings:
            self.rig.check_camera(frames, pose)
        self.askings += 1
        self._passed_at_s = self._unsettled_since_s = None
        self.gate.show(Frames(*map(sendable, frames)))
        if self.lookout:
            self.lookout.begin(frames.fixed, pose)

    def poll(self, pose: Pose) -> Ending | None:
        """Call it often while the arm is still. Returns why the trial must end, if it must."""
        if (objection := self.gate.poll()) or not self.gate.passed:
            return objection
        now_s, self._first_passed = self.rig.now_s(), True
        if self._passed_at_s is None:
            self._passed_at_s = now_s
        if not (self.lookout and self.lookout.changed):
            return None
        if self._unsettled_since_s is None:
            self._unsettled_since_s = now_s
            calm = now_s - self._passed_at_s > CALM_S
            self._changes_in_a_row = 1 if calm else self._changes_in_a_row + 1
        if self.expects_changes:
            self._unsettled_since_s, self._changes_in_a_row = now_s, 0
        if self._changes_in_a_row > MAX_CHANGES_IN_A_ROW:
            return self._limit(f"The scene changed {self._changes_in_a_row} times in a row.")
        if self.lookout.still and self.lookout.camera_moved:
            return Ending("error", _CAMERA_MOVED) if self.holds else None
        if self.lookout.still:
            self._ask_again(self.lookout, pose)
        elif now_s - self._unsettled_since_s > SETTLE_WITHIN_S:
            return self._limit(f"The scene did not settle within {SETTLE_WITHIN_S:g} s.")
        return None

    def obstacles(self) -> Obstacles:
        if self.scene is None:
            return Obstacles()
        return self.scene.obstacles()._replace(held=list(self.scene.props().held))

    def remember(self) -> None:
        """Save the scene after each asking, grasp and release, since a trial may be killed."""
        if self.rig.remember:
            state = self.askings, list(self.scene.props().held) if self.scene else []
            if state != self._remembered:
                self._remembered = state
                self.rig.remember(self.obstacles())

    def _limit(self, detail: str) -> Ending | None:
        return Ending("limit", detail, "scene") if self.holds else None

    def _ask_again(self, lookout: Lookout, pose: Pose) -> None:
        if self.scene:
            self.scene.forget(lookout.emptied)
        frames = self.observer.capture()
        wrist, fixed = (
            self.record.save_picture(f"{camera}_again_{self.askings:03d}", sendable(picture))
            for camera, picture in frames._asdict().items()
        )
        self.record.add(events.AskedAgain(wrist=wrist, fixed=fixed))
        self.show(frames, pose)
