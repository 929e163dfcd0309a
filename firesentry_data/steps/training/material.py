"""What a model is to learn from: which regions and masks, split how. Nothing here reads a pixel or imports PyTorch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from firesentry_data.forecast import context, masks
from firesentry_data.forecast.evaluation.cases import Layers
from firesentry_data.forecast.evaluation.parts import with_masks
from firesentry_data.forecast.strides import choose_step_s
from firesentry_data.forecast.windows import Windows, evenly, part_windows, split, validation_windows
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.model import OBSERVED, Architecture, Split, Task
from firesentry_data.spec.options import Meaning
from firesentry_data.steps.input_masks import Labeller, causal_name, default_layer, user_layers
from firesentry_data.steps.portable import OnStore
from firesentry_data.store.dataset import Region, Store, as_names

_STRETCH_FRAMES, _MOST_STRETCHES = 120, 32
_VALIDATION_SHARE = 1 / 9


@dataclass(frozen=True)
class Material(OnStore):
    splits: dict[str, Split]
    held_out: list[str]
    step_s: float
    layer: str
    meaning: Meaning
    unlabelled: bool
    """The user has no such layer, so `layer` is made here."""

    @cached_property
    def regions(self) -> list[Region]:
        """Those that are learned from."""
        held_out = set(self.held_out)
        return [self.store.region(name) for name in self.splits if name not in held_out]

    @cached_property
    def training(self) -> Windows:
        """Windows whose future is cut short count too: at long steps they are most of them."""
        return part_windows(self.regions, self.splits, "train", self.step_s, least_leads=1)

    @cached_property
    def validation(self) -> Windows:
        return validation_windows(self.regions, self.splits, self.step_s)

    @cached_property
    def makes_inputs(self) -> bool:
        return self.unlabelled or masks.looks_ahead(self.regions, self.layer)

    @property
    def layers(self) -> Layers:
        return Layers(causal_name(self.meaning) if self.makes_inputs else self.layer, self.layer)

    @property
    def identity(self) -> dict[str, Any]:
        """Changes whenever what would be learned does."""
        data = {each.name: context.identity(each, [] if self.unlabelled else [self.layer]) for each in self.regions}
        return {name: getattr(self, name) for name in ("layer", "meaning", "step_s", "held_out")} | {"data": data}

    def task(self, architecture: Architecture) -> Task:
        shared = {name: getattr(self, name) for name in ("step_s", "layer", "meaning", "splits", "held_out")}
        return Task(architecture=architecture, grid_shape=self.regions[0].grid_shape, **shared)

    def with_inputs(self, labeller: Labeller, most_frames: int) -> "Material":
        """Make the causal masks that are lacking: all of them, or where those are too many about `most_frames`."""
        if not self.makes_inputs:
            return self
        wanted = {region.name: [self._extent(region)] for region in self.regions}
        if sum(len(frames) for [frames] in wanted.values()) > most_frames:
            wanted = self._stretches(most_frames)
        for name, frames in wanted.items():
            labeller.label(self.store.region(name), self.meaning, frames)
        return replace(self)

    def _extent(self, region: Region) -> range:
        if self.unlabelled:
            return range(region.frames)
        frames = np.flatnonzero(masks.labelled(region, self.layer))
        return range(frames[0], frames[-1] + 1) if len(frames) else range(0)

    def _stretches(self, most_frames: int) -> dict[str, list[range]]:
        """By region. Each starts with a window, and those are evenly spaced among the ones that have true masks."""
        found = defaultdict(list)
        for part, windows in {"train": self.training, "validation": self.validation}.items():
            frames = most_frames * (_VALIDATION_SHARE if part == "validation" else 1 - _VALIDATION_SHARE)
            count = max(1, min(int(frames / _STRETCH_FRAMES), _MOST_STRETCHES))
            useful = windows if self.unlabelled else with_masks(windows, Layers(self.layer, self.layer))
            for window in evenly(useful, count):
                start, end = window.past[0], getattr(self.splits[window.region.name], part)[1]
                stop = max(start + int(frames / count), window.future[-1] + 1)
                found[window.region.name].append(range(start, min(stop, end)))
        return found


def choose_material(
    store: Store,
    layer: str | None,
    regions: Sequence[str] | str | None,
    hold_out: Sequence[str] | str | None,
    step_s: float | None,
) -> Material:
    """Raises InputError."""
    held_out = sorted(as_names(hold_out))
    chosen = [region for region in store.select(regions) if region.name not in held_out]
    splits = {region.name: split(region) for region in chosen}
    splits |= {name: split(store.region(name), held_out=True) for name in held_out}
    if not chosen:
        raise InputError("--hold-out leaves no region to train on.")
    own, meanings = user_layers(store), {"affected"}
    if layer or own:
        layer = layer or default_layer(store)
        having = store.with_layer(layer, [region.name for region in chosen] if regions or held_out else None)
        meanings = {region.layer(layer).attrs["meaning"] for region in having}
    layer = layer or causal_name("affected")
    if len({region.grid_shape for region in chosen}) > 1 or len(meanings) > 1:
        raise InputError(f"The regions differ in size or in what layer {layer!r} means. Choose some with --region.")
    meaning: Meaning = "affected" if "affected" in meanings else "active"
    step_s = choose_step_s(chosen, step_s)
    material = Material(store.path.absolute(), splits, held_out, step_s, layer, meaning, layer not in own)
    if not material.training:
        raise InputError(
            f"No region of {store.path} has {OBSERVED + 1} frames {step_s:g} s apart in its first 80% without a break "
            "or a flagged frame. `firesentry-data info` counts those."
        )
    return material
