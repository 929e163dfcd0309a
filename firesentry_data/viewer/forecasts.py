"""Routes for forecasts: those that were named, and those in the store's folder that were made from its frames."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Response

from firesentry_data.spec.errors import FireSentryError, InputError
from firesentry_data.spec.store import FIRE
from firesentry_data.steps.predicting.origin import open_predicted, window_of
from firesentry_data.store import metadata
from firesentry_data.store.dataset import Store
from firesentry_data.store.locations import Location
from firesentry_data.viewer import drawing
from firesentry_data.viewer.site import Json, Site, TheRegion, TheSite

router = APIRouter()

_LEVELS = (0.1, 0.5, 0.9)


def _candidates(site: Site) -> dict[str, Location]:
    found = [each.resolve() if isinstance(each, Path) else each for each in site.forecasts]
    if isinstance(site.root, Path):
        found += sorted(each.parent for each in site.root.resolve().parent.glob(f"*/{metadata.CONSOLIDATED}"))
    return {str(path): path for path in found}


@router.get("/forecasts")
def forecasts(site: TheSite, region: TheRegion) -> list[Json]:
    found = []
    for key, path in _candidates(site).items():
        with suppress(FireSentryError, OSError):
            forecast = open_predicted(path)
            window = window_of(forecast, site.store)
            if window.region.name == region.name:
                facts = {name: forecast.attrs[name] for name in ("at", "layer", "members", "meaning")}
                times = {"lead_s": forecast["lead"].read().tolist(), "filmed": list(window.filmed)}
                found.append({"path": key, "name": path.name, "levels": _LEVELS, **facts, **times})
    return found


def _lead(site: TheSite, path: str, lead: int) -> tuple[Store, int]:
    forecast = open_predicted(known) if (known := _candidates(site).get(path)) else None
    if forecast is None or not 0 <= lead < len(forecast["lead"]):
        raise InputError("That forecast is no longer there. Reload the page.")
    return forecast, lead


TheLead = Annotated[tuple[Store, int], Depends(_lead)]


@router.get("/forecast/picture")
def picture(at: TheLead) -> Response:
    forecast, lead = at
    return drawing.bitmap(np.nan_to_num(forecast["ir"][lead]).clip(0, 255).round().astype(np.uint8))


@router.get("/forecast/mask")
def mask(at: TheLead) -> Json:
    forecast, lead = at
    likely = [drawing.path(forecast["fire_probability"][lead] >= level) for level in _LEVELS]
    return {"fire": drawing.path(forecast["mask"][lead] == FIRE), "likely": likely}
