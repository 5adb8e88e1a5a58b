"""A real rig's two cameras, their video, and an arm whose every reading also checks on them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from firstlaw.robots.arm import Arm, Reading
from firstlaw.robots.cameras.camera import Camera, open_camera
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.cameras.video import Film
from firstlaw.robots.frames import Frames, Image


class CameraPair:
    def __init__(self, wrist: Camera, fixed: Camera) -> None:
        self._cameras = (wrist, fixed)
        self._films: list[Film] = []

    def capture(self) -> Frames:
        orders = [camera.order() for camera in self._cameras]
        return Frames(*(collect() for collect in orders))

    def latest_fixed(self) -> Image | None:
        return self.latest("fixed")

    def latest(self, name: str) -> Image | None:
        """That camera's newest frame: the same object until there is another. Never waits."""
        return self._cameras[Frames._fields.index(name)].latest(every_frame=True)

    def check(self) -> None:
        """Raise RigFault if a camera has failed, or its video cannot be written. Never waits."""
        for camera in self._cameras:
            camera.check()
        for film in self._films:
            film.check()

    @contextmanager
    def film(self, folder: Path) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(self._films.clear)
            for camera in self._cameras:
                film = Film(camera.latest, folder / f"{camera.setup.name}.mp4")
                self._films.append(stack.enter_context(closing(film)))
            yield


@contextmanager
def open_cameras(wrist: CameraSetup, fixed: CameraSetup) -> Iterator[CameraPair]:
    """Both open in the background, side by side. The first `capture` waits for them."""
    with open_camera(wrist) as wrist_camera, open_camera(fixed) as fixed_camera:
        yield CameraPair(wrist_camera, fixed_camera)


class WatchedArm:
    """Checks the cameras at every reading of the arm, which is read all through a trial."""

    def __init__(self, arm: Arm, check: Callable[[], None]) -> None:
        self._arm, self._check = arm, check

    def read(self) -> Reading:
        self._check()
        return self._arm.read()

    def power(self) -> None:
        self._check()
        self._arm.power()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._arm, name)
