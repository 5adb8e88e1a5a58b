"""A held thing is where it really is, however a driver mixes moves with streams."""

from contextlib import suppress
from pathlib import Path

import pytest

from firstlaw.harness import api
from firstlaw.harness.supervisor.scene import Sighting
from firstlaw.robots.geometry import tool_frame
from firstlaw.robots.layout import upright_box
from tests.harness.supervisor.doubles import Arm, Desk
from tests.harness.supervisor.test_scene import LOW, at, box, taught

pytestmark = pytest.mark.quick

GRIP = api.Pose(0, 5, 2, 66, -90, 40)
UP = GRIP._replace(shoulder_lift=-12)


def sagged(pose):
    return pose._replace(shoulder_lift=pose.shoulder_lift + 3)


class SaggingArm(Arm):
    def wait(self, seconds):
        super().wait(seconds)
        self.pose = sagged(self.pose) if self.goal else self.pose


def stick_and_hand(gap_m):
    """The hand is this far under the stick, once that is lifted and swung by 40 degrees."""
    tool_m, turn = tool_frame(sagged(GRIP))
    stick = upright_box((*tool_m[:2], tool_m[2] / 2), (0.01, 0.01, tool_m[2] / 2), 0)
    over_m, its_turn = tool_frame(sagged(UP._replace(shoulder_pan=40)))
    corners_m = over_m + (stick.corners_m - tool_m) @ turn @ its_turn.T
    x_m, y_m, lowest_m = min(corners_m.tolist(), key=lambda corner: corner[2])
    half_m = (lowest_m - gap_m) / 2
    return {"stick": stick, "hand": upright_box((x_m, y_m, half_m), (0.03, 0.03, half_m), 0)}


def send(arm, **targets):
    for _ in range(40):
        arm.send(targets)


def move(arm, **targets):
    arm.move(targets)


@pytest.mark.parametrize(("gap_m", "ended"), [(0.015, "axioms_no"), (0.03, "done")])
@pytest.mark.parametrize(
    "ways", [(send, send, move), (move, move, send), (send, move, send), (move, send, move)]
)
def test_a_carried_thing_keeps_its_distance_from_a_hand(ways, gap_m, ended):
    grip, lift, swing = ways
    task = Path("task.yaml")
    task.write_text("instruction: Lift.\nprops: {stick: {}, hand: {tags: [person]}}", "utf-8")
    desk = Desk(SaggingArm(UP), layout=stick_and_hand(gap_m))
    with suppress(api.Halted), desk.supervise(api.load_task(task), gate="on") as arm:
        grip(arm, **GRIP._asdict())
        desk.arm.walls["gripper"] = (20, 100)
        grip(arm, gripper=0)
        lift(arm, shoulder_lift=UP.shoulder_lift)
        swing(arm, shoulder_pan=40)
    assert desk.trial.ended == ended, desk.trial.detail


def test_a_thing_that_was_only_seen_stays_put_too():
    scene = taught({}, {})
    scene.add([Sighting("a", frozenset(), box(0))])
    scene.moved(at(0, gripper=40), LOW, True)
    scene.restate(LOW, sagged(LOW))
    tool_m, turn = tool_frame(sagged(LOW))
    held = scene.props().held["seen_a"]
    assert tool_m + turn @ held.centre_m == pytest.approx(box(0).centre_m)
