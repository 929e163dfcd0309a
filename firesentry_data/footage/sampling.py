"""Choosing frames by presentation time."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_ROUNDING_S = 2e-3  # Matroska keeps whole milliseconds


def nearest_to_ticks(frames: Iterable[tuple[float, T]], interval_s: float) -> Iterator[tuple[float, T]]:
    """From (time, frame) pairs in order, the one nearest to each multiple of the interval.

    A tick with no frame within half an interval, or past the last frame, gets none, so nothing is doubled or invented.
    """
    best: tuple[float, T] | None = None
    tick, latest = 0, 0.0
    for time, frame in frames:
        if best is not None and time <= latest:
            continue
        latest, nearest = time, int(time / interval_s + 0.5)
        if best is not None and nearest > tick:
            yield best
            best = None
        tick = nearest
        if best is None or abs(time - tick * interval_s) < abs(best[0] - tick * interval_s):
            best = time, frame
    if best is not None and latest + _ROUNDING_S >= tick * interval_s:
        yield best


def thin(frames: Iterable[tuple[float, T]], fps: float, frame_interval_s: float | None) -> Iterable[tuple[float, T]]:
    """Sample to `fps`, keeping every frame when they are known to be further apart than that already."""
    return frames if (frame_interval_s or 0) * fps >= 1 else nearest_to_ticks(frames, 1 / fps)
