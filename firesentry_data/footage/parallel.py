"""Spreading per-frame work over the cores. OpenCV, FFmpeg and Zstandard all release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import cv2

from firesentry_data.store.fetching import concurrently

T = TypeVar("T")
R = TypeVar("R")


def threaded_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `Executor.map`, but reading only a few items ahead, so that memory stays flat."""
    workers = min(8, max(1, cv2.getNumThreads()))  # which heeds a container's quota, and a worker's share of the cores
    return concurrently(function, items, workers)
