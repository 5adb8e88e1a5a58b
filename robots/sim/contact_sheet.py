"""Several frames in one picture."""

from collections.abc import Mapping

import cv2
import numpy as np

from firstlaw.robots.frames import Image


def contact_sheet(frames: Mapping[str, Image], columns: int) -> Image:
    """Frames of one size, in rows, each under its title."""
    tiles = [frame.copy() for frame in frames.values()]
    for title, tile in zip(frames, tiles, strict=True):
        cv2.putText(tile, title, (16, 36), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,) * 3, 2, cv2.LINE_AA)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[n : n + columns]) for n in range(0, len(tiles), columns)])
