"""What every Arm must do. Inherit ArmContract with a fixture `arm`: limp, folded and free."""

import pytest
from pytest import approx

from firstlaw.robots.errors import RigFault
from firstlaw.robots.motion import follow


def never():
    return False


def move(arm, speed_deg_s=45, stopped=never, **targets):
    start = arm.read().goal
    return follow(arm, start, start._replace(**targets), speed_deg_s, stopped)


def after_calls(count):
    """A stop that comes when it has been asked about `count` times."""
    answers = iter([False] * count)
    return lambda: next(answers, True)


class ArmContract:
    RAISED = (("shoulder_lift", -80), ("elbow_flex", 70), ("wrist_flex", 50))

    @pytest.fixture
    def raised(self, arm):
        arm.power()
        assert not move(arm, **dict(self.RAISED)).blocked
        return arm

    def test_limits_are_ordered_and_the_gripper_runs_from_0_to_100(self, arm):
        low, high = arm.limits
        assert all(a < b for a, b in zip(low, high, strict=True))
        assert (low.gripper, high.gripper) == (0, 100)

    def test_starts_limp_and_reading_holding_or_waiting_leaves_it_so(self, arm):
        found = arm.read()
        arm.hold()
        arm.wait(0.05)
        assert found.goal is None and arm.read().goal is None
        assert arm.read().pose == approx(found.pose, abs=0.5)

    def test_refuses_goals_and_release_before_power(self, arm):
        with pytest.raises(RigFault):
            arm.send(arm.read().pose)
        with pytest.raises(RigFault):
            arm.release()
        assert arm.read().goal is None

    def test_power_holds_the_pose_without_moving(self, arm):
        found = arm.read().pose
        arm.power()
        arm.wait(0.1)
        assert arm.read().goal == approx(found, abs=0.2)
        assert arm.read().pose == approx(found, abs=1)

    def test_a_move_arrives_within_a_degree_and_has_settled(self, raised):
        arrival = move(raised, shoulder_pan=15, gripper=10)
        assert (arrival.blocked, arrival.gripping, arrival.stopped) == ((), False, False)
        assert (arrival.pose.shoulder_pan, arrival.pose.gripper) == approx((15, 10), abs=1)
        raised.wait(0.1)
        assert raised.read().pose == approx(arrival.pose, abs=0.3)

    def test_holding_or_powering_a_resting_arm_again_changes_no_goal(self, raised):
        goal = raised.read().goal
        for _ in range(3):
            raised.hold()
            raised.power()
            raised.wait(0.03)
        assert raised.read().goal == approx(goal, abs=0.2)

    def test_a_stop_holds_the_arm_part_of_the_way(self, raised):
        arrival = move(raised, stopped=after_calls(24), shoulder_pan=60)
        raised.wait(0.2)
        assert arrival.stopped and 1 < arrival.pose.shoulder_pan < 30
        assert raised.read().goal is not None
        assert raised.read().pose == approx(arrival.pose, abs=2.5)

    def test_an_empty_gripper_closes_without_gripping(self, raised):
        move(raised, gripper=10)
        arrival = move(raised, gripper=0)
        assert not arrival.gripping and not arrival.blocked

    def test_returns_to_where_it_rested_and_is_read_only_once_released(self, arm):
        rest = arm.read().pose
        arm.power()
        move(arm, **dict(self.RAISED))
        assert move(arm, **rest._asdict()).pose == approx(rest, abs=2)
        arm.release()
        assert arm.read().goal is None
        with pytest.raises(RigFault):
            arm.send(rest)
