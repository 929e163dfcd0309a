"""From the camera's pixels to a region's grid. Coordinates are (x, y) with pixel centres at whole numbers."""

from collections.abc import Sequence

import cv2
import numpy as np

Shape = tuple[int, int]
"""Height and width."""

_HALF_COVERED = 128


def scaling(source: Sequence[int], target: Sequence[int]) -> np.ndarray:
    """The homography that stretches one picture over another, edge to edge."""
    y, x = target[0] / source[0], target[1] / source[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def rescaled(motion: np.ndarray, source: Sequence[int], target: Sequence[int]) -> np.ndarray:
    """A motion between pictures of shape `source`, as one between the same pictures stretched to `target`."""
    return scaling(source, target) @ motion @ scaling(target, source)


def transform(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map points of shape (n, 2)."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def resize(image: np.ndarray, shape: Shape) -> np.ndarray:
    """Resize by area averaging."""
    (height, width), grown = shape, (max(shape[0], image.shape[0]), max(shape[1], image.shape[1]))
    if grown not in (image.shape[:2], shape):
        # OpenCV averages areas only when neither axis grows, so the axis that grows goes first.
        image = cv2.resize(image, grown[::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def coverage(mask: np.ndarray, shape: Shape) -> np.ndarray:
    """The share of each new pixel that a boolean mask covers, as uint8 from 0 to 255."""
    return resize(mask.view(np.uint8) * np.uint8(255), shape)


def resize_mask(mask: np.ndarray, shape: Shape) -> np.ndarray:
    """Resize a boolean mask; a pixel is fire when at least half of it is covered."""
    return coverage(mask, shape) >= _HALF_COVERED


def _is_still(motion: np.ndarray) -> bool:
    return bool(np.abs(motion - np.eye(3)).max() < 1e-9)


def warp(image: np.ndarray, motion: np.ndarray, interpolation: int = cv2.INTER_CUBIC) -> np.ndarray:
    """Move a grid-sized image by a homography. Cubic, since linear blur would come and go with the sub-pixel shift."""
    if _is_still(motion):
        return image
    return cv2.warpPerspective(image, motion, image.shape[1::-1], flags=interpolation, borderMode=cv2.BORDER_REPLICATE)


def warp_mask(covered: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Move a `coverage`; a pixel is fire when at least half of it is covered."""
    return warp(covered, motion, cv2.INTER_LINEAR) >= _HALF_COVERED


def in_view(motion: np.ndarray, shape: Shape) -> np.ndarray:
    """Which pixels of the grid a moved picture still covers."""
    if _is_still(motion):
        return np.ones(shape, bool)
    return cv2.warpPerspective(np.ones(shape, np.uint8), motion, shape[::-1], flags=cv2.INTER_NEAREST).view(bool)
