"""Automatic prompts: for each new fire, each front that the tracked outlines miss, and each outline that strays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np

from firesentry_data.segment import patches
from firesentry_data.segment.cues import BOX_CORNERS, Cue
from firesentry_data.segment.heat import CLEAR, FAINT, HeatWatch

_MIN_FIRE_PX, _MIN_MISSED_PX = 6, 25  # of a 256×256 picture
_MISSED, _STRAYED = 0.3, 0.5  # shares of a fire's hot pixels, and of an outline
_SAME = 0.3
_PATIENCE = 6  # looks, before the same ground is prompted again
_MAX_PROMPTS, _POINTS = 24, 3


@dataclass(frozen=True)
class Heat:
    """What a `HeatWatch` says of one frame, as masks."""

    scar: np.ndarray
    warm: np.ndarray
    hot: np.ndarray
    plausible: np.ndarray
    """On or near ground that has shown any trace of fire."""

    @classmethod
    def of(cls, watch: HeatWatch, onto_frame: Callable[[np.ndarray], np.ndarray]) -> "Heat":
        scar, plausible = patches.bridged(watch.scar(), 2), patches.grown(patches.bridged(watch.evidence > FAINT, 8), 2)
        return cls(*map(onto_frame, (scar, scar & (watch.rise > FAINT), scar & (watch.rise > CLEAR), plausible)))


class Prompter:
    """Call it on each frame that SAM2 looks at. Every mask is on that frame's grid."""

    def __init__(self, first_number: int) -> None:
        self._numbers, self._looks = count(first_number), 0
        self._asked: dict[patches.Point, int] = {}
        """The last look at which each point was prompted."""

    def note(self, cues: Mapping[int, Cue]) -> None:
        """Count prompts from elsewhere as its own, so that their fires are not prompted twice."""
        for cue in cues.values():
            inside = patches.spread_points(cue.mask, _POINTS) if cue.mask is not None and cue.mask.any() else []
            self._asked |= dict.fromkeys(cue.on_fire + inside, self._looks)

    def __call__(
        self, heat: Heat, outlines: Mapping[int, np.ndarray], automatic: set[int], denied: np.ndarray
    ) -> dict[int, Cue]:
        """Only the `automatic` ones among the tracked `outlines` are corrected. A person has said no to `denied`."""
        self._looks += 1
        shape, area = heat.scar.shape, patches.pixel_scale(heat.scar) ** 2
        asked = patches.marked(list(self._asked), shape)
        known = patches.touching(heat.scar, asked)
        recent = patches.marked([at for at, look in self._asked.items() if look > self._looks - _PATIENCE], shape)
        covered = patches.grown(np.logical_or.reduce([np.zeros(shape, bool), *outlines.values()]), 2)
        covered = patches.touching(covered, known | asked)  # a fire that SAM2 took in unasked still needs its prompt
        strays = {number: outlines[number] & ~heat.plausible for number in automatic}
        strays = {n: s for n, s in strays.items() if s.sum() > max(_STRAYED * outlines[n].sum(), _MIN_MISSED_PX * area)}

        fires = patches.numbered(patches.bridged(heat.warm, 4))

        def pixels(mask: np.ndarray) -> np.ndarray:
            return np.bincount(fires[mask], minlength=fires.max() + 1) / area

        hot, missed = pixels(heat.hot), pixels(heat.hot & ~covered)
        new = (pixels(known) == 0) & (missed >= np.maximum(_MIN_FIRE_PX, _MISSED * hot))
        lost = (pixels(recent) == 0) & (missed >= np.maximum(_MIN_MISSED_PX, _MISSED * hot))
        for number in strays:
            lost |= pixels(heat.hot & outlines[number]) >= _MIN_MISSED_PX
        wanted = np.flatnonzero(((new | lost) & (pixels(denied) == 0))[1:]) + 1

        # A negative point alone ends an automatic object, unless one of the fires below takes it over.
        cues = {number: Cue(patches.spread_points(stray, 1), [0], automatic=True) for number, stray in strays.items()}
        free = set(automatic)
        for fire in (fires == number for number in wanted[:_MAX_PROMPTS]):
            # The fire keeps the number of an object that was mostly on it.
            share = {n: (outlines[n] & fire).sum() / max(1, (outlines[n] & heat.plausible).sum()) for n in sorted(free)}
            number = (
                max(share, key=share.__getitem__) if max(share.values(), default=0) > _SAME else next(self._numbers)
            )
            free.discard(number)
            cues[number] = self._cue(fire, fire & heat.hot, strays.get(number))
        return cues

    def _cue(self, fire: np.ndarray, hot: np.ndarray, stray: np.ndarray | None) -> Cue:
        x, y, width, height = cv2.boundingRect(fire.view(np.uint8))
        inside = patches.spread_points(hot, _POINTS if max(width, height) > 16 * patches.pixel_scale(fire) else 1)
        outside = [] if stray is None else patches.spread_points(stray, 1)
        self._asked |= dict.fromkeys(inside, self._looks)
        box = [(x - 0.5, y - 0.5), (x + width - 0.5, y + height - 0.5)]
        return Cue(box + inside + outside, BOX_CORNERS + [1] * len(inside) + [0] * len(outside), automatic=True)
