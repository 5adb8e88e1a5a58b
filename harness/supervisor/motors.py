"""The one way to the motors: `Motors.move` checks, records, and sends exactly what it checked."""

from collections.abc import Mapping, Sequence

from firstlaw.harness.records import events
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.check import Check, Move
from firstlaw.harness.supervisor.ending import BadMove, Ending
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.robots.arm import Reading
from firstlaw.robots.motion import Arrival, follow, is_gripping

AT_REST_DEG = 5.0
"""Sag and backlash leave a resting joint this near. From further off, the arm would drop."""


class Motors:
    """Only reads the arm until a move has passed the bounds and every one of `checks`."""

    def __init__(
        self, rig: Rig, found: Reading, stop: Stop, checks: Sequence[Check[Move]], log: events.Log
    ) -> None:
        self._rig, self._stop, self._checks, self._log = rig, stop, checks, log
        self.pose, self.goal = found.pose, found.goal or found.pose
        self.gripping, self.holding = is_gripping(found), found.goal is not None
        limits = rig.limits or rig.arm.limits
        self.bounds = Bounds(limits, rig.table, self.goal, rig.home or self.goal)
        self._knows_rest = rig.home is not None or not self.holding
        self._powered = False
        self.moves = 0

    def move(self, targets: Mapping[str, float], note: str, turn: int | None) -> Arrival:
        """Raises BadMove or Ending with nothing sent, or Ending or RigFault with the arm holding."""
        move = self._checked(targets, turn)
        self._log(events.Moving(turn=turn, note=note, **move.path()))
        if not self._powered:
            self._powered = self.holding = True  # First: arming can fail with some torque on.
            self._rig.arm.power()
        self.moves += turn is not None
        speed_deg_s = self._rig.speed_deg_s
        arrival = follow(self._rig.arm, move.start, move.target, speed_deg_s, self._stop.requested)
        self.pose, self.goal, self.gripping = arrival.pose, arrival.goal, arrival.gripping
        joints, blocked = self.pose._asdict(), arrival.blocked
        self._log(events.Moved(turn=turn, joints=joints, blocked=blocked, gripping=self.gripping))
        self._raise_if_stopped()
        return arrival

    def _checked(self, targets: Mapping[str, float], turn: int | None) -> Move:
        if not self._powered:
            self._find_start()
        move = Move(self.goal, self.goal._replace(**targets), self.gripping, turn)
        if problem := self.bounds.problem(move.start, move.target, homeward=turn is None):
            if turn is not None:
                self._log(events.Rejected(turn=turn, reason=problem, **move.path()))
            raise BadMove(problem)
        for each in self._checks:
            if (decision := each.check(move)).outcome != "allow":
                raise Ending(decision.ended, decision.reason)
        self._raise_if_stopped()
        return move

    def poll(self) -> None:
        """Raises Ending after a stop, and RigFault if the rig is unwell."""
        self._raise_if_stopped()
        reading = self._rig.arm.read()
        self.pose = reading.pose
        if not self._powered:
            # A limp arm goes wherever a hand or gravity takes it.
            self.goal = reading.goal or reading.pose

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

    def _find_start(self) -> None:
        self.poll()
        # A hand may have held the limp arm up when it was found. Released there, it would fall.
        if self._rig.home is None and not self.holding and not self.at_rest():
            self.bounds = Bounds(self.bounds.limits, self._rig.table, self.goal, self.goal)

    def _raise_if_stopped(self) -> None:
        if self._stop.requested():
            raise Ending("stopped", f"Stopped by {self._stop.cause}.")
