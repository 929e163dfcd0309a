"""Zarr format 2 arrays, chunked along their first axis only.

Chunks are encoded here with numcodecs, not through zarr-python: each is checksummed as it is written, none is left
out for being empty, and a missing one is an error where zarr-python would return the fill value.
"""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import numcodecs
import numpy as np

from firesentry_data.spec.errors import StoreError
from firesentry_data.store.fetching import KEPT_BYTES, Pace, downloads
from firesentry_data.store.locations import Location, Url

L = TypeVar("L", bound=Location)

MANIFEST = "checksums.json"

# The checksum inside each Zstandard frame makes a damaged chunk fail in every reader, plain xarray included.
CODEC = numcodecs.Zstd(level=1, checksum=True)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def chunk_name(index: int, ndim: int) -> str:
    return str(index) + ".0" * (ndim - 1)


def decode(file: L, read: Callable[[L], bytes], dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return np.frombuffer(CODEC.decode(read(file)), dtype).reshape(shape)
    except (FileNotFoundError, RuntimeError, ValueError):
        raise StoreError(f"{file} is missing or damaged. `firesentry-data verify` lists all the damage.") from None


class Array:
    """One stored variable. Values are as on disk: a mask is 0, 1 or 255. Reads raise StoreError on a lost chunk.

    At a URL, chunks are downloaded ahead of the reader, and reads may raise RemoteError.
    """

    def __init__(self, group: Location, name: str, zarray: dict[str, Any], attrs: dict[str, Any]) -> None:
        self.group, self.name, self.zarray, self.attrs = group, name, zarray, attrs
        self.shape: tuple[int, ...] = tuple(zarray["shape"])
        self.dtype = np.dtype(zarray["dtype"])
        self.chunk_shape: tuple[int, ...] = tuple(zarray["chunks"])
        self._held: tuple[int, np.ndarray] | None = None
        self._pace = Pace(self.chunk_shape[0], self._chunk_bytes) if isinstance(group, Url) else None

    @cached_property
    def path(self) -> Location:
        """Not made until it is needed: with hundreds of regions, joining paths is most of opening them."""
        return self.group / self.name

    @property
    def _chunk_bytes(self) -> int:
        return math.prod(self.chunk_shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def checksum(self) -> str:
        """Changes whenever the values do."""
        return self.attrs.get("checksum", "")

    @property
    def chunk_count(self) -> int:
        return math.ceil(len(self) / self.chunk_shape[0])

    def checksums(self) -> list[int]:
        """The CRC-32 of each chunk, as committed."""
        with suppress(FileNotFoundError, NotADirectoryError):
            if digest(content := (self.path / MANIFEST).read_bytes()) == self.checksum:
                return json.loads(content)["crc32"]
        raise StoreError(f"{self.path / MANIFEST}: the checksums are missing or damaged")

    def file(self, index: int) -> Location:
        return self.path / chunk_name(index, len(self.shape))

    def expect(self, rows: range) -> None:
        """At a URL, start to download these rows, or as many of the first as can be kept."""
        if isinstance(self.group, Url):
            stride = max(rows.step, self.chunk_shape[0])
            first = rows.start - (rows.start % stride if stride == self.chunk_shape[0] else 0)
            for row in range(first, min(rows.stop, len(self)), stride)[: 1 + KEPT_BYTES // 8 // self._chunk_bytes]:
                file = self.group / self.name / chunk_name(row // self.chunk_shape[0], len(self.shape))
                downloads().start(file, self.checksum, self._chunk_bytes)

    def _content(self, file: Location) -> bytes:
        return downloads().read(file, self.checksum, self._chunk_bytes) if isinstance(file, Url) else file.read_bytes()

    def chunk(self, index: int) -> np.ndarray:
        """A whole chunk, read-only. The last one read is kept, so going frame by frame decodes each once."""
        held = self._held
        if held is None or held[0] != index:
            held = self._held = index, decode(self.file(index), self._content, self.dtype, self.chunk_shape)
        return held[1]

    def __getitem__(self, index: int) -> np.ndarray:
        index = range(len(self))[index]
        if self._pace:
            self.expect(self._pace.rows_from(index))
        chunk, row = divmod(index, self.chunk_shape[0])
        return self.chunk(chunk)[row]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    def take(self, indices: Iterable[int]) -> np.ndarray:
        if isinstance(indices, range):
            self.expect(indices)
        return np.stack([self[index] for index in indices])

    def read(self) -> np.ndarray:
        self.expect(range(len(self)))
        return np.concatenate([self.chunk(index) for index in range(self.chunk_count)])[: len(self)]
