"""Writing an array chunk by chunk, each with its checksum."""

import json
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.spec.store import Variable
from firesentry_data.store.chunks import CODEC, MANIFEST, Array, chunk_name, decode, digest

_PARTIAL = "partial"
CHUNK_BYTES = 2**21
MAX_FRAMES_PER_CHUNK = 8
MAX_ROWS_PER_CHUNK = 4096
_MAP_ROWS_PER_CHUNK = 256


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
                values = decode(self._file(index), Path.read_bytes, self.dtype, self.chunk_shape).copy()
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
            self._put(self._open[0], CODEC.encode(self._open[1]))
            self._open = None

    def _inherit(self, base: Array, index: int, checksum: int) -> int:
        """Take over a chunk by a link, where the disk has those, and return its checksum."""
        try:
            self._file(index).hardlink_to(base.file(index))
        except OSError:
            return self._put(index, CODEC.encode(base.chunk(index)))
        return checksum

    def close(self) -> None:
        """Write the untouched chunks, the manifest of checksums and the metadata."""
        self.flush()
        blank, checksums = CODEC.encode(self._blank()), list(self._kept)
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
            "compressor": CODEC.get_config(),
            "fill_value": "NaN" if fill is not None and math.isnan(fill) else fill,
            "filters": None,
            "order": "C",
        }
        described = {"_ARRAY_DIMENSIONS": list(self.spec.dims), "long_name": self.spec.long_name, **self.spec.attrs}
        (self.path / ".zarray").write_text(json.dumps(zarray))
        (self.path / ".zattrs").write_text(json.dumps(described | self.attrs | {"checksum": digest(manifest)}))
