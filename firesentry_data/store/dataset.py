"""Reading a store as it stood when it was opened."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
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
from firesentry_data.store.locations import Location, local, locate


@dataclass(frozen=True)
class Group:
    path: Location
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


def _arrays(folder: Location, listed: metadata.Arrays) -> dict[str, Array]:
    try:
        return {name: Array(folder, name, zarray, attrs) for name, (zarray, attrs) in listed.items()}
    except (IndexError, KeyError, TypeError, ValueError):
        raise StoreError(f"{folder}: its entries in {metadata.CONSOLIDATED} are damaged.") from None


class Regions(Mapping[str, Region]):
    """Each is made when it is first asked for, so that opening a store for one region does not cost all of them."""

    def __init__(self, root: Location, nodes: metadata.Nodes) -> None:
        self._root, self._nodes = root, {name: node for name, node in nodes.items() if name}
        self._made: dict[str, Region] = {}

    def __getitem__(self, name: str) -> Region:
        if name not in self._made:
            self._made.setdefault(name, self.once(name))
        return self._made[name]

    def once(self, name: str) -> Region:
        """A region that is not kept, nor the chunks that it reads."""
        (attrs, listed), folder = self._nodes[name], self._root / name
        return Region(folder, dict(attrs), _arrays(folder, listed))

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)


@dataclass(frozen=True)
class Store(Group):
    regions: Regions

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


def open_any(path: PathLike | Location) -> Store:
    """Open a dataset or a forecast, first completing a commit that a killed process left.

    Raises StoreError, and for a URL also InputError or RemoteError.
    """
    root = locate(path)
    nodes = metadata.load_nodes(root)
    if isinstance(root, Path) and (root / commit.PENDING).exists():
        # On a disk that cannot be written to, the store is read as it stands.
        with contextlib.suppress(OSError):
            commit.recover(root)
        nodes = metadata.load_nodes(root)
    attrs, listed = nodes[""]
    return Store(root, dict(attrs), _arrays(root, listed), Regions(root, nodes))


def open_store(path: PathLike | Location) -> Store:
    """As `open_any`, for a dataset only."""
    store = open_any(path)
    if (kind := store.attrs[KIND_KEY]) != "dataset":
        raise StoreError(f"{store.path} is a {kind}. Name the store that `firesentry-data ingest` made.")
    return store


def open_to_write(path: PathLike | Location) -> Store:
    """As `open_store`, for a step that adds to the store. Raises InputError for a URL, without a request."""
    return open_store(local(path))


def existing_regions(path: Path) -> dict[str, Region]:
    """The regions of a store that may not have been created yet."""
    return {} if commit.is_vacant(local(path)) else dict(open_store(path).regions)
