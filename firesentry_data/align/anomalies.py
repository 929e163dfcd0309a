"""Frames that are unlike their recent neighbours: blank, frozen or blurred, or the first after a break."""

import statistics
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from firesentry_data.align.stabilize import WORKING_SHAPE, distance_px
from firesentry_data.geometry.grid import resize
from firesentry_data.spec.store import Flag

_BLANK_RANGE = 3  # grey levels
_FROZEN_PEAK = 1  # grey levels: sensor noise alone moves some pixel by more
_FROZEN_MEAN = 0.5  # grey levels: what compression adds to a repeated frame
_FROZEN_SHARE = 0.2  # of the usual change
_BLURRED_SHARE = 0.45  # of the usual sharpness
_JUMP_PX = 10.0
_NUDGE_PX = 1.5
_SUSPICIOUS = 25.0  # the step in pixels, times how many times more than usual the scene changed


class _Usual:
    """The median of the last half minute or so."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=31)

    def compare(self, value: float) -> float:
        """The value over what is usual, or 1 while too little has been seen to say."""
        usual = statistics.median(self._recent) if len(self._recent) >= 3 else 0
        self._recent.append(value)
        return value / usual if usual else 1.0


@dataclass(frozen=True)
class Vitals:
    """What can be measured of one frame alone."""

    rgb: np.ndarray
    blank: bool
    sharpness: float

    @classmethod
    def of(cls, rgb: np.ndarray) -> "Vitals":
        bands = (cv2.minMaxLoc(band)[:2] for band in cv2.split(rgb))
        grey = resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), WORKING_SHAPE).astype(np.float32)
        smooth = cv2.blur(cv2.blur(grey, (5, 5)), (5, 5))
        # How much steeper the picture is than a blurred copy of it, along its worse axis. Gain hardly changes that.
        steepness = (
            (cv2.norm(grey[after], grey[before]), cv2.norm(smooth[after], smooth[before]))
            for after, before in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]))
        )
        sharpness = min((own / blurred - 1 for own, blurred in steepness if blurred), default=0.0)
        return cls(rgb, all(high - low <= _BLANK_RANGE for low, high in bands), sharpness)


class Flagger:
    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._change, self._sharpness = _Usual(), _Usual()

    def flags(self, frame: Vitals) -> Flag:
        previous, self._previous = self._previous, frame.rgb
        if frame.blank:
            return Flag.BLANK
        flags = Flag.BLURRED if self._sharpness.compare(frame.sharpness) < _BLURRED_SHARE else Flag(0)
        if previous is not None:
            change = cv2.norm(frame.rgb, previous, cv2.NORM_L1) / previous.size
            stalled = self._change.compare(change) < _FROZEN_SHARE and change < _FROZEN_MEAN
            if stalled or cv2.norm(frame.rgb, previous, cv2.NORM_INF) <= _FROZEN_PEAK:
                flags |= Flag.FROZEN
        return flags


class BreakFinder:
    """Suspects that time is missing where the view jumps far, or where it shifts just as the scene changes."""

    def __init__(self) -> None:
        self._previous: tuple[np.ndarray, np.ndarray] | None = None
        self._change = _Usual()

    def is_break(self, motion: np.ndarray, scene: np.ndarray) -> bool:
        """`scene` is a sound frame's small heat picture on the reference's view, NaN where it was not seen."""
        previous, self._previous = self._previous, (motion, scene)
        if previous is None:
            return False
        both = np.isfinite(scene) & np.isfinite(previous[1])
        unlikeness = 1 - _correlation(scene[both], previous[1][both])
        change = self._change.compare(unlikeness)
        step_px = distance_px(motion, previous[0])
        return step_px > _JUMP_PX or (step_px > _NUDGE_PX and step_px * change > _SUSPICIOUS)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    if not len(one):
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / max(np.sqrt((one @ one) * (other @ other)), 1e-12))
