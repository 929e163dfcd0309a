"""What a video file holds, read from its header and its packets rather than its pictures."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import check_frame_size

Packet: TypeAlias = "av.Packet[Any]"

# Left to itself FFmpeg also opens text files, single pictures, and playlists that point at other files or hosts.
_CONTAINERS = "mov,matroska,mpegts,avi"


def pixels(stream: VideoStream) -> int:
    return stream.cctx.width * stream.cctx.height


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its main video stream. Raises InputError."""
    require_file(path)
    try:
        container = av.open(str(path.resolve()), options={"format_whitelist": _CONTAINERS})
    except PermissionError:
        raise
    except av.FFmpegError:
        raise InputError(f"{path} is not a readable MP4, MOV, MKV, TS or AVI video.") from None
    with container:
        # A thumbnail is a video stream too.
        streams = [stream for stream in container.streams.video if stream.cctx is not None]
        stream = max(streams, key=lambda each: (each.frames != 1, pixels(each)), default=None)
        if stream is None:
            raise InputError(f"{path} holds no video.")
        check_frame_size(path, stream.cctx.width, stream.cctx.height)
        yield container, stream


def packets(container: InputContainer, stream: av.stream.Stream) -> Iterator[Packet]:
    """A stream's packets, as far as they can be read."""
    with suppress(av.InvalidDataError, av.EOFError, av.BlockingIOError):
        yield from (packet for packet in container.demux(stream) if packet.size)


@dataclass(frozen=True)
class Header:
    """As the container states it. `duration_s` and `frames` are 0 when it does not."""

    codec: str
    shape: tuple[int, int]
    duration_s: float
    frames: int
    lossless: bool
    created: datetime | None


def probe(path: Path) -> Header:
    """Raises InputError."""
    with opened(path) as (container, stream):
        created = None
        with suppress(KeyError, ValueError):
            created = datetime.fromisoformat(container.metadata["creation_time"])
            created = created.replace(tzinfo=created.tzinfo or UTC) if created.year >= 2000 else None
        whole_s = (container.duration or 0) / av.time_base
        duration_s = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else whole_s
        shape, codec = (stream.cctx.height, stream.cctx.width), stream.cctx.codec
        return Header(codec.canonical_name, shape, duration_s, stream.frames, not codec.lossy, created)


def subtitles(path: Path) -> Iterator[tuple[float, str]]:
    """The first subtitle track's cues: each one's start in the video, and its text."""
    with opened(path) as (container, stream):
        for track in container.streams.subtitles[:1]:
            origin_s = (stream.start_time or 0) * (stream.time_base or 0)
            # mov_text puts the text's length before it, and an empty cue in every gap.
            skip = 2 if track.cctx is not None and track.cctx.name == "mov_text" else 0
            for packet in packets(container, track):
                if packet.size > skip:
                    start_s = float((packet.pts or 0) * packet.time_base - origin_s)
                    yield start_s, bytes(packet)[skip:].decode(errors="replace")


@dataclass(frozen=True)
class Index:
    """Every frame of a file. Frames are numbered as they are shown, and packets as they are stored."""

    path: Path
    time_base: Fraction
    pts: np.ndarray
    """By frame."""
    packet: np.ndarray
    """By frame."""
    is_key: np.ndarray
    """By frame."""
    lost_frames: int
    quarter_turns: int
    """Anticlockwise, to set the picture upright."""

    def seconds(self, pts: np.ndarray) -> np.ndarray:
        """Since the first frame."""
        return (pts - self.pts[0]) * float(self.time_base.numerator) / self.time_base.denominator

    @property
    def times_s(self) -> np.ndarray:
        return self.seconds(self.pts)

    @cached_property
    def duration_s(self) -> float:
        """The last frame is taken to last as long as the others do."""
        times = self.times_s
        return float(times[-1] + np.median(np.diff(times))) if len(times) > 1 else 0.0


def _quarter_turns(stream: VideoStream, packet: "Packet | None") -> int | None:
    """The rotation flag is only to be had from a decoded frame. None until the decoder gives one."""
    with suppress(av.InvalidDataError):
        return next((round(frame.rotation / 90) for frame in stream.decode(packet)), None)
    return None


def read_index(path: Path) -> Index:
    """Raises InputError."""
    pts, numbers, keys, count = array("q"), array("i"), array("b"), 0
    with opened(path) as (container, stream):
        started, turns = False, None
        for count, packet in enumerate(packets(container, stream), 1):
            if packet.pts is None:
                raise InputError(f"{path} does not say when its frames are shown. Remux it to MP4 or MKV.")
            started = started or packet.is_keyframe
            if started and turns is None:
                turns = _quarter_turns(stream, packet)
            if started and not packet.is_discard:
                pts.append(packet.pts)
                numbers.append(count - 1)
                keys.append(packet.is_keyframe)
        turns = _quarter_turns(stream, None) if turns is None else turns
        time_base, stated = stream.time_base, stream.frames
    if not pts or not time_base or turns is None:
        raise InputError(f"{path} holds no readable frame.")
    shown, order = np.unique(pts, return_index=True)
    tick, lost = Fraction(time_base.num, time_base.den), max(0, stated - count)
    return Index(path, tick, shown, np.array(numbers)[order], np.array(keys, bool)[order], lost, turns)
