"""Finding the ledger's frames in the store as it is now."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firesentry_data.review.events import FrameId
from firesentry_data.review.ledger import Ledger
from firesentry_data.steps.masking.views import View
from firesentry_data.store import provenance, sources
from firesentry_data.store.dataset import Region, Store


def frame_id(region: Region, frame: int, moments: list[sources.Moment]) -> FrameId:
    return FrameId(region.name, region.attrs["sources"][region["source_index"][frame]], *moments[frame])


def grid_id(region: Region, frame: int) -> str:
    """Changes when the frame comes to lie differently on the grid."""
    return provenance.fingerprint([region.grid_shape, region["to_reference"][frame].round(9).tolist()])


@dataclass(frozen=True)
class Located:
    store: Store
    ledger: Ledger

    @cached_property
    def numbers(self) -> dict[FrameId, int]:
        """Each frame's number. One that the store no longer has is left out."""
        found = {}
        for name in {frame.region for frame in self.ledger.frames} & self.store.regions.keys():
            at = sources.numbers_of(self.store.regions[name])
            for frame in self.ledger.frames:
                if frame.region == name and (number := at.get((frame.fingerprint, frame.time_ms))) is not None:
                    found[frame] = number
        return found

    def view(self, frame: FrameId) -> View:
        """The picture that the frame's masks are drawn on."""
        picked = self.ledger.frames[frame].picked
        return View(self.store.regions[frame.region], self.numbers[frame], picked.size, np.array(picked.to_camera))

    def accepted(self, region: str) -> dict[int, FrameId]:
        """By number, in order."""
        own = (frame for frame in self.numbers if frame.region == region and self.ledger.state(frame) == "accepted")
        return {self.numbers[frame]: frame for frame in sorted(own, key=self.numbers.__getitem__)}

    def regions(self) -> list[Region]:
        names = {frame.region for frame in self.ledger.frames}
        return [region for name, region in self.store.regions.items() if name in names]
