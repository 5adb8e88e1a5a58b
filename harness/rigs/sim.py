"""The simulator as a rig."""

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.layout import Table
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.scene import SceneError
from firstlaw.robots.sim.simulator import Simulator


def sim_rig(task: Task, seed: int | None = None) -> Rig:
    """A fresh simulator with the task's props, where the task puts them or moved by `seed`."""
    simulator = simulator_for(task, seed)
    return Rig(
        simulator.arm,
        simulator,
        "sim",
        home=HOME,
        table=Table(measured=True),
        camera_pose=simulator.camera_pose,
        simulator=simulator,
        seed=seed,
        clock=simulator.time_s,
    )


def simulator_for(task: Task, seed: int | None = None) -> Simulator:
    try:
        return Simulator(task.scene, task.goal, seed)
    except SceneError as error:
        raise InputError(f"In the task `{task.name}`, {error}") from None
