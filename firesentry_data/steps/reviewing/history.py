"""What a store's ledgers say of its layers, for the steps that only read."""

from collections.abc import Iterator, Mapping

import numpy as np

from firesentry_data.review.ledger import Ledger
from firesentry_data.spec.review import ReviewSummary
from firesentry_data.steps.reviewing.frames import Located
from firesentry_data.steps.reviewing.results import is_reviewed
from firesentry_data.store import ledger as journals
from firesentry_data.store.dataset import Region, Store


class History:
    """Reads each ledger once, and only if it is asked for. Raises StoreError when one is damaged."""

    def __init__(self, store: Store) -> None:
        self._store, self._reviews = store, dict[str, Located]()

    def _review(self, region: Region, layer: str) -> Located | None:
        if not is_reviewed(region.layer(layer)) or layer not in journals.names(self._store.path):
            return None
        if layer not in self._reviews:
            self._reviews[layer] = Located(self._store, Ledger.read(self._store.path, layer))
        return self._reviews[layer]

    def summary(self, region: Region, layer: str) -> ReviewSummary | None:
        """How a layer came through review, or None when it is not from one."""
        located = self._review(region, layer)
        return located.ledger.summary(region.name) if located else None

    def drawn_masks(self, region: Region, layer: str) -> Mapping[int, np.ndarray]:
        """By frame, a reviewed layer's boolean masks as they were drawn on the camera's view, before stabilisation."""
        located = self._review(region, layer)
        return _DrawnMasks(located, region.name) if located else {}


class _DrawnMasks(Mapping[int, np.ndarray]):
    """Accepted masks that were drawn on the camera's whole view, read when they are asked for.

    A pre-annotation that no one changed is left out: it is only the grid's mask enlarged.
    """

    def __init__(self, located: Located, region: str) -> None:
        self._journal, standings = located.ledger.journal, located.ledger.frames
        self._hashes = {
            number: mask
            for number, frame in located.accepted(region).items()
            if (mask := standings[frame].mask) and mask != standings[frame].picked.start_mask
            if located.view(frame).is_camera
        }

    def __getitem__(self, frame: int) -> np.ndarray:
        return self._journal.mask(self._hashes[frame])

    def __contains__(self, frame: object) -> bool:
        return frame in self._hashes

    def __iter__(self) -> Iterator[int]:
        return iter(self._hashes)

    def __len__(self) -> int:
        return len(self._hashes)
