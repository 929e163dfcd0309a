"""All that is measured of one fire's spread."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from firesentry_data.spec.options import Meaning, Progress, no_progress
from firesentry_data.spread.arrival import Arrival, arrival
from firesentry_data.spread.ground import Ground
from firesentry_data.spread.outlines import Origin, origins, outline
from firesentry_data.spread.rates import Rates, bearing_deg, rates
from firesentry_data.spread.sightings import Sightings, sight
from firesentry_data.spread.timing import Timing

_HEAD_SHARE = 0.1  # the fastest of the ground that is being reached
_HEAD_WITHIN_S = 5.0
_HEAD_PIXELS, _LEAST_HEAD_PIXELS = 25, 5


@dataclass(frozen=True)
class Growth:
    """A value for each look, in the ground's unit. Burned ground includes all that burned earlier."""

    area: np.ndarray
    perimeter: np.ndarray
    """Around every fire and hole."""
    fires: np.ndarray
    head_rate: np.ndarray
    head_direction_deg: np.ndarray


@dataclass(frozen=True)
class History:
    ground: Ground
    timing: Timing
    seen: Sightings
    arrival: Arrival
    rates: Rates
    origins: list[Origin]
    growth: Growth

    def perimeter(self, look: int) -> shapely.MultiPolygon:
        """On the grid."""
        return outline(self.seen.first_fire <= look)


def _head(arrived: Arrival, moving: Rates, timing: Timing, ground: Ground) -> np.ndarray:
    """Each look's head rate and direction, (2, looks), from the ground that was reached around its time."""
    head, known = np.full((2, len(timing)), np.nan), np.isfinite(moving.rate)
    if not known.any():
        return head
    order = arrived.time_s[known].argsort()
    time_s, stretch, rate = (each[known][order] for each in (arrived.time_s, arrived.stretch, moving.rate))
    heading = np.exp(1j * np.radians(moving.direction_deg[known][order]))
    crossing_s = np.median(np.sqrt(ground.areas[known]) / moving.rate[known])
    looks = np.flatnonzero(np.diff(timing.stretches) == 0) + 1
    began_s, now_s = timing.times_s[looks - 1], timing.times_s[looks]
    # A slow front reaches few new pixels, so the span widens, up to the time that it takes to cross one.
    nearest_s = time_s.take(time_s.searchsorted(now_s) + np.array([[-1], [1]]) * _HEAD_PIXELS, mode="clip")
    within_s = np.maximum(_HEAD_WITHIN_S, np.minimum(crossing_s, np.abs(nearest_s - now_s).max(0)))
    firsts, ends = time_s.searchsorted([np.minimum(began_s, now_s - within_s), now_s + within_s])

    @lru_cache(maxsize=1)  # in a long recording, many looks in a row span the same ground
    def fastest(first: int, end: int, own_stretch: int) -> tuple[float, float]:
        own = first + np.flatnonzero(stretch[first:end] == own_stretch)
        if len(own) < _LEAST_HEAD_PIXELS:
            return np.nan, np.nan
        head_rate = np.quantile(rate[own], 1 - _HEAD_SHARE)
        toward = heading[own[rate[own] >= head_rate]].mean()
        return float(head_rate), float(bearing_deg(toward.imag, toward.real))

    for look, first, end in zip(looks, firsts, ends, strict=True):
        head[:, look] = fastest(first, end, timing.stretches[look])
    return head


def _outlined(seen: Sightings, looks: int, ground: Ground, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Each look's length of perimeter and number of fires."""
    changes = np.unique(seen.first_fire[seen.burned])
    length, fires = np.zeros(len(changes) + 1), np.zeros(len(changes) + 1, int)
    for done, look in enumerate(changes, 1):
        edge = outline(seen.first_fire <= look)
        length[done], fires[done] = shapely.transform(edge, ground.on_plane).length, len(edge.geoms)
        progress("perimeters", done, len(changes))
    latest = changes.searchsorted(np.arange(looks), "right")
    return length[latest], fires[latest]


def measure(
    masks: Callable[[], Iterable[np.ndarray]],
    meaning: Meaning,
    timing: Timing,
    ground: Ground,
    progress: Progress = no_progress,
) -> History:
    """`masks` yields each look's mask as stored, on a grid that does not drift. It is called twice."""
    seen = sight(masks, meaning, timing, ground)
    arrived = arrival(seen, timing, ground)
    moving = rates(arrived, ground)
    area = np.bincount(seen.first_fire[seen.burned], ground.areas[seen.burned], len(timing)).cumsum(dtype=float)
    growth = Growth(area, *_outlined(seen, len(timing), ground, progress), *_head(arrived, moving, timing, ground))
    return History(ground, timing, seen, arrived, moving, origins(seen, arrived, ground), growth)
