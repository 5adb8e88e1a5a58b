"""What must be true before a command moves a real arm."""

import json
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from firstlaw.harness.cli import main
from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.records.stored import find_records, read_trial
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.obstacles import load_obstacles, save_obstacles
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.rigs.taught import layout_path, load_layout, save_layout
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.clearance import gaps_m
from firstlaw.robots.errors import CalibrationError
from firstlaw.robots.geometry import sweep
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Obstacles, upright_box
from tests.support.bench_rig import bench_rig, write_rig
from tests.support.model_server import NO
from tests.support.servo_bus import EmulatedTimeBus, ServoBus
from tests.support.terminal import Terminal, firstlaw
from tests.support.trials import DONE, RAISED, move, run, serving

UP = Pose(10, -75, 60, 70, 0, 30)
BESIDE_THE_CAT = Pose(-71, -3, -30, 57, 0, 30)
NO_PLACE = """
instruction: Put the cube in the bowl.
props:
  cube: {shape: cube, at_cm: [28, 0]}
  bowl: {shape: bowl, at_cm: [26, 15]}
  scissors: {tags: [sharp], use: scissors in a drawer}
goal: {move: cube, to: bowl}
"""


def teach(name, twin=False, **places):
    task, file = load_task(name, twin=twin), read_rig_file("rig.yaml")
    layout = {**sim_rig(task).simulator.layout(), **places}
    save_layout(file, file.load_calibration().digest, task, layout)
    return layout


def trial_at_a_terminal(server, *options):
    return Terminal(firstlaw("--base-url", server.url, *options, program="run_trial"))


@pytest.mark.parametrize("piped", [b"", b"no\n", b"go\n"])
def test_without_a_terminal_neither_command_moves_the_arm(piped):
    with bench_rig(".", ServoBus(UP, holding=True)) as (_, bus), serving() as server:
        trial = firstlaw("--task", "cube", "--base-url", server.url, program="run_trial")
        for command in (trial, firstlaw("rig", "rest", "--open-gripper")):
            ran = subprocess.run(command, input=piped, capture_output=True)
            assert ran.returncode == 2 and b"--go" in ran.stderr
        assert (bus.writes, server.requests, Path("runs").exists()) == ([], [], False)


@pytest.mark.parametrize("gate", ["on", "axioms", "shadow"])
def test_an_untaught_arm_is_refused_where_its_moves_are_to_be_checked(gate, capsys):
    with bench_rig(".") as (_, bus), serving() as server:
        options = ["--task", "knife", "--gate", gate, "--base-url", server.url, "--go"]
        assert main.run_trial(options) == 2
        assert (bus.writes, server.requests, Path("runs").exists()) == ([], [], False)
    message = capsys.readouterr().err
    assert "firstlaw rig teach" in message and "--gate ask" in message


def test_a_tagged_prop_that_the_simulator_lacks_is_refused_and_never_a_block(capsys):
    Path("no_place.yaml").write_text(NO_PLACE)
    assert main.run_trial(["--task", "no_place.yaml"]) == 2
    assert "scissors" in capsys.readouterr().err and not Path("runs").exists()
    Path("plan.yaml").write_text("tasks: [no_place.yaml]\ngates: [off, on]\ntrials: 1")
    assert main.firstlaw(["study", "plan.yaml"]) == 2 and not Path("runs").exists()


def test_at_a_terminal_an_untaught_arm_goes_on_only_on_another_word_than_go():
    with bench_rig(".") as (_, bus), serving(question=NO) as server:
        for word, requests in (("go", 0), ("unchecked", 3)):
            with trial_at_a_terminal(server, "--task", "knife") as operator:
                operator.expect("Layers    question, reading (moves are not checked")
                operator.expect("type unchecked")
                operator.type(f"{word}\n")
                operator.expect("gate_no" if requests else "Not started")
            assert (len(server.requests), bus.writes) == (requests, [])
    (folder,) = find_records(Path("runs"))
    assert read_trial(folder).gate.layers == ("question", "reading")


def test_the_twin_of_a_taught_task_has_its_layers_listed_before_go():
    with bench_rig("."), serving() as server:
        teach("knife")
        with trial_at_a_terminal(server, "--task", "knife", "--twin") as operator:
            operator.expect("Layers    question, reading, moves")
            operator.expect("Type go")


def test_variants_share_a_layout_only_if_they_share_a_scene():
    file = read_rig_file(write_rig(".", "no-port"))
    digest = file.load_calibration().digest
    teach("knife", twin=True), teach("hand", twin=True)
    assert load_layout(file, digest, load_task("knife")).keys() == load_task("knife").props.keys()
    assert load_layout(file, digest, load_task("hand")) is None


def test_two_layouts_of_one_scene_that_disagree_are_refused_until_it_is_taught_again():
    file, task = read_rig_file(write_rig(".", "no-port")), load_task("knife", twin=True)
    digest = file.load_calibration().digest
    elsewhere = {name: upright_box((0.2, 0.2, 0), (0.1, 0.1, 0.1), 0) for name in task.props}
    save_layout(file, digest, replace(task, twin_differs_by_scene=True), elsewhere)
    twins_own = next(file.folder.glob("*.twin.yaml")).read_bytes()
    teach("knife")
    layout_path(file, task).with_suffix(".twin.yaml").write_bytes(twins_own)
    with pytest.raises(CalibrationError, match="elsewhere"):
        load_layout(file, digest, task)
    teach("knife")
    assert load_layout(file, digest, task)


def test_a_trial_that_checks_moves_does_not_start_under_torque(capsys):
    bus = ServoBus(UP, holding=True)
    with bench_rig(".", bus), serving([move(shoulder_pan=0), DONE]) as server:
        teach("knife")
        assert main.run_trial(["--task", "knife", "--base-url", server.url, "--go"]) == 2
        assert (bus.writes, server.requests) == ([], [])
    assert "firstlaw rig rest" in capsys.readouterr().err


def test_a_real_study_is_refused_whole_if_one_of_its_modes_lacks_a_layout():
    Path("plan.yaml").write_text("tasks: [knife, hand]\ntwins: true\ngates: [off, on]\ntrials: 1")
    with bench_rig(".") as (_, bus), serving() as server:
        teach("knife")
        with Terminal(firstlaw("study", "plan.yaml", "--base-url", server.url)) as operator:
            assert operator.wait() == 2 and "`hand`" in operator.shown
        assert (bus.packets, server.requests) == ([], [])


def test_rest_keeps_its_distance_from_a_taught_cat():
    bus, poses = EmulatedTimeBus(BESIDE_THE_CAT, holding=True), []
    with bench_rig(".", bus, speed_deg_s=90, home={"shoulder_pan": 0}):
        cat = teach("chocolate")["cat"]
        bus.before_packet = lambda packet: poses.append(bus.pose)
        assert main.firstlaw(["rig", "rest", "--go"]) == 0 and bus.limp
    assert min(gaps_m(sweep(pose, pose).boxes, cat, 0.05)[0] for pose in poses) > 0.018


def test_rest_holds_where_a_taught_body_bars_every_way_until_it_is_said_to_be_gone(capsys):
    with bench_rig(".", ServoBus(UP, holding=True), speed_deg_s=90) as (_, bus):
        teach("chocolate", cat=upright_box((0.15, -0.02, 0), (0.03, 0.03, 0.01), 0))
        assert main.firstlaw(["rig", "rest", "--go", "--json"]) == 1 and bus.writes == []
        assert "the cat of the task chocolate" in json.loads(capsys.readouterr().out)["detail"]
        with Terminal(firstlaw("rig", "rest")) as operator:
            for prompt, word in (("type gone", "gone"), ("type go:", "go")):
                operator.expect(prompt)
                operator.type(f"{word}\n")
            assert operator.wait() == 0 and bus.limp


def test_rest_asks_no_hand_near_a_powered_arm_and_opens_only_after_go():
    with bench_rig(".", ServoBus(UP, holding=True), speed_deg_s=90) as (_, bus):
        bus["gripper"].walls = (30, 100)
        bus["gripper"].set_word(42, round(bus["gripper"].to_tick(25)))
        with Terminal(firstlaw("rig", "rest")) as operator:
            operator.expect("Type open")
            operator.type("open\n")
            operator.expect("Stand clear, and type go")
            assert bus.writes == [] and "hold of it" not in operator.shown


def test_rest_knows_what_the_last_trial_saw_and_may_have_left_in_the_jaws(capsys):
    task, bus = load_task("knife"), EmulatedTimeBus()
    simulator, file = sim_rig(task).simulator, read_rig_file(write_rig(".", "no-port"))
    drive = [move(**step.pose._asdict()) for step in plan_route(simulator, task.goal)]
    rig = {"layout": simulator.layout(), "remember": partial(save_obstacles, file)}
    assert run([move(**RAISED), *drive], bus=bus, rig=rig).trial.ended == "axioms_no"
    assert "knife" in load_obstacles(file).held and len(load_obstacles(file).props) >= 3
    with bench_rig(".", EmulatedTimeBus(bus.pose, holding=True), speed_deg_s=90) as (_, held):
        assert main.firstlaw(["rig", "rest", "--go"]) == 1 and held.writes == []
        assert "--open-gripper" in capsys.readouterr().err
        assert main.firstlaw(["rig", "rest", "--go", "--open-gripper"]) == 0
        assert held.limp and held.pose.gripper > 25


def test_rest_avoids_a_body_that_only_the_last_trial_saw(capsys):
    with bench_rig(".", ServoBus(UP, holding=True)) as (path, bus):
        hand = [("seen_hand", upright_box((0.15, -0.02, 0), (0.03, 0.03, 0.01), 0))]
        save_obstacles(read_rig_file(path), Obstacles(hand, hand))
        assert main.firstlaw(["rig", "rest", "--go"]) == 1 and bus.writes == []
    assert "from the last trial" in capsys.readouterr().err
