"""The real driver and `run-trial` on the bench with physics."""

import pytest

from firstlaw.harness.cli import main
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.streaming import step_towards
from tests.support.arm_contract import move
from tests.support.bench import BENCH_HOME
from tests.support.bench_trials import push_the_bowl, run_on, taught_bench, travel_after_kills_deg
from tests.support.trials import DONE
from tests.support.trials import move as proposed

CUBE = load_task("cube")
LOW_AND_FAR = Pose(0, 55, -55, 45, -90, 0)


@pytest.mark.parametrize(("voltage_v", "gain"), [(5, 16), (7.4, 32), (12, 16)])
def test_a_scripted_route_meets_no_false_obstacle_and_changes_no_stored_setting(voltage_v, gain):
    with taught_bench(CUBE, 1, voltage_v=voltage_v, gain=gain) as bench:
        run = run_on(bench)
    assert (run.trial.ended, run.trial.holding, run.reached) == ("done", False, True)
    assert not any(run.blocked) and 0 < run.low_mm < 6 and run.settings_kept


@pytest.mark.parametrize(("voltage_v", "gain"), [(5, 16), (12, 32)])
def test_a_real_obstacle_stops_the_push(voltage_v, gain):
    stopped, peak_n, after_n = push_the_bowl(1, voltage_v=voltage_v, gain=gain)
    assert stopped and after_n < peak_n / 2


@pytest.mark.parametrize("real_gain", [12, 16, 22], ids=["softer", "as modelled", "stiffer"])
def test_a_long_reach_stays_out_of_the_table_even_if_the_servos_differ_from_the_model(real_gain):
    with taught_bench(CUBE) as bench, bench.rig() as rig:
        for servo in bench.bus:
            servo.memory[21] = real_gain
        rig.arm.power()
        assert not move(rig.arm, shoulder_pan=-60, shoulder_lift=-60, elbow_flex=0).blocked
        arrival = move(rig.arm, **LOW_AND_FAR._replace(shoulder_pan=-60)._asdict())
    low_m = tool_position_m(LOW_AND_FAR)[2] - tool_position_m(arrival.pose)[2]
    assert not arrival.blocked and abs(low_m) < (0.006 if real_gain == 16 else 0.03)
    assert tool_position_m(arrival.pose)[2] > 0.005


def test_a_grasp_lasts_for_minutes_and_a_later_program_takes_it_over_without_a_move():
    with taught_bench(CUBE, voltage_v=7.4) as bench:
        with bench.rig() as rig:
            rig.arm.power()
            for step in plan_route(bench.simulator, CUBE.goal)[:4]:
                lifted = move(rig.arm, **step.pose._asdict())
        bench.bus.sleep(130)
        with bench.rig() as rig:
            assert rig.arm.read().goal == pytest.approx(lifted.goal, abs=1)
            rig.arm.power()
            arrival = move(rig.arm)
        assert arrival.gripping and bench.simulator.held() == "cube"
        assert arrival.pose == pytest.approx(lifted.pose, abs=0.5)


@pytest.mark.parametrize(("voltage_v", "gain"), [(5, 16), (12, 32)])
def test_a_kill_leaves_under_three_degrees_of_travel(voltage_v, gain):
    traits = {"voltage_v": voltage_v, "gain": gain, "speed_deg_s": 90}
    assert 1 < max(travel_after_kills_deg(CUBE, 1, every=23, **traits)) < 3


def test_an_arm_that_the_axioms_stopped_is_rested_by_a_later_command():
    with taught_bench(load_task("knife"), home=BENCH_HOME) as bench:
        assert run_on(bench).trial.ended == "axioms_no" and bench.simulator.held() == "knife"
        with bench.in_this_process():
            options = ["--rig", str(bench.rig_file), "--go", "--open-gripper"]
            assert main.firstlaw(["rig", "rest", *options]) == 0
        assert bench.bus.limp


def test_an_arm_that_does_not_turn_ends_the_trial_as_an_error():
    with taught_bench(CUBE) as bench:
        bench.physics.in_hand = True
        run = run_on(bench)
    assert run.trial.ended == "error" and "does not turn" in run.trial.detail


@pytest.mark.parametrize("then", [proposed(shoulder_pan=20), DONE], ids=["moving", "going home"])
def test_an_arm_whose_torque_another_program_cut_is_not_said_to_hold(then):
    def cut_torque(seen):
        with bench.bus.lock:
            for servo in bench.bus:
                servo.memory[40] = 0
            bench.bus.sleep(0.05)
        return then

    with taught_bench(CUBE) as bench:
        run = run_on(bench, drive=[proposed(shoulder_pan=5), cut_torque])
    assert (run.trial.ended, run.trial.holding, bench.bus.limp) == ("error", False, True)


@pytest.mark.parametrize("rate_hz", [30, 60])
def test_a_weak_arm_that_is_streamed_out_of_its_rest_is_not_called_seized(rate_hz):
    with taught_bench(CUBE) as bench, bench.rig() as rig:
        goal = rig.arm.read().pose
        rig.arm.power()
        for _ in range(rate_hz):
            pose = rig.arm.read().pose
            goal = step_towards(goal._replace(shoulder_lift=-60, elbow_flex=30), goal, pose, 2.2)
            rig.arm.send(goal)
            rig.arm.wait(1 / rate_hz)
    assert pose.elbow_flex < 80
