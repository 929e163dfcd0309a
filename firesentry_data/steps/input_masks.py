"""Finding masks for a forecaster to start from that owe nothing to a later frame, and making them if there are none."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from firesentry_data.forecast.masks import labelled
from firesentry_data.segment import weights
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import SAM2_LAYER, SAM2_MODEL, Meaning, Method, PathLike, Progress, no_progress
from firesentry_data.spec.store import LAYER_PREFIX
from firesentry_data.store import provenance
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Region, Store, open_store
from firesentry_data.store.locations import local

log = logging.getLogger(__name__)

_LEAD_IN_S = 20.0  # so that SAM2 has looked twice by the first frame that is needed
_BRIDGED_FRAMES = 60  # labelling so many costs about as much as starting again after them
_PROMPTED = "prompts", "prompt_layer"


def causal_name(meaning: Meaning) -> str:
    return f"causal_{meaning}"


def is_derived(layer: Array) -> bool:
    """Whether `train`, `predict` or `evaluate` made a layer for itself, and would make it again if it were gone."""
    return layer.path.name.removeprefix(LAYER_PREFIX) in map(causal_name, get_args(Meaning)) and all(
        each["step"] == "annotate" and each["causal"] and not any(map(each["settings"].get, _PROMPTED))
        for each in provenance.records(layer.attrs)
    )


def user_layers(store: Store) -> list[str]:
    """The layers that were not made here."""
    return sorted({name for each in store.regions.values() for name in each.layers if not is_derived(each.layer(name))})


def layer_choices(store: Store) -> list[str]:
    """The user's layers, or failing those the ones that were made here."""
    return user_layers(store) or sorted({name for region in store.regions.values() for name in region.layers})


def default_layer(store: Store) -> str:
    """Raises InputError unless there is a layer "sam2", or only one."""
    if not (names := layer_choices(store)):
        raise InputError(f"{store.path} has no mask layer yet. Make one with `firesentry-data annotate`.")
    if len(names) > 1 and SAM2_LAYER not in names:
        raise InputError(f"Choose the masks with --layer: {', '.join(names)}.")
    return names[0] if len(names) == 1 else SAM2_LAYER


@dataclass(frozen=True)
class Labeller:
    """Makes the layers `causal_active` and `causal_affected`."""

    method: Method = "sam2"
    sam2: PathLike = SAM2_MODEL
    device: str | None = None
    progress: Progress = no_progress

    @property
    def identity(self) -> str:
        """All that decides its masks, besides the frames."""
        return weights.identity(str(self.sam2)) if self.method == "sam2" else self.method

    def label(self, region: Region, meaning: Meaning, wanted: Iterable[range]) -> str:
        """The name of a causal layer that has these frames. Open the store again to read it. Raises InputError."""
        name, lead_in = causal_name(meaning), math.ceil(_LEAD_IN_S / (region.interval_s or _LEAD_IN_S))
        # Flagged frames are in no window, and some never get a mask.
        lacking = ~labelled(region, name) & (region["flags"].read() == 0)
        for group in _neighbours(wanted, lead_in + _BRIDGED_FRAMES):
            if any(lacking[each.start : each.stop : each.step].any() for each in group):
                self._annotate(region, meaning, slice(max(0, group[0][0] - lead_in), max(r[-1] for r in group) + 1))
        return name

    def _annotate(self, region: Region, meaning: Meaning, frames: slice) -> None:
        from firesentry_data.steps.annotate import annotate

        name = causal_name(meaning)
        store = local(region.path.parent, f"Region {region.name} needs causal masks, as layer {name!r}.")
        if name in (current := open_store(store).region(region.name)).layers and not is_derived(current.layer(name)):
            raise InputError(
                f"Layer {name!r} of region {region.name} holds your own masks, where causal ones would be made. "
                "Choose a causal layer with --layer."
            )
        log.info("Labelling frames %d:%d of region %s as layer %r", frames.start, frames.stop, region.name, name)
        annotate(
            store,
            regions=region.name,
            frames=frames,
            layer=name,
            method=self.method,
            causal=True,
            accumulate=meaning == "affected",
            sam2=self.sam2,
            device=self.device,
            overwrite=True,
            progress=self.progress,
        )


def _neighbours(spans: Iterable[range], reach: int) -> list[list[range]]:
    """In order, and in groups that lie more than `reach` frames apart."""
    groups: list[list[range]] = []
    end = -math.inf
    for span in sorted(filter(None, spans), key=lambda each: each.start):
        if span.start > end + reach:
            groups.append([])
        groups[-1].append(span)
        end = max(end, span[-1])
    return groups
