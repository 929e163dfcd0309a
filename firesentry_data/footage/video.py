"""Decoding a video file into upright frames with their presentation times."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError

log = logging.getLogger(__name__)

# Left to itself FFmpeg also opens text files, single pictures, and playlists that point at other files or hosts.
_CONTAINERS = "mov,matroska,mpegts,avi"
MAX_FRAME_PIXELS = 8192 * 8192


@dataclass(frozen=True)
class Decoded:
    """A frame that has not been converted to RGB yet, since most are never used."""

    time_s: float
    """Since the file's first frame."""
    frame: av.VideoFrame

    def rgb(self) -> np.ndarray:
        return self._upright("rgb24")

    def grey(self) -> np.ndarray:
        return self._upright("gray")

    def _upright(self, layout: str) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(self.frame.to_ndarray(format=layout), round(self.frame.rotation / 90)))


@dataclass(frozen=True)
class VideoFacts:
    duration_s: float
    """As the container states it; 0 when it does not."""
    frames: int
    """Likewise."""
    lossless: bool


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    require_file(path)
    try:
        container = av.open(str(path.resolve()), options={"format_whitelist": _CONTAINERS}, metadata_errors="replace")
    except PermissionError:
        raise
    except av.FFmpegError:
        raise InputError(f"{path} is not a readable MP4, MOV, MKV, TS or AVI video.") from None
    with container:
        # A thumbnail is a video stream too.
        streams = [stream for stream in container.streams.video if stream.codec_context is not None]
        stream = max(streams, key=lambda each: (each.frames != 1, each.width * each.height), default=None)
        if stream is None:
            raise InputError(f"{path} holds no video.")
        if stream.width * stream.height > MAX_FRAME_PIXELS:
            raise InputError(f"{path} has frames of {stream.width}×{stream.height}; the limit is 8192×8192.")
        yield container, stream


def probe(path: Path) -> VideoFacts:
    """Read the header. Raises InputError."""
    with _opened(path) as (container, stream):
        return VideoFacts((container.duration or 0) / av.time_base, stream.frames, not stream.codec.lossy)


def decode(path: Path) -> Iterator[Decoded]:
    """Every readable frame in order. Damage is logged and skipped; a file with no frame at all raises InputError."""
    first: int | None = None
    packets = damaged = 0
    with _opened(path) as (container, stream):
        stream.thread_type = "AUTO"
        for packet in container.demux(stream):
            packets += bool(packet.size)
            try:
                frames = stream.decode(packet)
            except av.InvalidDataError:
                damaged += 1
                continue
            for frame in frames:
                if frame.pts is not None and frame.time_base is not None:
                    first = frame.pts if first is None else first
                    yield Decoded(float((frame.pts - first) * frame.time_base), frame)
        damaged += max(0, stream.frames - packets)
    if first is None:
        raise InputError(f"{path} holds no readable frame.")
    if damaged:
        log.warning("%s is damaged or cut short: %d frames cannot be read. The rest are used.", path, damaged)


def glimpse(path: Path, count: int) -> list[np.ndarray]:
    """Up to `count` RGB keyframes from across the file, without decoding the rest. Raises InputError."""
    pictures = [next(decode(path)).rgb()]
    with _opened(path) as (container, stream):
        for index in range(1, count):
            try:
                container.seek((container.start_time or 0) + (container.duration or 0) * index // count)
                pictures.append(Decoded(0, next(container.decode(stream))).rgb())
            except (av.FFmpegError, StopIteration):
                break
    return pictures
