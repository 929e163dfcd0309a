"""A region's weather (EM) and land (LV), read into a form that means the same in every store."""

from collections.abc import Iterable

import numpy as np

from firesentry_data.geometry.grid import transform
from firesentry_data.spec.sensors import QUANTITIES
from firesentry_data.spec.store import EM_PREFIX, LAYER_PREFIX, LV_PREFIX
from firesentry_data.store import provenance
from firesentry_data.store.dataset import Region

WEATHER = (*(name for name in QUANTITIES if name != "wind_direction"), "wind_x", "wind_y")
"""The last two are the wind's velocity in m/s towards the grid's right and bottom."""


def is_stabilized(region: Region) -> bool:
    return bool(region.attrs.get("stabilized"))


def identity(region: Region, layers: Iterable[str]) -> str:
    """Changes with all that a forecaster is shown of a region, if its masks are those of `layers`."""
    names = {"ir", "in_view", "flags", "run_index", "elapsed", *(LAYER_PREFIX + layer for layer in layers)}
    arrays = {n: a.checksum for n, a in region.arrays.items() if n in names or n.startswith((EM_PREFIX, LV_PREFIX))}
    turn = _east_and_north(region).round(6).tolist() if EM_PREFIX + "wind_direction" in arrays else None
    return provenance.fingerprint([arrays, is_stabilized(region), turn])


def _east_and_north(region: Region) -> np.ndarray:
    """Takes a direction on the ground to one on the grid. Without georeferencing, north is up."""
    if "grid_to_map" not in region.attrs:
        return np.array([[1.0, 0], [0, -1]])
    centre = (np.array(region.grid_shape[::-1]) - 1) / 2
    places = transform(np.array(region.attrs["grid_to_map"]), centre + np.array([[0, 0], [1, 0], [0, 1]]))
    to_ground = (places[1:] - places[0]).T
    return np.linalg.inv(to_ground) * np.sqrt(abs(np.linalg.det(to_ground)))


def weather(region: Region, frames: range | None = None) -> np.ndarray:
    """float32 (frame, WEATHER), by default of every frame; NaN is unknown."""
    series = dict.fromkeys(QUANTITIES, np.full(len(frames) if frames else region.frames, np.nan))
    for name in QUANTITIES:
        if (array := region.arrays.get(EM_PREFIX + name)) is not None:
            series[name] = array.take(frames) if frames else array.read()
    blows_from = np.radians(series.pop("wind_direction"))
    heading = _east_and_north(region) @ [-np.sin(blows_from), -np.cos(blows_from)]
    speed = series["wind_speed"]
    # A calm has no direction, and a direction without a speed is taken at 1 m/s.
    wind = np.where(speed == 0, 0, heading * np.where(np.isnan(speed), 1, speed))
    return np.column_stack([*series.values(), *wind]).astype(np.float32)


def land(region: Region) -> dict[str, np.ndarray]:
    """float32 (y, x) maps; NaN is unknown.

    Codes differ from store to store, so a layer of classes becomes a 0 or 1 map for each, such as `land_type=grass`.
    """
    maps = {}
    for name in sorted(name for name in region.arrays if name.startswith(LV_PREFIX)):
        values, attrs, short = region[name].read(), region[name].attrs, name.removeprefix(LV_PREFIX)
        if "flag_values" not in attrs:
            maps[short] = values
            continue
        for code, meaning in zip(attrs["flag_values"], attrs["flag_meanings"].split(), strict=True):
            maps[f"{short}={meaning}"] = np.where(np.isnan(values), np.nan, values == code).astype(np.float32)
    return maps
