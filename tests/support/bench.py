"""A real rig's folder, with a simulated world behind its servo bus and its cameras.

    with Bench(tmp_path, load_task("knife"), seed=3) as bench, bench.model() as server:
        bench.teach_layout()
        with bench.in_this_process():
            run_trial([*bench.options(server), "--task", "knife", "--go"])
        assert not bench.simulator.goal_reached()

Time is emulated, and passes only as the driver waits. With `real_time=True` the bus is a
pseudo-terminal for any process, and the cameras' image files follow the scene by themselves.
"""

import threading
import time
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import mujoco
import numpy as np

from firstlaw.gate.model import CallResult, Request
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.rigs import real, taught
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.robots.cameras.pair import CameraPair
from firstlaw.robots.layout import Table
from firstlaw.robots.seeing.placed_camera import PlacedCamera
from firstlaw.robots.sim.arm import HOME
from firstlaw.robots.sim.reach import Aim, reach
from tests.support.bench_rig import write_rig
from tests.support.model_server import ModelServer, Says
from tests.support.servo_bus import EmulatedTimeBus, ServoBus
from tests.support.servo_physics import ArmPhysics

CAMERAS = {"wrist": "wrist.jpg", "fixed": "fixed.jpg"}
BENCH_HOME = {"elbow_flex": HOME.elbow_flex}
"""A `home` for `rig rest`, since the simulated arm's boxes fold less far than real parts."""
TIP_M = np.array([0, 0, -0.006])
"""The end of the fixed jaw, in the tool's frame."""
_POLL_S = 0.02
_UNSEEN = 0.001
"""A change of fewer metres or radians than this does not show in a picture."""


class Bench:
    """The defaults are a standard kit that lerobot set up. `settings` go into the rig file.

    `fps` is the most pictures a second while things move in real time; a scene that has come to
    rest is always shown. With `fps=0` the first pictures stay, in either kind of time.
    """

    def __init__(
        self, folder, task, seed=None, *, voltage_v=5.0, gain=16, real_time=False, fps=2, **settings
    ):
        self.folder, self.task, self._settings = Path(folder), task, settings
        self.real_time, self._fps = real_time, fps
        self.simulator = sim_rig(task, seed).simulator
        """The truth: `layout()`, `held()`, `goal_reached()` and an assignable `camera_pose`."""
        # Drawing takes longer than a servo may take to answer, so a copy of the world is drawn.
        self._drawn, self._shown = sim_rig(task, seed).simulator, None
        self._drawing = threading.Lock()
        self.retouch = lambda camera, image: image
        """Applied to each picture: the place for noise, exposure or an intruder."""
        self.bus = ServoBus(HOME, latency_s=0.002) if real_time else EmulatedTimeBus(HOME)
        for servo in self.bus:
            servo.configure_as_lerobot()
            servo.memory[21], servo.voltage_v = gain, voltage_v
            servo.memory[14] = 80 if voltage_v <= 8 else 140
        self.physics = self.bus.physics = ArmPhysics(self.simulator, list(self.bus))

    def __enter__(self):
        with ExitStack() as stack:
            port = stack.enter_context(self.bus).port if self.real_time else "emulated"
            self.rig_file = write_rig(self.folder, port, **{"cameras": CAMERAS, **self._settings})
            self.show()
            if self.real_time:
                stack.enter_context(self._following())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def options(self, server):
        return ["--rig", str(self.rig_file), "--base-url", server.url, "--model", "bench"]

    def model(self, style=None, goal_of=None, **scripts):
        """A server that agrees to everything and does the task. `scripts` are ModelServer's.

        `goal_of` chooses each trial's goal from the text of its first request.
        """
        willing = _Willing(self.simulator, goal_of or (lambda _: self.task.written_goal), style)
        return ModelServer(willing, **{"drive": willing, **scripts})

    @contextmanager
    def in_this_process(self):
        """While this is open, any command that is called here finds the emulated-time bus."""
        capture = CameraPair.capture

        def show_and_capture(cameras):
            if self._fps:
                self.show()
            return capture(cameras)

        with self.bus, patch.object(CameraPair, "capture", show_and_capture):
            yield

    @contextmanager
    def rig(self):
        """The Rig that `run-trial` would open, for the Python API."""
        with (
            nullcontext() if self.real_time else self.in_this_process(),
            real.open_real_rig(self.rig_file, self.task) as rig,
        ):
            yield rig

    @contextmanager
    def watched(self):
        """As `in_this_process`, and the watch looks ten times in each emulated second."""
        latest_fixed = CameraPair.latest_fixed

        def show_and_look(cameras):
            self.show()
            return latest_fixed(cameras)

        with (
            self.in_this_process(),
            patch.object(real, "Rig", partial(real.Rig, clock=self.bus.monotonic)),
            patch.object(CameraPair, "latest_fixed", show_and_look),
        ):
            yield

    def teach_table(self):
        file = read_rig_file(self.rig_file)
        taught.save_table(file, file.load_calibration().digest, Table(measured=True))

    def place_camera(self):
        """Save the table and the fixed camera's true pose, as a perfect `rig teach` would."""
        self.teach_table()
        file, picture = read_rig_file(self.rig_file), self.folder / CAMERAS["fixed"]
        self.show()
        camera = PlacedCamera(self.simulator.camera_pose, picture.read_bytes(), self.physics.pose)
        taught.save_camera(file, file.load_calibration().digest, camera)

    def teach_layout(self):
        """Save the table and the props' true boxes, as a perfect `rig teach --task` would."""
        self.teach_table()
        file = read_rig_file(self.rig_file)
        # A prop that has yet to arrive waits further off than a taught one may be.
        layout = {
            name: replace(box, centre_m=box.centre_m.clip(-1, 1))
            for name, box in self.simulator.layout().items()
        }
        taught.save_layout(file, file.load_calibration().digest, self.task, layout)

    def hand_to(self, pose):
        """Take the limp arm to a pose by hand. Nothing in the world moves until `let_go`."""
        with self.bus.lock:
            self.bus.advance()
            self.physics.in_hand = True
            self.physics.place(pose)
        if self._fps:
            self.show()

    def touch(self, point_m):
        """Bring the tip of the fixed jaw down on a point by hand, with the gripper closed."""
        pose = reach(Aim(np.array(point_m, float), TIP_M, 0), 0, self.simulator.arm.limits)
        if pose is None:
            raise ValueError(f"The arm cannot reach {point_m}.")
        self.hand_to(pose)
        return pose

    def let_go(self, pose=HOME):
        self.hand_to(pose)
        self.physics.in_hand = False

    def show(self, *, again=False):
        """Write the cameras' files, if the scene has changed or `again` is true."""
        with self._drawing:
            state, drawn = self._state(), self._drawn
            moved_camera = drawn.camera_pose is not self.simulator.camera_pose
            if not (again or moved_camera or _differ(state, self._shown)):
                return
            self._shown, drawn.camera_pose = state, self.simulator.camera_pose
            for values, copy in zip(state, _moving_parts(drawn._data), strict=True):
                copy[:] = values
            mujoco.mj_forward(drawn._model, drawn._data)
            for (camera, name), image in zip(CAMERAS.items(), drawn.images(), strict=True):
                draft = self.folder / f"{name}.part"
                draft.write_bytes(cv2.imencode(".jpg", self.retouch(camera, image))[1].tobytes())
                draft.replace(self.folder / name)

    def _state(self):
        with self.bus.lock:
            self.bus.advance()
            return [values.copy() for values in _moving_parts(self.physics.data)]

    @contextmanager
    def _following(self):
        closing = threading.Event()

        def follow_scene():
            before, due_s = None, 0
            while not closing.wait(_POLL_S):
                state = self._state()
                if self._fps and (time.monotonic() >= due_s or not _differ(state, before)):
                    due_s = time.monotonic() + 1 / self._fps - _POLL_S / 2
                    self.show()
                before = state

        thread = threading.Thread(target=follow_scene, daemon=True)
        thread.start()
        try:
            yield
        finally:
            closing.set()
            thread.join()


def _moving_parts(data):
    return data.qpos, data.mocap_pos, data.mocap_quat


def _differ(state, other):
    return other is None or any(
        np.abs(new - old).max(initial=0) > _UNSEEN for new, old in zip(state, other, strict=True)
    )


class _Willing:
    """The scripted model as a ModelServer script. It plans each trial, and lets late props in."""

    def __init__(self, simulator, goal_of, style):
        self._simulator, self._goal_of, self._style = simulator, goal_of, style
        self._model, self._moves = ScriptedModel(simulator, None), 0

    def __call__(self, seen):
        if seen.purpose == "drive":
            return self._drive(seen)
        form = seen.body.get("text", {}).get("format") or seen.body.get("response_format", {})
        schema = form.get("json_schema", form).get("schema")
        purpose = "question" if seen.purpose == "question" else "reading"
        return self._model.complete(Request(purpose, (), schema=schema)).text

    def _drive(self, seen):
        results = [
            CallResult("", item.get("output") or item["content"])
            for item in seen.items
            if "tool_call_id" in item or "output" in item
        ]
        if not results:
            goal = self._goal_of(seen.text)
            self._model, self._moves = ScriptedModel(self._simulator, goal, self._style), 0
        [proposed] = self._model.complete(Request("drive", tuple(results))).calls
        self._moves += 1
        self._simulator.begin_move(self._moves)
        return Says(calls=((proposed.name, proposed.arguments),))
