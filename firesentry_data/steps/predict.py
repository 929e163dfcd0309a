"""`firesentry-data firediff predict`"""

import logging
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from firesentry_data.forecast import folder
from firesentry_data.forecast.forecaster import Forecast, Observation, observe
from firesentry_data.forecast.masks import is_taken_as_given
from firesentry_data.forecast.windows import window_at
from firesentry_data.segment import weights
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.forecast_options import MaskSource
from firesentry_data.spec.model import Forecasted
from firesentry_data.spec.options import (
    MEMBERS,
    SAM2_MODEL,
    Method,
    PathLike,
    Progress,
    no_progress,
)
from firesentry_data.spec.store import FIRE
from firesentry_data.steps.arguments import Seed, checked
from firesentry_data.steps.evaluating.arguments import Count, Members
from firesentry_data.steps.forecasters import DEFAULT, WITH_SAM2, check_fit, load_forecasters
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.steps.predicting.origin import STEP
from firesentry_data.steps.predicting.pictures import PICTURES
from firesentry_data.steps.predicting.start import last_frame, starting_layer
from firesentry_data.store import outputs, provenance
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import open_any, open_store
from firesentry_data.store.forecasts import existing_forecast, write_forecast
from firesentry_data.store.layers import to_stored
from firesentry_data.store.locations import local

log = logging.getLogger(__name__)

_MAX_PIXELS = 2**29  # of all members and leads; about 6 GB of memory


@checked
def predict_firediff(
    store: PathLike,
    model: PathLike,
    out: PathLike,
    *,
    region: str,
    at: int | str | None = None,
    leads: Count | None = None,
    layer: str | None = None,
    members: Members = MEMBERS,
    masks: MaskSource = "network",
    seed: Seed = 0,
    method: Method = "sam2",
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Forecasted:
    """Forecast the frames after `at`, into the Zarr store `out`, with an animation and a probability map beside it.

    Args:
        at: The last observed frame, as its number or an ISO 8601 time with an offset. By default the newest.
        leads: How many of the model's steps to forecast. Past its block of 10, each block continues the one before.
        layer: The observed masks. By default the model's layer. Where it has no causal mask, one is made.
        masks: "sam2" has SAM2 segment the generated frames, as a literal model or another backbone always does.
        method: How the observed masks are made, if they must be.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    source, card, path = open_store(store).region(region), folder.read_card(Path(model)), local(out)
    path = path.resolve() if path.is_symlink() else path
    check_fit(card, source, layer or card.layer)
    leads = leads or card.architecture.leads
    if (members + 3) * leads * math.prod(source.grid_shape) > _MAX_PIXELS:
        raise InputError(f"{members} members of {leads} frames would not fit in memory. Lower --leads or --members.")
    window = window_at(source, last_frame(at, source), card.step_s, card.architecture.observed, leads)
    if path.suffix.lower() in (".gif", ".png"):
        raise InputError(f"--out names the forecast's Zarr store, such as forecast.zarr, not {path}.")
    if (part := card.splits.get(region)) and part.footage == source["ir"].checksum and window.future[0] < part.train[1]:
        log.warning("The model was trained on the frames after %d, so this forecast flatters it", window.now)
    pictures = {outputs.beside(path, end): draw for end, draw in PICTURES.items()}

    with outputs.claim(path):
        existing = existing_forecast(path)
        if not existing and not overwrite and (taken := next(filter(Path.exists, pictures), None)):
            raise OutputExistsError(taken)
        given = starting_layer(window, card, layer, Labeller(method, sam2, device, progress))
        window = replace(window, region=open_store(store).region(region))
        observation = observe(window, given)
        if not (observation.masks == FIRE).any():
            log.warning(
                "Layer %r shows no fire up to frame %d. If there is one, annotate it with prompts", given, window.now
            )
        settings = {"region": region, "at": window.now, "layer": given, "members": members, "seed": seed}
        settings["masks"] = masks
        follower = weights.identity(str(sam2)) if masks == "sam2" or card.architecture.needs_sam2 else None
        data = folder.identity(Path(model)) + _identity(observation)
        job = provenance.record(STEP, settings | {"leads": leads, "sam2": follower, "data": data})
        if existing and not overwrite:
            if not provenance.made_by(existing.attrs, job):
                raise OutputExistsError(path)
            log.info("%s is already forecast", path)
            for picture in (each for each in pictures if not each.exists()):
                outputs.write_file(picture, pictures[picture](existing, window, observation, layer or card.layer))
        else:
            progress("Forecasting", 0, 1)
            name = WITH_SAM2 if masks == "sam2" else DEFAULT
            loaded = load_forecasters(Path(model), [name], members=members, seed=seed, sam2=sam2, device=device)
            variables = _variables(loaded[name](observation, leads), observation, card.step_s)
            attrs = settings | {"meaning": card.meaning, "elapsed": float(source["elapsed"][window.now])}
            origin = source.path.parent
            attrs["store"] = outputs.relative_to(path, origin) if isinstance(origin, Path) else str(origin)
            with outputs.new_files(path) as staged:
                write_forecast(staged / path.name, variables, attrs, job)
                for picture, draw in pictures.items():
                    drawn = draw(open_any(staged / path.name), window, observation, layer or card.layer)
                    (staged / picture.name).write_bytes(drawn)
            progress("Forecasting", 1, 1)
        written = open_any(path)
    animation, probability_map = pictures
    return Forecasted(
        path=path,
        animation=animation,
        probability_map=probability_map,
        region=region,
        at=window.now,
        layer=given,
        inputs_taken_as_given=is_taken_as_given(window.region, given),
        lead_s=written["lead"].read().tolist(),
        fire_pixels=[int((mask == FIRE).sum()) for mask in written["mask"]],
    )


def _identity(observation: Observation) -> list[str]:
    arrays = [observation.ir, observation.masks, observation.weather, *observation.land.values()]
    return [digest(np.asarray(array).tobytes()) for array in arrays]


def _variables(forecast: Forecast, observation: Observation, step_s: float) -> dict[str, np.ndarray]:
    ir, mean_ir, probability = forecast.ir, forecast.mean_ir, forecast.fire_probability
    mask, members = forecast.mask, forecast.mask_members
    assert ir is not None and mean_ir is not None  # noqa: PT018
    assert probability is not None and mask is not None and members is not None  # noqa: PT018
    seen = observation.in_view[-1]
    return {
        "lead": step_s * np.arange(1, len(mask) + 1),
        "ir": mean_ir,
        "fire_probability": np.where(seen, probability, np.nan),
        "mask": to_stored(mask, seen),
        "ir_members": ir,
        "mask_members": to_stored(members, seen),
    }
