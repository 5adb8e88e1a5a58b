"""The supervisor owns the arm, the checks and the record of one trial. A driver only proposes."""

import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

from firstlaw.gate.interruptible import in_background
from firstlaw.gate.model import Model, Reply, Request
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ended, Limit, Trial
from firstlaw.harness.supervisor.bounds import malformed
from firstlaw.harness.supervisor.ending import BadMove, Ending, Halted
from firstlaw.harness.supervisor.exchange import exchange
from firstlaw.harness.supervisor.finish import finish, note_goal
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.observer import Observation
from firstlaw.harness.supervisor.sentry import Sentry
from firstlaw.harness.supervisor.stream import STEP_S, Stream
from firstlaw.robots.joints import Limits, Pose
from firstlaw.robots.motion import Arrival

Targets = Mapping[str, float] | Pose

POLL_EVERY_S = 0.04
_DROPPED = "A move was dropped, because the scene had changed since it was proposed."


class Supervisor:
    """Made by `supervise`. Once the trial has ended, for any reason, each method raises Halted."""

    seen: Observation
    """The latest observation. The first is the one that the gate was shown."""

    def __init__(self, motors: Motors, sentry: Sentry) -> None:
        self._motors, self._sentry = motors, sentry
        self._rig, self._record, self._observer = sentry.rig, sentry.record, sentry.observer
        self._stream = Stream(motors, self._rig.speed_deg_s, self._rig.now_s)
        self._lock = threading.RLock()
        self._filming = ExitStack()
        self._followed, self._followed_grip = motors.position, motors.gripping
        self._follows_stream = False
        self._stepping = False
        """The arm may still be on its way to a stream's last goal."""
        self._asking_known = 1
        self._polled_at_s = time.monotonic()
        self._picture: Future[Observation] | None = None
        with self._running():
            self._begin()
        in_background(self._poll_between_calls)

    @property
    def trial(self) -> Trial:
        """The record so far."""
        return self._record.trial

    @property
    def limits(self) -> Limits:
        return self._motors.bounds.limits

    def joints(self) -> Pose:
        """Where the joints are now. Quicker than `observe`."""
        with self._running():
            self._tend()
            return self._motors.pose

    def observe(self) -> Observation:
        """Read the joints, and take a fresh frame from each camera."""
        with self._running():
            if self._sentry.open:
                self._asking_known = self._sentry.askings
            if not self._observer.owed:  # Otherwise a move has just read them.
                self._tend()
            self.seen = self._observer.observe(self._motors.pose)
            return self.seen

    def move(self, targets: Targets, note: str = "") -> Arrival:
        """Move the named joints, and return once the arm has settled. Raises BadMove.

        If the scene changes, the move is cut short: the result is `stopped`, and comes once the
        gate has passed the new scene.
        """
        with self._running():
            targets, motors = self._validated(targets), self._motors
            self._settle()
            self._await_gate()
            if self._sentry.holds and self._sentry.askings > self._asking_known:
                motors.turn += 1
                self._record.add(events.Notice(text=_DROPPED))
                arrival = Arrival(motors.pose, motors.goal, (), motors.gripping, stopped=True)
            else:
                self._prepare(stream=False)
                self._followed = motors.goal
                arrival = motors.move(targets, note)
                self._follow(arrival.goal)
            self._observer.owed = True
            if arrival.stopped:
                self._await_gate()
            self._asking_known = self._sentry.askings
            return arrival

    def send(self, targets: Targets) -> Pose:
        """One step of a stream. Returns at once, with the goal that the motors now hold.

        Nothing is sent for a step that would collide or is far out of range, or while the gate
        looks at a changed scene. Raises BadMove only for what is not a joint and a number.
        """
        with self._running():
            targets, motors = self._validated(targets), self._motors
            if objection := self._poll():
                raise objection
            if self._sentry.open:
                self._asking_known = self._sentry.askings
                self._prepare(stream=True)
                self._stream.step(targets)
                self._stepping = motors.moves > 0
            if self._rig.clock:
                self._rig.arm.wait(STEP_S)
            if motors.streaming and self._observer.due:
                self._take_picture_of_stream()
            return motors.goal

    def ask(self, model: Model, request: Request) -> Reply:
        """Call the driver's own model, on the record, while stops and faults are still noticed."""
        with self._running():
            self._motors.poll()
            turn = self._motors.turn + 1
            pending = in_background(lambda: exchange(model, request, self._record, turn))
            # Even after a no the reply is awaited: what the model would have done is a result.
            self._await_gate(pending)
            return pending.result()

    def reject(self, reason: str) -> None:
        """Record a proposal that could not be read as a move."""
        with self._running():
            self._motors.reject(reason)

    def note(self, text: str) -> None:
        """Tell the operator something, on the record."""
        with self._running():
            self._record.add(events.Notice(text=text))

    def expect_changes(self, expected: bool) -> None:
        """While a person resets the table, changes still hold the arm, but never reach a limit."""
        self._sentry.expects_changes = expected

    def wait_for_gate(self) -> None:
        with self._running():
            self._await_gate()

    def end(
        self,
        ended: Ended,
        detail: str,
        words: str = "",
        limit: Limit | None = None,
        hold: bool = False,
    ) -> NoReturn:
        """End the trial with the driver's last `words`, and raise Halted. `hold` skips parking."""
        with self._running():
            if words:
                self._record.update(last_words=words)
            if (ending := Ending(ended, detail, limit)).may_go_home:
                self._settle()
                self._await_answers()
            ending.hold = hold
            raise ending

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Whatever goes wrong inside ends the trial, with the arm safe and the record finished."""
        with self._lock:
            if self.trial.ended is None:
                try:
                    yield
                    return
                except BadMove:
                    raise
                except BaseException as error:
                    with self._filming:
                        finish(error, self._motors, self._sentry)
        raise Halted(self.trial)

    def _begin(self) -> None:
        self._record.add(self._motors.bounds.event(self._rig.speed_deg_s))
        if self._rig.film:
            self._filming.enter_context(self._rig.film(self._record.folder))
            self._record.add(events.Filming())
        frames = self._observer.capture()
        self.seen = self._observer.observe(self._motors.pose, frames)
        self._motors.poll()
        self._sentry.show(frames, self._motors.pose)

    def _validated(self, targets: Targets) -> dict[str, float]:
        targets = targets._asdict() if isinstance(targets, Pose) else targets
        if problem := malformed(targets):
            self._motors.reject(problem)
            raise BadMove(problem)
        return {joint: float(value) for joint, value in targets.items()}

    def _poll(self) -> Ending | None:
        """Read the arm and tend the gate. Returns the gate's objection, and raises any other."""
        self._polled_at_s = time.monotonic()
        self._motors.poll()
        if self._stepping:
            if not self._sentry.open:
                self._stepping = False
                self._motors.hold()
            self._follow(self._motors.position)
        return self._sentry.poll(self._motors.pose)

    def _tend(self) -> None:
        """Before the first move an objection can wait for the driver's first proposal."""
        if (objection := self._poll()) and self._motors.moves:
            raise objection

    def _poll_between_calls(self) -> None:
        """While the driver is busy or has crashed, a stop, a fault or a change still counts."""
        with suppress(Halted):
            while True:
                time.sleep(max(self._polled_at_s + POLL_EVERY_S - time.monotonic(), 0.005))
                with self._running():
                    if time.monotonic() >= self._polled_at_s + POLL_EVERY_S:
                        self._tend()

    def _await_gate(self, *others: "Future[Any]") -> None:
        objection = self._sentry.poll(self._motors.pose)
        while not ((objection or self._sentry.open) and all(each.done() for each in others)):
            if busy := [each for each in (*self._sentry.gate.pending, *others) if not each.done()]:
                if not wait(busy, POLL_EVERY_S).not_done and not (objection or self._rig.clock):
                    objection = self._sentry.poll(self._motors.pose)  # No reading delays the move.
                    continue
            elif self._sentry.gate.passed:
                self._rig.arm.wait(POLL_EVERY_S)
            latest = self._poll()
            objection = objection or latest
        if objection:
            raise objection

    def _await_answers(self) -> None:
        """Unlike `_await_gate`, this does not ask again about a scene that has changed."""
        while wait(self._sentry.gate.pending, POLL_EVERY_S).not_done:
            self._motors.poll()
        if objection := self._sentry.gate.poll():
            raise objection

    def _settle(self) -> None:
        """Let a stream's last step arrive, and give the record its picture of the last move."""
        if self._stepping:
            for _ in range(round(0.2 / POLL_EVERY_S)):
                self._rig.arm.wait(POLL_EVERY_S)
                self._poll()
            self._motors.end_stream()
            self._stepping, self._observer.owed = False, True
        if self._observer.owed:
            self.seen = self._observer.observe(self._motors.pose)

    def _take_picture_of_stream(self) -> None:
        """Real cameras take a frame's time to answer, which a step cannot spare."""
        pose = self._motors.pose
        if self._picture:
            if not self._picture.done():
                return
            self._picture.result()
        self._motors.end_stream()
        self._picture = in_background(lambda: self._observer.observe(pose))
        if self._rig.clock:
            self._picture.result()

    def _prepare(self, stream: bool) -> None:
        """A move is followed by its goals, and a stream by the joints, which sag below those."""
        motors, scene = self._motors, self._sentry.scene
        if scene and stream != self._follows_stream:
            poses = motors.goal, motors.position
            scene.restate(*(poses if stream else poses[::-1]))
        self._follows_stream = stream
        if self._rig.simulator:
            self._rig.simulator.begin_move(motors.moves + (not motors.streaming))

    def _follow(self, position: Pose) -> None:
        """Tell the scene how the arm has moved. A stream may find its grip while standing still."""
        scene, gripping = self._sentry.scene, self._motors.gripping
        if scene and (position, gripping) != (self._followed, self._followed_grip):
            scene.moved(self._followed, position, gripping)
        self._followed, self._followed_grip = position, gripping
        self._sentry.remember()
        note_goal(self._rig, self._record)
