"""The fire-affected area: burning plus burned ground, from heat and SAM2's outlines together.

Each covers the other's fault. SAM2 forgets cooled ground and strays onto warm roads, but knows which faint patches
belong together. Heat is exact to the pixel and never forgets, but is patchy and spills over with glow and smoke.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from firesentry_data.segment.heat import CLEAR, FAINT, STRONG, HeatWatch
from firesentry_data.segment.outlines import Claim
from firesentry_data.segment.patches import bridged, grown, nearer, neighbourhood_peak, plugged, touching

# Radii of the gaps that a person's outline would pass over: with heat alone, and inside and outside SAM2's outline.
_HEAT_GAP, _INNER_GAP, _OUTER_GAP = 5.0, 5.0, 3.5
_HOLE = 7.5  # bridging leaves round holes of about its own radius, which are no unburned islands
_THRESHOLD = (CLEAR + STRONG) / 2
_EDGE = 0.5  # of the greatest rise close by; less than that is the glow beside a flame
_CLICK_REACH = 16.0


def _without_glow(evidence: np.ndarray) -> np.ndarray:
    return evidence * (evidence >= _EDGE * neighbourhood_peak(evidence, 2))


@lru_cache(maxsize=1)  # in a long recording, most frames add no ground
def _closed(accepted: bytes, shape: tuple[int, ...], gap: float) -> np.ndarray:
    return plugged(bridged(np.frombuffer(accepted, bool).reshape(shape), gap), _HOLE)


@dataclass
class BurnedArea:
    """Maps on the steady grid. The area only grows, unless a person takes ground out of it."""

    accepted: np.ndarray
    """The area before its gaps are bridged."""
    seeds: np.ndarray
    """Heat counts where it is connected to these pixels or to the area."""
    vouched: np.ndarray
    """Where SAM2 is believed although heat shows nothing."""
    barred: np.ndarray
    """Taken out by a person, until it burns anew."""
    discount: np.ndarray
    """The evidence that a person has overruled."""

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> "BurnedArea":
        accepted, seeds, vouched, barred = np.zeros((4, *shape), bool)
        return cls(accepted, seeds, vouched, barred, np.zeros(shape, np.float32))

    def mask(self, heat_alone: bool = False) -> np.ndarray:
        gap = _HEAT_GAP if heat_alone else _OUTER_GAP
        return _closed(self.accepted.tobytes(), self.accepted.shape, gap) & ~self.barred

    def expect(self, claim: Claim) -> None:
        """Take note of prompts, which may be on a later frame: a fire is then labelled from its very start."""
        self.seeds |= grown(claim.clicked, 1) | claim.drawn

    def joined(self, outline: np.ndarray) -> np.ndarray:
        """Those patches of an outline that touch the area or a prompt."""
        return touching(outline, self.accepted | self.seeds)

    def grow(self, watch: HeatWatch, outline: np.ndarray) -> None:
        evidence = watch.evidence - self.discount
        self.barred &= evidence < FAINT
        evidence = _without_glow(evidence)
        linked = touching(bridged(evidence > CLEAR, 1.5), self.seeds | self.accepted | outline)
        self.accepted |= linked & (evidence > STRONG)
        self.accepted |= (
            outline & (bridged((evidence > FAINT) | self.accepted, _INNER_GAP) | self.vouched) & ~self.barred
        )

    def threshold(self, watch: HeatWatch, scar: np.ndarray) -> None:
        """The baseline, in place of `grow`: every lasting fire's heat, with no second opinion."""
        self.accepted |= scar & (_without_glow(watch.evidence) > _THRESHOLD)

    def obey(self, claim: Claim, watch: HeatWatch, outline: np.ndarray, complete: bool) -> np.ndarray:
        """Make the area agree with a person's prompts on this frame, and return the ground that this takes out.

        A mask replaces the patches that it touches, and a `complete` one all of them. A negative point takes out the
        ground that lies nearer to it than to any that SAM2 or strong heat still speaks for. They do not speak
        for a spot that a point in its middle would reach all of, so it does not matter where on the spot the point is.
        """
        self.accepted |= claim.stated
        self.barred &= ~claim.stated
        area = self.mask()
        wrong = np.ones_like(area) if complete else touching(area, claim.drawn)
        if claim.denied.any():
            clicked = touching(area, claim.denied)
            no_spot = touching(clicked, claim.stated | ~grown(claim.denied, 2 * _CLICK_REACH))
            beyond = no_spot & ~grown(claim.denied, _CLICK_REACH)
            upheld = (outline & (beyond | ~touching(outline, claim.denied))) | ((watch.evidence > STRONG) & beyond)
            wrong |= clicked & nearer(claim.denied, upheld & clicked)
        wrong &= ~claim.stated
        self.discount = np.where(wrong, watch.evidence, self.discount)
        self.accepted &= ~wrong
        self.seeds &= ~wrong
        self.barred |= wrong & area
        return wrong & area
