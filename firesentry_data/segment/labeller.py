"""Each frame's mask and confidence, from heat and, unless the method is the threshold, SAM2's outlines."""

import numpy as np

from firesentry_data.segment.burned import BurnedArea
from firesentry_data.segment.cues import Guidance
from firesentry_data.segment.heat import CLEAR, FAINT, STRONG
from firesentry_data.segment.outlines import Outlines
from firesentry_data.segment.patches import bridged, grown, pixel_scale
from firesentry_data.segment.view import SteadyView
from firesentry_data.store.layers import to_stored

_UNSOUND = 0.5
_NEGLIGIBLE_PX = 4


def confidence(mask: np.ndarray, backed: np.ndarray, hinted: np.ndarray) -> float:
    """A rough IoU with the truth: the mask's share of itself plus its doubtful pixels. 1 when there is no sign of fire.

    Doubtful are the pixels along its edge, those outside that something `hinted` at, and those inside not `backed`.
    """
    edge = np.count_nonzero(grown(mask, 1) & grown(~mask, 1))
    doubtful = 0.4 * edge + 0.5 * np.count_nonzero(hinted & ~mask) + 0.25 * np.count_nonzero(mask & ~backed)
    size = np.count_nonzero(mask) + _NEGLIGIBLE_PX * pixel_scale(mask) ** 2
    return float(size / (size + doubtful))


class Labeller:
    """Call it on each frame in order."""

    def __init__(
        self, view: SteadyView, outlines: Outlines | None, guidance: Guidance, accumulate: bool, causal: bool
    ) -> None:
        self._view, self._outlines, self._complete = view, outlines, guidance.complete
        self._backward_from = 0 if causal else max(guidance.firsts(), default=0)
        self._accumulate, self._causal = accumulate, causal
        self._watch, self._area = view.watch(), BurnedArea.empty(view.shape)
        self._area.vouched |= not view.has_heat
        if outlines and accumulate and not causal:
            warm_at_first = self._watch.warm_ground()
            for claim in filter(None, map(outlines.claim, outlines.looked_at)):
                self._area.expect(claim)
                self._area.vouched |= claim.stated & warm_at_first

    def accept_history(self) -> None:
        """Count the fires that burned before the first frame. One that has gone out since gets no prompt."""
        if self._view.timeline.history:
            self._area.seeds |= self._watch.sure

    def __call__(self, frame: int, first: bool) -> tuple[np.ndarray, float, np.ndarray | None]:
        """The frame's mask as stored, its confidence, and any ground on the steady grid that a person took out."""
        view, watch, removed = self._view, self._watch, None
        # A rise counts once two frames show it. Where the next frame may be used, that costs no delay.
        if self._causal or first:
            view.show(watch, frame)
        if not self._causal and frame + 1 < view.region.frames:
            view.show(watch, frame + 1)
        scar = watch.scar()
        burning = scar & (watch.evidence > CLEAR if self._accumulate else watch.rise > CLEAR)
        if self._outlines is None:
            self._area.threshold(watch, scar)
            area = self._area.mask(heat_alone=True)
            outline = area if self._accumulate else area & bridged(watch.rise > FAINT, 3)
            mask = view.from_steady(frame, outline)
        else:
            mask = self._outlines.logits(frame) > 0
            outline = view.to_steady(frame, mask)
            if self._accumulate:
                removed = self._grow(self._outlines, frame, outline)
                mask = mask if frame in self._complete else view.from_steady(frame, self._area.mask())
            elif self._causal and not self._outlines.is_looked_at(frame):
                mask |= view.from_steady(frame, grown(outline, 3) & (watch.rise > STRONG))
        backed, hinted = burning if view.has_heat else outline, burning | outline
        seen = view.region["in_view"][frame]
        if frame not in self._complete and (self._accumulate or self._outlines is None):
            seen = view.on_steady_grid(frame, seen)
        trust = confidence(mask & seen, view.from_steady(frame, backed), view.from_steady(frame, hinted) & seen)
        trust = 1.0 if frame in self._complete else trust * (1 if view.is_sound(frame) else _UNSOUND)
        return to_stored(mask, seen), trust, removed

    def _grow(self, outlines: Outlines, frame: int, outline: np.ndarray) -> np.ndarray | None:
        claim = outlines.claim(frame) if outlines.is_looked_at(frame) else None
        if claim:
            self._area.expect(claim)
        if self._view.is_sound(frame) or claim:
            confirmed = self._view.to_steady(frame, outlines.confirmed(frame))
            # Going forward, SAM2 at times takes in a fire that nobody prompted. Going back, it finds where one began.
            self._area.grow(self._watch, confirmed if frame < self._backward_from else self._area.joined(confirmed))
        return self._area.obey(claim, self._watch, outline, frame in self._complete) if claim else None

    def state(self) -> dict[str, np.ndarray]:
        """All that `restore` needs to carry on from here with the same results."""
        return vars(self._watch) | vars(self._area)

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for part in (self._watch, self._area):
            vars(part).update({name: state[name] for name in vars(part)})
