"""Choosing frames by presentation time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_ROUNDING_S = 2e-3  # Matroska keeps whole milliseconds
_DENSE_KEYFRAMES = 1.1  # sampling intervals between keyframes, at most


def nearest(times_s: np.ndarray, targets_s: np.ndarray) -> np.ndarray:
    """For each target, the position of the nearest of the rising `times_s`."""
    after = np.minimum(np.searchsorted(times_s, targets_s), len(times_s) - 1)
    before = np.maximum(after - 1, 0)
    return np.where(targets_s <= (times_s[before] + times_s[after]) / 2, before, after)


def snap(times_s: np.ndarray, is_key: np.ndarray | None, targets_s: np.ndarray, interval_s: float) -> np.ndarray:
    """The frame for each target: the nearest, or a keyframe within half an interval when most targets have one.

    A keyframe decodes alone, many times faster. Where they are sparse, little would be saved for the uneven steps.
    """
    chosen = nearest(times_s, targets_s)
    keys = np.flatnonzero(is_key) if is_key is not None else np.zeros(0, int)
    if len(keys) < 2 or np.median(np.diff(times_s[keys])) > _DENSE_KEYFRAMES * interval_s:
        return chosen
    nearest_key = keys[nearest(times_s[keys], targets_s)]
    return np.where(np.abs(times_s[nearest_key] - targets_s) < interval_s / 2, nearest_key, chosen)


def sample(times_s: np.ndarray, interval_s: float, is_key: np.ndarray | None = None) -> np.ndarray:
    """The frames for the multiples of `interval_s`, from times that rise from 0.

    A multiple with no frame within half an interval, or past the last frame, gets none: nothing is doubled or invented.
    """
    if len(times_s) < 2 or np.diff(times_s).min() >= interval_s - _ROUNDING_S:
        return np.arange(len(times_s))
    ticks = np.unique(np.floor(times_s / interval_s + 0.5)) * interval_s
    chosen = snap(times_s, is_key, ticks[ticks <= times_s[-1] + _ROUNDING_S], interval_s)
    return np.unique(np.concatenate([[0], chosen[1:]]))


@dataclass(frozen=True)
class Selection:
    """The sampled frames of files that follow one another."""

    times_s: np.ndarray
    camera_frames: np.ndarray
    """Their numbers, counting through all the files."""
    firsts: np.ndarray
    """The number of each file's first frame, and then the number of frames in all."""

    @classmethod
    def of(cls, times_s: Sequence[np.ndarray], interval_s: float, is_key: np.ndarray | None = None) -> "Selection":
        """From each file's frame times."""
        every = np.concatenate(times_s)
        chosen = sample(every, interval_s, is_key)
        return cls(every[chosen], chosen, np.cumsum([0, *map(len, times_s)]))

    def by_file(self, positions: Sequence[int]) -> Iterator[tuple[int, dict[int, float]]]:
        """For each file with some of these samples: its position, and their times by their numbers in that file."""
        frames, times_s = self.camera_frames[list(positions)], self.times_s[list(positions)]
        for file, (start, stop) in enumerate(pairwise(np.searchsorted(frames, self.firsts).tolist())):
            if start < stop:
                numbers = frames[start:stop] - self.firsts[file]
                yield file, dict(zip(numbers.tolist(), times_s[start:stop].tolist(), strict=True))


def match(stored: np.ndarray, given: np.ndarray) -> dict[int, int]:
    """For positions in `stored`, that of the nearest `given` value, if it is nearest to them too. Both rise."""
    reach = np.median(np.diff(stored)) / 2 if len(stored) > 1 else 0
    best = nearest(given, stored)
    paired = (nearest(stored, given[best]) == np.arange(len(stored))) & (np.abs(given[best] - stored) <= reach)
    return dict(zip(np.flatnonzero(paired).tolist(), best[paired].tolist(), strict=True))
