"""Reading a store as it stood when it was opened."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.spec.errors import InputError, StoreError
from firesentry_data.spec.options import PathLike
from firesentry_data.spec.store import KIND_KEY, LAYER_PREFIX
from firesentry_data.store import commit, metadata
from firesentry_data.store.chunks import Array


@dataclass(frozen=True)
class Group:
    path: Path
    attrs: dict[str, Any]
    arrays: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        if name not in self.arrays:
            raise StoreError(f"{self.path} has no variable {name!r}. `firesentry-data verify` lists all the damage.")
        return self.arrays[name]


@dataclass(frozen=True)
class Region(Group):
    """One burn seen from one hover position."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def frames(self) -> int:
        return len(self["ir"])

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self["ir"].shape[1], self["ir"].shape[2]

    @property
    def layers(self) -> list[str]:
        return [name.removeprefix(LAYER_PREFIX) for name in self.arrays if name.startswith(LAYER_PREFIX)]

    def layer(self, name: str) -> Array:
        if name not in self.layers:
            raise InputError(f"Region {self.name} has no layer {name!r}. {listing('layers', self.layers)}")
        return self[LAYER_PREFIX + name]

    @cached_property
    def interval_s(self) -> float | None:
        """The usual time between frames; None for a single frame."""
        return float(np.median(np.diff(self["elapsed"].read()))) if self.frames > 1 else None


@dataclass(frozen=True)
class Store(Group):
    regions: dict[str, Region]

    def region(self, name: str) -> Region:
        if name not in self.regions:
            raise InputError(f"{self.path} has no region {name!r}. {listing('regions', list(self.regions))}")
        return self.regions[name]

    def select(self, names: Sequence[str] | str | None) -> list[Region]:
        """The named regions, or all of them when none is named."""
        return [self.region(name) for name in as_names(names) or self.regions]

    def with_layer(self, layer: str, names: Sequence[str] | str | None = None) -> list[Region]:
        """Those of the selected regions that have `layer`. Raises InputError when none has."""
        selected = self.select(names)
        found = [region for region in selected if layer in region.layers]
        if not found:
            layers = sorted({name for region in selected for name in region.layers})
            place = f"Region {', '.join(as_names(names))} of {self.path}" if names else self.path
            raise InputError(f"{place} has no layer {layer!r}. {listing('layers', layers)}")
        return found


def as_names(names: Sequence[str] | str | None) -> list[str]:
    """One name, several or none, as a list without repeats."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def listing(kind: str, names: list[str]) -> str:
    return f"Its {kind} are: {', '.join(names)}." if names else f"It has no {kind} yet."


def open_any(path: PathLike) -> Store:
    """Open a dataset or a forecast, first completing a commit that a killed process left. Raises StoreError."""
    root = Path(path)
    entries = metadata.load(root)
    if (root / commit.PENDING).exists():
        # On a disk that cannot be written to, the store is read as it stands.
        with contextlib.suppress(OSError):
            commit.recover(root)
        entries = metadata.load(root)

    arrays: dict[str, dict[str, Array]] = defaultdict(dict)
    for key, zarray in entries.items():
        if key.endswith("/.zarray"):
            node = key.removesuffix("/.zarray")
            group, _, name = node.rpartition("/")
            arrays[group][name] = Array(root / node, zarray, entries.get(f"{node}/.zattrs", {}))
    regions = {name: Region(root / name, entries.get(f"{name}/.zattrs", {}), arrays[name]) for name in arrays if name}
    return Store(root, entries[".zattrs"], arrays[""], regions)


def open_store(path: PathLike) -> Store:
    """Open a dataset store. Raises StoreError."""
    store = open_any(path)
    if store.attrs[KIND_KEY] != "dataset":
        raise StoreError(f"{path} is a {store.attrs[KIND_KEY]}. Name the store that `firesentry-data ingest` made.")
    return store


def existing_regions(path: Path) -> dict[str, Region]:
    """The regions of a store that may not have been created yet."""
    return {} if commit.is_vacant(path) else open_store(path).regions
