"""When the front reached each pixel, to less than the time between looks.

A patch is connected ground that was first seen burned in one look. The front crossed it from its inner edge, which
was burned before, to its outer edge, which was not yet. A pixel's place between the two gives its time.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from firesentry_data.spread.ground import Ground, points_of
from firesentry_data.spread.sightings import Sightings
from firesentry_data.spread.timing import Timing

_JUMP_PX, _JUMP_FACTOR = 3.0, 5.0


@dataclass(frozen=True)
class Arrival:
    """Maps on the grid. Times are NaN where they are unknown."""

    time_s: np.ndarray
    """Known only where the front's passing was watched."""
    earliest_s: np.ndarray
    """When burned ground was last seen unburned."""
    latest_s: np.ndarray
    """When it was first seen burned."""
    stretch: np.ndarray
    """That of `time_s`, or -1."""
    jumped: np.ndarray
    """Where the masks took in ground far faster than the front moved before or after: a label catching up, not fire."""
    patches: np.ndarray
    """Numbered from 1, with 0 for unburned ground."""


def _neighbours(burned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each burned pixel paired with each of the four beside it, as flat indices."""
    index = np.arange(burned.size, dtype=np.int32).reshape(burned.shape)
    pairs = np.hstack([[index[1:].ravel(), index[:-1].ravel()], [index[:, 1:].ravel(), index[:, :-1].ravel()]])
    own, other = np.hstack([pairs, pairs[::-1]])
    kept = burned.flat[own]
    return own[kept], other[kept]


def _patches(first_fire: np.ndarray, burned: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    alike = first_fire.flat[own] == first_fire.flat[other]
    links = coo_array((np.ones(alike.sum(), bool), (own[alike], other[alike])), (burned.size,) * 2)
    return (connected_components(links, directed=False)[1].reshape(burned.shape) + 1) * burned


def _nearest_edge(
    patches: np.ndarray, own: np.ndarray, other: np.ndarray, ground: Ground
) -> tuple[np.ndarray, np.ndarray]:
    """For each burned pixel, how far the nearest of its patch's edges is (or NaN), and the pixel across that edge."""
    pixels = ground.on_plane(points_of(patches > 0))
    (own_y, own_x), (other_y, other_x) = np.divmod(own, patches.shape[1]), np.divmod(other, patches.shape[1])
    edges = ground.on_plane(np.column_stack([own_x + other_x, own_y + other_y]) / 2)
    # One search serves all the patches, since each is lifted to a height of its own, out of the others' reach.
    reach = 3 * np.abs(np.vstack([pixels, edges])).max(initial=1)
    tree = KDTree(np.column_stack([edges, 2 * reach * patches.flat[own]]))
    distance, edge = tree.query(np.column_stack([pixels, 2 * reach * patches[patches > 0]]), distance_upper_bound=reach)
    return np.where(np.isfinite(distance), distance, np.nan), np.pad(other, (0, 1))[edge]


def arrival(seen: Sightings, timing: Timing, ground: Ground) -> Arrival:
    burned, times_s = seen.burned, timing.times_s

    def on_grid(values: np.ndarray, elsewhere: float = np.nan) -> np.ndarray:
        full = np.full(ground.shape, elsewhere)
        full[burned] = values
        return full

    own, other = _neighbours(burned)
    patches, now = _patches(seen.first_fire, burned, own, other), seen.first_fire.flat[own]
    inner, outer = seen.first_fire.flat[other] < now, seen.last_clear.flat[other] >= now
    (behind, source), (ahead, sequel) = (_nearest_edge(patches, own[at], other[at], ground) for at in (inner, outer))

    before, after = seen.last_clear[burned], seen.first_fire[burned]
    earliest_s, latest_s = np.where(before >= 0, times_s[before], np.nan), times_s[after]
    between_s, width = latest_s - earliest_s, behind + ahead
    timed = (between_s <= timing.max_gap_s) & (timing.stretches[before] == timing.stretches[after])
    time_s = np.where(timed, earliest_s + between_s * np.nan_to_num(behind / width, nan=0.5), np.nan)

    # A front's pace counts any wait at the inner edge, so that masks which advance in fits do not vouch for each other.
    pace = on_grid(np.where(timed, width / (latest_s - on_grid(latest_s).flat[source]), np.nan))
    usual = np.fmax(pace.flat[source], pace.flat[sequel])
    wide = _JUMP_PX * np.sqrt(ground.areas[burned])
    sudden = (width > wide) & (width / between_s > _JUMP_FACTOR * usual)
    # With one edge only, as in a new fire or a pocket that closed, nothing says how long the crossing took.
    deep = np.isnan(width) & ~(2 * np.fmax(behind, ahead) <= wide)
    jumped = timed & (sudden | np.isin(patches[burned], patches[burned][deep]))
    stretch = on_grid(np.where(timed, timing.stretches[after], -1), -1)
    return Arrival(on_grid(time_s), on_grid(earliest_s), on_grid(latest_s), stretch, on_grid(jumped, False), patches)
