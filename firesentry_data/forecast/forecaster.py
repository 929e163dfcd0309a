"""What every forecaster is given and returns, and the two that need no training."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from firesentry_data.forecast.windows import Window
from firesentry_data.spec.store import FIRE
from firesentry_data.store.layers import usable_at


@dataclass(frozen=True)
class Observation:
    """All that a forecaster may know. Nothing in it comes from after the last observed frame."""

    ir: np.ndarray
    """uint8 (observed, y, x, band)."""
    in_view: np.ndarray
    """bool (observed, y, x)."""
    mask: np.ndarray | None
    """The newest known fire mask, bool (y, x)."""
    mask_age: int = 0
    """How many steps before the last observed frame the mask is from."""


def observe(window: Window, layer: str) -> Observation:
    """Read a window's past. The mask is None when `layer` has none there that was made without later frames."""
    region, past = window.region, window.past
    usable = usable_at(region.layer(layer), window.now) if layer in region.layers else set()
    age = next((age for age, frame in enumerate(reversed(past)) if frame in usable), None)
    mask = None if age is None else region.layer(layer)[past[-1 - age]] == FIRE
    return Observation(region["ir"].take(past), region["in_view"].take(past), mask, age or 0)


@dataclass(frozen=True)
class Forecast:
    """An ensemble, of one member if the forecaster is deterministic."""

    ir: np.ndarray
    """uint8 (member, lead, y, x, band)."""
    fire: np.ndarray | None
    """Probabilities, float32 (member, lead, y, x); None when no mask was observed."""

    @property
    def mean_ir(self) -> np.ndarray:
        return self.ir.mean(0, dtype=np.float32)

    @property
    def fire_probability(self) -> np.ndarray | None:
        return None if self.fire is None else self.fire.mean(0)


class Forecaster(Protocol):
    def __call__(self, observation: Observation) -> Forecast: ...


class Segmenter(Protocol):
    def __call__(self, observed: np.ndarray, mask: np.ndarray, futures: np.ndarray) -> np.ndarray:
        """Follow `mask`, which belongs to `observed[0]`, through those frames and then through each future.

        `futures` is uint8 (member, lead, y, x, band). Returns probabilities of fire, (member, lead, y, x).
        """


@dataclass(frozen=True)
class Persistence:
    """Nothing changes. With `blur_px` the last frame and mask are smoothed, which is much harder to beat."""

    leads: int
    blur_px: float = 0.0

    def __call__(self, observation: Observation) -> Forecast:
        mask = observation.mask
        return Forecast(self._hold(observation.ir[-1]), None if mask is None else self._hold(mask.astype(np.float32)))

    def _hold(self, image: np.ndarray) -> np.ndarray:
        held = cv2.GaussianBlur(image, (0, 0), self.blur_px) if self.blur_px else image
        return np.broadcast_to(held, (1, self.leads, *held.shape))
