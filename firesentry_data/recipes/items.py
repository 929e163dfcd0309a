"""The things that jobs read and write, and telling quickly whether one has changed."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from uuid import uuid4

from firesentry_data.recipes.steps import Places
from firesentry_data.spec.limits import MAX_FOLDER_ENTRIES
from firesentry_data.spec.store import CLIPS_SUFFIX, CONFIDENCE_PREFIX, LAYER_PREFIX, SHEETS_SUFFIX
from firesentry_data.steps.input_masks import is_derived
from firesentry_data.store import outputs, provenance
from firesentry_data.store.chunks import digest
from firesentry_data.store.commit import is_vacant
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.locations import locate

ANY_REGION = "(new regions)"
"""Stands for those that an ingest has yet to find."""
WHOLE, FRAMES, CONTEXT, LAYERS = "", "frames", "context", "layers"

_READ_WHOLE_BYTES = 2**22
_SIDECARS = {".cpg", ".dbf", ".hdr", ".prj", ".shx", ".srt", ".tfw"}


@dataclass(frozen=True)
class Item:
    """A file or a folder or, with `region`, a part of a store."""

    path: str
    region: str = ""
    part: str = WHOLE
    """One of the four above, or the variable of one layer."""

    def feeds(self, read: "Item") -> bool:
        """Whether writing this may change what is `read`."""
        if self.region:
            part = self.part in (WHOLE, read.part) or read.part == LAYERS
            return part and (self.path, self.region) == (read.path, read.region)
        return read.path == self.path or read.path.startswith(self.path + os.sep) or _parent(self.path) == read.path


def _parent(path: str) -> str:
    return path.rpartition(os.sep)[0]


def layer_item(store: str, region: str, layer: str) -> Item:
    return Item(store, region, LAYER_PREFIX + layer)


@dataclass(frozen=True)
class State:
    maker: str
    """Changes when something else has written it."""
    detail: str
    """Also changes when it has grown, or lost a file."""


class Survey:
    """Things as they stand. Each is looked at once, so make a new survey after writing."""

    def __init__(self, places: Places) -> None:
        self._out, store = places.out, Path(places.store)
        self._own = {places.out, store, *(outputs.beside(store, end) for end in (CLIPS_SUFFIX, SHEETS_SUFFIX))}
        self.regions, self.files, self._short = cache(_regions), cache(self._files), cache(self._relative)

    def name(self, item: Item) -> str:
        """Stays the same when the results and the inputs move together."""
        return "/".join(filter(None, (self._short(item.path), item.region, item.part)))

    def _relative(self, path: str) -> str:
        found = locate(path)
        return outputs.relative_to(self._out, found) if isinstance(found, Path) else str(found)

    def _files(self, path: str) -> list[tuple[str, int, int | str]]:
        """The name, size and version of each file in a folder, or of a file and sidecars such as its `.dbf`."""
        if not (start := Path(path)).is_file():
            return sorted(islice(self._below(path, ""), MAX_FOLDER_ENTRIES))
        found, namesakes = [], start.parent.glob(f"{glob.escape(start.stem)}.*")
        for file in sorted({start, *(each for each in namesakes if each.suffix.lower() in _SIDECARS)}):
            stat = file.stat()
            version = digest(file.read_bytes()) if stat.st_size <= _READ_WHOLE_BYTES else stat.st_mtime_ns
            found.append((file.name, stat.st_size, version))
        return found

    def _below(self, folder: str, prefix: str) -> Iterator[tuple[str, int, int | str]]:
        try:
            entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
            for entry in entries:
                if entry.is_file():
                    yield prefix + entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
                elif entry.is_dir() and Path(entry.path) not in self._own:
                    yield from self._below(entry.path, f"{prefix}{entry.name}/")
        except OSError:  # The step itself says what cannot be read.
            return

    def version(self, item: Item) -> str | None:
        """A fingerprint of an input. None when it is absent."""
        if not item.region and not isinstance(locate(item.path), Path):
            return uuid4().hex  # Only the step can tell whether it has changed.
        if not item.region:
            return provenance.fingerprint(self.files(item.path)) if Path(item.path).exists() else None
        region = self.regions(item.path).get(item.region)
        if region is None:
            return None
        if item.part == FRAMES:
            names = ["ir", "heat", "flags", "elapsed", "run_index", "to_reference"]
        elif item.part == LAYERS:
            names = [LAYER_PREFIX + name for name in region.layers if not is_derived(region.layer(name))]
        elif item.part in (CONTEXT, WHOLE):
            names = [name for name in region.arrays if not name.startswith((LAYER_PREFIX, CONFIDENCE_PREFIX))]
        else:
            return provenance.fingerprint(region[item.part].attrs) if item.part in region.arrays else None
        checksums = {name: region[name].checksum for name in names if name in region.arrays}
        return provenance.fingerprint([checksums, region.attrs if item.part in (CONTEXT, WHOLE) else None])

    def state(self, item: Item) -> State | None:
        """Of a product. None when it is absent."""
        if not item.region:
            folder = Path(item.path)
            if not (names := [name for _, _, files in os.walk(folder) for name in files if not name.startswith(".")]):
                return None
            records = sorted([*folder.glob("[!.]*.json"), *folder.glob(".[!_]*.json"), *folder.glob(".zattrs")])
            return State(*map(provenance.fingerprint, ([digest(each.read_bytes()) for each in records], sorted(names))))
        if (version := self.version(item)) is None:
            return None
        if item.part == WHOLE:
            return State(version, version)
        return State(provenance.fingerprint(self.records(item)), version)

    def records(self, layer: Item) -> list[provenance.Record]:
        return provenance.records(self.regions(layer.path)[layer.region][layer.part].attrs)


def _regions(store: str) -> Mapping[str, Region]:
    found = locate(store)
    return {} if isinstance(found, Path) and is_vacant(found) else open_store(found).regions
