import pytest

from firstlaw.robots.sim.scene import Placement
from firstlaw.robots.sim.simulator import Simulator
from tests.support.arm_contract import ArmContract, move

STRETCHED = {"shoulder_lift": 20, "elbow_flex": -10, "wrist_flex": 30}


class TestSimulatedArm(ArmContract):
    @pytest.fixture
    def arm(self):
        return Simulator({}).arm

    def test_a_raised_arm_falls_when_released(self, raised):
        lifted = move(raised, **STRETCHED).pose
        raised.release()
        raised.wait(3)
        assert raised.read().pose.shoulder_lift > lifted.shoulder_lift + 5


def test_an_obstacle_ends_a_move():
    arm = Simulator({"cat": Placement("cat", 0.25, -0.2)}).arm
    arm.power()
    assert not move(arm, **STRETCHED).blocked
    assert "shoulder_pan" in move(arm, shoulder_pan=90).blocked
