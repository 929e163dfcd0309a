"""Routes for playing a region: what it holds, its frames and masks, and the curves of the timeline."""

import numpy as np
from fastapi import APIRouter, Response

from firesentry_data.metrics.counts import compared, count
from firesentry_data.spec.store import CONFIDENCE_PREFIX, EM_PREFIX, FIRE, UNLABELLED, Flag
from firesentry_data.spread.ground import Ground
from firesentry_data.steps.annotating.correcting import is_correctable
from firesentry_data.steps.info import info
from firesentry_data.store import layers
from firesentry_data.store.dataset import Region
from firesentry_data.store.locations import Url
from firesentry_data.viewer import drawing, pictures
from firesentry_data.viewer.site import Json, TheFrame, TheRegion, TheSite, listed

router = APIRouter()


@router.get("/pulse")
def pulse(site: TheSite) -> Json:
    """All that changes without the page's doing."""
    return {"version": site.version, "job": site.jobs.status}


@router.get("/store")
def store(site: TheSite) -> Json:
    root, found = site.root, info(site.root)
    name = root.name if isinstance(root, Url) else root.resolve().name
    return {"name": name, "path": str(root), "regions": found.regions, "damaged": found.damaged}


@router.get("/region")
def region_details(region: TheRegion) -> Json:
    sensors = {name.removeprefix(EM_PREFIX): each for name, each in region.arrays.items() if name.startswith(EM_PREFIX)}
    return {
        "name": region.name,
        "camera_shape": region.attrs["camera_shape"],
        "origin": region.attrs.get("origin"),
        "elapsed": listed(region["elapsed"].read()),
        "clock_known": region["clock_known"].read().tolist(),
        "breaks": (np.flatnonzero(np.diff(region["run_index"].read())) + 1).tolist(),
        "flags": region["flags"].read().tolist(),
        "flag_bits": {str(flag.name).lower(): int(flag) for flag in Flag},
        "pictures": pictures.legends(region),
        "sensors": {
            name: {"units": each.attrs["units"], "values": listed(values)}
            for name, each in sensors.items()
            if np.isfinite(values := each.read()).any()
        },
        "correctable": [name for name in region.layers if is_correctable(region, name)],
    }


@router.get("/picture")
def picture(region: TheRegion, frame: TheFrame, name: str) -> Response:
    return drawing.bitmap(*pictures.picture(region, name, frame))


@router.get("/mask")
def mask(region: TheRegion, frame: TheFrame, layer: str) -> Json:
    stored = region.layer(layer)[frame]
    return {"labelled": bool((stored != UNLABELLED).any()), "fire": drawing.path(stored == FIRE)}


@router.get("/difference")
def difference(region: TheRegion, frame: TheFrame, layer: str, other: str) -> Json:
    """Within the pixels that both label, as `qa-report` counts them."""
    masks = region.layer(layer)[frame], region.layer(other)[frame]
    ours, theirs, labelled = compared(*masks)
    parts = {"both": ours & theirs, "first": ours & ~theirs, "second": theirs & ~ours}
    paths = {name: drawing.path(each) for name, each in parts.items()}
    return {"labelled": bool(labelled.any()), "iou": count(*masks).iou, **paths}


@router.get("/curves")
def curves(site: TheSite, region: TheRegion, layer: str) -> Json:
    """A layer's area and confidence in each frame."""
    key, version = (region.name, layer), (region.layer(layer).checksum, region.attrs.get("grid_to_map"))
    if key not in site.areas or site.areas[key][0] != version:
        site.areas[key] = version, _areas(region, layer)
    confidence = region.arrays.get(CONFIDENCE_PREFIX + layer)
    return {
        "area": listed(site.areas[key][1]),
        "in_metres": "grid_to_map" in region.attrs,
        "confidence": None if confidence is None else listed(confidence.read()),
    }


def _areas(region: Region, layer: str) -> np.ndarray:
    """In square metres, or pixels without a place. NaN where unlabelled."""
    masks, ground, areas = region.layer(layer), Ground.of(region), np.full(region.frames, np.nan)
    for frame in sorted(layers.labelled_frames(masks)):
        areas[frame] = ground.areas[masks[frame] == FIRE].sum()
    return areas
