"""Frames that show nothing new."""

import cv2
import numpy as np

from firesentry_data.spec.store import Flag

_BLANK_RANGE = 3  # grey levels
_FROZEN_CHANGE = 1  # grey levels: sensor noise alone moves some pixel by more


def frame_flags(rgb: np.ndarray, previous: np.ndarray | None) -> Flag:
    """Flag a frame of one colour, or one that repeats the frame before."""
    bands = (cv2.minMaxLoc(band)[:2] for band in cv2.split(rgb))
    if all(high - low <= _BLANK_RANGE for low, high in bands):
        return Flag.BLANK
    if previous is not None and cv2.norm(rgb, previous, cv2.NORM_INF) <= _FROZEN_CHANGE:
        return Flag.FROZEN
    return Flag(0)
