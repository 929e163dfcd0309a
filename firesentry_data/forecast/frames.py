"""Decoded frames in a scratch file, so that a window that is read again costs a copy and no decompression."""

import copy
import io
import math
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.forecast.windows import Windows
from firesentry_data.spec.store import LAYER_PREFIX, UNLABELLED
from firesentry_data.store import outputs
from firesentry_data.store.chunks import Array

MOST_BYTES = 2**31

_WHOLE = slice(None), slice(None)


def _row_bytes(array: Array) -> int:
    return math.prod(array.shape[2:]) * array.dtype.itemsize


def _delete(path: Path, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            path.unlink()


@dataclass(frozen=True)
class _Shelf:
    """One variable's part of the file: a byte for each of `frames` that says whether it is there, and then those."""

    array: Array
    frames: range
    start: int

    def mark(self, frame: int) -> int:
        return self.start + frame - self.frames.start

    def place(self, frame: int, row: int = 0) -> int:
        rows = (frame - self.frames.start) * self.array.shape[1] + row
        return self.start + len(self.frames) + rows * _row_bytes(self.array)


class FrameCache:
    """`ir`, `in_view` and some layers of some windows. A frame is decoded when it is first read, by whichever process.

    It takes 5 or 6 bytes a pixel in TMPDIR, up to `MOST_BYTES`, and goes when the first instance does. Frames that do
    not fit are decoded each time: windows are read at random, so no choice of frames would be hit more often.
    """

    def __init__(self, windows: Windows, layers: Iterable[str]) -> None:
        names = ["ir", "in_view", *(LAYER_PREFIX + layer for layer in dict.fromkeys(layers))]
        wanted = {
            (each.region.name, name): _Shelf(each.region[name], each.span, 0)
            for each in windows.series
            for name in names
            if name in each.region.arrays
        }
        share, size = MOST_BYTES / max(1, sum(each.place(each.frames.stop) for each in wanted.values())), 0
        self._shelves: dict[tuple[str, str], _Shelf] = {}
        for key, whole in wanted.items():
            self._shelves[key] = shelf = _Shelf(whole.array, whole.frames[: int(share * len(whole.frames))], size)
            size = shelf.place(shelf.frames.stop)
        handle, name = tempfile.mkstemp(prefix="firesentry-frames-")
        os.close(handle)
        self._path = Path(name)
        weakref.finalize(self, _delete, self._path, os.getpid())
        self._open()
        with outputs.naming(self._path):
            self._file.truncate(size)

    def _open(self) -> None:
        self._process, self._lock, self._file = os.getpid(), threading.Lock(), io.FileIO(self._path, "r+")
        weakref.finalize(self, self._file.close)  # The newest runs first, and Windows deletes no open file.

    def __getstate__(self) -> dict[str, Any]:
        return {"_shelves": self._shelves, "_path": self._path, "_process": None}

    def unlink(self) -> None:
        """Keep the frames but not the file's name, so a killed process leaves none. No other process can then read."""
        _delete(self._path, os.getpid())

    def take(self, region: str, name: str, frames: Sequence[int], area: tuple[slice, slice] = _WHOLE) -> np.ndarray:
        """A copy of some frames, or of an area of them."""
        if self._process != os.getpid():  # A forked process would share its parent's position in the file.
            self._open()
        shelf = self._shelves[region, name]
        array = copy.copy(shelf.array)  # An array holds on to the last chunk it read, and regions may be many.
        rows = range(array.shape[1])[area[0]]
        pictures = np.empty((len(frames), len(rows), *array.shape[2:]), array.dtype)
        with self._lock:
            for frame, picture in zip(frames, pictures, strict=True):
                if frame in shelf.frames and self._has(shelf, array, frame):
                    self._file.seek(shelf.place(frame, rows.start))
                    self._file.readinto(picture.data)
                else:
                    picture[:] = array[frame][area[0]]
        return np.ascontiguousarray(pictures[:, :, area[1]])

    def _has(self, shelf: _Shelf, array: Array, frame: int) -> bool:
        """Whether a frame is in the file. If not, its chunk is put there for the next time, unless the disk is full."""
        self._file.seek(shelf.mark(frame))
        if self._file.read(1) == b"\1":
            return True
        index, size = frame // array.chunk_shape[0], array.chunk_shape[0]
        start, stop = max(index * size, shelf.frames.start), min((index + 1) * size, shelf.frames.stop)
        pictures = array.chunk(index)[start - index * size : stop - index * size]
        with suppress(OSError):
            self._file.seek(shelf.place(start))
            if self._file.write(pictures.data) == pictures.nbytes:
                self._file.seek(shelf.mark(start))
                self._file.write(b"\1" * len(pictures))
        return False

    def masks(self, region: str, layer: str, frames: Sequence[int], area: tuple[slice, slice] = _WHOLE) -> np.ndarray:
        """As `take`, and unlabelled where the region lacks the layer."""
        if (region, LAYER_PREFIX + layer) in self._shelves:
            return self.take(region, LAYER_PREFIX + layer, frames, area)
        return np.full(self.take(region, "in_view", frames, area).shape, UNLABELLED, np.uint8)
