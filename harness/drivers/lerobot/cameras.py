"""Giving lerobot its pictures from the cameras that the rig already has open."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from firstlaw.gate.errors import InputError
from firstlaw.harness.rigs.file import RigFile
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.frames import Image


class SharedCamera(NamedTuple):
    """One of the rig's cameras, as `--robot.cameras` describes it."""

    setup: CameraSetup
    size: tuple[int, int]
    """Width and height after turning, as lerobot counts them."""
    rotate_deg: int
    rgb: bool

    def picture(self, image: Image) -> Image:
        """A new array each time, since lerobot keeps it until a thread has saved it."""
        turned = np.rot90(image, (self.setup.rotate_deg - self.rotate_deg) // 90)
        sized = cv2.resize(turned, self.size, interpolation=cv2.INTER_AREA)
        return cast(Image, cv2.cvtColor(sized, cv2.COLOR_BGR2RGB) if self.rgb else sized)

    def require_fit(self, name: str, image: Image, rig_file: Path) -> None:
        """A picture may be scaled down. Stretching or enlarging it would mislead a policy."""
        height, width = np.rot90(image, self.setup.rotate_deg // 90).shape[:2]
        across, down = self.size[::-1] if self.rotate_deg % 180 else self.size
        if across > width or abs(across * height / width - down) > 1:
            raise InputError(
                f"--robot.cameras: {name} needs {across}x{down}, and the rig opens that camera at "
                f"{width}x{height}. In {rig_file}, give cameras.{self.setup.name} "
                f"`width: {across}` and `height: {down}`."
            )


def shared_cameras(configs: Mapping[str, Any], rig: RigFile) -> dict[str, SharedCamera]:
    """Those of lerobot's camera configs whose device is the rig's wrist or fixed camera."""
    return {
        name: SharedCamera(
            setup, (config.width, config.height), int(config.rotation), config.color_mode == "rgb"
        )
        for name, config in configs.items()
        for setup in (rig.wrist, rig.fixed)
        if hasattr(config, "index_or_path")
        and CameraSetup(name, config.index_or_path).device == setup.device
    }
