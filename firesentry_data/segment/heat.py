"""Where the ground has turned hot, without a model.

Sunlit ground can look as warm as fire, but it keeps its rank among the pixels around it whatever the camera's gain
does. So each pixel is compared with what ground of its first rank looks like now. Levels are shares of the palette,
which automatic gain stretches over the scene, so no threshold here is a temperature or belongs to one burn.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from firesentry_data.segment.patches import bridged, grown, touching

FAINT, CLEAR, STRONG = 0.14, 0.24, 0.36
"""Rises in level: a trace of fire, likely fire, and fire that needs no second opinion."""

COOLING_S = 600.0
"""By then, fire that was alight at the start has shown itself. Ground that cools later has more likely met shade."""

_LASTING_S = 5.0  # a person or a car has moved on by then
_FLICKER_S = 60.0
_SUN_S = 600.0  # how slowly the ground is let warm and cool by itself
_NOISE_FACTOR = 20.0  # times the median change; puts CLEAR at more than three standard deviations
_RANKS = np.array([0, 5, 15, 30, 50, 65, 80, 88, 93, 96, 98, 99, 99.5]) / 100
_MIN_GROUND = 200  # sampled pixels
_SAMPLED_SIDE = 128
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass
class HeatWatch:
    """Feed it a steady view's levels in order. Maps are (y, x). A change counts once two frames in a row show it."""

    ground: np.ndarray
    """Each pixel's level without fire, at the gain of the first frame; NaN until it is seen."""
    rise: np.ndarray
    """Above the ground's level, in the last two frames."""
    peak: np.ndarray
    """The greatest rise so far."""
    fall: np.ndarray
    """The greatest fall in the first minutes, which betrays ground that was burning when first seen."""
    sure: np.ndarray
    """Where a strong rise has lasted, and cannot be a warm edge that slipped by a pixel."""
    change: np.ndarray
    """From the ground's level, in the last frame."""
    hot_s: np.ndarray
    times_s: np.ndarray
    """Of the first frame and of the last."""

    @classmethod
    def over(cls, ground: np.ndarray, time_s: float = 0.0) -> "HeatWatch":
        rise, peak, fall, change, hot_s = np.zeros((5, *ground.shape), np.float32)
        return cls(ground.copy(), rise, peak, fall, np.zeros(ground.shape, bool), change, hot_s, np.full(2, time_s))

    @classmethod
    def starting(cls, ground: np.ndarray, first: np.ndarray, time_s: float) -> "HeatWatch":
        """Whatever is hotter than `ground` in the `first` frame is taken to have been burning for a while."""
        watch = cls.over(ground, time_s - _LASTING_S)
        watch.update(first, time_s - _LASTING_S)
        watch.update(first, time_s)
        return watch

    @property
    def evidence(self) -> np.ndarray:
        """The greatest change so far."""
        return np.maximum(self.peak, self.fall)

    def update(self, level: np.ndarray, time_s: float) -> None:
        """`level` is NaN out of view."""
        step_s, self.times_s[1] = float(time_s - self.times_s[1]), time_s
        then, now = self._gain_curve(level)
        expected = np.interp(self.ground, then, now).astype(np.float32)
        undone = np.interp(level, now, then).astype(np.float32)
        change = level - expected
        noise = _noise(change)
        change = cv2.patchNaNs(change / noise, 0)

        self.rise = np.minimum(change, self.change)
        self.peak = np.maximum(self.peak, self.rise)
        if time_s - self.times_s[0] <= COOLING_S:
            self.fall = np.maximum(self.fall, -np.maximum(change, self.change))
        self.change = change
        firm = (level - cv2.dilate(cv2.patchNaNs(expected, np.inf), _NEIGHBOURS)) / noise
        self.hot_s = np.where((firm > CLEAR) & (self.rise > CLEAR), self.hot_s + np.float32(step_s), np.float32(0))
        self.sure = self.sure | ((self.hot_s >= 0.9 * _LASTING_S) & (self.rise > STRONG))

        calm = (np.abs(change) < FAINT) & (self.evidence < FAINT) & (level >= 0)
        warmed = self.ground + (undone - self.ground) * np.float32(min(1, step_s / _SUN_S))
        self.ground = np.where(np.isnan(self.ground), undone, np.where(calm, warmed, self.ground))

    def _gain_curve(self, level: np.ndarray) -> tuple[list[float], list[float]]:
        """Levels of equal rank on unburned ground, in `ground` and in this frame."""
        then, now = _sampled(self.ground), _sampled(level)
        changed = np.maximum(_sampled(self.evidence), np.abs(_sampled(self.change))) > FAINT
        unburned = np.isfinite(then + now) & ~grown(changed, 2)
        if (count := np.count_nonzero(unburned)) < _MIN_GROUND:
            return [-9.0, 9.0], [-9.0, 9.0]
        ranks = (_RANKS * (count - 1)).astype(int)
        then, now = ((np.sort(each[unburned])[ranks] + 1e-3 * _RANKS).tolist() for each in (then, now))
        # Past its ends the curve runs straight on. Flat ground says nothing of the slope, which is then taken for 1.
        reaches = then[-1] - then[0] + 0.05, now[-1] - now[0] + 0.05
        then_end, now_end = (9 * reach / min(reaches) for reach in reaches)
        return [then[0] - then_end, *then, then[-1] + then_end], [now[0] - now_end, *now, now[-1] + now_end]

    def warm_ground(self) -> np.ndarray:
        """Ground that was warm when first seen. Fire that burns on steadily there shows no change."""
        seen = self.ground[np.isfinite(self.ground)]
        return self.ground > (np.median(seen) + CLEAR if len(seen) else np.inf)

    def scar(self) -> np.ndarray:
        """All the ground that heat alone shows to have burned."""
        return touching(bridged(self.evidence > CLEAR, 1.5), self.sure)


def _sampled(image: np.ndarray) -> np.ndarray:
    step = max(1, min(image.shape) // _SAMPLED_SIDE)
    return image[::step, ::step]


def _noise(change: np.ndarray) -> np.float32:
    """What changes are divided by: 1, unless half of the ground in view seems to change."""
    sample = np.abs(_sampled(change))
    if np.count_nonzero(sample < 1 / _NOISE_FACTOR) > np.count_nonzero(sample >= 1 / _NOISE_FACTOR):
        return np.float32(1)
    seen = sample[sample >= 0]
    return np.float32(max(1.0, _NOISE_FACTOR * float(np.median(seen))) if len(seen) else 1)


def unburned_ground(first: np.ndarray, first_s: float, later: Iterable[tuple[np.ndarray, float]]) -> np.ndarray:
    """The first frame's levels, with fire that was already alight put out. `later` holds levels and their times.

    In one frame, fire cannot be told from a hot roof. Later ones show it: it flickers or cools, beside ground that
    catches fire.
    """
    watch, flickers = HeatWatch.over(first, first_s), np.zeros(first.shape, bool)
    warm = watch.warm_ground()
    for level, time_s in later:
        watch.update(level, time_s)
        if time_s - first_s <= _FLICKER_S:
            flickers = watch.peak > FAINT
    changed = touching(bridged(watch.evidence > FAINT, 1.5), watch.sure)
    alight = warm & changed & bridged(flickers | (watch.fall > FAINT), 2)
    return np.where(alight, np.nanmedian(first), first).astype(np.float32)
