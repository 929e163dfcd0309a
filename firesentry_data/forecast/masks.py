"""What a layer's provenance says of its masks. Nothing here reads a pixel, or lists a long layer's frames."""

from collections.abc import Sequence

import numpy as np

from firesentry_data.store import provenance
from firesentry_data.store.dataset import Region


def _records(region: Region, layer: str) -> list[provenance.Record]:
    return provenance.records(region.layer(layer).attrs) if layer in region.layers else []


def labelled(region: Region, layer: str, now: int | None = None) -> np.ndarray:
    """Whether each frame has a mask, or one that owes nothing to a frame after `now`. Imported ones are as given."""
    found = np.zeros(region.frames, bool)
    for record in _records(region, layer):
        if now is None or (record.get("looks_ahead_to") or 0) <= now:
            for start, stop in record["frames"]:
                found[start:stop] = True
    return found


def looks_ahead(regions: Sequence[Region], layer: str) -> bool:
    """Whether any of a layer's masks is known to have used a later frame."""
    records = (each for region in regions for each in _records(region, layer))
    return any((each.get("looks_ahead_to") or 0) > each["frames"][0][0] for each in records)


def is_taken_as_given(region: Region, layer: str) -> bool:
    """Whether a layer serves as input although nothing is known of how it was made."""
    return layer in region.layers and not region.layer(layer).attrs["causal"] and not looks_ahead([region], layer)
