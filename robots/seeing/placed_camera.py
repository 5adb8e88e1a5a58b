"""A fixed camera whose pose is known, and the test of whether it is still there."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from firstlaw.robots.errors import CalibrationError, RigFault
from firstlaw.robots.frames import Frames, Image, decode_image
from firstlaw.robots.joints import Pose
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.landmarks import Landmarks, Sightings
from firstlaw.robots.seeing.silhouette import arm_corners_m, arm_mask, covered

_FEWEST_LANDMARKS = 5


@dataclass(frozen=True, eq=False)
class PlacedCamera:
    pose: CameraPose
    picture: bytes
    """The bare table as the camera showed it from that pose, as a JPEG or PNG file."""
    arm_pose: Pose
    """The arm's pose in that picture."""

    def check(self, frames: Frames, arm_pose: Pose) -> None:
        """Raise RigFault if the fixed camera was moved, resized or swapped with the other."""
        fixed = decode_image(frames.fixed)
        size_px = fixed.shape[1::-1]
        if size_px == self.pose.size_px and self._sightings(fixed, arm_pose).camera_stayed:
            return
        wrist = cv2.resize(
            decode_image(frames.wrist), self.pose.size_px, interpolation=cv2.INTER_AREA
        )
        if self._sightings(np.asarray(wrist), arm_pose).camera_stayed:
            raise RigFault(
                "The two cameras are swapped: the wrist camera shows the fixed camera's view. "
                "Exchange them under `cameras` in the rig file."
            )
        if size_px != self.pose.size_px:
            now, then = ("{}x{}".format(*size) for size in (size_px, self.pose.size_px))
            raise RigFault(
                f"The fixed camera gives {now} pictures, but was placed at {then}. Put its `size` "
                "and `rotate` back in the rig file, or run `firstlaw rig teach` again."
            )
        raise RigFault(
            "The fixed camera has moved since it was placed, or its view is dark or blocked. "
            "If it has moved, run `firstlaw rig teach` again."
        )

    def require_landmarks(self, shots: Iterable[tuple[Image, Pose]]) -> None:
        """Raise CalibrationError unless `check` passes easily on one of these other pictures."""
        if all(self._sightings(*shot).in_place < _FEWEST_LANDMARKS for shot in shots):
            raise CalibrationError(
                "Too little stayed in place between the first picture and the touches, so a bumped "
                "camera would go unnoticed. Stick a few crosses of tape near the edges of its "
                "view, to stay there, and run `firstlaw rig teach` again. Nothing was saved."
            )

    def _sightings(self, image: Image, arm_pose: Pose) -> Sightings:
        ignored = arm_mask(self.pose.resized(320), [self.arm_pose, arm_pose], margin_m=0)
        return Landmarks(decode_image(self.picture), ignored).find(image)


def draw_arm(image: Image, camera: CameraPose, pose: Pose) -> Image:
    """A copy of the image, with the outline of the arm's model where the camera should see it."""
    drawn, scale = image.copy(), max(round(image.shape[1] / 640), 1)
    mask = covered(camera, arm_corners_m(pose)).view(np.uint8)
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(drawn, outlines, -1, (255, 0, 255), 2 * scale, cv2.LINE_AA)
    return drawn
