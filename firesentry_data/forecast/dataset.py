"""A store's windows as a PyTorch dataset, for models of your own."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from firesentry_data.forecast import context
from firesentry_data.forecast.frames import FrameCache
from firesentry_data.forecast.strides import choose_step_s
from firesentry_data.forecast.windows import part_windows, split
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.model import LEADS, OBSERVED, Part
from firesentry_data.spec.options import PathLike
from firesentry_data.store.dataset import as_names, open_store


class WindowDataset(torch.utils.data.Dataset[dict[str, Tensor]]):
    """The windows that FiReDiff is scored on: none crosses a split, a break, a gap or a flagged frame.

    Frames are decoded when they are first read, and up to 2 GiB of them wait in a file that worker processes share.
    An item holds `observed` frames and then `leads` more:

    - `ir`: uint8 (frame, y, x, band)
    - `in_view`: bool (frame, y, x)
    - `mask`, if a layer is named: uint8 (frame, y, x), as stored, with 255 for unknown
    - `weather`: float32 (observed, `weather_names`), with NaN for unknown
    - `land`: float32 (`land_names`, y, x), with NaN for unknown

    `windows[i]` says where item i is from.
    """

    weather_names = context.WEATHER

    def __init__(
        self,
        store: PathLike,
        part: Part = "train",
        *,
        layer: str | None = None,
        regions: Sequence[str] | str | None = None,
        hold_out: Sequence[str] | str | None = None,
        step: float | None = None,
        observed: int = OBSERVED,
        leads: int = LEADS,
    ) -> None:
        """The arguments are those of `train_firediff`. Raises InputError or StoreError."""
        if part not in ("train", "validation", "test") or min(observed, leads) < 1 or (step is not None and step <= 0):
            raise InputError("part is train, validation or test, and step, observed and leads are above zero.")
        opened = open_store(store)
        held_out = {opened.region(name).name for name in as_names(hold_out)}
        chosen = opened.with_layer(layer, regions) if layer else opened.select(regions)
        splits = {region.name: split(region, region.name in held_out) for region in chosen}
        self.layer, self.step_s = layer, choose_step_s(chosen, step)
        self.windows = part_windows(chosen, splits, part, self.step_s, observed, leads)
        self._cache = FrameCache(self.windows, [layer] if layer else [])
        self._weather = {region.name: context.weather(region) for region in chosen}
        self._land = {region.name: context.land(region) for region in chosen}
        self.land_names = sorted({name for maps in self._land.values() for name in maps})

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        window = self.windows[index]
        region, frames = window.region.name, [*window.past, *window.future]
        item = {name: self._cache.take(region, name, frames) for name in ("ir", "in_view")}
        if self.layer:
            item["mask"] = self._cache.masks(region, self.layer, frames)
        item["weather"] = self._weather[region][window.past]
        item["land"] = np.empty((len(self.land_names), *window.region.grid_shape), np.float32)
        for plane, name in zip(item["land"], self.land_names, strict=True):
            plane[:] = self._land[region].get(name, np.nan)
        return {name: torch.from_numpy(values) for name, values in item.items()}
