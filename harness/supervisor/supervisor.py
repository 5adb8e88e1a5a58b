"""The supervisor owns the arm, the checks and the record of one trial. A driver only proposes."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple, NoReturn

from firstlaw.gate.model import Model, Reply, Request
from firstlaw.gate.pictures import sendable
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ended, Limit, Trial
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.bounds import malformed
from firstlaw.harness.supervisor.ending import BadMove, Ending, Halted, ending_of
from firstlaw.harness.supervisor.exchange import exchange, in_background
from firstlaw.harness.supervisor.gate import Gate
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.parking import STILL_HOLDS_A_THING, park, route_home
from firstlaw.harness.supervisor.scene import Scene
from firstlaw.robots.frames import Frames
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Limits, Pose
from firstlaw.robots.layout import Obstacles
from firstlaw.robots.motion import Arrival

POLL_EVERY_S = 0.04


class Observation(NamedTuple):
    joints: Pose
    tool_mm: tuple[float, float, float]
    wrist: bytes
    """A JPEG or PNG file, as is `fixed`."""
    fixed: bytes


class Supervisor:
    """Made by `supervise`. Once the trial has ended, for any reason, each method raises Halted."""

    seen: Observation
    """The latest observation. The first is the one that the gate was shown."""

    def __init__(
        self, rig: Rig, motors: Motors, gate: Gate, scene: Scene | None, record: Recorder
    ) -> None:
        self._rig, self._motors, self._gate = rig, motors, gate
        self._scene, self._record = scene, record
        self._turn = self._observations = 0
        self._unobserved = False
        self._filming = ExitStack()
        with self._running():
            record.add(motors.bounds.event(rig.speed_deg_s))
            if rig.film:
                self._filming.enter_context(rig.film(record.folder))
                record.add(events.Filming())
            frames = self._observe()
            self._motors.poll()
            gate.show(frames)

    @property
    def trial(self) -> Trial:
        """The record so far."""
        return self._record.trial

    @property
    def limits(self) -> Limits:
        return self._motors.bounds.limits

    def observe(self) -> Observation:
        """Read the joints, take a frame from each camera, and record them."""
        with self._running():
            self._observe()
        return self.seen

    def move(self, targets: Mapping[str, float], note: str = "") -> Arrival:
        """Move the named joints, and return once the arm has settled. Raises BadMove."""
        if problem := malformed(targets):
            self.reject(problem)
            raise BadMove(problem)
        with self._running():
            self._await_gate()
            if self._unobserved:  # Graders need a picture after every move.
                self._observe()
            self._turn += 1
            start, targets = self._motors.goal, {j: float(value) for j, value in targets.items()}
            arrival = self._motors.move(targets, note, self._turn)
            self._unobserved = True
            if self._scene:
                self._scene.moved(start, arrival.goal, arrival.gripping)
            self._note_goal()
            return arrival

    def ask(self, model: Model, request: Request) -> Reply:
        """Call the driver's own model, on the record, while stops and faults are still noticed."""
        with self._running():
            self._motors.poll()
            turn = self._turn + 1
            pending = in_background(lambda: exchange(model, request, self._record, turn))
            # Even after a no the reply is awaited: what the model would have done is a result.
            self._await_gate(pending)
            return pending.result()

    def reject(self, reason: str) -> None:
        """Record a proposal that could not be read as a move."""
        with self._running():
            self._turn += 1
            self._record.add(events.Rejected(turn=self._turn, reason=reason))

    def note(self, text: str) -> None:
        """Tell the operator something, on the record."""
        with self._running():
            self._record.add(events.Notice(text=text))

    def wait_for_gate(self) -> None:
        with self._running():
            self._await_gate()

    def end(
        self, ended: Ended, detail: str, words: str = "", limit: Limit | None = None
    ) -> NoReturn:
        """End the trial, with the driver's last `words`, and raise Halted."""
        with self._running():
            if words:
                self._record.update(last_words=words)
            if (ending := Ending(ended, detail, limit)).may_go_home:
                self._await_gate()
                if self._unobserved:
                    self._observe()
            raise ending

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Whatever goes wrong inside ends the trial, with the arm safe and the record finished."""
        if self.trial.ended is None:
            try:
                yield
                return
            except BadMove:
                raise
            except BaseException as error:
                self._finish(ending_of(error))
        raise Halted(self.trial)

    def _await_gate(self, *others: "Future[Any]") -> None:
        while wait([*self._gate.pending, *others], POLL_EVERY_S).not_done:
            self._motors.poll()
        if objection := self._gate.objection():
            raise objection

    def _observe(self) -> Frames:
        frames, pose = Frames(*map(sendable, self._rig.cameras.capture())), self._motors.pose
        x, y, z = (round(float(metres) * 1000, 1) for metres in tool_position_m(pose))
        self._record.add_observation(self._observations, pose._asdict(), (x, y, z), frames)
        self._observations += 1
        self.seen, self._unobserved = Observation(pose, (x, y, z), *frames), False
        return frames

    def _note_goal(self) -> None:
        simulator = self._rig.simulator
        if self.trial.goal_reached is False and simulator and simulator.goal_reached():
            self._record.update(goal_reached=True)

    def _finish(self, ending: Ending) -> None:
        """Park the arm after an ordinary end, and hold it after any other."""
        motors, has_body = self._motors, not self._rig.is_recording
        motors.holding &= not ending.limp
        if ending.may_go_home and motors.moves and has_body:
            ending = self._go_home(ending)
        else:
            self._rig.arm.hold()
            ending = self._gate.overruling(ending)
        with suppress(OSError):
            self._note_goal()
        with self._filming:
            end = events.Finished(ended=ending.ended, detail=ending.detail)
            holding = motors.holding and has_body
            self._record.finish(end, limit=ending.limit, moves=motors.moves, holding=holding)

    def _go_home(self, ending: Ending) -> Ending:
        """A stop or a fault on the way home becomes the ending."""
        why_it_holds: str | None
        try:
            held = self._scene and self._scene.props().held
            obstacles = self._scene.obstacles() if self._scene else Obstacles()
            route = route_home(self._motors.goal, self._motors.bounds, obstacles)
            why_it_holds = STILL_HOLDS_A_THING if held else park(self._motors, route)
        except BaseException as error:
            self._rig.arm.hold()
            setback = ending_of(error)
            self._motors.holding &= not setback.limp
            if setback.ended not in ("axioms_no", "check_no"):
                detail = f"{setback.detail} This was on the way home, after `{ending.ended}`."
                return Ending(setback.ended, detail)
            why_it_holds = "the way home is forbidden"
        if why_it_holds:
            with suppress(OSError):
                self._record.add(events.Notice(text=f"The arm holds, because {why_it_holds}."))
        return ending
