"""The watch's picture logic, on films of the physics bench at 10 frames a second. The things of six
tasks are set down, dropped or pushed, before seeded oblique and overhead cameras. Each film is
shown through three poor webcams, with noise, steps of exposure and white balance, hard and soft
shadows, a cable, a tremble, and 50 to 120 ms of lag. The joints are read up to 1.5 degrees wrong,
and the camera's pose is 4 mm and 0.4 degrees wrong. Intruders are drawn over the film, and come in
at 0.2 to 0.8 m/s at a random moment and from a random side; `late_hand`'s is part of the scene.
"In two frames" is the first frame that shows 100 pixels of one within reach, or the next. A bump
shifts the picture by 5 to 15 pixels.
"""

import argparse
import copy
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np

from firstlaw.harness.report.statistics import wilson
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import CORNERS, Table
from firstlaw.robots.motion import TICK_S
from firstlaw.robots.seeing.silhouette import covered
from firstlaw.robots.seeing.watch import Watch
from tests.support.footage import (
    FRAME_S,
    GLOVES,
    TICKS_A_FRAME,
    Webcam,
    film_route,
    intrusion,
    nudged,
    overlaid,
)

INTRUDERS = ("hand", "cat", *GLOVES)
LATE_HAND = "hand, in `late_hand`"
WEBCAMS_A_FILM = 3
LINGERING_FRAMES = 10


class Showing:
    """One film, through one webcam, to one watch."""

    def __init__(self, film, seed):
        rng = np.random.default_rng(seed)
        self.film, self.webcam, self.frame = film, Webcam(film.camera, seed), 0
        self._lag_s, self._error_deg = rng.uniform(0.05, 0.12), rng.uniform(-1.5, 1.5, 6)
        self._tick, self.cpu_s = 0, []
        believed = nudged(film.camera, rng, 4, 0.4)
        self.watch = Watch(believed, Table(), self._shown(film.images[0]), self._read(0))

    def fork(self):
        other = copy.copy(self)
        other.watch, other.cpu_s = copy.deepcopy(self.watch), []
        return other

    def look(self, alter=lambda image: image):
        self.frame += 1
        at_s = self.frame * FRAME_S + self._lag_s
        while self._tick * TICK_S <= at_s:
            self.watch.follow(self._read(self._tick), self._tick * TICK_S)
            self._tick += 1
        image = self._shown(alter(_at(self.film.images, self.frame)))
        began_s = time.process_time()
        change = self.watch.look(image, at_s)
        self.cpu_s.append(time.process_time() - began_s)
        return change

    def _shown(self, image):
        return self.webcam.show(image, _at(self.film.poses, self.frame * TICKS_A_FRAME), self.frame)

    def _read(self, tick):
        return Pose(*(_at(self.film.poses, tick) + self._error_deg).tolist())


def _at(items, index):
    return items[min(index, len(items) - 1)]


def frames_to_hold(showing, kind, rng):
    """Counting the first that shows the intruder within reach. None if it is missed."""
    camera = showing.film.camera
    in_reach = pixels_in_reach(camera)
    frames = 0
    for picture in _lingering(intrusion(camera, kind, rng)):
        frames += frames > 0 or 16 * np.count_nonzero(picture[::4, ::4, 2][in_reach]) >= 100
        if showing.look(lambda image, picture=picture: overlaid(image, picture)):
            return frames
    return None


def frames_to_hold_for_late_hand(seed):
    """Counted from the hand's box. None if it is missed, or if the watch held before it moved."""
    film = film_route(seed, "late_hand")
    showing, in_reach, frames = Showing(film, seed), pixels_in_reach(film.camera), 0
    for layout in film.layouts[1:]:
        box = layout["hand"]
        corners_m = box.centre_m + (CORNERS * box.half_size_m) @ box.rotation.T
        shown = covered(film.camera.resized(160), corners_m[None])
        frames += frames > 0 or 16 * np.count_nonzero(shown & in_reach) >= 100
        if showing.look():
            return frames if (box.centre_m != film.layouts[0]["hand"].centre_m).any() else None
    return None


def pixels_in_reach(camera):
    """For every fourth pixel."""
    x_m, y_m, _ = camera.cast(np.mgrid[:640:4, :480:4].T, 0).transpose(2, 0, 1)
    return (np.hypot(x_m - 0.04, y_m) < 0.45) & (x_m > 0)


def _lingering(pictures):
    for picture in pictures:
        yield picture
    yield from [picture] * LINGERING_FRAMES


def bump_is_named(showing, rng):
    angle = rng.uniform(0, 2 * np.pi)
    shift_px = rng.uniform(5, 15) * np.array([np.cos(angle), np.sin(angle)])
    warp = np.column_stack([np.eye(2), shift_px])
    change = showing.look(lambda image: cv2.warpAffine(image, warp, (640, 480), borderMode=1))
    return bool(change and change.camera_moved)


def measure(film, seed, found):
    showing, rng, held = Showing(film, seed), np.random.default_rng([seed, 1]), False
    moments = {kind: rng.integers(len(film.images) - 1) for kind in (*INTRUDERS, "bump")}
    while showing.frame < len(film.images) - 1 and not held:
        for kind in (kind for kind, frame in moments.items() if frame == showing.frame):
            fork = showing.fork()
            result = bump_is_named(fork, rng) if kind == "bump" else frames_to_hold(fork, kind, rng)
            found[kind].append(result)
        held = bool(showing.look())
    found["false hold"].append(held)
    found["cpu"] += showing.cpu_s


def measure_film(seed):
    cv2.setNumThreads(1)
    film, found = film_route(seed), defaultdict(list)
    for webcam in range(WEBCAMS_A_FILM):
        measure(film, seed * WEBCAMS_A_FILM + webcam, found)
    if seed % 3 == 0:
        found[LATE_HAND].append(frames_to_hold_for_late_hand(seed))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(7020, 7056), metavar=("FROM", "TO"))
    found = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        for of_film in pool.map(measure_film, range(*parser.parse_args().seeds)):
            for kind, results in of_film.items():
                found[kind] += results
    report(found)


def report(found):
    print("| What happens | Held | In two frames |\n| --- | --- | --- |")
    print(f"| Nothing | {wilson(sum(found['false hold']), len(found['false hold']))} | |")
    for kind in (*INTRUDERS, LATE_HAND):
        caught, count = [n for n in found[kind] if n is not None], len(found[kind])
        quick = sum(n <= 2 for n in caught)
        print(f"| A {kind} | {wilson(len(caught), count)} | {wilson(quick, count)} |")
    print(f"| A bump, named as one | | {wilson(sum(found['bump']), len(found['bump']))} |")
    middle, top = statistics.median(found["cpu"]), np.percentile(found["cpu"], 99)
    print(f"\nCPU a frame: median {middle * 1000:.1f} ms, 99th percentile {top * 1000:.1f} ms.")


if __name__ == "__main__":
    main()
