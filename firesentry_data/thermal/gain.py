"""Undoing a camera's automatic gain, so that unchanged ground keeps its heat whatever the fire does.

The gain is read from the slopes of cool ground. Slopes that no longer point as they did in the reference belong to
ground that has changed, and are ignored.
"""

import cv2
import numpy as np

SHAPE = (64, 64)
_MIN_SLOPES = 30
_ALIKE = 0.9  # cosine between two slopes
_STEADY = 0.04  # a change of gain smaller than this is mostly noise, and is followed slowly


def _slopes(heat: np.ndarray) -> np.ndarray:
    return cv2.Sobel(heat, -1, 1, 0) + 1j * cv2.Sobel(heat, -1, 0, 1)


class Gain:
    """Both pictures are float32 of `SHAPE`, on the reference's view, with NaN where it was not seen."""

    def __init__(self, reference: np.ndarray) -> None:
        self._reference, self._slopes = reference, _slopes(reference)
        steepness = np.nan_to_num(np.abs(self._slopes))
        cool = cv2.dilate(np.nan_to_num(reference), np.ones((3, 3))) <= np.percentile(np.nan_to_num(reference), 85)
        self._landmarks = cool & (steepness > (np.median(steepness[cool]) if cool.any() else np.inf))
        self.scale, self.offset = 1.0, 0.0
        self._measured = False

    def update(self, heat: np.ndarray) -> None:
        """Set `scale` and `offset` so that `scale * heat + offset` matches the reference, if enough ground is left."""
        then, now = self._slopes[self._landmarks], _slopes(heat)[self._landmarks]
        alike = (then * now.conj()).real > _ALIKE * np.abs(then) * np.abs(now)
        if alike.sum() < max(_MIN_SLOPES, 0.2 * len(then)):
            return
        measured = float(np.median(np.abs(then[alike] / now[alike])))
        steady = self._measured and abs(measured / self.scale - 1) < _STEADY
        self.scale, self._measured = self.scale + (0.3 if steady else 1) * (measured - self.scale), True
        self.offset = float(np.median((self._reference - self.scale * heat)[self._landmarks][alike]))
