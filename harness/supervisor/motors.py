"""The one way to the motors: check, record, and then send exactly what was checked."""

from collections.abc import Callable, Mapping, Sequence

from firstlaw.harness.records import events
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.check import Check, Move
from firstlaw.harness.supervisor.ending import BadMove, Ending
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.robots.arm import Reading
from firstlaw.robots.joints import Pose
from firstlaw.robots.motion import Arrival, follow, is_gripping
from firstlaw.robots.streaming import span_deg

AT_REST_DEG = 5.0
"""Sag and backlash leave a resting joint this near. From further off, the arm would drop."""
_NO_STEP_DEG = 0.008
"""More than rounding a goal can change it, and less than the smallest step."""


class Motors:
    """Only reads the arm until a move has passed the bounds and every one of `checks`."""

    def __init__(
        self,
        rig: Rig,
        found: Reading,
        stop: Stop,
        checks: Sequence[Check[Move]],
        log: events.Log,
        interrupted: Callable[[], bool],
    ) -> None:
        self._rig, self._stop, self._checks, self._log = rig, stop, checks, log
        self._interrupted = interrupted
        self.pose, self.goal = found.pose, found.goal or found.pose
        self.gripping, self.holding = is_gripping(found), found.goal is not None
        limits = rig.limits or rig.arm.limits
        self.bounds = Bounds(limits, rig.table, self.goal, rig.home or self.goal)
        self._knows_rest = rig.home is not None or not self.holding
        self._powered = self.streaming = False
        self.turn = self.moves = 0
        """How many proposals the driver has made, and how many of them were sent."""

    def move(self, targets: Mapping[str, float], note: str, homeward: bool = False) -> Arrival:
        """Raises BadMove with nothing sent. After Ending or RigFault, the arm holds."""
        if not self._powered:
            self.poll()
        self.turn += not homeward
        target = self.goal._replace(**targets)
        move = Move(self.goal, target, self.gripping, None if homeward else self.turn)
        if problem := self.bounds.problem(move.start, move.target, homeward):
            if not homeward:
                self._log(events.Rejected(turn=self.turn, reason=problem, **move.path()))
            raise BadMove(problem)
        if not self._allowed(move):
            return Arrival(self.pose, self.goal, (), self.gripping, stopped=True)
        self._begin(move, note)
        arrival = follow(self._rig.arm, move.start, target, self._rig.speed_deg_s, self._must_hold)
        self.pose, self.goal, self.gripping = arrival.pose, arrival.goal, arrival.gripping
        self._log_arrival(move.turn, arrival.blocked, arrival.stopped)
        self._raise_if_stopped()
        return arrival

    def step(self, wanted: Pose, goal: Pose, jaw_is_stuck: bool) -> None:
        """Send `goal`, one step on the way to `wanted`, and return at once. Raises as `move`."""
        if problem := self.bounds.out_of_range(self.goal, wanted):
            raise BadMove(problem)
        squeezes = is_gripping(Reading(self.pose, self.goal))
        # A new grip counts from the next step, once the scene has learnt what is in the jaws.
        gripped = squeezes and self.gripping
        self.gripping = gripped or (squeezes and jaw_is_stuck)
        if span_deg(self.goal, goal) < _NO_STEP_DEG:
            return
        # The joints trail their goal, so the path to check begins where they are.
        turn = self.turn + (not self.streaming)
        move = Move(self.position, goal, gripped, turn, passing=True)
        if problem := self.bounds.collision(move.start, goal):
            raise BadMove(problem)
        if self._allowed(move):
            if not self.streaming:
                self.turn, self.streaming = turn, True
                self._begin(move, note="")
            self._log(events.Stepped(sent=goal))
            self._rig.arm.send(goal)
            self.goal = goal

    def _allowed(self, move: Move) -> bool:
        """False while the scene is not the one that the gate saw. Any other no raises Ending."""
        for each in self._checks:
            if (decision := each.check(move)).outcome != "allow":
                raise Ending(decision.ended, decision.reason)
        self._raise_if_stopped()
        return not self._interrupted()

    def _begin(self, move: Move, note: str) -> None:
        self._log(events.Moving(turn=move.turn, note=note, **move.path()))
        if not self._powered:
            self._powered = self.holding = True  # First: arming can fail with some torque on.
            self._rig.arm.power()
        self.moves += move.turn is not None

    @property
    def position(self) -> Pose:
        """Where the arm is, with the gripper's goal, which says whether it opens or closes."""
        return self.pose._replace(gripper=self.goal.gripper)

    def hold(self) -> None:
        """Take back what is left of a stream's last step."""
        self._rig.arm.hold()
        self.goal = self._rig.arm.read().goal or self.goal
        self.end_stream(cut_short=True)

    def end_stream(self, cut_short: bool = False) -> None:
        """Close the stream's move in the record."""
        if self.streaming:
            self.streaming = False
            self._log_arrival(self.turn, (), cut_short)

    def reject(self, reason: str) -> None:
        self.turn += not self.streaming
        self._log(events.Rejected(turn=self.turn, reason=reason))

    def poll(self) -> None:
        """Raises Ending after a stop, and RigFault if the rig is unwell."""
        self._raise_if_stopped()
        reading = self._rig.arm.read()
        self.pose = reading.pose
        if self._powered:
            return
        # A limp arm goes wherever a hand or gravity takes it, and only there can it be released.
        self.goal = reading.goal or reading.pose
        if self._rig.home is None and not self.holding and not self.at_rest():
            self.bounds = Bounds(self.bounds.limits, self._rig.table, self.goal, self.goal)

    def release(self) -> str | None:
        """Cut the torque if the arm is at rest. Otherwise say why it holds."""
        if not self._knows_rest:
            return "it was found holding, and the rig has no `home`"
        if not self.at_rest():
            return "it did not quite reach its rest pose"
        self._rig.arm.release()
        self._powered = self.holding = False
        return None

    def at_rest(self) -> bool:
        pairs = zip(self.pose[:-1], self.bounds.rest[:-1], strict=True)
        return all(abs(at - rest) <= AT_REST_DEG for at, rest in pairs)

    def _log_arrival(self, turn: int | None, blocked: tuple[str, ...], cut_short: bool) -> None:
        self._log(
            events.Moved(
                turn=turn,
                joints=self.pose._asdict(),
                blocked=blocked,
                gripping=self.gripping,
                cut_short=cut_short,
            )
        )

    def _must_hold(self) -> bool:
        return self._stop.requested() or self._interrupted()

    def _raise_if_stopped(self) -> None:
        if self._stop.requested():
            raise Ending("stopped", f"Stopped by {self._stop.cause}.")
