"""Agreement within a distance, for fire lines, fire points and whole masks (the paper's appendix C.6).

A tally is the last axis of an array, and adds over frames: how much is predicted, how much of that is near the
reference, how much reference there is, and how much of that is near the prediction.
"""

import functools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from firesentry_data.metrics.intervals import divide

Pixel = tuple[float, float]
"""A pixel's width and height, in the unit of the tolerances."""

# A measured pixel of 0.5004 m must not put the third pixel beyond 1.5 m.
_SLACK = 1.002
_NO_POINTS = np.empty((0, 2))


def resolves(pixel: Pixel, tolerance: float) -> bool:
    """Whether the tolerance reaches the next pixel along both axes. Below that it would tolerate nothing."""
    return max(pixel) <= tolerance * _SLACK


def dilate(flags: np.ndarray, radius: float, pixel: Pixel) -> np.ndarray:
    """Spread each bit of a (y, x) array over a disc, row by row, in time that grows only as the radius does."""
    (height, width), radius = flags.shape, radius * _SLACK
    grown, widened, reach = np.zeros_like(flags), flags.copy(), 0
    for rows in range(int(min(radius / pixel[1], height - 1)), -1, -1):
        half_chord = math.sqrt(max(0, radius * radius - (rows * pixel[1]) ** 2)) / pixel[0]
        while reach + 1 <= min(half_chord, width - 1):
            reach += 1
            widened[:, reach:] |= flags[:, :-reach]
            widened[:, :-reach] |= flags[:, reach:]
        grown[rows:] |= widened[: height - rows]
        grown[: height - rows] |= widened[rows:]
    return grown


def fire_line(fire: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Fire pixels that share an edge with unburned ground. Where a fire leaves the view there is no line."""
    return fire & dilate(labelled & ~fire, 1, (1, 1))


def mask_tallies(
    ours: np.ndarray, theirs: np.ndarray, labelled: np.ndarray, tolerances: Sequence[float], pixel: Pixel
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For one frame, as `counts.compared` gives it, and each tolerance: NaN where that is under a pixel.

    Returns:
        The tallies of the fire lines, those of the whole masks, and the size of the dilated reference.
    """
    found, window = np.full((len(tolerances), 9), np.nan), _around(ours | theirs, max(tolerances, default=0), pixel)
    ours, theirs, labelled = ours[window], theirs[window], labelled[window]
    masks = fire_line(ours, labelled), fire_line(theirs, labelled), ours, theirs
    # One bit for each mask, so that one dilation serves all four. In `partners` each has its counterpart's bit.
    flags = _as_bits(masks)
    partners, sizes = _as_bits([masks[bit ^ 1] for bit in range(4)]), [np.count_nonzero(mask) for mask in masks]
    for row, radius in zip(found, tolerances, strict=True):
        if resolves(pixel, radius):
            grown = dilate(flags, radius, pixel)
            hits = grown & partners
            row[0:8:2], row[1:8:2] = sizes, [np.count_nonzero(hits & (1 << (bit ^ 1))) for bit in range(4)]
            row[8] = np.count_nonzero((grown >= 1 << 3) & labelled)
    return found[:, :4], found[:, 4:8], found[:, 8]


def _around(fire: np.ndarray, radius: float, pixel: Pixel) -> tuple[slice, slice]:
    """The rows and columns that are within the radius of any fire, and one more. Nothing else changes a tally."""
    left, top, width, height = cv2.boundingRect(fire.view(np.uint8))
    across, down = (1 + int(min(radius * _SLACK / side, max(fire.shape))) for side in pixel)
    return slice(max(0, top - down), top + height + down), slice(max(0, left - across), left + width + across)


def _as_bits(masks: Sequence[np.ndarray]) -> np.ndarray:
    return functools.reduce(np.bitwise_or, [mask * np.uint8(1 << bit) for bit, mask in enumerate(masks)])


class FirePoints:
    """Where each separate fire is first seen: the centre of a patch that touches no fire of an earlier frame."""

    def __init__(self, shape: tuple[int, int], pixel: Pixel) -> None:
        self.shape, self._pixel, self._seen = shape, pixel, np.zeros(shape, bool)
        self.by_frame: list[np.ndarray] = []
        """Each frame's new points, (n, 2) as x and y in the unit of `pixel`."""

    def add(self, fire: np.ndarray) -> None:
        """Take the next frame's boolean mask."""
        centres: np.ndarray = _NO_POINTS
        if (fresh := fire & ~self._seen).any():
            self._seen |= fire
            _, patches, statistics, centres = cv2.connectedComponentsWithStats(self._seen.view(np.uint8))
            fresh_area = np.bincount(patches[fresh], minlength=len(centres))
            centres = centres[1:][(fresh_area == statistics[:, cv2.CC_STAT_AREA])[1:]]
        self.by_frame.append(centres * self._pixel if len(centres) else _NO_POINTS)


def point_tallies(ours: FirePoints, theirs: FirePoints, tolerances: Sequence[float]) -> np.ndarray:
    """(frames, tolerances, 4). A point counts in its own frame, and may be near a point of any frame."""
    from scipy.spatial import KDTree

    tallies = np.zeros((len(ours.by_frame), len(tolerances), 4))
    for column, side, other in ((0, ours, theirs), (2, theirs, ours)):
        frames = np.repeat(np.arange(len(tallies)), [len(points) for points in side.by_frame])
        distance, _ = KDTree(np.concatenate(other.by_frame)).query(np.concatenate(side.by_frame))
        np.add.at(tallies[..., column], frames, 1)
        np.add.at(tallies[..., column + 1], frames, distance[:, None] <= np.multiply(tolerances, _SLACK))
    return tallies


def tolerant_scores(tallies: np.ndarray) -> np.ndarray:
    """From (..., 4) tallies to (..., 3) precision, recall and F1. F1 is NaN only when both sides are empty."""
    predicted, predicted_near, reference, reference_near = np.moveaxis(tallies, -1, 0)
    precision, recall = divide(predicted_near, predicted), divide(reference_near, reference)
    all_missed = (predicted + reference > 0) & (predicted_near + reference_near == 0)
    return np.stack(
        [precision, recall, np.where(all_missed, 0, divide(2 * precision * recall, precision + recall))], -1
    )
