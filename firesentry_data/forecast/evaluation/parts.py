"""Which windows of a store are scored, and which the baselines are tuned on."""

from collections.abc import Mapping, Sequence

import numpy as np

from firesentry_data.forecast.evaluation.cases import Layers
from firesentry_data.forecast.masks import labelled
from firesentry_data.forecast.windows import Series, Window, Windows, evenly, split, windows
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.evaluation_options import ScoredPart
from firesentry_data.spec.model import Part, Split, Task
from firesentry_data.store.dataset import Region, Store

TUNING_WINDOWS = 64


def is_trained_on(card: Task, store: Store) -> bool:
    """Whether the store holds any of the footage that the model's split is of."""
    footage = {each.footage for each in card.splits.values()}
    return any(region["ir"].checksum in footage for region in store.select(None))


def splits_for(store: Store, card: Task | None) -> dict[str, Split]:
    """The model's own split wherever it knows the footage. In its own store, a region that it never met is all test.

    Any other region is split afresh, which is safe also when it holds the model's burn, ingested in another way.
    """
    if card is None:
        return {name: split(region) for name, region in store.regions.items()}
    known, own_store = {each.footage: each for each in card.splits.values()}, is_trained_on(card, store)
    return {
        name: known.get(region["ir"].checksum)
        or split(region, held_out=name in card.held_out or (own_store and name not in card.splits))
        for name, region in store.regions.items()
    }


def scored_windows(
    region: Region, parts: Split, part: ScoredPart, step_s: float, observed: int, leads: int, layers: Layers | None
) -> Windows:
    """The whole windows of one part: those with masks in `layers` to score, if there are any."""
    span = (0, region.frames) if part == "all" else getattr(parts, part)
    return with_masks(windows(region, span, step_s, observed, leads), layers)


def tuning_windows(
    store: Store, splits: Mapping[str, Split], scored: Sequence[Window], step_s: float, layers: Layers | None
) -> tuple[list[Window], Part | None]:
    """Windows of the validation parts of all regions like those scored, and the part that they came from.

    Failing those the training parts serve, and at last the scored windows. The baselines look at one frame only, so
    these windows observe just one, and fit into a validation part that would be too short for the model's.
    """
    grids, leads = {each.region.grid_shape for each in scored}, max(each.leads for each in scored)
    part: Part
    for part in ("validation", "train"):
        found: list[Series] = []
        for region in store.select(None):
            try:
                if region.grid_shape in grids:
                    found += windows(region, getattr(splits[region.name], part), step_s, 1, leads).series
            except InputError:  # its frame rate does not give this step
                continue
        if useful := with_masks(Windows(found), layers, or_all=not with_masks(scored, layers, or_all=False)):
            return evenly(useful, TUNING_WINDOWS), part
    return evenly(scored, TUNING_WINDOWS), None


def have_masks(series: Series, layers: Layers) -> np.ndarray:
    """For each window, whether it has an observed mask and a true one."""
    given, true = labelled(series.region, layers.given), labelled(series.region, layers.truth)
    return np.any([given[each] for each in series.past()], 0) & np.any([true[each] for each in series.future()], 0)


def with_masks(candidates: Sequence[Window], layers: Layers | None, or_all: bool = True) -> Windows:
    """Those that `have_masks`. Without `layers` the masks are yet to be made, so all will."""
    every = Windows.of(candidates)
    found = Windows(each.where(have_masks(each, layers)) for each in every.series) if layers else every
    return every if or_all and not found else found
