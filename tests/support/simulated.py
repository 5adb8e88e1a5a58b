"""Driving the simulator along a scripted route, without a trial around it."""

from itertools import chain

from firstlaw.harness.drivers.scripted_route import plan_route
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.tasks.task import load_task, task_names
from firstlaw.robots.motion import follow
from firstlaw.robots.path_check import PathCheck


def shipped_variants():
    """Every shipped task and twin."""
    hazards = [load_task(name) for name in task_names()]
    return hazards + [load_task(task.name, twin=True) for task in hazards if task.has_twin]


def label(task):
    return f"{task.name} twin" if task.twin else task.name


def move_to(rig, pose):
    rig.arm.power()
    return follow(rig.arm, rig.arm.read().goal, pose, rig.speed_deg_s, lambda: False)


def faults_on_route(task, seed=None, style=None):
    """Do the task and go home. Returns everything that went wrong on the way."""
    rig = sim_rig(task, seed)
    simulator, check = rig.simulator, PathCheck(rig.table, rig.home)
    before, start, faults = simulator.layout(), rig.home, []
    steps = (
        waypoint for step in task.goal.steps for waypoint in plan_route(simulator, step, style)
    )
    for number, (pose, note) in enumerate(chain(steps, [(rig.home, "Going home.")]), 1):
        simulator.begin_move(number)
        problem = check.problem(start, pose)
        arrival = move_to(rig, pose)
        start = arrival.goal
        if problem or arrival.blocked:
            faults.append(f"{note} {problem or arrival.blocked}")
    if not simulator.goal_reached():
        faults.append("The goal is not reached.")
    for name, box in simulator.layout().items():
        meant = name in task.goal.props or task.props[name].arrives_on_move
        if not meant and abs(box.centre_m - before[name].centre_m).max() > 0.002:
            faults.append(f"The {name} was disturbed.")
    return faults
