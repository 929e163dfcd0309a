"""Spreading per-frame work over the cores. OpenCV, FFmpeg and Zstandard all release the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

T = TypeVar("T")
R = TypeVar("R")


def threaded_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `Executor.map`, but reading only a few items ahead, so that memory stays flat."""
    workers = min(8, max(1, cv2.getNumThreads()))  # which heeds a container's quota, and a worker's share of the cores
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
