"""Copying a store under other metadata."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.options import Progress
from firesentry_data.store import metadata
from firesentry_data.store.chunks import MANIFEST, Array
from firesentry_data.store.dataset import Store
from firesentry_data.store.fetching import over_files
from firesentry_data.store.locations import Location


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def copy_store(
    store: Store, entries: metadata.Metadata, target: Path, progress: Progress
) -> Iterator[tuple[Path, str]]:
    """Copy the regions' arrays and nothing else, and yield each file with its SHA-256. Raises StoreError on damage.

    Chunks are hard links where the disk allows, which is safe because none is ever changed in place.
    """
    for key, value in entries.items():
        if not (file := target / key).is_relative_to(target) or ".." in file.parts[len(target.parts) :]:
            raise StoreError(f"{store.path / metadata.CONSOLIDATED} is damaged: it lists {key!r}.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content := json.dumps(value).encode())
        yield file, sha256(content)
    metadata.publish(target, entries, target)
    yield target / metadata.CONSOLIDATED, sha256((target / metadata.CONSOLIDATED).read_bytes())

    arrays = [array for region in store.regions.values() for array in region.arrays.values()]
    files = (file for array in arrays for file in _files(array, target / array.group.name / array.name))
    total = sum(array.chunk_count + 1 for array in arrays)
    for done, copied in enumerate(over_files(lambda file: _copy(*file), files, store.path), 1):
        yield copied
        progress("Copying", done, total)


def _files(array: Array, folder: Path) -> Iterator[tuple[Location, Path, int | None]]:
    checksums = array.checksums()
    yield array.path / MANIFEST, folder / MANIFEST, None
    for index, checksum in enumerate(checksums):
        yield (source := array.file(index)), folder / source.name, checksum


def _copy(source: Location, target: Path, checksum: int | None) -> tuple[Path, str]:
    content = None
    with suppress(FileNotFoundError):
        content = source.read_bytes()
    if content is None or checksum not in (None, zlib.crc32(content)):
        raise StoreError(f"{source} is missing or damaged. `firesentry-data verify` lists all the damage.")
    if isinstance(source, Path):
        with suppress(OSError):
            target.hardlink_to(source)
            return target, sha256(content)
    target.write_bytes(content)
    return target, sha256(content)
