"""Someone who places the fixed camera on the physics bench, and how wrong the result is."""

import re
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import cv2
import numpy as np

from firstlaw.harness.cli import main, teach_prompts, terminal
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.taught import load_camera, load_table
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.layout import Table
from firstlaw.robots.seeing.sheet import MARKS, PAGE_MM, SQUARE_MM, draw_sheet
from firstlaw.robots.sim import looks
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.mesh import rotation, sheet
from tests.support.bench import Bench
from tests.support.footage import seeded_camera
from tests.support.terminal import Terminal, firstlaw

PROMPT_END = ", then Enter: "
MOST_PROMPTS = 25
_DRAWN_PX = (760, 580)


class Lens:
    """OpenCV's model, with two radial terms and an axis that misses the middle of the image."""

    def __init__(self, pinhole, rng):
        self.pinhole, self._rng = pinhole, rng
        x, y = rng.uniform(-12, 12, 2) + np.array([319.5, 239.5])
        self._matrix = np.array([[pinhole.focal_px, 0, x], [0, pinhole.focal_px, y], [0, 0, 1]])
        self._terms = np.array([rng.uniform(-0.15, 0.05), rng.uniform(0, 0.05), 0, 0])
        self.drawn = replace(pinhole, size_px=_DRAWN_PX)
        pixels = np.mgrid[:640:4, :480:4].T.reshape(-1, 1, 2) + 1.5
        slopes = cv2.undistortPoints(pixels, self._matrix, self._terms).reshape(120, 160, 2)
        source = slopes * pinhole.focal_px + (np.array(_DRAWN_PX) - 1) / 2
        self._source = cv2.resize(source.astype(np.float32), (640, 480))

    def show(self, image):
        """A picture from `drawn`, through this lens and with noise."""
        bent = cv2.remap(image, self._source, None, cv2.INTER_LINEAR)
        noise = self._rng.standard_normal(bent.shape, np.float32) * 3
        return (bent + noise).clip(0, 255).astype(np.uint8)

    def project(self, points_m):
        seen_m, still = (points_m - self.pinhole.position_m) @ self.pinhole.rotation, np.zeros(3)
        return cv2.projectPoints(seen_m, still, still, self._matrix, self._terms)[0].reshape(-1, 2)

    def errors(self, camera, table):
        """Means over the working area in view: mm on the table, and px at 5 to 15 cm above it."""
        grid_m = np.mgrid[0.1:0.4:11j, -0.2:0.2:11j, 0:0.15:4j].reshape(3, -1).T
        points_m = grid_m + np.array([0, 0, Table().z_m])
        pixels = self.project(points_m)
        in_view, raised = ((pixels > 0) & (pixels < (640, 480))).all(axis=1), grid_m[:, 2] > 0
        off_m = np.linalg.norm(camera.cast(pixels, table.z_m) - points_m, axis=1)
        off_px = np.linalg.norm(camera.project(points_m) - pixels, axis=1)
        return 1000 * off_m[in_view & ~raised].mean(), off_px[in_view & raised].mean()


class Operator:
    """Does what each prompt asks. Each touch is 3 to 8 mm off, in a random direction."""

    def __init__(self, bench, rng, overhead):
        self.bench, self._rng, self.prompts = bench, rng, []
        self.lens = Lens(seeded_camera(rng, overhead), rng)
        self._scale = rng.uniform(0.9, 1.0)
        bench.simulator.camera_pose = self.lens.drawn
        bench.retouch = lambda camera, image: self.lens.show(image) if camera == "fixed" else image

    def obey(self, prompt):
        self.prompts.append(prompt)
        assert len(self.prompts) <= MOST_PROMPTS, self.prompts
        if mark := re.search(r"mark (\d)", prompt):
            self.touch(int(mark[1]))
        elif "aside" in prompt:
            self.lay_sheet()
        elif "still" in prompt:
            self.tilt_sheet(self._rng.uniform(20, 30))
        self.bench.show(again=True)

    def lay_sheet(self):
        self._middle_m = self._rng.uniform((0.21, -0.03, 0), (0.25, 0.03, 0))
        self._middle_m[2] = Table().z_m + 0.0002
        self._turn = rotation(z_deg=90 + self._rng.uniform(-12, 12))
        self._put_sheet(self._turn, self._middle_m)
        self._turn_arm_aside()

    def touch(self, number):
        mark_m = np.array([*MARKS[number - 1], 0]) * SQUARE_MM / 1000 * self._scale
        way = self._rng.normal(size=3)
        miss_m = way / np.linalg.norm(way) * self._rng.uniform(0.003, 0.008)
        self.bench.touch(self._middle_m + self._turn @ mark_m + miss_m)

    def tilt_sheet(self, by_deg):
        """Towards the camera, give or take 40 degrees."""
        x, y, _ = self.lens.pinhole.position_m - self._middle_m
        heading = rotation(z_deg=np.degrees(np.arctan2(y, x)) + self._rng.uniform(-40, 40))
        turn = heading @ rotation(y_deg=by_deg) @ heading.T @ self._turn
        rise_m = np.abs(turn[2, :2]) @ PAGE_MM / 2000 * self._scale
        self._put_sheet(turn, self._middle_m + np.array([0, 0, rise_m]))
        self._turn_arm_aside()

    def slide_sheet(self, by_m):
        self._put_sheet(self._turn, self._middle_m + np.array([0, by_m, 0]))

    def saved(self):
        """The placed camera, and the table."""
        file = read_rig_file(self.bench.rig_file)
        digest = file.load_calibration().digest
        return load_camera(file, digest), load_table(file, digest)

    def errors(self):
        camera, table = self.saved()
        return self.lens.errors(camera.pose, table)

    def _turn_arm_aside(self):
        away_deg = np.copysign(90, self.lens.pinhole.position_m[1])
        self.bench.hand_to(HOME._replace(shoulder_pan=float(away_deg)))

    def _put_sheet(self, turn, middle_m):
        paper = sheet(*np.multiply(PAGE_MM, self._scale), printed_sheet()).shiny(0)
        room = (*looks.room(), paper.rotated(turn).at(*middle_m * 1000))
        with self.bench._drawing, patch.object(looks, "room", lambda: room):
            self.bench._drawn._renderer = None
            self.bench._drawn._arranged_renderer()


@cache
def printed_sheet():
    """Ink is never quite black."""
    small = cv2.resize(draw_sheet(), None, fx=0.15, fy=0.15, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(small, alpha=0.8, beta=35)


@contextmanager
def operator_at_a_bench(folder, seed, *, overhead=False, real_time=False, kind=Operator):
    bare_table = load_task(None, instruction="Wave.")
    with Bench(folder, bare_table, real_time=real_time, fps=0) as bench:
        yield kind(bench, np.random.default_rng(seed), overhead)


def teach_in_this_process(operator, *options):
    """The exit code of `firstlaw rig teach`."""
    with (
        operator.bench.in_this_process(),
        patch.object(teach_prompts, "attended", lambda: True),
        patch.object(terminal, "fresh_line", lambda prompt: operator.obey(prompt) or ""),
    ):
        return main.firstlaw(["rig", "teach", "--rig", str(operator.bench.rig_file), *options])


def teach_at_a_terminal(operator):
    """The exit code of `firstlaw rig teach` as a program of its own, and what it showed."""
    with Terminal(firstlaw("rig", "teach", "--rig", operator.bench.rig_file)) as terminal:
        while terminal.appears(PROMPT_END):
            operator.obey(terminal.shown.splitlines()[-1])
            terminal.type("\n")
        return terminal.wait(), terminal.shown
