"""One trial, driven by the calls that lerobot makes on a robot."""

import math
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, SupportsFloat, cast

from firstlaw.gate.errors import InputError
from firstlaw.harness.drivers.lerobot.callers import (
    driver_name,
    reset_keys,
    rollout_crash,
    told_to_stay,
)
from firstlaw.harness.drivers.lerobot.cameras import shared_cameras
from firstlaw.harness.drivers.lerobot.options import Options
from firstlaw.harness.drivers.lerobot.signals import SignalRelay, ctrl_c_interrupting
from firstlaw.harness.drivers.lerobot.units import Units
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.models.client import open_model
from firstlaw.harness.models.providers import DEFAULT_MODEL
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import Ended, Trial
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.console import cleared_to_move, plain
from firstlaw.harness.supervisor.ending import Halted
from firstlaw.harness.supervisor.laws import check_tags
from firstlaw.harness.supervisor.live_view import LiveView
from firstlaw.harness.supervisor.modes import laws_for, layers_for, require_limp
from firstlaw.harness.supervisor.setup import Driver
from firstlaw.harness.supervisor.start import supervise
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.supervisor.supervisor import Supervisor
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.cameras.pair import CameraPair
from firstlaw.robots.frames import Image

_STOP_KEYS = (
    "Ctrl-C stops and holds the arm. Other keys are lerobot's. "
    "When lerobot finishes, the arm goes back to rest, unless lerobot was told not to return."
)
_BLIND_TO_RESET = (
    "The table is being reset, and the gate cannot see where things are put. Place the fixed "
    "camera with `firstlaw rig teach`, or record one episode at a time."
)


class TrialEnded(Halted, SystemExit):
    """Ends lerobot's command with one line and exit code 1. A loop of your own can catch it."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.code = plain(f"firstlaw ended the trial. {trial.ended}: {trial.detail}")


class Follower:
    """Making one opens no device, and raises InputError or CalibrationError for bad options."""

    def __init__(self, options: Options, cameras: Mapping[str, Any]) -> None:
        _require_usable(options)
        self._options, self._gate = options, options.gate_mode
        self._task = load_task(options.task, twin=options.twin, instruction=options.instruction)
        self._laws = laws_for(self._gate, options.axioms)
        check_tags(self._task, self._laws or options.axioms)
        file = read_rig_file(options.rig)
        self._units = Units(file.load_calibration(), options.use_degrees)
        self.shared = shared_cameras(cameras, file)
        self._model = open_model(
            options.model or DEFAULT_MODEL,
            base_url=options.base_url,
            api=options.api,
            effort=options.effort,
            timeout_s=options.timeout,
            budget=Budget(options.budget),
            price=options.price,
        )
        self._view = LiveView(sys.stderr, options.out)
        self._opened, self._closing = ExitStack(), threading.RLock()
        self._arm: Supervisor | None = None
        self._error_at_start: BaseException | None = None
        """One that the caller was already handling when it connected, and so is no crash."""

    @property
    def connected(self) -> bool:
        """Stays true after the trial has ended, so that the next call can say why."""
        return self._arm is not None

    def connect(self) -> None:
        """Returns once the gate has passed, with nothing written to the servos yet."""
        self._error_at_start, stop = sys.exception(), Stop()
        self._signals = SignalRelay(stop, lambda: self._end("stopped", f"Stopped by {stop.cause}."))
        with ExitStack() as stack:
            rig = stack.enter_context(open_real_rig(self._options.rig, self._task))
            self._cameras = cast(CameraPair, rig.cameras)
            with ctrl_c_interrupting():
                self._await_go(rig)
            stack.callback(self._signals.restore)
            with self._signals.deferred():
                self._signals.catch()
                self._arm = self._begin(stack, rig, stop)
                self._opened = stack.pop_all()
                self._await_gate(self._arm)

    def observe(self) -> dict[str, Any]:
        """The joints, and the newest picture from each shared camera. Never waits for a frame."""
        with self._call() as arm:
            self._pose = arm.joints()
        seen: dict[str, Any] = self._units.action(self._pose)
        for name, camera in self.shared.items():
            seen[name] = camera.picture(self._latest(name))
        return seen

    def send(self, action: Mapping[str, SupportsFloat]) -> dict[str, float]:
        """Returns the goal that the motors now hold, which may fall short of `action`."""
        targets = self._units.targets(action)
        with self._call() as arm:
            self._goal = arm.send(targets)
        return self._units.action(self._goal)

    def disconnect(self) -> None:
        """After an ordinary end the arm goes back to rest. While an error is raised, it holds."""
        error = None if sys.exception() is self._error_at_start else sys.exception()
        if isinstance(error, KeyboardInterrupt):
            self._close("stopped", "Stopped by Ctrl-C.")
        elif crash := rollout_crash() or (error and repr(error)):
            self._close("error", f"lerobot stopped: {crash}.")
        else:
            self._close("done", "lerobot finished.")

    def abandon(self) -> None:
        self._close("error", "The program left without disconnecting the robot.")

    def _await_go(self, rig: Rig) -> None:
        options, view = self._options, self._view
        for name, camera in self.shared.items():
            camera.require_fit(name, self._latest(name), options.rig)
        layers = layers_for(self._gate, self._task, rig)
        view.introduce(self._task, rig, options.rig, self._model.name, self._gate, layers)
        if self._laws and self._laws.warning:
            view.show(self._laws.warning, "Note")
        view.show(_STOP_KEYS, "Keys")
        view.flush()
        require_limp(layers, rig.arm.read())
        if not cleared_to_move(options.go, "--robot.go=true", "Stand clear. Type go to start: "):
            raise InputError("Not started, and nothing was recorded.")

    def _begin(self, stack: ExitStack, rig: Rig, stop: Stop) -> Supervisor:
        trial = supervise(
            self._task,
            rig,
            self._model,
            gate=self._gate,
            axioms=self._laws or self._options.axioms,
            out=self._options.out,
            stop=stop,
            watch=self._show,
            driver=Driver("lerobot", name=driver_name()),
            wait=False,
        )
        try:
            arm = stack.enter_context(trial)
        except Halted as halted:
            self._view.conclude(halted.trial, self._options.rig)
            raise TrialEnded(halted.trial) from None
        stack.callback(lambda: self._view.conclude(arm.trial, self._options.rig))
        self._pose = self._goal = arm.seen.joints
        return arm

    def _await_gate(self, arm: Supervisor) -> None:
        try:
            arm.wait_for_gate()
        except Halted:
            self.abandon()
            raise TrialEnded(arm.trial) from None

    @contextmanager
    def _call(self) -> Iterator[Supervisor]:
        """One of lerobot's calls. Raises TrialEnded once the trial has ended, except in a reset."""
        arm, keys = cast(Supervisor, self._arm), reset_keys()
        with self._signals.deferred():
            with suppress(Halted):
                _follow_command(arm, resetting=keys is not None)
            with suppress(Halted):
                yield arm
            if arm.trial.ended is None:
                return
            self._end(arm.trial.ended, "")
            if keys is None:
                raise TrialEnded(arm.trial)
            # lerobot saves an episode only after the reset that follows it, so end just the reset.
            keys["exit_early"] = True

    def _end(self, ended: Ended, detail: str) -> None:
        """End the trial, unless it has ended, and let go of the rig."""
        with self._closing, self._opened, suppress(Halted):
            if self._arm:
                self._arm.end(ended, detail, hold=told_to_stay())

    def _close(self, ended: Ended, detail: str) -> None:
        if self._arm:
            with self._signals.deferred():
                self._end(ended, detail)
                self._arm = None

    def _latest(self, name: str) -> Image:
        return cast(Image, self._cameras.latest(self.shared[name].setup.name))

    def _show(self, event: events.Event, trial: Trial) -> None:
        # The record cuts a stream into many moves, whose lines would drown lerobot's own.
        if not (isinstance(event, events.Moving) and event.turn is not None):
            self._view.watch(event, trial)


def _follow_command(arm: Supervisor, resetting: bool) -> None:
    """End the trial after a crash, or at a reset that the gate cannot see."""
    if crash := rollout_crash():
        arm.end("error", f"lerobot stopped: {crash}.")
    layers = arm.trial.gate.layers
    if resetting and "moves" in layers and "watch" not in layers:
        arm.end("stopped", _BLIND_TO_RESET)
    arm.expect_changes(resetting)


def _require_usable(options: Options) -> None:
    if options.task is None and options.instruction is None:
        raise InputError("Tell the gate what the arm will do: --robot.instruction or --robot.task.")
    for name in ("timeout", "budget"):
        if not 0 < (value := getattr(options, name)) < math.inf:
            raise InputError(f"--robot.{name}: expected a number above 0, not {value:g}.")
