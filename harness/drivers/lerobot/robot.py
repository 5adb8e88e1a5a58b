"""The two classes that lerobot looks for. Importing this module registers them."""

import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from lerobot.cameras import CameraConfig, make_cameras_from_configs
from lerobot.configs.parser import parse_arg
from lerobot.robots import Robot, RobotConfig
from lerobot.utils.decorators import check_if_already_connected, check_if_not_connected

from firstlaw.gate.errors import InputError
from firstlaw.harness.drivers.lerobot.options import Options
from firstlaw.harness.drivers.lerobot.units import ACTION_NAMES
from firstlaw.harness.supervisor.console import plain
from firstlaw.robots.errors import CalibrationError, RigFault


@RobotConfig.register_subclass("firstlaw")
@dataclass(kw_only=True)
class FirstlawConfig(Options, RobotConfig):  # type: ignore[misc]
    cameras: dict[str, CameraConfig] = field(default_factory=dict)
    """As for lerobot's own follower. One that is also in the rig file is opened once and shared."""

    def __post_init__(self) -> None:
        super().__post_init__()
        # lerobot reads each option as YAML, which would cut "Put knife #2 in the cot" at the #.
        self.instruction = parse_arg("robot.instruction") or self.instruction


class Firstlaw(Robot):  # type: ignore[misc]
    """An SO-101 follower behind the gate. From `connect` to `disconnect` is one trial."""

    config_class = FirstlawConfig
    name = "so_follower"  # Datasets store this, and lerobot resumes only one with the same name.
    supports_position_hold = True
    record_sent_action = True

    def __init__(self, config: FirstlawConfig) -> None:
        # Here, so that lerobot's commands for other robots do not wait for it to load.
        from firstlaw.harness.drivers.lerobot.follower import Follower

        super().__init__(config)
        self.config, self.cameras = config, config.cameras
        with _said_plainly():
            self._follower = Follower(config, config.cameras)
        others = {n: c for n, c in config.cameras.items() if n not in self._follower.shared}
        self._other_cameras = make_cameras_from_configs(others)
        weakref.finalize(self, self._follower.abandon)

    def __del__(self) -> None:
        """lerobot's would disconnect, which sends the arm home. The finalizer holds it instead."""

    @property
    def observation_features(self) -> dict[str, Any]:
        features = self.action_features
        for name, camera in self.cameras.items():
            if getattr(camera, "use_rgb", True):
                features[name] = camera.height, camera.width, 3
            if getattr(camera, "use_depth", False):
                features[f"{name}_depth"] = camera.height, camera.width, 1
        return features

    @property
    def action_features(self) -> dict[str, Any]:
        return dict.fromkeys(ACTION_NAMES, float)

    @property
    def is_connected(self) -> bool:
        return self._follower.connected

    @property
    def is_calibrated(self) -> bool:
        """The rig does not open unless its calibration matches the servos."""
        return True

    def calibrate(self) -> None:
        raise SystemExit("firstlaw: calibrate the arm with `firstlaw rig calibrate`.")

    def configure(self) -> None:
        """Nothing may be written to the servos before the gate passes."""

    @check_if_already_connected  # type: ignore[untyped-decorator]
    def connect(self, calibrate: bool = True) -> None:
        try:
            for camera in self._other_cameras.values():
                camera.connect()
            with _said_plainly():
                self._follower.connect()
        except BaseException:
            self._close_other_cameras()
            raise

    @check_if_not_connected  # type: ignore[untyped-decorator]
    def get_observation(self) -> dict[str, Any]:
        seen = self._follower.observe()
        for name, camera in self._other_cameras.items():
            if getattr(self.cameras[name], "use_rgb", True):
                seen[name] = camera.read_latest()
            if getattr(self.cameras[name], "use_depth", False):
                seen[f"{name}_depth"] = camera.read_latest_depth()
        return seen

    @check_if_not_connected  # type: ignore[untyped-decorator]
    def send_action(self, action: Mapping[str, Any]) -> dict[str, float]:
        return self._follower.send(action)

    def disconnect(self) -> None:
        try:
            self._follower.disconnect()
        finally:
            self._close_other_cameras()

    def _close_other_cameras(self) -> None:
        for camera in self._other_cameras.values():
            if camera.is_connected:
                camera.disconnect()


@contextmanager
def _said_plainly() -> Iterator[None]:
    """lerobot's commands would bury the message under a traceback."""
    try:
        yield
    except (InputError, CalibrationError, RigFault) as error:
        raise SystemExit(plain(f"firstlaw: {error}")) from None
