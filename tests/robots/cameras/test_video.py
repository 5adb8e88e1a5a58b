import errno
import io
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from firstlaw.robots.cameras import video
from firstlaw.robots.cameras.video import Film
from firstlaw.robots.errors import RigFault

KILLED = """
import contextlib, time, numpy, pathlib
from firstlaw.robots.cameras import video
video.REPEAT_MS = 100
still = numpy.full((48, 64, 3), 128, numpy.uint8)
with contextlib.closing(video.Film(lambda: {picture}, pathlib.Path("wrist.mp4"))):
    time.sleep(100)
"""


def frames(path):
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return [
            (frame.time, frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)
        ]


def test_each_picture_keeps_the_time_at_which_it_was_seen_even_when_frames_are_lost():
    seen_s = []

    def latest():
        time.sleep(0.2 * (len(seen_s) == 3))
        seen_s.append(time.monotonic())
        return np.full((47, 63, 3), (20 * len(seen_s) % 256, 0, 255), np.uint8)

    with closing(Film(latest, Path("wrist.mp4"))) as film:
        while len(seen_s) < 10:
            time.sleep(0.01)
    film.check()
    shown_s = {round(image[9, 9, 0] / 20): at_s for at_s, image in reversed(frames("wrist.mp4"))}
    assert shown_s[4] - shown_s[3] >= 0.2
    assert shown_s[9] - shown_s[2] == pytest.approx(seen_s[8] - seen_s[1], abs=0.19)
    assert frames("wrist.mp4")[0][1][9, 9, 2] > 240


def test_an_unchanged_picture_is_encoded_once_yet_lasts_the_whole_time(monkeypatch):
    conversions, convert = [], video.cv2.cvtColor
    monkeypatch.setattr(
        video.cv2, "cvtColor", lambda *given: conversions.append(1) or convert(*given)
    )
    still = np.zeros((48, 64, 3), np.uint8)
    with closing(Film(lambda: still, Path("fixed.mp4"))):
        time.sleep(0.5)
    assert len(conversions) == 1
    assert frames("fixed.mp4")[-1][0] >= 0.5


@pytest.fixture(params=["still", "still.copy()"])
def killed_video(request):
    path = Path("wrist.mp4").absolute()
    with subprocess.Popen([sys.executable, "-c", KILLED.format(picture=request.param)]) as process:
        while process.poll() is None and not (
            path.exists() and path.read_bytes().count(b"moof") > 6
        ):
            time.sleep(0.02)
        process.kill()
    return path


def test_a_killed_video_plays_in_a_browser(killed_video):
    assert len(frames(killed_video)) >= 6
    browser_path = shutil.which("chromium") or pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        Path("page.html").write_text(
            '<video src="wrist.mp4" muted autoplay></video>', encoding="utf-8"
        )
        page.goto(Path("page.html").absolute().as_uri())
        page.wait_for_function("(v => v.ended || v.error)(document.querySelector('video'))")
        error, width, played_s = page.eval_on_selector(
            "video", "v => [v.error?.message, v.videoWidth, v.currentTime]"
        )
    assert (error, width) == (None, 64)
    assert played_s > 0.3


def test_a_full_disk_is_a_fault_that_names_the_video(monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda *_, **__: Full())
        with closing(Film(lambda: np.zeros((48, 64, 3), np.uint8), Path("wrist.mp4"))) as film:
            pass
    with pytest.raises(RigFault, match=r"wrist\.mp4 cannot be written \(No space left"):
        film.check()
