"""`firesentry-data firediff train`"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from firesentry_data.forecast import folder
from firesentry_data.forecast.forecaster import Forecaster, Persistence
from firesentry_data.forecast.scoring import score
from firesentry_data.forecast.windows import Window, split, windows
from firesentry_data.spec.errors import InputError, ModelError, OutputExistsError
from firesentry_data.spec.model import Architecture, ModelCard, Validation
from firesentry_data.spec.options import SAM2_LAYER, SAM2_MODEL, TRAIN_MINUTES, PathLike, Progress, no_progress
from firesentry_data.steps.arguments import Positive, Seed, checked
from firesentry_data.steps.models import load_sam2
from firesentry_data.store import outputs, provenance
from firesentry_data.store.commit import is_vacant
from firesentry_data.store.dataset import Region, Store, open_store
from firesentry_data.store.layers import labelled_frames

log = logging.getLogger(__name__)

_VALIDATION_MEMBERS = 2
_MAX_VALIDATION_WINDOWS = 32


@checked
def train_firediff(
    store: PathLike,
    out: PathLike,
    *,
    layer: str | None = None,
    regions: Sequence[str] | str | None = None,
    minutes: Positive = TRAIN_MINUTES,
    steps: Annotated[int, Field(ge=1)] | None = None,
    step: Positive | None = None,
    seed: Seed = 0,
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> ModelCard:
    """Train on the first 80% of each region, then score on the next 10% beside persistence. The last 10% is not read.

    Args:
        layer: The masks that prompt and score the forecasts. By default "sam2", or the store's only layer.
        minutes: How long to train. Validation follows, on one window for each minute.
        steps: Stop after this many steps instead, which makes the result depend on `seed` alone.
        step: Seconds between the model's frames. By default, the longest interval of any region.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    opened, path, architecture = open_store(store), Path(out), Architecture()
    layer = layer or _default_layer(opened)
    chosen, masks = opened.select(regions), [region.layer(layer) for region in opened.with_layer(layer, regions)]
    if len({region.grid_shape for region in chosen}) > 1 or len({each.attrs["meaning"] for each in masks}) > 1:
        raise InputError(f"The regions differ in size or in what layer {layer!r} means. Choose some with --region.")
    step_s = step or max(round(region.interval_s or 1, 3) for region in chosen)
    splits = {region.name: split(region) for region in chosen}
    training = [each for r in chosen for each in windows(r, splits[r.name].train, step_s, architecture)]
    held_out = [each for r in chosen for each in windows(r, splits[r.name].validation, step_s, architecture)]
    if not training:
        raise InputError(
            f"No region of {store} has {architecture.observed + architecture.leads} frames {step_s:g} s apart in its "
            "first 80% without a break or a flagged frame. `firesentry-data info` counts those."
        )

    data = [each.checksum for each in masks] + [each.footage for each in splits.values()]
    settings = {"layer": layer, "minutes": minutes, "steps": steps, "step_s": step_s, "seed": seed, "data": data}
    job = provenance.record("firediff train", settings | {"sam2": Path(sam2).name})
    if finished := _finished(path, job, overwrite):
        return finished

    # SAM2 and the folder are needed only at the end, but a fault in either should not cost the training.
    network = load_sam2(str(sam2), device)
    from firesentry_data.forecast.firediff import FiReDiff, save_weights
    from firesentry_data.forecast.training import fit
    from firesentry_data.segment.follow import MaskFollower

    with outputs.new_folder(path) as staged:
        log.info("Training on %d windows, on %s", len(training), network.device)
        model, taken = fit(
            training, layer, seconds=minutes * 60, steps=steps, seed=seed, device=network.device, progress=progress
        )
        forecasters: dict[str, Forecaster] = {
            "FiReDiff": FiReDiff(model, MaskFollower(network), _VALIDATION_MEMBERS, seed),
            "persistence": Persistence(architecture.leads),
            "smoothed persistence": Persistence(architecture.leads, blur_px=1.0),
        }
        scored = _spread(_with_masks(held_out, chosen, layer) or held_out, round(minutes))
        scores, with_masks = score(forecasters, scored, layer, progress)
        card = ModelCard(
            firesentry_model_version=1,
            architecture=architecture,
            step_s=step_s,
            grid_shape=chosen[0].grid_shape,
            layer=layer,
            meaning=masks[0].attrs["meaning"],
            causal=all(each.attrs["causal"] for each in masks),
            splits=splits,
            training_windows=len(training),
            steps=taken,
            device=network.device.type,
            validation=Validation(
                windows=len(scored), windows_with_masks=with_masks, members=_VALIDATION_MEMBERS, scores=scores
            ),
            provenance=job,
        )
        save_weights(model, staged)
        folder.write_card(card, staged)
    return card


def _default_layer(store: Store) -> str:
    names = sorted({name for region in store.regions.values() for name in region.layers})
    if not names:
        raise InputError(f"{store.path} has no mask layer yet. Make one with `firesentry-data annotate`.")
    if len(names) > 1 and SAM2_LAYER not in names:
        raise InputError(f"Choose the masks with --layer: {', '.join(names)}.")
    return names[0] if len(names) == 1 else SAM2_LAYER


def _finished(path: Path, job: provenance.Record, overwrite: bool) -> ModelCard | None:
    """The model at `path` if this job made it. Raises if something else is there that may not be replaced."""
    if is_vacant(path):
        return None
    try:
        card = folder.read_card(path)
    except ModelError:
        raise outputs.foreign(path, "a FiReDiff model") from None
    if overwrite:
        return None
    if card.provenance["job"] != job["job"]:
        raise OutputExistsError(path)
    log.info("%s is already trained", path)
    return card


def _with_masks(candidates: list[Window], regions: list[Region], layer: str) -> list[Window]:
    labelled = {region.name: labelled_frames(region.layer(layer)) for region in regions if layer in region.layers}
    return [each for each in candidates if {each.now, each.future[0]} <= labelled.get(each.region.name, set())]


def _spread(candidates: list[Window], wanted: int) -> list[Window]:
    count = min(max(1, wanted), _MAX_VALIDATION_WINDOWS, len(candidates))
    return [candidates[int(place * len(candidates))] for place in (np.arange(count) + 0.5) / max(count, 1)]
