"""The frame and the masks that a forecast starts from."""

import numpy as np

from firesentry_data.align import clock
from firesentry_data.forecast.masks import labelled, looks_ahead
from firesentry_data.forecast.windows import Window
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.options import SAM2_LAYER
from firesentry_data.steps.input_masks import Labeller, is_derived
from firesentry_data.store.dataset import Region


def last_frame(at: int | str | None, region: Region) -> int:
    """Raises InputError."""
    if at is None:
        return region.frames - 1
    if isinstance(at, int) or at.removeprefix("-").isdecimal():
        return int(at)
    moment = clock.microseconds(clock.parse_time(at, None, "--at"))
    if "time" not in region.arrays:
        raise InputError(f"Region {region.name} has no clock, so --at must be a frame number.")
    times = region["time"].read()
    if not times[0] <= moment <= times[-1] + (region.interval_s or 0) * 1e6:
        first, last = (clock.from_stored(int(time)).isoformat() for time in times[[0, -1]])
        raise InputError(f"--at {at} is outside region {region.name}, which runs from {first} to {last}.")
    return int(np.searchsorted(times, moment, side="right")) - 1


def starting_layer(window: Window, card: ModelCard, asked: str | None, labeller: Labeller) -> str:
    """A layer of the model's meaning whose mask of the last observed frame owes nothing to a later one.

    Raises:
        InputError: The region lacks the layer that was asked for.
    """
    region = window.region
    # Where the model's layer is made here, its earlier frames may be lacking too, which `label` sees to.
    own = [name for name in region.layers if not is_derived(region.layer(name))]
    usual = [name for name in (card.layer, SAM2_LAYER) if name in own and not looks_ahead([region], name)]
    for name in [asked] if asked else usual:
        if region.layer(name).attrs["meaning"] == card.meaning and labelled(region, name, window.now)[window.now]:
            return name
    return labeller.label(region, card.meaning, [window.past])
