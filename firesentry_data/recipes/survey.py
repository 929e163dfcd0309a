"""Telling quickly whether a file, a folder or a part of a store has changed."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from uuid import uuid4

from firesentry_data.recipes.items import CONTEXT, FRAMES, LAYERS, WHOLE, Item
from firesentry_data.recipes.steps import Places
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import MAX_FOLDER_ENTRIES
from firesentry_data.spec.prompts import read_prompts
from firesentry_data.spec.store import CLIPS_SUFFIX, CONFIDENCE_PREFIX, LAYER_PREFIX, SHEETS_SUFFIX
from firesentry_data.steps.input_masks import is_derived
from firesentry_data.store import outputs, provenance
from firesentry_data.store.chunks import Array, digest
from firesentry_data.store.commit import is_vacant
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.locations import locate

_READ_WHOLE_BYTES = 2**22
_SIDECARS = {".cpg", ".dbf", ".hdr", ".prj", ".shx", ".srt", ".tfw"}


@dataclass(frozen=True)
class State:
    maker: str
    """Changes when something else has written it."""
    detail: str
    """Also changes when it has grown, or lost a file."""


class Survey:
    """Things as they stand. Each is looked at once, so call `refresh` after writing."""

    def __init__(self, places: Places) -> None:
        self._out, store = places.out, Path(places.store)
        self._own = {places.out, store, *(outputs.beside(store, end) for end in (CLIPS_SUFFIX, SHEETS_SUFFIX))}
        self._short = cache(self._relative)
        self.refresh()

    def refresh(self) -> None:
        self.regions, self.files, self.version = cache(_regions), cache(self._files), cache(self._version)
        self._prompts = cache(_prompts)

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

    def _version(self, item: Item) -> str | None:
        """A fingerprint of an input. None when it is absent."""
        if item.region:
            region = self.regions(item.path).get(item.region)
            return _part_version(region, item.part) if region else None
        if not isinstance(locate(item.path), Path):
            return uuid4().hex  # Only the step can tell whether it has changed.
        if not Path(item.path).exists():
            return None
        if item.part and (prompts := self._prompts(item.path)) is not None:
            return provenance.fingerprint(prompts.get(item.part))
        return provenance.fingerprint(self.files(item.path))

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
        return State(maker_of(self.layer(item)), version)

    def layer(self, item: Item) -> Array:
        return self.regions(item.path)[item.region][item.part]


def maker_of(layer: Array) -> str:
    return provenance.fingerprint(provenance.records(layer.attrs))


def _part_version(region: Region, part: str) -> str | None:
    if part == FRAMES:
        names = ["ir", "heat", "flags", "elapsed", "run_index", "to_reference"]
    elif part == LAYERS:
        names = [LAYER_PREFIX + name for name in region.layers if not is_derived(region.layer(name))]
    elif part in (CONTEXT, WHOLE):
        names = [name for name in region.arrays if not name.startswith((LAYER_PREFIX, CONFIDENCE_PREFIX))]
    else:
        return provenance.fingerprint(region[part].attrs) if part in region.arrays else None
    checksums = {name: region[name].checksum for name in names if name in region.arrays}
    return provenance.fingerprint([checksums, region.attrs if part in (CONTEXT, WHOLE) else None])


def _prompts(path: str) -> dict[str, list[object]] | None:
    """What a file says for each region, with the masks that it points to. None if the step will refuse it."""
    found: dict[str, list[object]] = {}
    try:
        for prompt in read_prompts(Path(path)).prompts:
            mask = digest(prompt.mask.read_bytes()) if prompt.mask and prompt.mask.is_file() else None
            found.setdefault(prompt.region, []).append([prompt.model_dump(exclude={"mask"}), mask])
    except (InputError, OSError):
        return None
    return found


def _regions(store: str) -> Mapping[str, Region]:
    found = locate(store)
    return {} if isinstance(found, Path) and is_vacant(found) else open_store(found).regions
