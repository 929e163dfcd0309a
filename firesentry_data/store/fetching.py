"""Reading many files at once, so that a store at a URL does not cost one round trip after another."""

import os
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from firesentry_data.spec.errors import FireSentryError
from firesentry_data.store import remote
from firesentry_data.store.locations import Location, Url

T = TypeVar("T")
R = TypeVar("R")

KEPT_BYTES = 2**28
_MOST_AHEAD = 16
_FILES_PER_TASK = 64


def threads_for(root: Location) -> int:
    return remote.CONNECTIONS if isinstance(root, Url) else min(8, os.cpu_count() or 1)


def concurrently(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """As `map`, in order, and never more than twice `threads` items ahead of the caller."""
    pool, started = ThreadPoolExecutor(threads), deque[Future[R]]()
    try:
        for item in items:
            started.append(pool.submit(function, item))
            if len(started) >= 2 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def over_files(function: Callable[[T], R], items: Iterable[T], root: Location) -> Iterator[R]:
    """`concurrently`, for a little work on each of a store's files. On a disk, a task for each would cost more."""
    remaining, size = iter(items), 1 if isinstance(root, Url) else _FILES_PER_TASK
    batches = iter(lambda: list(islice(remaining, size)), [])
    return chain.from_iterable(concurrently(lambda batch: list(map(function, batch)), batches, threads_for(root)))


class Downloads:
    """The chunks that were wanted last. `version` is their array's checksum, and `size` the most that one can hold."""

    def __init__(self) -> None:
        self._pool, self._lock = ThreadPoolExecutor(remote.CONNECTIONS), threading.Lock()
        self._kept: OrderedDict[tuple[Url, str], tuple[Future[bytes], int]] = OrderedDict()
        self._bytes = 0

    def start(self, file: Url, version: str, size: int) -> Future[bytes]:
        with self._lock:
            if (file, version) not in self._kept:
                self._kept[file, version] = self._pool.submit(remote.read, file, patient=False), size
                self._bytes += size
            self._kept.move_to_end((file, version))
            while self._bytes > KEPT_BYTES and len(self._kept) > 1:
                self._bytes -= self._kept.popitem(last=False)[1][1]
            return self._kept[file, version][0]

    def read(self, file: Url, version: str, size: int) -> bytes:
        """A failure may be an old one, so it is tried again."""
        with suppress(FileNotFoundError, FireSentryError):
            return self.start(file, version, size).result()
        self.forget(file, version)
        return file.read_bytes()

    def forget(self, file: Url, version: str) -> None:
        with self._lock:
            self._bytes -= self._kept.pop((file, version), (None, 0))[1]


def downloads() -> Downloads:
    return _downloads_of(os.getpid())


@cache
def _downloads_of(process: int) -> Downloads:
    """A forked process has none of its parent's threads."""
    return Downloads()


class Pace:
    """Guesses the rows that a reader will want from the steps that it takes, further ahead while those are steady."""

    def __init__(self, rows_per_chunk: int, chunk_bytes: int) -> None:
        self._rows, self._most = rows_per_chunk, max(1, min(_MOST_AHEAD, KEPT_BYTES // 8 // max(1, chunk_bytes)))
        self._row, self._step, self._depth = -1, 0, 1

    def rows_from(self, row: int) -> range:
        """`row`, and one in each chunk that is likely to follow. Nothing while the reader stays in one chunk."""
        step, is_new_chunk = row - self._row, row // self._rows != self._row // self._rows
        is_steady = step > 0 and (step <= self._rows or step == self._step)
        self._row, self._step = row, step or self._step
        if not is_new_chunk:
            return range(0)
        self._depth = min(2 * self._depth, self._most) if is_steady else 1
        stride = max(step, self._rows) if is_steady else self._rows
        return range(row, row + self._depth * stride + 1, stride)
