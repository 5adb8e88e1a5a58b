import os
import queue
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from firstlaw.robots.cameras import camera, capture
from firstlaw.robots.cameras.camera import open_camera
from firstlaw.robots.cameras.pair import WatchedArm, open_cameras
from firstlaw.robots.cameras.setup import CameraSetup
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import is_black
from tests.support.recordings import SECRET, phone_photo, put


class Webcam:
    """Stands in for cv2.VideoCapture on Linux, which keeps the oldest four frames until read."""

    def __init__(self, size=(64, 48)):
        self.size, self.scene, self.state = size, 50, "well"
        self.decodes = self.grabs = 0
        self.settings, self.released, self.reading = [], threading.Event(), threading.Event()
        self.reading.set()
        self._queue, self._noise = queue.Queue(4), np.random.default_rng(0)

    def open(self):
        self.released = threading.Event()
        threading.Thread(target=self._expose, args=[self.released], daemon=True).start()
        return self

    def _expose(self, released):
        while not released.is_set():
            scene = self.scene
            time.sleep(0.003)
            if not self._queue.full():
                self._queue.put(scene)

    def isOpened(self):
        return self.state != "absent"

    def set(self, setting, value):
        self.settings.append(setting)

    def grab(self):
        while self.state == "hung" or not self.reading.is_set():
            time.sleep(0.003)
        self._taken = self._queue.get()
        self.grabs += 1
        return self.state != "unplugged"

    def retrieve(self):
        self.decodes += 1
        if self.state != "repeating":
            noise = self._noise.integers(0, 20, (*self.size[::-1], 3))
            self._image = (noise + self._taken).astype(np.uint8) * (self.state != "covered")
        return True, self._image.copy()

    def release(self):
        self.released.set()


@pytest.fixture
def webcams(monkeypatch):
    devices = {0: Webcam(), 1: Webcam()}
    monkeypatch.setattr(cv2, "VideoCapture", lambda index, back_end: devices[index].open())
    monkeypatch.setattr(camera, "WARM_UP_S", 0)
    yield devices
    for device in devices.values():
        device.state = "well"


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def picture(path, size=(64, 48), brightness=0):
    """White in the top left quarter."""
    image = np.full((*size[::-1], 3), brightness, np.uint8)
    image[: size[1] // 2, : size[0] // 2] = 255
    path.write_bytes(cv2.imencode(".png", image)[1].tobytes())
    return path


def until_fault(check):
    with pytest.raises(RigFault) as fault:
        for _ in range(3000):
            check()
            time.sleep(0.01)
    return str(fault.value)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def both():
    return open_cameras(CameraSetup("wrist", 0), CameraSetup("fixed", 1))


def test_a_frame_is_never_older_than_the_call_even_with_the_queue_full(webcams):
    with open_camera(CameraSetup("wrist", 0)) as wrist:
        for scene in (100, 200, 30, 150):
            webcams[0].reading.clear()
            time.sleep(0.03)
            webcams[0].scene = scene
            collect = wrist.order()
            webcams[0].reading.set()
            assert decoded(collect()).mean() == pytest.approx(scene + 10, abs=3)
    assert webcams[0].released.wait(30)


def test_an_idle_camera_is_drained_but_hardly_decoded(webcams, monkeypatch):
    monkeypatch.setattr(camera, "IDLE_DECODE_S", 1000)
    with both() as cameras:
        cameras.capture()
        decodes, grabs = webcams[0].decodes, webcams[0].grabs
        while webcams[0].grabs < grabs + 30:
            time.sleep(0.01)
        assert webcams[0].decodes == decodes


@pytest.mark.parametrize("state", ["hung", "unplugged", "repeating"])
def test_a_camera_that_stops_is_named_by_the_next_reading_of_the_arm(webcams, monkeypatch, state):
    arm = Mock()
    with open_cameras(
        CameraSetup("wrist", picture(Path("w.png"))), CameraSetup("fixed", 1)
    ) as cameras:
        watched = WatchedArm(arm, cameras.check)
        cameras.capture()
        monkeypatch.setattr(camera, "FROZEN_S", 0.2)
        monkeypatch.setattr(camera, "IDLE_DECODE_S", 0)
        until = webcams[1].decodes + 2
        while webcams[1].decodes < until:
            time.sleep(0.001)
        webcams[1].state = state
        assert "The fixed camera (1) has frozen or been unplugged" in until_fault(watched.read)
        webcams[1].state = "well"
        for refused in (cameras.capture, watched.power):
            with pytest.raises(RigFault):
                refused()
        watched.hold()
    arm.hold.assert_called_once()
    arm.power.assert_not_called()


def test_a_camera_that_starts_black_is_waited_for(webcams):
    webcams[0].state = "covered"
    with open_camera(CameraSetup("wrist", 0)) as wrist:
        collect = wrist.order()
        wait_until(lambda: webcams[0].decodes > 10)
        webcams[0].state = "well"
        assert decoded(collect()).mean() > 50


def test_a_camera_that_stays_black_gives_no_frame(webcams, monkeypatch):
    monkeypatch.setattr(camera, "OPENING_S", 0.5)
    webcams[0].state = "covered"
    with both() as cameras, pytest.raises(RigFault, match=r"wrist camera \(0\) gives black"):
        cameras.capture()


def test_a_camera_that_goes_black_gives_no_frame_but_the_watch_sees_it(webcams, monkeypatch):
    monkeypatch.setattr(camera, "FROZEN_S", 1.0)
    with both() as cameras:
        cameras.capture()
        webcams[1].state = "covered"
        wait_until(lambda: not cameras.latest_fixed().any())
        with pytest.raises(RigFault, match=r"fixed camera \(1\) gives black"):
            cameras.capture()


def test_black_allows_for_noise_and_hot_pixels_and_a_dim_scene_is_not_black():
    image = np.random.default_rng(0).integers(0, 19, (480, 640, 3), np.uint8)
    image[:16, :80] = 255
    assert is_black(image)
    image[200:300, 200:300] = 30
    assert not is_black(image)


def test_a_black_file_is_refused():
    cv2.imwrite("black.png", np.zeros((48, 64, 3), np.uint8))
    with (
        open_camera(CameraSetup("wrist", Path("black.png"))) as wrist,
        pytest.raises(RigFault, match="is a black picture"),
    ):
        wrist.order()


def test_a_photo_as_a_camera_is_upright_and_has_no_position():
    with open_camera(CameraSetup("wrist", put(Path("photo.jpg"), phone_photo()))) as wrist:
        sent = wrist.order()()
    assert SECRET not in sent and decoded(sent).shape == (40, 30, 3)


def test_while_it_is_watched_every_frame_of_the_fixed_camera_is_decoded(webcams, monkeypatch):
    monkeypatch.setattr(camera, "IDLE_DECODE_S", 1000)
    with both() as cameras:
        cameras.capture()
        first, decodes = cameras.latest_fixed(), [device.decodes for device in webcams.values()]
        wait_until(lambda: webcams[1].decodes > decodes[1] + 10)
        assert cameras.latest_fixed() is not first and webcams[0].decodes == decodes[0]


class DirectShowWebcam(Webcam):
    """`grab` only says that the device is there, and `retrieve` waits for a frame."""

    def grab(self):
        self.grabs += 1
        return True

    def retrieve(self):
        self._taken = self._queue.get()
        return super().retrieve()


def test_under_directshow_it_neither_spins_nor_gives_an_old_frame(webcams, monkeypatch):
    monkeypatch.setattr(capture, "sys", Mock(platform="win32"))
    device = webcams[0] = DirectShowWebcam()
    with open_camera(CameraSetup("wrist", 0)) as wrist:
        for scene in (100, 200):
            time.sleep(0.03)
            device.scene = scene
            assert decoded(wrist.order()()).mean() == pytest.approx(scene + 10, abs=3)
        assert wrist.frame_rate(0.05) < 1000  # The stand-in makes 333 a second at most.
        assert device.grabs <= device.decodes + 1


def test_on_macos_permission_is_asked_from_the_main_thread(webcams, monkeypatch):
    """As in OpenCV: the first opening fails, and shows the dialog only from the main thread."""
    allowed = threading.Event()

    def avfoundation(index, _):
        webcams[index].state = "well" if allowed.is_set() else "absent"
        if threading.current_thread() is threading.main_thread():
            allowed.set()
        return webcams[index].open()

    monkeypatch.setattr(capture, "sys", Mock(platform="darwin"))
    monkeypatch.setattr(cv2, "VideoCapture", avfoundation)
    with both() as cameras, pytest.raises(RigFault, match="System Settings > Privacy"):
        cameras.capture()
    with both() as cameras:
        assert all(cameras.capture())


def test_a_camera_that_will_not_open_is_named(webcams):
    webcams[1].state = "absent"
    with both() as cameras, pytest.raises(RigFault, match=r"fixed camera \(1\) cannot be opened"):
        cameras.capture()


def test_the_cameras_open_side_by_side(webcams, monkeypatch):
    meeting = threading.Barrier(2, timeout=10)
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda index, _: (meeting.wait(), webcams[index].open())[1]
    )
    with both() as cameras:
        assert decoded(cameras.capture().fixed).shape == (48, 64, 3)


def test_a_size_that_the_camera_lacks_is_refused_and_not_stretched(webcams):
    with (
        open_camera(CameraSetup("wrist", 0, (1280, 720))) as wrist,
        pytest.raises(RigFault, match="64x48, not 1280x720"),
    ):
        wrist.order()()


@pytest.mark.parametrize(("platform", "place"), [("linux", 0), ("darwin", 0), ("win32", 2)])
def test_compression_is_asked_for_in_the_order_that_the_platform_needs(
    webcams, monkeypatch, platform, place
):
    monkeypatch.setattr(capture, "sys", Mock(platform=platform))
    with open_camera(CameraSetup("wrist", 0)) as wrist:
        wrist.order()()
    assert webcams[0].settings.index(cv2.CAP_PROP_FOURCC) == place


@pytest.mark.parametrize(
    ("turn", "corner"), [(0, (2, 2)), (90, (2, -3)), (180, (-3, -3)), (270, (-3, 2))]
)
def test_pictures_are_sized_and_then_turned_clockwise(turn, corner):
    with open_camera(CameraSetup("wrist", picture(Path("kämera.png")), (32, 24), turn)) as wrist:
        image = decoded(wrist.order()())
    assert image.shape[:2] == ((32, 24) if turn % 180 else (24, 32))
    assert image[corner].min() > 240


def test_a_large_photograph_shrinks_to_1080p():
    with open_camera(CameraSetup("wrist", picture(Path("big.png"), (2400, 1800)))) as wrist:
        assert decoded(wrist.order()()).shape == (1080, 1440, 3)


def test_a_still_never_freezes_but_follows_its_file(monkeypatch):
    monkeypatch.setattr(camera, "FROZEN_S", 0)
    path = picture(Path("still.png"))
    with open_camera(CameraSetup("fixed", path)) as fixed:
        assert fixed.order()() is fixed.order()()
        os.utime(picture(path, brightness=200), (1, 1))
        assert fixed.latest().min() > 150 and fixed.latest() is fixed.latest()
        assert decoded(fixed.order()()).min() > 150
        path.unlink()
        with pytest.raises(RigFault, match=r"fixed camera .* vanished"):
            fixed.check()


@pytest.mark.parametrize("name", ["notes.png", "notes.mp4"])
@pytest.mark.parametrize("content", [b"", b"not a picture"])
def test_a_file_that_is_no_picture_is_named(name, content):
    Path(name).write_bytes(content)
    with (
        open_camera(CameraSetup("wrist", Path(name))) as wrist,
        pytest.raises(RigFault, match=name),
    ):
        wrist.order()()


def test_a_video_file_plays_at_its_own_rate_and_loops():
    writer = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 20, (64, 48))
    for n in range(5):
        writer.write(np.full((48, 64, 3), 50 * n, np.uint8))
    writer.release()
    started = time.monotonic()
    with open_camera(CameraSetup("wrist", Path("clip.avi"))) as wrist:
        seen = [round(decoded(wrist.order()()).mean() / 50) for _ in range(6)]
    assert len(set(seen)) > 1
    assert (
        time.monotonic() - started >= 12 / 20
    )  # Two frames for each picture, so it went round twice.
