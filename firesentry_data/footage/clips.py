"""Cutting a recording into clips by copying its packets. Nothing is re-encoded, and every frame is in one clip."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path

import av
import numpy as np

from firesentry_data.footage import video
from firesentry_data.footage.video import Index

_ROUNDING_S = 2e-3


@dataclass(frozen=True)
class Part:
    """Frames [start, stop) of a file that begins `offset_s` into the flight."""

    index: Index
    offset_s: float
    start: int
    stop: int

    @property
    def bounds_s(self) -> tuple[float, float]:
        index = self.index
        stop_s = index.seconds(index.pts[self.stop]) if self.stop < len(index.pts) else index.duration_s
        return self.offset_s + float(index.seconds(index.pts[self.start])), self.offset_s + float(stop_s)


def _clean_keyframes(index: Index) -> np.ndarray:
    """The keyframes that divide the packets just as they divide the frames. An open group's does not."""
    earliest_after = np.minimum.accumulate(index.packet[::-1])[::-1]
    latest_before = np.concatenate([[-1], np.maximum.accumulate(index.packet)[:-1]])
    return np.flatnonzero(index.is_key & (latest_before < index.packet) & (earliest_after == index.packet))


def _format(path: Path) -> object:
    with video.opened(path) as (_, stream):
        codec = stream.cctx
        return path.suffix.lower(), codec.name, codec.width, codec.height, codec.extradata


def plan(files: Sequence[tuple[Index, float]], cuts_s: np.ndarray) -> list[list[Part]]:
    """Each clip's parts. A cut falls on the first clean keyframe at or after its time, and where formats differ."""
    clips: list[list[Part]] = []
    made, previous = 0, None
    for index, offset_s in files:
        starts = np.union1d([0], _clean_keyframes(index))
        due = np.searchsorted(cuts_s, offset_s + index.times_s[starts] + _ROUNDING_S)
        cutting = starts[np.diff(due, prepend=made) > 0]
        made, current = due[-1], _format(index.path)
        for start, stop in pairwise([*np.union1d([0], cutting).tolist(), len(index.pts)]):
            if start in cutting or current != previous:
                clips.append([])
            clips[-1].append(Part(index, offset_s, start, stop))
            previous = current
    return clips


class Reader(ExitStack):
    """Keeps its place in a file, so that cutting it into many clips reads it once."""

    _path: Path | None = None
    _next = 0

    def packets(self, part: Part) -> tuple[av.video.stream.VideoStream, Iterator[video.Packet]]:
        numbers = part.index.packet[part.start : part.stop]
        first, last = int(numbers.min()) if part.start else 0, int(numbers.max())
        if part.index.path != self._path or first < self._next:
            self.close()
            container, self._stream = self.enter_context(video.opened(part.index.path))
            self._path, self._next, self._remaining = part.index.path, 0, video.packets(container, self._stream)
        return self._stream, self._between(first, last)

    def _between(self, first: int, last: int) -> Iterator[video.Packet]:
        for packet in islice(self._remaining, last + 1 - self._next):
            self._next += 1
            if self._next > first:
                yield packet


def write(parts: list[Part], path: Path, reader: Reader | None = None) -> None:
    """`path` must end as the parts' files do. Clips that are written in order may share a `reader`."""
    if len(parts) == 1 and (parts[0].start, parts[0].stop) == (0, len(parts[0].index.pts)):
        shutil.copyfile(parts[0].index.path, path)
        return
    with av.open(str(path.resolve()), "w") as output, Reader() as own:
        copy, began_s = None, parts[0].bounds_s[0]
        for part in parts:
            index, (stream, packets) = part.index, (reader or own).packets(part)
            copy = copy or output.add_stream_from_template(stream)
            shift = round(Fraction(part.bounds_s[0] - began_s) / index.time_base) - int(index.pts[part.start])
            for packet in packets:
                packet.pts, packet.dts = (None if at is None else at + shift for at in (packet.pts, packet.dts))
                packet.stream = copy
                output.mux(packet)
