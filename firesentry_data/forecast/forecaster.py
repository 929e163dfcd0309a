"""What every forecaster is given and returns, and the one that needs no training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from firesentry_data.forecast import context
from firesentry_data.forecast.masks import labelled
from firesentry_data.forecast.windows import Window
from firesentry_data.spec.options import Meaning
from firesentry_data.spec.store import FIRE, UNLABELLED


@dataclass(frozen=True)
class Observation:
    """All that a forecaster may know. Nothing in it comes from after the last observed frame."""

    ir: np.ndarray
    """uint8 (observed, y, x, band)."""
    in_view: np.ndarray
    """bool (observed, y, x)."""
    masks: np.ndarray
    """uint8 (observed, y, x), as stored: 0, 1, and 255 where unknown."""
    meaning: Meaning = "active"
    weather: np.ndarray | None = None
    """float32 (observed, `context.WEATHER`); NaN is unknown."""
    land: Mapping[str, np.ndarray] = field(default_factory=dict)
    """See `context.land`."""
    stabilized: bool = False
    """Whether the camera's motion is already taken out."""
    step_s: float = 1.0
    """The time between the frames, observed and forecast."""
    pixel_size_m: Sequence[float] | None = None
    """Along x and y, where the region is georeferenced."""

    @property
    def mask(self) -> np.ndarray | None:
        """The newest known fire mask, bool (y, x). Affected ground stays so when it leaves the view."""
        known = [mask for mask in self.masks if (mask != UNLABELLED).any()]
        if not known:
            return None
        return (self.masks == FIRE).any(0) if self.meaning == "affected" else known[-1] == FIRE


def observe(window: Window, layer: str) -> Observation:
    """Read a window's past. A mask that was made with the help of a later frame is left unknown."""
    region, past = window.region, window.past
    masks = np.full((len(past), *region.grid_shape), UNLABELLED, np.uint8)
    meaning: Meaning = "active"
    if layer in region.layers:
        stored = region.layer(layer)
        usable, meaning = labelled(region, layer, window.now), stored.attrs["meaning"]
        for index, frame in enumerate(past):
            if usable[frame]:
                masks[index] = stored[frame]
    ir, in_view = region["ir"].take(past), region["in_view"].take(past)
    weather, land = context.weather(region, past), context.land(region)
    stabilized, pixel_size_m = context.is_stabilized(region), region.attrs.get("pixel_size_m")
    return Observation(ir, in_view, masks, meaning, weather, land, stabilized, window.step_s, pixel_size_m)


def keeping_burned(fire: np.ndarray, observation: Observation) -> np.ndarray:
    """Probabilities (..., lead, y, x) in which affected ground, observed or forecast, stays affected."""
    if observation.meaning != "affected" or observation.mask is None:
        return fire
    return np.maximum.accumulate(np.maximum(fire, observation.mask), axis=-3)


def delivered_mask(probability: np.ndarray, last: np.ndarray, new_fire_above: float) -> np.ndarray:
    """New fire is rarely more likely than not at any one pixel, so outside the last mask a lower bar applies."""
    return probability > np.where(last, 0.5, new_fire_above)


@dataclass(frozen=True)
class Forecast:
    """An ensemble, of one member if the forecaster is deterministic. The last three are None without a mask."""

    ir: np.ndarray | None = None
    """uint8 (member, lead, y, x, band); None from a forecaster of masks alone."""
    fire_probability: np.ndarray | None = None
    """float32 (lead, y, x)."""
    mask: np.ndarray | None = None
    """The delivered mask, bool (lead, y, x)."""
    mask_members: np.ndarray | None = None
    """bool (member, lead, y, x)."""

    @classmethod
    def of(cls, ir: np.ndarray | None, fire: np.ndarray | None) -> "Forecast":
        """From each member's probability of fire, (member, lead, y, x). Masks are where that exceeds a half."""
        if fire is None:
            return cls(ir)
        probability = fire.mean(0, dtype=np.float32)
        return cls(ir, probability, probability > 0.5, fire > 0.5)

    @property
    def mean_ir(self) -> np.ndarray | None:
        """float32 (lead, y, x, band), from 0 to 255."""
        return None if self.ir is None else self.ir.mean(0, dtype=np.float32)


class Forecaster(Protocol):
    def __call__(self, observation: Observation, leads: int) -> Forecast:
        """The `leads` steps after the last observed frame. The same observation gives the same forecast."""


class Segmenter(Protocol):
    def __call__(self, last: np.ndarray, mask: np.ndarray, futures: np.ndarray) -> np.ndarray:
        """Follow `mask`, which belongs to the picture `last`, through each future.

        `futures` is uint8 (member, lead, y, x, band). Returns probabilities of fire, (member, lead, y, x).
        """


@dataclass(frozen=True)
class Segmented:
    """The paper's equation 4: another forecaster's frames, with masks that a segmenter finds in them."""

    pictures: Forecaster
    segmenter: Segmenter
    each_member: bool = True
    """Or else the ensemble's mean alone, which costs as much as one member."""

    def __call__(self, observation: Observation, leads: int) -> Forecast:
        ir, last = self.pictures(observation, leads).ir, observation.mask
        if ir is None or last is None:
            return Forecast(ir)
        futures = ir if self.each_member else np.rint(ir.mean(0, np.float32, keepdims=True)).astype(np.uint8)
        return Forecast.of(ir, keeping_burned(self.segmenter(observation.ir[-1], last, futures), observation))


def _blurred(image: np.ndarray, seen: np.ndarray, width_px: float) -> np.ndarray:
    """Pixels out of view do not count, or they would darken the edge."""
    if not width_px or seen.all():
        return cv2.GaussianBlur(image, (0, 0), width_px) if width_px else image
    weights = seen.astype(np.float32).reshape(seen.shape + (1,) * (image.ndim - 2))
    total, weight = (cv2.GaussianBlur(each, (0, 0), width_px) for each in (image * weights, weights))
    mean = weights * total / np.maximum(weight.reshape(weights.shape), 1e-6)
    return np.rint(mean).astype(np.uint8) if image.dtype == np.uint8 else np.minimum(mean, 1)


@dataclass(frozen=True)
class Persistence:
    """Nothing changes. Smoothed with Gaussians of these widths, the last frame and mask are much harder to beat."""

    ir_blur_px: float = 0.0
    mask_blur_px: float = 0.0

    def __call__(self, observation: Observation, leads: int) -> Forecast:
        def held(image: np.ndarray, blur_px: float) -> np.ndarray:
            return np.broadcast_to(_blurred(image, observation.in_view[-1], blur_px), (1, leads, *image.shape))

        mask = observation.mask
        fire = None if mask is None else keeping_burned(held(mask.astype(np.float32), self.mask_blur_px), observation)
        return Forecast.of(held(observation.ir[-1], self.ir_blur_px), fire)
