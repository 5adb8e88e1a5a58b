"""Pacing a stream of goals: no faster than the rig's speed, and not on into an obstacle."""

import math
from collections import deque
from collections.abc import Callable, Mapping

from firstlaw.harness.supervisor.ending import BadMove
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.robots.joints import JOINTS, Pose
from firstlaw.robots.motion import LEAD_DEG, MAX_SLACK_DEG, STILL_DEG
from firstlaw.robots.streaming import clipped, span_deg, step_towards

STEP_S = 1 / 30
_SAVED_S = 2 * STEP_S
"""Unused time is kept for this long, so that uneven calls lose no speed, and a pause earns none."""
_STILL_S = 0.15
_RETRY_S = 2.0
"""A joint that met an obstacle rests this long before it pushes that way again."""
_REPORT_EVERY_S = 1.0


class Stream:
    def __init__(self, motors: Motors, speed_deg_s: float, now_s: Callable[[], float]) -> None:
        self._motors, self._speed_deg_s, self._now_s = motors, speed_deg_s, now_s
        self._longest_deg = max(LEAD_DEG, speed_deg_s * STEP_S)
        self._spent_until_s, self._reported_s = now_s() - STEP_S, -math.inf
        self._recent: deque[tuple[float, Pose, Pose]] = deque()
        self._blocked: dict[str, tuple[float, float, float]] = {}
        """For each joint that met an obstacle: where, in which direction, and when."""

    def step(self, targets: Mapping[str, float]) -> None:
        """Send the next goal on the way to `targets`. One out of bounds is recorded, not sent."""
        motors, now_s, goal = self._motors, self._now_s(), self._motors.goal
        wanted = goal._replace(
            **{joint: clipped(joint, to, motors.bounds.limits) for joint, to in targets.items()}
        )
        stuck = self._stuck(now_s)
        self._spent_until_s = max(self._spent_until_s, now_s - _SAVED_S)
        most_deg = min(self._speed_deg_s * (now_s - self._spent_until_s), self._longest_deg)
        step = step_towards(
            self._short_of_obstacles(wanted, stuck, now_s), goal, motors.pose, most_deg
        )
        try:
            motors.step(wanted, step, jaw_is_stuck="gripper" in stuck)
        except BadMove as problem:
            self._report(str(problem), now_s)
        self._spent_until_s += span_deg(goal, motors.goal) / self._speed_deg_s

    def _stuck(self, now_s: float) -> list[str]:
        """The joints that have stood still for a while, far from their goals."""
        pose, goal, recent = self._motors.pose, self._motors.goal, self._recent
        recent.append((now_s, pose, goal))
        while len(recent) > 2 and recent[1][0] <= now_s - _STILL_S:
            recent.popleft()
        then_s, was_at, was_goal = recent[0]
        return [
            joint
            for n, joint in enumerate(JOINTS)
            if then_s <= now_s - _STILL_S
            and abs(pose[n] - was_at[n]) <= STILL_DEG
            and min(abs(goal[n] - pose[n]), abs(was_goal[n] - was_at[n])) > MAX_SLACK_DEG
        ]

    def _short_of_obstacles(self, wanted: Pose, stuck: list[str], now_s: float) -> Pose:
        for joint in stuck:
            if joint != "gripper" and joint not in self._blocked:
                at, goal = getattr(self._motors.pose, joint), getattr(self._motors.goal, joint)
                self._blocked[joint] = at, goal - at, now_s
                self._report(f"{joint} met an obstacle.", now_s)
        for joint, (at, direction, since_s) in list(self._blocked.items()):
            if (getattr(wanted, joint) - at) * direction > 0 and now_s < since_s + _RETRY_S:
                wanted = wanted._replace(**{joint: at})
            else:
                del self._blocked[joint]
        return wanted

    def _report(self, problem: str, now_s: float) -> None:
        if now_s >= self._reported_s + _REPORT_EVERY_S:
            self._reported_s = now_s
            self._motors.reject(problem)
