"""Noticing a change within the arm's reach that the arm did not make.

An intruder comes in over the edge of the watched area. What the arm carries, drops or pushes lies
next to the arm, and inside that edge. This is an extra stop, never a protective guard.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from firstlaw.robots.frames import Image
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose
from firstlaw.robots.layout import Array, Box, Table
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.difference import ImageDifference, median_tone, tones_of
from firstlaw.robots.seeing.landmarks import Landmarks
from firstlaw.robots.seeing.silhouette import Mask, arm_mask, covered, grown

LAG_S = 0.2
"""How old a frame may be when it arrives."""
SETTLING_S = 1.5
"""How long a thing may still fall or roll after the arm has stopped."""

_AREA_PX = 160 * 120
# Areas in that small picture, where a pixel is about 4 mm of table and a hand covers 600.
_SMALLEST_PX = 25
_SMALLEST_SHARP_PX = 12
_SMALLEST_SHADOWY_PX = 120

_NEAR_ARM_PX = 8
_HANDLING_M = 0.12
"""A change this close to the tool may be a thing that the arm has moved."""
_MOVED_DEG = 1.0
_TRAIL_POSES = 10_000
"""Minutes of motion. Only a picture that never changes, as a simulated one, goes unseen so long."""
# The watched space: a sector round the pan axis, which lies this far ahead of the base's origin.
_PAN_AXIS_M, _REACH_M, _REACH_DEG, _WATCHED_HEIGHT_M = 0.04, 0.45, 110, 0.1


class Change(NamedTuple):
    camera_moved: bool
    """The whole picture has shifted, so the camera's pose no longer holds."""
    outline_px: Array
    """Round what changed, in the full-size image."""


class Watch:
    """Compares each frame with `image`, which showed the arm in `pose`.

    Times are seconds on any one clock. One thread may call `follow` while another calls the rest.
    """

    def __init__(self, camera: CameraPose, table: Table, image: Image, pose: Pose) -> None:
        width, height = camera.size_px
        self._camera = camera.resized(round((_AREA_PX * width / height) ** 0.5))
        self._scale, self._table = width / self._camera.size_px[0], table
        self._watched = covered(self._camera, _reach_m(table))
        inside = cv2.erode(self._watched.view(np.uint8), np.ones((5, 5)), borderValue=(0,))
        self._edge = self._watched & (inside == 0)
        self._trail = _Trail(pose)
        self._arm = self._arm_at_first = arm_mask(self._camera, [pose])
        self._unseen = self._arm.copy()
        """What the arm has hidden in every frame so far."""
        self._arm_shadows = np.zeros((2, *self._arm.shape), bool)
        """At the last look: its shadow, and the lighter patch where its first shadow lay."""
        image = self._shrunk(image)
        self._landmarks = Landmarks(image, self._arm)
        self._first = self._latest = self._unmoved = tones_of(image, self._camera.size_px)
        self._expected = self._first.copy()
        """The first frame, updated with what the arm has uncovered or moved."""
        self._unmoved_arm, self._unmoved_since_s = self._arm, float("inf")
        self._smallest_shadowy_px = 0
        self.still_s = 0.0
        """How long the picture had been still at the last look, apart from the arm."""

    def follow(self, pose: Pose, at_s: float) -> None:
        """Note a reading of the arm. Quick enough for the control loop."""
        self._trail.add(pose, at_s)

    def look(self, image: Image, at_s: float) -> Change | None:
        """The change in a frame that arrived at `at_s`. Frames may be skipped, but not poses."""
        shown, passed = self._trail.until(at_s)
        self._arm, image = arm_mask(self._camera, shown), self._shrunk(image)
        self._latest = tones_of(image, self._camera.size_px)
        self._time_stillness(at_s)
        if passed:  # Before the arm's first move, no change can be its shadow.
            self._smallest_shadowy_px = _SMALLEST_SHADOWY_PX
        if self._landmarks.find(image).camera_moved:
            return Change(True, self._outline_px(np.ones_like(self._arm)))
        unexplained = self._unexplained(passed)
        return Change(False, self._outline_px(unexplained)) if unexplained.any() else None

    def emptied(self, box: Box) -> bool:
        """Whether the last look saw that a thing has left this place since the first frame.

        False in any doubt: the place must be in view, must have changed, and must now look like
        its surroundings, which must not have changed.
        """
        corners_px = self._camera.project(box.corners_m)
        place = covered(self._camera, box.corners_m[None])
        around, visible = grown(place, 3) & ~place, ~(self._arm | self._arm_at_first)
        in_frame = (corners_px >= 0).all() and (corners_px < self._camera.size_px).all()
        if not in_frame or self._arm[place].mean() > 0.2 or not (around & visible).any():
            return False
        changed = ImageDifference(self._first, self._latest, visible).colour
        bare = np.broadcast_to(median_tone(self._latest[around & visible]), self._first.shape)
        stands_out = ImageDifference(bare, self._latest, (place | around) & ~self._arm)
        return bool(
            changed[place].mean() > 0.1
            and changed[around].mean() < 0.1
            and (stands_out.colour | stands_out.sharp)[place].mean() < 0.03
        )

    def _shrunk(self, image: Image) -> Image:
        """To about 640x480 by a quick method, so that a large frame costs no more."""
        width, height = self._camera.size_px
        return np.asarray(cv2.resize(image, (4 * width, 4 * height)), np.uint8)

    def _unexplained(self, passed: list[Pose]) -> Mask:
        """The changes that the arm did not make. Those that it made become expected."""
        visible = self._watched & ~self._arm
        difference = ImageDifference(self._expected, self._latest, visible & ~self._unseen)
        beside_arm = grown(self._arm | self._unseen, 2)
        handled = self._handled(passed) | beside_arm if passed else np.zeros_like(visible)
        learned, unexplained = visible & self._unseen, self._camouflaged(difference)
        for blob in _blobs(_solid(difference.colour)):
            if (blob & handled).any() and not (blob & self._edge).any():
                learned |= grown(blob, 1) & visible
            elif blob.sum() >= self._smallest_px(blob, difference):
                unexplained |= blob
        self._expected[learned] = self._latest[learned] - difference.exposure
        self._unseen &= self._arm
        return unexplained

    def _smallest_px(self, blob: Mask, difference: ImageDifference) -> int:
        """Beside the arm, the shadows of two lamps overlap in small, very dark patches."""
        grey = difference.tinted[blob].mean() < 0.5
        shadowy = grey and (blob & grown(self._arm | self._arm_at_first, _NEAR_ARM_PX)).any()
        return max(_SMALLEST_PX, self._smallest_shadowy_px if shadowy else 0)

    def _camouflaged(self, difference: ImageDifference) -> Mask:
        """Something of the table's colour that comes in over the edge.

        The arm's shadow begins at the arm or inside the edge, and is followed from there. So is
        the lighter patch that the shadow of the first frame leaves behind.
        """
        found = np.zeros_like(self._arm)
        shades = (difference.darker, self._arm), (difference.lighter, self._arm_at_first)
        for (shade, arm), shadow in zip(shades, self._arm_shadows, strict=True):
            from_arm = grown(arm, _NEAR_ARM_PX) | shadow
            shadow[:] = False
            for blob in _blobs(grown(_solid(shade), 1)):
                if (blob & from_arm).any() or not (blob & self._edge).any():
                    shadow |= blob
                elif (
                    blob.sum() >= self._smallest_shadowy_px
                    and difference.sharp[blob].sum() >= _SMALLEST_SHARP_PX
                ):
                    found |= blob
        return found

    def _handled(self, poses: list[Pose]) -> Mask:
        """Round the tool, and down to the table, where a dropped thing lands."""
        tools_m = np.array([tool_position_m(pose) for pose in poses])
        columns_m = np.repeat(_arc_m(_HANDLING_M, 180, self._table.z_m)[None], len(poses), axis=0)
        columns_m[..., :2] += tools_m[:, None, :2]
        tops_m = columns_m.copy()
        tops_m[..., 2] = tools_m[:, None, 2]
        return covered(self._camera, np.concatenate([columns_m, tops_m], axis=1))

    def _time_stillness(self, at_s: float) -> None:
        visible = self._watched & ~(self._arm | self._unmoved_arm)
        difference = ImageDifference(self._unmoved, self._latest, visible)
        differs = _solid(difference.colour | difference.lighter | difference.darker)
        moved = differs.sum() >= _SMALLEST_PX
        if moved or at_s < self._unmoved_since_s:
            self._unmoved, self._unmoved_arm, self._unmoved_since_s = self._latest, self._arm, at_s
        self.still_s = at_s - self._unmoved_since_s

    def _outline_px(self, mask: Mask) -> Array:
        hull = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))).reshape(-1, 2)
        return np.asarray((hull + 0.5) * self._scale - 0.5, float)


class _Trail:
    """The arm's recent poses, leaving out those that hardly differ from the one before."""

    def __init__(self, pose: Pose) -> None:
        self._poses = deque([(float("-inf"), pose)], _TRAIL_POSES)

    def add(self, pose: Pose, at_s: float) -> None:
        if _apart_deg(pose, self._poses[-1][1]) > _MOVED_DEG:
            self._poses.append((at_s, pose))

    def until(self, at_s: float) -> tuple[list[Pose], list[Pose]]:
        """The poses that a frame may show, and those in which the arm may have changed it.

        The second list is empty once the arm has rested for long enough, and been seen to.
        """
        times_s, poses = zip(*self._poses.copy(), strict=True)
        for _ in range(_index_at(times_s, at_s - SETTLING_S)):
            self._poses.popleft()
        shown = _thinned(poses[_index_at(times_s, at_s - LAG_S) :], 4)
        resting = len(poses) == 1 and times_s[0] <= at_s - SETTLING_S
        return shown, [] if resting else _thinned(poses, 10)


def _index_at(times_s: Sequence[float], at_s: float) -> int:
    """Of the last time up to `at_s`, or else of the first."""
    return max(bisect_right(times_s, at_s) - 1, 0)


def _thinned(poses: Sequence[Pose], step_deg: float) -> list[Pose]:
    kept = [poses[0]]
    for pose in poses[1:]:
        if pose is poses[-1] or _apart_deg(pose, kept[-1]) >= step_deg:
            kept.append(pose)
    return kept


def _apart_deg(pose: Pose, other: Pose) -> float:
    return max(abs(a - b) for a, b in zip(pose, other, strict=True))


def _reach_m(table: Table) -> Array:
    """Slices of the space that the arm can sweep, since a lens bends long straight edges."""
    rim_m = _arc_m(_REACH_M, _REACH_DEG, table.z_m) + np.array([_PAN_AXIS_M, 0, 0])
    middle_m = np.broadcast_to(rim_m.mean(axis=0), rim_m.shape)
    slices_m = np.stack([middle_m, rim_m, np.roll(rim_m, 1, axis=0)], axis=1)
    return np.concatenate([slices_m, slices_m + np.array([0, 0, _WATCHED_HEIGHT_M])], axis=1)


def _arc_m(radius_m: float, each_way_deg: float, z_m: float) -> Array:
    angles = np.radians(np.linspace(-each_way_deg, each_way_deg, 17))
    return np.column_stack([radius_m * np.cos(angles), radius_m * np.sin(angles), [z_m] * 17])


def _solid(mask: Mask) -> Mask:
    """Without the specks of noise, and the thin lines that camera shake leaves."""
    return np.asarray(cv2.medianBlur(mask.view(np.uint8), 3), bool)


def _blobs(mask: Mask) -> Iterator[Mask]:
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    return (labels == label for label in range(1, count))
