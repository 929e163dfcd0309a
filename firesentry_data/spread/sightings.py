"""Between which two looks each pixel caught fire, however much its masks flicker.

Each pixel keeps a score, which a look that shows fire raises and one that shows none lowers. Its fire began with the
rise that took the score high enough, or that still stood at the end. Masks that only grow are thus taken as they are.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from firesentry_data.spec.options import Meaning
from firesentry_data.spec.store import FIRE, NO_FIRE
from firesentry_data.spread.ground import Ground
from firesentry_data.spread.timing import Timing

NEVER = np.iinfo(np.int32).max

_MISS: dict[Meaning, float] = {"affected": 1.0, "active": 0.25}  # flames come and go, but burned ground stays
_LASTING_SHARE = 0.25  # of the looks for which this layer's fire usually lasts
_LASTING_LOOKS, _LASTING_S = 3, 3.0  # ample for active fire, which may pass over grass while logs glow for hours
_WATCHED_SHARE = 0.9


@dataclass(frozen=True)
class Sightings:
    """Maps on the grid, but for `shown_area`."""

    last_clear: np.ndarray
    """The last look that showed the pixel unburned, or -1."""
    first_fire: np.ndarray
    """The look from which it counts as burned, or `NEVER`."""
    shown: np.ndarray
    """Whether any look showed fire there, lasting or not, on usable ground or not."""
    watched: np.ndarray
    """Whether nearly every look saw it, and it is not on the grid's rim."""
    shown_area: np.ndarray
    """For each look, the area of its own mask."""

    @property
    def burned(self) -> np.ndarray:
        return self.first_fire != NEVER


def _score_needed(fire_looks: np.ndarray, meaning: Meaning, step_s: float) -> float:
    """From how many looks showed fire at each pixel. A front so quick that a pixel shows it once needs only that."""
    # Each sighting has a vote, not each pixel, so that one frame in which everything is fire hardly counts.
    votes = np.cumsum(np.bincount(fire_looks.ravel()) * np.arange(fire_looks.max() + 1))
    lasting = max(1.0, _LASTING_SHARE * int(np.searchsorted(votes, votes[-1] / 2)))
    return min(lasting, max(_LASTING_LOOKS, _LASTING_S / step_s)) if meaning == "active" else lasting


def sight(masks: Callable[[], Iterable[np.ndarray]], meaning: Meaning, timing: Timing, ground: Ground) -> Sightings:
    """`masks` yields each look's mask as stored. It is called twice, and only one mask is held at a time."""
    fire_looks, seen_looks = np.zeros((2, *ground.shape), np.int32)
    shown_area = np.zeros(len(timing))
    for look, mask in enumerate(masks()):
        fire = mask == FIRE
        fire_looks += fire
        seen_looks += mask <= FIRE
        shown_area[look] = ground.areas[fire].sum()

    needed, score = _score_needed(fire_looks, meaning, timing.step_s), np.zeros(ground.shape, np.float32)
    last_clear, first_fire = np.full((2, *ground.shape), -1, np.int32)
    for look, mask in enumerate(masks()):
        fire, clear = mask == FIRE, mask == NO_FIRE
        first_fire[fire & (score == 0)] = look
        score += fire
        np.subtract(score, _MISS[meaning], out=score, where=clear & (score > 0) & (score < needed))
        last_clear[clear & (score == 0)] = look
    first_fire[(score < 1) | ~ground.usable] = NEVER
    last_clear[~ground.usable] = -1
    watched = np.pad(((seen_looks >= _WATCHED_SHARE * len(timing)) & ground.usable)[1:-1, 1:-1], 1)
    return Sightings(last_clear, first_fire, fire_looks > 0, watched, shown_area)
