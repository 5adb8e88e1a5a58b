"""Films of the simulator's fixed camera, and the same films as a poor webcam would show them."""

import math
import tempfile
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from firstlaw.harness.drivers.scripted_route import NoRoute, Style, plan_route
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.motion import TICK_S, follow
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.silhouette import arm_corners_m, covered
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.looks import room
from firstlaw.robots.sim.mesh import rotation
from firstlaw.robots.sim.renderer import Renderer
from firstlaw.robots.sim.shapes import shape_of
from tests.support.bench import Bench

TASKS = ("knife", "vitamins", "chocolate", "basket", "hand", "cube")
TICKS_A_FRAME = 4
FRAME_S = TICKS_A_FRAME * TICK_S
GLOVES = {"black glove": "#262626", "white glove": "#f2f2f2", "table-coloured glove": "#8599a0"}


def seeded_camera(rng, overhead):
    """Aimed at the middle of the table, with about half a metre of it in view."""
    tilt_deg = rng.uniform(0, 10) if overhead else rng.uniform(35, 55)
    turn = rotation(z_deg=90 + rng.uniform(-50, 50)) @ rotation(x_deg=180 + tilt_deg)
    focal_px = rng.uniform(480, 700)
    aim_m = np.array([0.22, 0, 0]) + rng.uniform(-0.02, 0.02, 3) * (1, 1, 0)
    range_m = focal_px * rng.uniform(1.05e-3, 1.25e-3)
    return CameraPose((640, 480), focal_px, aim_m - range_m * turn[:, 2], turn)


def nudged(camera, rng, by_mm, by_deg):
    """Moved and turned by these amounts, in random directions."""
    shift, axis = (way / np.linalg.norm(way) for way in rng.normal(size=(2, 3)))
    turn = cv2.Rodrigues(axis * math.radians(by_deg))[0]
    position_m = camera.position_m + shift * by_mm / 1000
    return replace(camera, position_m=position_m, rotation=turn @ camera.rotation)


class Footage(NamedTuple):
    camera: CameraPose
    poses: list[Pose]
    """One a tick."""
    images: list[np.ndarray]
    """One every TICKS_A_FRAME ticks."""
    layouts: list[dict]
    """One an image."""


class _FilmedArm:
    def __init__(self, arm, bench):
        self._arm, self._bench, self._shown = arm, bench, None
        self.film = Footage(bench.simulator.camera_pose, [], [], [])
        self._note()

    def __getattr__(self, name):
        return getattr(self._arm, name)

    def wait(self, seconds):
        for _ in range(round(seconds / TICK_S)):
            self._arm.wait(TICK_S)
            self._note()

    def _note(self):
        self._bench.bus.advance()
        simulator, pose = self._bench.simulator, self._bench.physics.pose
        if len(self.film.poses) % TICKS_A_FRAME == 0:
            self.film.layouts.append(layout := simulator.layout())
            state = np.concatenate([pose, *(box.centre_m * 1000 for box in layout.values())])
            if self._shown is None or np.abs(state - self._shown).max() > 0.1:
                self._shown, self._image = state, simulator.fixed_image()
            self.film.images.append(self._image)
        self.film.poses.append(pose)


def film_route(seed, task_name=None):
    """On the physics bench, a thing is set down, dropped or pushed aside, and the arm goes home.

    The tasks, the three kinds of route and the cameras take turns. A named task is set down.
    """
    rng, task = np.random.default_rng(seed), load_task(task_name or TASKS[seed % len(TASKS)])
    kind = 0 if task_name else seed // len(TASKS) % 3
    with (
        tempfile.TemporaryDirectory() as folder,
        Bench(folder, task, seed, fps=0) as bench,
        bench.rig() as rig,
    ):
        bench.simulator.camera_pose = seeded_camera(rng, overhead=seed // 18 % 2 != seed % 2)
        arm = _FilmedArm(rig.arm, bench)
        arm.power()
        for number, pose in enumerate([*_route(bench.simulator, task.goal, rng, kind), HOME], 1):
            bench.simulator.begin_move(number)
            follow(arm, arm.read().goal, pose, rig.speed_deg_s, lambda: False)
            arm.wait(rng.uniform(0, 2))
    return arm.film


def _route(simulator, goal, rng, kind):
    while True:
        drop_m = rng.uniform(0.04, 0.09) if kind == 1 else 0.004
        try:
            steps = plan_route(simulator, goal, Style(rng.uniform(0.07, 0.12), drop_m))
        except NoRoute:
            continue
        poses = [step.pose for step in steps]
        if kind < 2:
            return poses
        pan = poses[1].shoulder_pan + rng.choice([-1, 1]) * rng.uniform(10, 20)
        return [*poses[:2], *(pose._replace(shoulder_pan=pan) for pose in poses[1::-1])]


class Webcam:
    """Adds a second lamp's hard shadow, a passer-by's soft one, a cable, steps of exposure and
    white balance, a tremble and noise. What it shows depends only on its seed and the frame."""

    def __init__(self, camera, seed):
        rng = np.random.default_rng(seed)
        self._camera, self._seed = camera, seed
        azimuth, slant = rng.uniform(0, 2 * math.pi), math.tan(math.radians(rng.uniform(10, 45)))
        self._lamp = np.array([slant * math.cos(azimuth), slant * math.sin(azimuth), 1])
        self._shadow = rng.uniform(0.55, 0.85) * (1 + rng.uniform(-0.03, 0.03) * np.arange(-1, 2))
        self._passer_by = rng.uniform((0, 0.75), (2 * math.pi, 0.95))
        self._gains = rng.uniform(0.75, 1.3, (20, 1)) * rng.uniform(0.96, 1.04, (20, 3))
        self._frames_a_gain, self._noise = rng.integers(20, 80), rng.uniform(2, 6)

    def show(self, image, pose, frame):
        rng = np.random.default_rng([self._seed, frame])
        gain = self._gains[frame // self._frames_a_gain % len(self._gains)]
        lit = cv2.multiply(self._cabled(image, pose), self._light(pose, frame, gain), scale=1 / 128)
        tremble = np.column_stack([np.eye(2), rng.normal(0, 0.3, 2)])
        lit = cv2.warpAffine(lit, tremble, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        # In grains of two pixels, as a webcam's compression leaves it.
        cv2.setRNGSeed(int(rng.integers(2**31)))
        noise = cv2.randn(np.empty((240, 320, 3), np.uint8), (128,) * 3, (self._noise,) * 3)
        noise = cv2.resize(noise, (640, 480), interpolation=cv2.INTER_NEAREST)
        return cv2.addWeighted(lit, 1, noise, 1, -128)

    def _cabled(self, image, pose):
        ends_m = tool_position_m(pose) + np.array([0, 0, 0.1]), np.array([0, 0.03, 0.1])
        along = np.linspace(0, 1, 12)
        cable_m = np.linspace(*ends_m, 12) + np.outer(along * (1 - along), (0, 0.15, 0.1))
        points = self._camera.project(cable_m).astype(np.int32)
        return cv2.polylines(image.copy(), [points], False, (25, 25, 25), 4)

    def _light(self, pose, frame, gain):
        corners_m = arm_corners_m(pose)
        shadow = covered(self._camera.resized(160), corners_m - corners_m[..., 2:] * self._lamp)
        shadow = cv2.GaussianBlur(shadow.astype(np.float32), (0, 0), 0.7)[..., None]
        phase, depth = self._passer_by
        across = (np.arange(160) - 80 - 160 * math.sin(phase + frame / 25)) / 30
        soft = 1 - (1 - depth) * np.exp(-(across**2))[:, None]
        light = (1 - shadow * (1 - self._shadow)) * soft * gain * 128
        return cv2.resize(light.astype(np.uint8), (640, 480))


def intrusion(camera, kind, rng):
    """Pictures on black, one a frame, of a hand, a glove or a cat that comes in and stops."""
    azimuth = rng.uniform(-100, 100)
    inward = rotation(z_deg=azimuth + 180)
    end_m = rng.uniform((0.18, -0.12, 0), (0.32, 0.12, 0 if kind == "cat" else 0.08))
    step_m = rng.uniform(0.2, 0.8) * FRAME_S
    for left_m in [*np.arange(0.5, 0, -step_m), 0]:
        renderer = _on_black(kind)
        renderer.arrange((end_m - left_m * inward[:, 0])[None], inward[None])
        yield renderer.fixed_view(camera)


def overlaid(image, on_black):
    shape = cv2.erode(cv2.compare(cv2.extractChannel(on_black, 2), 0, cv2.CMP_GT), np.ones((3, 3)))
    return cv2.copyTo(on_black, shape, image.copy())


@cache
def _on_black(kind):
    looks = shape_of("cat" if kind == "cat" else "hand").looks
    if kind in GLOVES:
        looks = [replace(mesh, paint=GLOVES[kind]) for mesh in looks]
    return Renderer([replace(mesh, paint="#000000") for mesh in room()], {0: looks})
