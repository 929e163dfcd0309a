"""Batches of random crops of windows. Each batch depends on its seed and number alone, so training can resume."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import torch

from firesentry_data.forecast import context, motion
from firesentry_data.forecast.evaluation.cases import Layers
from firesentry_data.forecast.evaluation.parts import have_masks
from firesentry_data.forecast.frames import FrameCache
from firesentry_data.forecast.scene import Frames, Scene, frames, scene
from firesentry_data.forecast.windows import Window, Windows
from firesentry_data.geometry.grid import transform
from firesentry_data.spec.model import Normalisation
from firesentry_data.spec.store import FIRE

_AT_THE_FRONT = 0.7  # the share of crops; the rest keep the model right about quiet ground
_MOST_ZOOM = 1.3
_DROPPED = 0.1  # how often a variable, or a whole kind, is hidden, so that the model learns to do without

Batch = tuple[Scene, Frames]
"""What is observed, and what follows. Leads that a window lacks are neither seen nor labelled."""


@dataclass(frozen=True)
class Cropping:
    """How batches are cut."""

    layers: Layers
    normalisation: Normalisation
    leads: int
    side_px: int
    batch: int
    register: bool
    """Whether to take out the camera's motion, where a region is not stabilised."""


class Crops(torch.utils.data.Dataset[Batch]):
    """Item i is batch i. With `augment`, crops are turned, mirrored and zoomed, and the wind and land with them."""

    def __init__(self, windows: Windows, cropping: Cropping, seed: int, augment: bool) -> None:
        self.windows, self.cropping, self.seed, self.augment = windows, cropping, seed, augment
        self.cache = FrameCache(windows, [cropping.layers.truth, cropping.layers.given])
        regions = {each.region.name: each.region for each in windows.series}
        self._weather = {name: context.weather(region) for name, region in regions.items()}
        self._land = {name: context.land(region) for name, region in regions.items()}
        self._moves: dict[tuple[str, int, int], np.ndarray] = {}
        self.side_px = min(cropping.side_px, *(min(region.grid_shape) for region in regions.values()))

        has_masks = np.concatenate([have_masks(each, cropping.layers) for each in windows.series])
        self.with_masks = int(has_masks.sum())
        # However few windows have masks, they make up half of each batch or more.
        odds = np.concatenate([each.leads for each in windows.series], dtype=np.int64)
        odds *= np.where(has_masks, len(windows), self.with_masks or 1)
        self._cumulative = (odds / odds.sum()).cumsum()
        self._cumulative /= self._cumulative[-1]

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([self.seed, index])
        chosen = self._cumulative.searchsorted(rng.random(self.cropping.batch), side="right")
        return tuple(torch.utils.data.default_collate([self._crop(self.windows[each], rng) for each in chosen]))

    def _move(self, window: Window, pair: tuple[int, int]) -> np.ndarray:
        key = window.region.name, *pair
        if not self.cropping.register or context.is_stabilized(window.region):
            return np.eye(3)
        if key not in self._moves:
            self._moves[key] = motion.between(*self.cache.take(window.region.name, "ir", list(pair)))
        return self._moves[key]

    def _view(self, window: Window, rng: np.random.Generator) -> np.ndarray:
        """From a crop's pixels to the grid's."""
        size = np.array(window.region.grid_shape[::-1])
        fire = self.cache.masks(window.region.name, self.cropping.layers.given, [window.now])[0] == FIRE
        front = cv2.findNonZero(cv2.morphologyEx(fire.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))))
        centre = rng.uniform(0, size)
        if front is not None and rng.random() < _AT_THE_FRONT:
            centre = rng.choice(front.reshape(-1, 2)) + rng.uniform(-0.4, 0.4, 2) * self.side_px
        turn, zoom = np.eye(2), 1.0
        if self.augment:
            turn = rng.permutation(np.diag(rng.choice([-1, 1], 2)))
            zoom = min(_MOST_ZOOM ** rng.uniform(-1, 1) if rng.random() < 0.5 else 1, size.min() / self.side_px)
        half = zoom * (self.side_px - 1) / 2
        centre = np.floor((centre - half).clip(0, size - 1 - 2 * half)) + half
        return np.vstack([np.column_stack([zoom * turn, centre - turn @ [half, half]]), [0, 0, 1]])

    def _crop(self, window: Window, rng: np.random.Generator) -> Batch:
        name, shape, cropping = window.region.name, (self.side_px, self.side_px), self.cropping
        numbers = [*window.past, *window.future]
        numbers += numbers[-1:] * (cropping.leads - window.leads)
        moves = [self._move(window, pair) if pair[0] < pair[1] else np.eye(3) for pair in pairwise(numbers)]
        motions, view = motion.from_frame(moves, window.observed - 1), self._view(window, rng)
        path = motion.as_path(motions, window.region.grid_shape)

        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (self.side_px - 1)
        reached = np.concatenate([transform(each, corners) for each in motions @ view])
        (left, top), (right, bottom) = (reached.min(0) - 2).clip(0).astype(int), (reached.max(0) + 4).astype(int)
        area, to_area = (
            np.s_[top:bottom, left:right],
            np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ motions @ view,
        )

        def cut(part: slice, layer: str) -> Frames:
            ir, in_view = (self.cache.take(name, each, numbers[part], area) for each in ("ir", "in_view"))
            masks = self.cache.masks(name, layer, numbers[part], area)
            return frames(ir, in_view, masks, to_area[part], shape, path[:, part])

        past, future = (
            cut(np.s_[: window.observed], cropping.layers.given),
            cut(np.s_[window.observed :], cropping.layers.truth),
        )
        future.seen[window.leads :] = future.labelled[window.leads :] = 0
        weather, land = self._weather[name][window.past], self._land[name]
        if self.augment:
            weather, land = _with_gaps(weather, land, rng)
        return scene(past, weather, land, view, window.step_s, cropping.normalisation), future


def _with_gaps(
    weather: np.ndarray, land: dict[str, np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    def hidden(count: int) -> np.ndarray:
        return (rng.random(count) < _DROPPED) | (rng.random() < _DROPPED)

    layers = sorted({name.partition("=")[0] for name in land})
    gone = dict(zip(layers, hidden(len(layers)), strict=True))
    kept = {name: values for name, values in land.items() if not gone[name.partition("=")[0]]}
    return np.where(hidden(weather.shape[1]), np.nan, weather), kept
