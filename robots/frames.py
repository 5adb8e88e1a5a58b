"""What a trial needs of its two cameras."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from firstlaw.robots.errors import RigFault

Image = NDArray[np.uint8]
"""Height x width x 3, in OpenCV's blue-green-red order."""

JPEG_QUALITY = 80
BLACK_LEVEL = 20
"""Of 255. Video black is 16, and a covered sensor adds some noise."""


class Frames(NamedTuple):
    """The bytes of a JPEG or PNG file from each camera. These very bytes are sent and recorded."""

    wrist: bytes
    fixed: bytes


class OutOfFrames(Exception):
    """A recording has no further observation."""


class Cameras(Protocol):
    def capture(self) -> Frames:
        """Frames taken after this call began. Raises RigFault, or OutOfFrames in a replay."""
        ...


@runtime_checkable
class LiveCameras(Protocol):
    """What cameras may also offer. Without it, the watch calls `capture` ten times a second."""

    def latest_fixed(self) -> Image | None:
        """The fixed camera's newest picture, the same object until there is another. No wait."""
        ...


def is_black(image: Image) -> bool:
    """Allows for hot pixels and a time stamp, which a covered camera may still show."""
    return bool((image[::8, ::8] > BLACK_LEVEL).mean() < 0.01)


def encode_jpeg(image: Image) -> bytes:
    import cv2  # It takes 15 MB, and asking about recorded frames needs none of it.

    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def decode_image(content: bytes) -> Image:
    """Of a JPEG or PNG file. Raises RigFault."""
    import cv2

    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None
    if image is None:
        raise RigFault("A camera gave a picture that is neither JPEG nor PNG.")
    return np.asarray(image, np.uint8)
