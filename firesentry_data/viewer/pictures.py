"""The pictures that a region offers as a background, and their legends."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.store import LV_PREFIX, UNKNOWN_PALETTE
from firesentry_data.steps.masking.views import View
from firesentry_data.steps.reviewing.pictures import Camera
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Region
from firesentry_data.viewer.site import Json

_SAMPLED_FRAMES = 12
_NO_DATA = (24, 26, 30)
_HEAT_GAMMA = 0.5  # on a linear scale all but the flames would be black
# Paul Tol's muted colours, which stay apart for colour-blind readers.
_CLASS_COLOURS = np.frombuffer(
    bytes.fromhex("117733 ddcc77 cc6677 88ccee 999933 882255 44aa99 332288 aa4499"), np.uint8
).reshape(-1, 3)
_ranges: dict[str, tuple[float, float]] = {}


def _css(colours: np.ndarray) -> list[str]:
    return [f"#{colour.tobytes().hex()}" for colour in colours]


def class_colours(count: int) -> np.ndarray:
    """(count, 3) RGB. Past the ninth, each is the colour of a coarse grid that looks least like any before it."""
    levels = np.linspace(48, 240, max(7, math.ceil(count ** (1 / 3))))
    choices = np.vstack([_CLASS_COLOURS, list(product(levels, repeat=3))]).astype(np.uint8)
    lab = cv2.cvtColor(choices[None], cv2.COLOR_RGB2Lab)[0].astype(float)
    chosen, apart = [], np.full(len(choices), np.inf)
    for number in range(count):
        chosen.append(number if number < len(_CLASS_COLOURS) else int(apart.argmax()))
        apart = np.minimum(apart, ((lab - lab[chosen[-1]]) ** 2).sum(1))
    return choices[chosen]


def _range(array: Array) -> tuple[float, float]:
    """One for all frames, so that a colour keeps its meaning."""
    if array.checksum not in _ranges:
        frames = np.linspace(0, len(array) - 1, _SAMPLED_FRAMES).astype(int)
        values = array.read() if len(array.shape) == 2 else np.stack([array[at][::2, ::2].copy() for at in frames])
        known = values[np.isfinite(values)]
        low, high = np.percentile(known, [0.1, 99.9]).tolist() if len(known) else (0.0, 1.0)
        _ranges[array.checksum] = low, high
    return _ranges[array.checksum]


@dataclass(frozen=True)
class _Ramp:
    array: Array
    colour_map: int
    gamma: float = 1.0

    def _colours(self, shares: np.ndarray) -> np.ndarray:
        return cv2.applyColorMap((shares.clip(0, 1) ** self.gamma * 255).astype(np.uint8), self.colour_map)[..., ::-1]

    def paint(self, values: np.ndarray) -> np.ndarray:
        low, high = _range(self.array)
        return self._colours((np.nan_to_num(values) - low) / max(high - low, 1e-9))

    def legend(self) -> Json:
        stops = _css(self._colours(np.linspace(0, 1, 33)[None])[0])
        return {"stops": stops, "range": _range(self.array), "units": self.array.attrs.get("units")}


@dataclass(frozen=True)
class _Classes:
    array: Array

    def paint(self, values: np.ndarray) -> np.ndarray:
        codes = self.array.attrs["flag_values"]
        return class_colours(len(codes)).take(np.searchsorted(codes, values), axis=0, mode="clip")

    def legend(self) -> Json:
        colours = _css(self.paint(np.array(self.array.attrs["flag_values"])))
        return {"classes": list(zip(self.array.attrs["class_names"], colours, strict=True))}


def _scales(region: Region) -> dict[str, _Ramp | _Classes]:
    scales: dict[str, _Ramp | _Classes] = {}
    if region.attrs["palette"] != UNKNOWN_PALETTE:
        scales["heat"] = _Ramp(region["heat"], cv2.COLORMAP_INFERNO, _HEAT_GAMMA)
    for name, array in region.arrays.items():
        if name.startswith(LV_PREFIX):
            scales[name] = _Classes(array) if "flag_values" in array.attrs else _Ramp(array, cv2.COLORMAP_VIRIDIS)
    return scales


def legends(region: Region) -> dict[str, Json | None]:
    """By name, every picture that the region has."""
    plain: dict[str, Json | None] = {name: None for name in ("ir", "visible") if name in region.arrays}
    return plain | {name: scale.legend() for name, scale in _scales(region).items()}


def picture(region: Region, name: str, frame: int) -> tuple[np.ndarray, str]:
    """uint8 RGB that covers the grid, and a word for what is amiss with it, if anything. Raises InputError."""
    if name == "ir":
        return region["ir"][frame], ""
    if name == "visible":
        note, rgb = Camera(region, []).visible(View.of_grid(region, frame)) or ("visible_missing", None)
        return np.full((1, 1, 3), _NO_DATA, np.uint8) if rgb is None else rgb, note.removeprefix("visible")[1:]
    if name == "camera":
        height, width = region.attrs["camera_shape"]
        to_camera = np.linalg.inv(region["to_reference"][frame]) @ grid.scaling((height, width), region.grid_shape)
        return next(Camera(region, []).infrared([View(region, frame, (height, width), to_camera)])), ""
    if not (scale := _scales(region).get(name)):
        raise InputError(f"Region {region.name} has no picture {name!r}.")
    values = scale.array[frame] if name == "heat" else scale.array.read()
    return np.where(np.isnan(values)[..., None], np.array(_NO_DATA, np.uint8), scale.paint(values)), ""
