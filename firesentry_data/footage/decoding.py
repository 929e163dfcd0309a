"""Decoding only what the wanted frames need: from the keyframe before each, and no further than the frame."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from firesentry_data.footage import video
from firesentry_data.footage.parallel import threaded_map
from firesentry_data.footage.video import Index, Packet
from firesentry_data.spec.limits import check_frame_size

# A stretch that is decoded on its own thread is held in memory whole, both its packets and its wanted frames.
_MAX_STRETCH_PACKETS = 1000
_MAX_STRETCH_PIXELS = 2**25

_local = threading.local()


@dataclass(frozen=True)
class Decoded:
    """A frame that has not been converted from YUV yet, so that another thread can do that."""

    number: int
    frame: av.VideoFrame
    quarter_turns: int

    def rgb(self) -> np.ndarray:
        return self._upright("rgb24")

    def grey(self) -> np.ndarray:
        return self._upright("gray")

    def _upright(self, layout: str) -> np.ndarray:
        # Setting a converter up costs as much as using it, so each thread keeps one for each layout.
        converter = vars(_local).setdefault(layout, VideoReformatter())
        picture = converter.reformat(self.frame, format=layout).to_ndarray()
        return np.ascontiguousarray(np.rot90(picture, self.quarter_turns))


def _stretches(index: Index, wanted: np.ndarray) -> np.ndarray:
    """Rows of first packet, last packet and wanted frames, in order and not overlapping."""
    # Going by the order of showing gives the leading frames of an open group the keyframe before, which they need.
    keys = np.flatnonzero(index.is_key)
    firsts = np.concatenate([[0], index.packet[keys]])[np.searchsorted(keys, wanted, side="right")]
    merged: list[list[int]] = []
    for first, last in zip(firsts.tolist(), index.packet[wanted].tolist(), strict=True):
        if merged and first <= merged[-1][1]:
            merged[-1][1:] = max(merged[-1][1], last), merged[-1][2] + 1
        else:
            merged.append([first, last, 1])
    return np.array(merged)


def _decoder(stream: VideoStream) -> VideoCodecContext:
    source = stream.cctx
    decoder = av.CodecContext.create(source.name, "r")
    assert isinstance(decoder, VideoCodecContext)
    decoder.extradata, decoder.width, decoder.height = source.extradata, source.width, source.height
    decoder.thread_count = 1
    return decoder


def _decode(
    decoder: VideoCodecContext, packets: Iterable[Packet], numbers: dict[int, int], index: Index
) -> Iterator[Decoded]:
    """`numbers` maps the wanted presentation stamps to frame numbers."""
    may_skip = decoder.name == "h264" and decoder.thread_count == 1
    for packet in chain(packets, [None]):
        if may_skip:
            decoder.skip_frame = "NONREF" if packet is not None and packet.pts not in numbers else "DEFAULT"
        with suppress(av.InvalidDataError):
            for frame in decoder.decode(packet):
                check_frame_size(index.path, frame.width, frame.height)  # a stream may change its size midway
                if frame.pts in numbers:
                    yield Decoded(numbers[frame.pts], frame, index.quarter_turns)
    decoder.flush_buffers()


def _decode_stretches(index: Index, wanted: np.ndarray) -> Iterator[Decoded]:
    numbers, stretches = dict(zip(index.pts[wanted].tolist(), wanted.tolist(), strict=True)), _stretches(index, wanted)
    with video.opened(index.path) as (container, stream):
        remaining = video.packets(container, stream)
        skips = stretches[:, 0] - np.concatenate([[0], stretches[:-1, 1] + 1])
        lengths = stretches[:, 1] - stretches[:, 0] + 1
        runs = (islice(remaining, skip, skip + n) for skip, n in zip(skips.tolist(), lengths.tolist(), strict=True))
        pixels = stretches[:, 2].max() * video.pixels(stream)
        if lengths.max() > _MAX_STRETCH_PACKETS or pixels > _MAX_STRETCH_PIXELS or len(stretches) < 3:
            stream.cctx.thread_type = "AUTO"
            for run in runs:
                yield from _decode(stream.cctx, run, numbers, index)
            return
        decoders = threading.local()

        def whole(run: list[Packet]) -> list[Decoded]:
            if not hasattr(decoders, "own"):
                decoders.own = _decoder(stream)
            return list(_decode(decoders.own, run, numbers, index))

        yield from chain.from_iterable(threaded_map(whole, map(list, runs)))


def decode(index: Index, wanted: np.ndarray) -> Iterator[Decoded]:
    """The frames numbered `wanted`, which rise. One that damage garbles, repeats or puts out of turn is left out."""
    latest = -1
    for frame in _decode_stretches(index, wanted) if len(wanted) else ():
        if frame.number > latest:
            latest = frame.number
            yield frame


def decode_all(path: Path) -> Iterator[Decoded]:
    index = video.read_index(path)
    return decode(index, np.arange(len(index.pts)))
