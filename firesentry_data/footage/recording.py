"""A region's infrared footage as one stream of sampled frames, whatever files it came in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from firesentry_data.footage import video
from firesentry_data.footage.masks import LazyMask
from firesentry_data.footage.sampling import thin


@dataclass(frozen=True)
class Sample:
    elapsed_s: float
    source_index: int
    picture: video.Decoded
    mask: LazyMask | None = None


@dataclass(frozen=True)
class Recording:
    name: str
    sources: list[Path]
    mask_sources: list[Path]
    interval_s: float
    """The least time that sampling leaves between frames."""
    expected_samples: int
    """An estimate, for showing progress."""
    samples: Callable[[], Iterator[Sample]]


def from_video(path: Path, name: str, fps: float, frame_interval_s: float | None) -> Recording:
    """`frame_interval_s` replaces the file's own clock, as a time-lapse needs. Raises InputError."""
    facts = video.probe(path)

    def samples() -> Iterator[Sample]:
        timed = (
            (index * frame_interval_s if frame_interval_s else frame.time_s, frame)
            for index, frame in enumerate(video.decode(path))
        )
        return (Sample(elapsed_s, 0, frame) for elapsed_s, frame in thin(timed, fps, frame_interval_s))

    duration_s = facts.frames * frame_interval_s if frame_interval_s else facts.duration_s
    interval_s = max(1 / fps, frame_interval_s or 0)
    return Recording(name, [path], [], interval_s, round(duration_s / interval_s), samples)
