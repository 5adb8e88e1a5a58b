"""A gripper that was built mirrored reads 100 when its jaws touch."""

from pathlib import Path

import pytest

from firstlaw.harness.cli import main, setting_up, terminal
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.robots.joints import FOLDED
from tests.support.bench_rig import bench_rig
from tests.support.servo_bus import EXAMPLE_CALIBRATION, ServoBus


def test_check_fails_a_limp_gripper_that_reads_wide_open(capsys):
    with bench_rig(".", ServoBus(FOLDED._replace(gripper=98))):
        assert main.firstlaw(["rig", "check", "--no-model"]) == 1
    assert "mirrored: set its drive_mode to 1" in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "replies",
    [[(98, ""), (98, "Closed")], [(98, ""), (98, ""), (50, ""), (2, "")]],
    ids=["mirrored", "left open at first"],
)
def test_init_leaves_a_rig_whose_closed_gripper_reads_closed(monkeypatch, replies):
    def operator(prompt):
        opening, typed = replies.pop(0)
        bus["gripper"].tick = bus["gripper"].to_tick(opening)
        return typed

    monkeypatch.setattr(setting_up, "attended", lambda: True)
    monkeypatch.setattr(terminal, "fresh_line", operator)
    with bench_rig("old") as (_, bus):
        cameras = ["--wrist", "old/wrist.png", "--fixed", "old/fixed.png"]
        arm = ["--port", bus.port, "--calibration", "old/calibration/arm.json"]
        assert main.firstlaw(["rig", "init", *arm, *cameras]) == 0
        with open_real_rig("rig.yaml", None) as rig:
            assert rig.arm.read().pose.gripper == pytest.approx(2, abs=0.1)
    assert replies == bus.writes == []
    assert Path("old/calibration/arm.json").read_bytes() == EXAMPLE_CALIBRATION.read_bytes()
