"""Zarr format 2 arrays, chunked along their first axis only.

Chunks are encoded here with numcodecs, not through zarr-python: each is checksummed as it is written, none is left
out for being empty, and a missing one is an error where zarr-python would return the fill value.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numcodecs
import numpy as np

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.store import Variable
from firesentry_data.store.fetching import KEPT_BYTES, Pace, downloads
from firesentry_data.store.locations import Location, Url

L = TypeVar("L", bound=Location)

MANIFEST = "checksums.json"
_PARTIAL = "partial"
CHUNK_BYTES = 2**21
MAX_FRAMES_PER_CHUNK = 8
MAX_ROWS_PER_CHUNK = 4096
_MAP_ROWS_PER_CHUNK = 256

# The checksum inside each Zstandard frame makes a damaged chunk fail in every reader, plain xarray included.
_CODEC = numcodecs.Zstd(level=1, checksum=True)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def chunk_name(index: int, ndim: int) -> str:
    return str(index) + ".0" * (ndim - 1)


def _decode(file: L, read: Callable[[L], bytes], dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return np.frombuffer(_CODEC.decode(read(file)), dtype).reshape(shape)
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
            held = self._held = index, _decode(self.file(index), self._content, self.dtype, self.chunk_shape)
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


class ArrayWriter:
    """Fills a new array's folder row by row, in any order, with one chunk in memory.

    Rows that are never written keep their value in `base`, or else the variable's fill value. With `extends`, rows are
    only added after those of `base`, whose full chunks are neither read nor written again.
    """

    def __init__(
        self,
        path: Path,
        spec: Variable,
        shape: tuple[int, ...],
        attrs: dict[str, Any],
        base: Array | None = None,
        extends: bool = False,
    ) -> None:
        self.path, self.spec, self.attrs, self.base = path, spec, attrs, base
        self.length, row_shape = shape[0], shape[1:]
        self.dtype = np.dtype(spec.dtype)
        most = MAX_FRAMES_PER_CHUNK if "y" in spec.dims[1:] else MAX_ROWS_PER_CHUNK
        most = min(most, _MAP_ROWS_PER_CHUNK) if spec.dims[0] == "y" else most
        self.rows = max(1, min(most, CHUNK_BYTES // (math.prod(row_shape) * self.dtype.itemsize)))
        self.rows = self.rows if base is None else base.chunk_shape[0]
        self.chunk_shape = (self.rows, *row_shape)
        self._kept = base.checksums()[: len(base) // self.rows] if base is not None and extends else []
        self._open: tuple[int, np.ndarray] | None = None
        path.mkdir(parents=True, exist_ok=True)

    def _file(self, index: int) -> Path:
        return self.path / chunk_name(index, len(self.chunk_shape))

    def _blank(self) -> np.ndarray:
        return np.full(self.chunk_shape, self.spec.fill or 0, self.dtype)

    def _inherited(self, index: int) -> np.ndarray | None:
        return self.base.chunk(index) if self.base is not None and index < self.base.chunk_count else None

    def _chunk(self, index: int) -> np.ndarray:
        if self._open is None or self._open[0] != index:
            self.flush()
            if self._file(index).exists():
                values = _decode(self._file(index), Path.read_bytes, self.dtype, self.chunk_shape).copy()
            else:
                values = self._blank() if (inherited := self._inherited(index)) is None else inherited.copy()
            self._open = index, values
        return self._open[1]

    def __getitem__(self, index: int) -> np.ndarray:
        return self._chunk(index // self.rows)[index % self.rows].copy()

    def __setitem__(self, index: int, row: np.ndarray | float) -> None:
        self._chunk(index // self.rows)[index % self.rows] = row
        self.length = max(self.length, index + 1)

    def append(self, row: np.ndarray | float) -> None:
        self[self.length] = row

    def extend(self, rows: np.ndarray) -> None:
        """Append many rows, a chunk at a time."""
        while len(rows):
            index, start = divmod(self.length, self.rows)
            fitting, rows = rows[: self.rows - start], rows[self.rows - start :]
            self._chunk(index)[start : start + len(fitting)] = fitting
            self.length += len(fitting)

    def _put(self, index: int, content: bytes) -> int:
        """Returns the checksum. The rename keeps a killed process or a full disk from leaving half of a chunk."""
        partial = self.path / _PARTIAL
        partial.write_bytes(content)
        partial.replace(self._file(index))
        return zlib.crc32(content)

    def flush(self) -> None:
        """Put the open chunk on disk."""
        if self._open is not None:
            self._put(self._open[0], _CODEC.encode(self._open[1]))
            self._open = None

    def _inherit(self, base: Array, index: int, checksum: int) -> int:
        """Take over a chunk by a link, where the disk has those, and return its checksum."""
        try:
            self._file(index).hardlink_to(base.file(index))
        except OSError:
            return self._put(index, _CODEC.encode(base.chunk(index)))
        return checksum

    def close(self) -> None:
        """Write the untouched chunks, the manifest of checksums and the metadata."""
        self.flush()
        blank, checksums = _CODEC.encode(self._blank()), list(self._kept)
        inherited = [] if self.base is None else self.base.checksums()
        for index in range(len(self._kept), math.ceil(self.length / self.rows)):
            if (file := self._file(index)).exists():
                checksums.append(zlib.crc32(file.read_bytes()))
            elif self.base is not None and index < len(inherited):
                checksums.append(self._inherit(self.base, index, inherited[index]))
            else:
                checksums.append(self._put(index, blank))
        (self.path / _PARTIAL).unlink(missing_ok=True)
        manifest = json.dumps({"crc32": checksums}).encode()
        (self.path / MANIFEST).write_bytes(manifest)
        fill = self.spec.fill
        zarray = {
            "zarr_format": 2,
            "shape": [self.length, *self.chunk_shape[1:]],
            "chunks": list(self.chunk_shape),
            "dtype": self.spec.dtype,
            "compressor": _CODEC.get_config(),
            "fill_value": "NaN" if fill is not None and math.isnan(fill) else fill,
            "filters": None,
            "order": "C",
        }
        described = {"_ARRAY_DIMENSIONS": list(self.spec.dims), "long_name": self.spec.long_name, **self.spec.attrs}
        (self.path / ".zarray").write_text(json.dumps(zarray))
        (self.path / ".zattrs").write_text(json.dumps(described | self.attrs | {"checksum": digest(manifest)}))
