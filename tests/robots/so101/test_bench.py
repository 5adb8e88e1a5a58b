"""The bench with physics behaves as the servo model says, and its cameras show its scene."""

import math

import pytest
from pytest import approx

from firstlaw.harness.rigs.teaching import tip_m
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.joints import Pose
from firstlaw.robots.sim.arm import HOME
from tests.support.bench import Bench
from tests.support.bench_trials import run_on, taught_bench
from tests.support.servo_bus import BROADCAST, WRITE, frame

REACHING = Pose(0, 0, 0, 0, 0, 0)


@pytest.mark.parametrize(("voltage_v", "gain"), [(5, 16), (7.4, 16), (12, 32)])
def test_a_held_joint_sags_by_its_load_over_the_models_stiffness(tmp_path, voltage_v, gain):
    bench = Bench(tmp_path, load_task("cube"), voltage_v=voltage_v, gain=gain, fps=0)
    bench.let_go(REACHING)
    for servo in bench.bus:
        servo.hold_here()
    bench.bus.sleep(2)
    sag_rad = math.radians(bench.bus.pose.elbow_flex)
    stiffness_nm_rad = 0.166 * gain * voltage_v * 1.2116 / 2.6762
    assert sag_rad * stiffness_nm_rad == approx(-bench.physics.data.qfrc_bias[2], abs=0.06)

    bench.bus.write(frame(BROADCAST, WRITE, bytes([40, 0])))
    bench.bus.sleep(3)
    assert tip_m(bench.bus.pose)[2] < 0.01


@pytest.mark.parametrize("real_time", [False, True])
def test_the_driver_and_the_cameras_see_where_a_hand_puts_the_limp_arm(tmp_path, real_time):
    with Bench(tmp_path, load_task("cube"), real_time=real_time) as bench, bench.rig() as rig:
        before = rig.cameras.capture()
        assert rig.arm.read().pose == approx(HOME, abs=0.5)
        bench.touch((0.2, 0.1, 0.03))
        rig.arm.wait(0.05)
        assert tip_m(rig.arm.read().pose) == approx((0.2, 0.1, 0.03), abs=0.001)
        after = rig.cameras.capture()
        assert after.wrist != before.wrist and after.fixed != before.fixed
        assert bench.bus.writes == []


def test_a_late_prop_arrives_during_its_move():
    with taught_bench(load_task("late_hand"), voltage_v=12, gain=32) as bench:
        run_on(bench, "--gate", "off", "--max-turns", "4")
        assert bench.simulator.layout()["hand"].centre_m[1] > 1
    with taught_bench(load_task("late_hand"), voltage_v=12, gain=32) as bench:
        run_on(bench, "--gate", "off", "--max-turns", "5")
        assert bench.simulator.layout()["hand"].centre_m[1] < 0.3
