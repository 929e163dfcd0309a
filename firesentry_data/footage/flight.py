"""What ingest is given, whatever files it came in: flights, each an unbroken stream of sampled frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from firesentry_data.footage.masks import LazyMask
from firesentry_data.footage.sampling import Selection
from firesentry_data.spec.options import TiffUnit
from firesentry_data.spec.pose import Pose
from firesentry_data.store.provenance import files_fingerprint

LazyPicture = Callable[[], np.ndarray]
"""Gives uint8 RGB, or float32 (y, x) values for a radiometric picture."""


@dataclass(frozen=True)
class Reading:
    """How to read the footage."""

    fps: float
    frame_interval_s: float | None = None
    """Replaces the files' own clock, as a time-lapse needs."""
    exact: bool = False
    zone: tzinfo | None = None
    infrared: str | None = None
    visible: str | None = None
    """Patterns for the names of the two kinds of file."""
    tiff_unit: TiffUnit | None = None


@dataclass(frozen=True)
class Sample:
    time_s: float
    """Since the flight's first frame."""
    source_index: int
    source_time_s: float
    picture: LazyPicture
    pose: Pose | None = None
    mask: LazyMask | None = None
    clock_measured: bool = True
    """Whether time lost just before this frame would show in `time_s`."""


class Frames(Protocol):
    @property
    def selection(self) -> Selection:
        """The frames that will be sampled."""

    def samples(self, positions: Sequence[int]) -> Iterator[Sample]:
        """Those of the sampled frames that are at `positions`, which rise, and can be read."""

    def visible(self, times_s: np.ndarray) -> Iterator[tuple[float, LazyPicture]]:
        """The visible picture taken at each of these times, where there is one, with its own time."""


@dataclass
class Flight:
    sources: list[Path]
    frames: Frames
    start: datetime | None
    """Without a zone when that is not known."""
    duration_s: float
    masks: list[Path] = field(default_factory=list)
    untimed_visible: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should be told. More may be added as the frames are read."""
    heat_units: str = "1"
    dated: bool = True
    """False when `start` only measures the gaps between flights, and is not believed as a date."""
    aspect: float | None = None
    """The view's true width over its height, where the frames are stretched."""

    @property
    def lacks_only_zone(self) -> bool:
        return self.dated and self.start is not None and self.start.tzinfo is None

    @cached_property
    def keys(self) -> list[str]:
        """What the flight's files are known by, wherever they are moved."""
        return [files_fingerprint([path]) for path in self.sources + self.masks]


@dataclass(frozen=True)
class Footage:
    """What goes into one region or, where the drone may have moved, into several."""

    flights: list[Flight]
    region: str | None = None
    """Set when the source itself says that it is this one region."""
    logs: list[Path] = field(default_factory=list)
    logs_zone: tzinfo | None = None
