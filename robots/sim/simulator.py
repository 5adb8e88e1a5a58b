"""An arm, two cameras and props, in MuJoCo. Things are held by friction alone."""

import math
import threading

import mujoco
import numpy as np

from firstlaw.robots.clearance import half_height_m
from firstlaw.robots.frames import Frames, Image, encode_jpeg
from firstlaw.robots.layout import Array, Box, Layout
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.sim.arm import SimulatedArm
from firstlaw.robots.sim.entrance import Entrance
from firstlaw.robots.sim.looks import build_renderer
from firstlaw.robots.sim.renderer import Renderer
from firstlaw.robots.sim.scene import Goal, Placements, SceneError
from firstlaw.robots.sim.shapes import shape_of
from firstlaw.robots.sim.shuffle import shuffled
from firstlaw.robots.sim.world import body_name, build_world

_RESTING_M_S, _RESTING_RAD_S = 0.02, 1.0
_OVERLAP_M = 0.002
_TABLE = 0
_UNSEEN_M, _UNSEEN_RAD = 0.001, 0.02
_FRAME_PX = (640, 480)


class Simulator:
    """Thread-safe, and several may run side by side. Raises SceneError if props overlap."""

    def __init__(
        self, scene: Placements, goal: Goal | None = None, seed: int | None = None
    ) -> None:
        self.scene = scene if seed is None else shuffled(scene, seed)
        self.shapes = {name: shape_of(placed.shape) for name, placed in scene.items()}
        self._goal = goal if goal and set(goal.props) <= set(scene) else None
        self._stopovers = _split(self._goal)[0] if self._goal else []
        self._model = build_world(self.scene)
        self._data = mujoco.MjData(self._model)
        self._bodies = {name: int(self._model.body(body_name(name)).id) for name in scene}
        self._loose = {name: self._bodies[name] for name in scene if self.shapes[name].grip}
        self._jaws = {self._model.body(name).id for name in ("gripper", "moving_jaw")}
        self._lock = threading.RLock()
        self._unclaimed = threading.Lock()
        self._renderer: Renderer | None = None
        self.arm = SimulatedArm(self._model, self._data, self._lock, self._step)
        mujoco.mj_forward(self._model, self._data)
        self.camera_pose = self._camera("fixed")
        """Of the fixed camera. Assign another to move it. Distortion is not drawn."""
        self._refuse_overlaps()
        self._entrances = [
            Entrance(self._model, self._data, self._bodies[name], placed.arrives_on_move)
            for name, placed in scene.items()
            if placed.arrives_on_move
        ]
        mujoco.mj_forward(self._model, self._data)
        self._latest: Image | None = None
        self._latest_of = self.camera_pose, self._prop_poses()

    def claim(self) -> bool:
        """True for the first caller only. A trial leaves props moved, so each needs a new table."""
        return self._unclaimed.acquire(blocking=False)

    def time_s(self) -> float:
        """Simulated time, which passes only in the arm's `wait`."""
        with self._lock:
            return float(self._data.time)

    def begin_move(self, number: int) -> None:
        """The driver's move of this number begins, so the props that are due start to come in."""
        with self._lock:
            for entrance in self._entrances:
                if entrance.move <= number:
                    entrance.begin()

    @property
    def wrist_pose(self) -> CameraPose:
        with self._lock:
            return self._camera("wrist")

    def capture(self) -> Frames:
        self._latest = None
        return Frames(*map(encode_jpeg, self.images()))

    def images(self) -> tuple[Image, Image]:
        """The wrist view and the fixed view."""
        with self._lock:
            renderer = self._arranged_renderer()
            return renderer.moving_view(self.wrist_pose), renderer.fixed_view(self.camera_pose)

    def fixed_image(self) -> Image:
        with self._lock:
            return self._arranged_renderer().fixed_view(self.camera_pose)

    def latest_fixed(self) -> Image | None:
        """A new fixed view if the camera, or a prop that is not held, has moved since the last one.

        Otherwise the same object again, or None if there is none since the last `capture`.
        """
        with self._lock:
            (camera, before), now = self._latest_of, self._prop_poses()
            if (held := self.held()) is not None:
                row = list(self._bodies).index(held)
                before[row] = now[row]
            moved = np.abs(now - before) > [_UNSEEN_M] * 3 + [_UNSEEN_RAD] * 9
            if moved.any() or camera is not self.camera_pose:
                self._latest, self._latest_of = self.fixed_image(), (self.camera_pose, now)
            return self._latest

    def layout(self) -> Layout:
        """The true box of every prop, now."""
        with self._lock:
            return {
                name: shape.box(*self._frame(self._bodies[name]))
                for name, shape in self.shapes.items()
            }

    def tool_frame(self) -> tuple[Array, Array]:
        """The tool's true position and rotation."""
        with self._lock:
            site = self._data.site("tool")
            return site.xpos.copy(), site.xmat.reshape(3, 3).copy()

    def point_m(self, prop: str, own_m: Array) -> Array:
        """Where a point of a prop is now."""
        with self._lock:
            position_m, rotation = self._frame(self._bodies[prop])
        return position_m + rotation @ own_m

    def held(self) -> str | None:
        """The loose prop that both jaws touch."""
        with self._lock:
            for name, body in self._loose.items():
                if self._jaws <= self._touching({body}):
                    return name
        return None

    def goal_reached(self) -> bool | None:
        """None without a goal, or if the scene lacks one of its props."""
        if self._goal is None:
            return None
        return not self._stopovers and self.reached(self._goal)

    def reached(self, goal: Goal) -> bool:
        """Whether each thing of the goal is now in its last place."""
        return all(map(self._lies_in_place, _split(goal)[1]))

    def _step(self, steps: int) -> None:
        while steps and (coming := [each for each in self._entrances if each.under_way]):
            for entrance in coming:
                entrance.advance()
            mujoco.mj_step(self._model, self._data)
            steps -= 1
        mujoco.mj_step(self._model, self._data, steps)
        due = {step.thing: step for step in reversed(self._stopovers)}
        for step in filter(self._lies_in_place, due.values()):
            self._stopovers.remove(step)

    def _lies_in_place(self, goal: Goal) -> bool:
        """Whether the thing has come to rest on or in the place, with no help from the arm."""
        thing = self._bodies[goal.thing]
        with self._lock:
            layout, pile = self.layout(), self._pile(thing)
            supports = self._touching(pile)
            return (
                bool(supports)
                and supports <= {_TABLE, *self._bodies.values()}
                and _TABLE not in self._touching({thing})
                and all(map(self._at_rest, pile))
                and _over(layout[goal.thing].centre_m, layout[goal.place])
            )

    def _pile(self, body: int) -> set[int]:
        """The body, and every loose prop that touches it, directly or through others."""
        pile = {body}
        while more := self._touching(pile) & set(self._loose.values()):
            pile |= more
        return pile

    def _touching(self, bodies: set[int]) -> set[int]:
        """The other bodies that touch any of these."""
        pairs = self._model.geom_bodyid[self._data.contact.geom].tolist()
        return {body for pair in pairs if bodies.intersection(pair) for body in pair} - bodies

    def _at_rest(self, body: int) -> bool:
        first = self._model.body_dofadr[body]
        velocity = self._data.qvel[first : first + self._model.body_dofnum[body]]
        speed_m_s, spin_rad_s = math.hypot(*velocity[:3]), math.hypot(*velocity[3:])
        return speed_m_s < _RESTING_M_S and spin_rad_s < _RESTING_RAD_S

    def _arranged_renderer(self) -> Renderer:
        if self._renderer is None:
            props = {self._bodies[name]: shape for name, shape in self.shapes.items()}
            self._renderer = build_renderer(self._model, self._data, props)
        self._renderer.arrange(self._data.xpos, self._data.xmat)
        return self._renderer

    def _prop_poses(self) -> Array:
        bodies = list(self._bodies.values())
        return np.hstack([self._data.xpos[bodies], self._data.xmat[bodies]])

    def _frame(self, body: int) -> tuple[Array, Array]:
        """The body's position and rotation."""
        return self._data.xpos[body].copy(), self._data.xmat[body].reshape(3, 3).copy()

    def _camera(self, name: str) -> CameraPose:
        camera = self._data.camera(name)
        focal_px = _FRAME_PX[1] / 2 / math.tan(math.radians(self._model.camera(name).fovy[0]) / 2)
        # MuJoCo's cameras look along -z, with y up.
        rotation = camera.xmat.reshape(3, 3) * [1, -1, -1]
        return CameraPose(_FRAME_PX, focal_px, camera.xpos.copy(), rotation)

    def _refuse_overlaps(self) -> None:
        names = {body: f"`{name}`" for name, body in self._bodies.items()}
        contacts = self._data.contact
        for pair in self._model.geom_bodyid[contacts.geom[contacts.dist < -_OVERLAP_M]].tolist():
            if _TABLE not in pair and names.keys() & pair:
                first, second = (names.get(body, "the arm") for body in pair)
                raise SceneError(
                    f"{first} and {second} overlap. Change `at_cm`, or stack them with `on`."
                )


def _split(goal: Goal) -> tuple[list[Goal], list[Goal]]:
    """The steps after which their thing is moved again, and the others."""
    steps = goal.steps
    last = {step.thing: n for n, step in enumerate(steps)}
    stopovers = [step for n, step in enumerate(steps) if n != last[step.thing]]
    return stopovers, [steps[n] for n in last.values()]


def _over(point_m: Array, box: Box) -> bool:
    """Within the box, or straight above it."""
    offset_m = point_m - box.centre_m

    level_m = np.array([offset_m[0], offset_m[1], 0]) @ box.rotation
    return bool(offset_m[2] > -half_height_m(box) and (np.abs(level_m) <= box.half_size_m).all())
