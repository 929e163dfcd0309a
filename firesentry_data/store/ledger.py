"""Append-only ledgers inside the store, and the masks that they name by hash.

They lie in `.review/`, outside every region, so that they travel with the store and outlive a region that is ingested
anew. An entry is a file of its own that appears whole, is never changed, and holds the hash of the one before it.
"""

import fnmatch
import hashlib
import io
import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import compress, count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.store import LAYER_PREFIX
from firesentry_data.store import metadata
from firesentry_data.store.fetching import concurrently, threads_for
from firesentry_data.store.locations import Location, Url, local, names_in, read_if_there
from firesentry_data.store.outputs import new_file
from firesentry_data.store.transaction import transaction

FOLDER = ".review"
_PROBES = 8
_RESTORE = "Restore it from a copy of the store."


def mask_hash(mask: np.ndarray) -> str:
    """The SHA-256 of a boolean mask's size and pixels."""
    return hashlib.sha256(f"{mask.shape[0]}x{mask.shape[1]}".encode() + np.packbits(mask).tobytes()).hexdigest()


def names(root: Location) -> list[str]:
    """Where a server gives no listings, only the ledgers that have made a layer can be found."""
    listed = names_in(root / FOLDER)
    if not listed and isinstance(root, Url):
        arrays = {name for _, arrays in metadata.load_nodes(root).values() for name in arrays}
        listed = sorted(name.removeprefix(LAYER_PREFIX) for name in arrays if name.startswith(LAYER_PREFIX))

    def has_entries(name: str) -> bool:
        folder = root / FOLDER / name
        return bool(read_if_there(_entry(folder, 0)) or _count_listed(folder))

    return list(compress(listed, concurrently(has_entries, listed, threads_for(root))))


def _entry(folder: Location, number: int) -> Location:
    return folder / "entries" / f"{number:06}.json"


def _count_listed(folder: Location) -> int:
    return len(fnmatch.filter(names_in(folder / "entries"), "[0-9]*.json"))


def _contents(folder: Location) -> Iterable[bytes | None]:
    """Each entry's file, or None for one that is lost. Without a listing, the first that is absent is the end."""

    def read(number: int) -> bytes | None:
        return read_if_there(_entry(folder, number))

    present = _count_listed(folder)
    if isinstance(folder, Path):
        return map(read, range(present))
    if present:
        return concurrently(read, range(present), threads_for(folder))
    return takewhile(bool, concurrently(read, count(), _PROBES))


def _write_durably(path: Location, content: bytes) -> None:
    with new_file(local(path)) as partial, partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _seal(previous: str, body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([previous, body], sort_keys=True).encode()).hexdigest()


class Journal:
    """One ledger's files as they stood when it was opened. Raises StoreError when an entry is lost or changed."""

    def __init__(self, root: Location, name: str) -> None:
        self.folder = root / FOLDER / name
        self.records: list[dict[str, Any]] = []
        self._entries, self._seal = 0, ""
        for content in _contents(self.folder):
            try:
                body = json.loads(content or b"")
                intact = body.pop("sha256") == _seal(self._seal, body)
            except (ValueError, KeyError, TypeError, AttributeError):
                intact = False
            if not intact:
                raise StoreError(f"{_entry(self.folder, self._entries)} is missing or was changed. {_RESTORE}")
            self._take(body)

    def _take(self, body: dict[str, Any]) -> None:
        self.records += body["records"]
        self._entries, self._seal = self._entries + 1, _seal(self._seal, body)

    def append(self, records: list[dict[str, Any]]) -> None:
        """Add all the records or none. Only for a journal from `appending`."""
        body = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "records": records}
        sealed = body | {"sha256": _seal(self._seal, body)}
        _write_durably(_entry(self.folder, self._entries), json.dumps(sealed).encode())
        self._take(body)

    def _mask_file(self, key: str) -> Location:
        return self.folder / "masks" / f"{key}.png"

    def freeze(self, mask: np.ndarray) -> str:
        """Keep a boolean mask, and return its hash."""
        key = mask_hash(mask)
        if not local(self._mask_file(key)).exists():
            from PIL import Image

            encoded = io.BytesIO()
            Image.fromarray(mask).save(encoded, "PNG")
            _write_durably(self._mask_file(key), encoded.getvalue())
        return key

    def mask(self, key: str) -> np.ndarray:
        """Raises StoreError unless the file still holds the mask of that hash."""
        from PIL import Image

        try:
            with Image.open(io.BytesIO(self._mask_file(key).read_bytes())) as picture:
                mask = np.asarray(picture).astype(np.uint8) > 0
            if mask.ndim == 2 and mask_hash(mask) == key:
                return mask
        except (OSError, SyntaxError):
            pass
        raise StoreError(f"{self._mask_file(key)} is missing or was changed. {_RESTORE}")


@contextmanager
def appending(root: Location, name: str) -> Iterator[Journal]:
    """Wait for any other writer of the ledger, then read it."""
    with transaction(local(root), f"{FOLDER}/{name}"):
        yield Journal(root, name)


def problems(root: Location) -> Iterator[str]:
    """Entries and masks that are lost or changed. A record names its masks under keys that end in `mask`."""
    for name in names(root):
        try:
            journal = Journal(root, name)
            keys = {key for each in journal.records for field, key in each.items() if field.endswith("mask") and key}
            deque(concurrently(journal.mask, sorted(keys), threads_for(root)), maxlen=0)
        except StoreError as error:
            yield str(error)
