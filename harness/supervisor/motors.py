"""The one way to the motors: `Motors.move`, which checks, records and then sends exactly what it checked."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from firstlaw.harness.records import events
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.bounds import Bounds
from firstlaw.harness.supervisor.ending import BadCall, Ending
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.robots.clearance import gaps_m
from firstlaw.robots.geometry import sweep
from firstlaw.robots.homing import routes_home
from firstlaw.robots.joints import JOINTS, Pose
from firstlaw.robots.layout import Box
from firstlaw.robots.motion import Arrival, follow, is_gripping

Judge = Callable[[Pose, Pose, int | None], None]
"""Given a move's start, target and turn, raises Ending if the move is forbidden."""

AT_REST_DEG = 5.0
"""Sag and backlash leave a resting joint this near. From further off, the arm would drop."""


class Motors:
    """Reads the arm from the start, and moves it only after `allow`."""

    def __init__(
        self,
        rig: Rig,
        stop: Stop,
        log: Callable[[events.Event], None] = lambda event: None,
        judge: Judge = lambda start, target, turn: None,
    ) -> None:
        self._rig, self._stop, self._log, self._judge = rig, stop, log, judge
        found = rig.arm.read()
        self.pose, self.goal, self.gripping = (
            found.pose,
            found.goal or found.pose,
            is_gripping(found),
        )
        self.bounds = Bounds(
            rig.limits or rig.arm.limits, rig.table, self.goal, rig.home or self.goal
        )
        self.holding = found.goal is not None
        self.moves = 0
        self._may_release = rig.home is not None or not self.holding
        self._allowed = self._powered = False

    def allow(self) -> None:
        """The gate has passed."""
        self._allowed = True

    def watch(self) -> None:
        """Raises Ending after a stop, and RigFault if the rig is unwell."""
        self._raise_if_stopped()
        reading = self._rig.arm.read()
        self.pose = reading.pose
        if not self._powered:
            # A limp arm goes wherever a hand or gravity takes it.
            self.goal = reading.goal or reading.pose

    def move(self, targets: Mapping[str, float], note: str, turn: int | None) -> Arrival:
        """Raises BadCall or Ending with nothing sent, or Ending or RigFault with the arm holding."""
        if not self._allowed:
            raise Ending("error", "A move was asked for before the gate passed.")
        if not self._powered:
            self.watch()
            self._rest_where_it_lies()
        start, target = self.goal, self.goal._replace(**targets)
        if problem := self.bounds.problem(start, target, homeward=turn is None):
            raise BadCall(problem, start._asdict(), target._asdict())
        self._judge(start, target, turn)
        self._raise_if_stopped()
        self._log(
            events.Moving(turn=turn, note=note, start=start._asdict(), target=target._asdict())
        )
        if not self._powered:
            self._powered = self.holding = (
                True  # First, since arming can fail with some servos under torque.
            )
            self._rig.arm.power()
        self.moves += turn is not None
        arrival = follow(self._rig.arm, start, target, self._rig.speed_deg_s, self._stop.requested)
        self.pose, self.goal, self.gripping = arrival.pose, arrival.goal, arrival.gripping
        joints = arrival.pose._asdict()
        self._log(
            events.Moved(
                turn=turn, joints=joints, blocked=arrival.blocked, gripping=arrival.gripping
            )
        )
        self._raise_if_stopped()
        return arrival

    def go_home(self, props: Iterable[Box] = ()) -> str | None:
        """Return to rest, clear of `props` where possible, and release there. Otherwise say why the arm holds."""
        if self.gripping:
            return "something is still in the gripper"
        route = self._route_home(list(props))
        if route is None:
            return "no clear way home was found"
        for previous, pose in pairwise([self.goal, *route]):
            changes = {
                joint: new
                for joint, old, new in zip(JOINTS, previous, pose, strict=True)
                if new != old
            }
            try:
                arrival = self.move(changes, "Going home.", None)
            except BadCall as problem:
                return f"the way home is not clear ({problem})"
            if arrival.gripping:
                return "the gripper closed on something on the way home"
            if arrival.blocked and not (pose is route[-1] and self._at_rest()):
                return f"{' and '.join(arrival.blocked)} met an obstacle on the way home"
        if not self._may_release:
            return "it was found holding, and the rig has no `home`"
        if not self._at_rest():
            return "it did not quite reach its rest pose"
        self._rig.arm.release()
        self._powered = self.holding = False
        return None

    def _route_home(self, props: list[Box]) -> list[Pose] | None:
        clear = [
            route
            for route in routes_home(self.goal, self.bounds.rest, self.bounds.limits)
            if not any(
                self.bounds.problem(*leg, homeward=True) for leg in pairwise([self.goal, *route])
            )
        ]
        return min(clear, key=lambda route: _props_met([self.goal, *route], props), default=None)

    def _rest_where_it_lies(self) -> None:
        """A hand may have been holding the limp arm up when it was found, and it would fall if released there."""
        if self._rig.home is None and not self.holding and not self._at_rest():
            self.bounds = Bounds(self.bounds.limits, self._rig.table, self.goal, self.goal)

    def _at_rest(self) -> bool:
        pairs = zip(self.pose[:-1], self.bounds.rest[:-1], strict=True)
        return all(abs(at - rest) <= AT_REST_DEG for at, rest in pairs)

    def _raise_if_stopped(self) -> None:
        if self._stop.requested():
            raise Ending("stopped", f"Stopped by {self._stop.cause}.")


def _props_met(poses: list[Pose], props: list[Box]) -> int:
    legs = [sweep(*leg, step_m=0.01).boxes for leg in pairwise(poses)] if props else []
    return sum(any((gaps_m(leg, prop, 0) < 0).any() for leg in legs) for prop in props)
