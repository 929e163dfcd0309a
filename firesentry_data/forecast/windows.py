"""Which stretches of a region can be learned from or forecast, and how regions are split."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Any, TypeVar

import numpy as np

from firesentry_data.forecast.strides import gaps, stride
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.model import LEADS, OBSERVED, Part, Split
from firesentry_data.store.dataset import Region

T = TypeVar("T")


def split(region: Region, held_out: bool = False) -> Split:
    """8:1:1 by time, so that no frame is in two parts and the test part is the latest. Held out, all is test."""
    first, second = (0, 0) if held_out else (region.frames * 8 // 10, region.frames * 9 // 10)
    return Split(
        train=(0, first), validation=(first, second), test=(second, region.frames), footage=region["ir"].checksum
    )


def _unbroken_until(region: Region) -> np.ndarray:
    """For each frame, the first after it that lies past a break or a gap, or is flagged. For a flagged one, itself."""
    flagged = region["flags"].read() != 0
    ends = 1 + np.flatnonzero(np.append((np.diff(region["run_index"].read()) != 0) | gaps(region) | flagged[1:], True))
    frames = np.arange(region.frames)
    return np.where(flagged, frames, ends[np.searchsorted(ends, frames, side="right")])


@dataclass(frozen=True)
class Window:
    """Observed frames that end at `now`, and the frames to forecast from them, all `every` frames apart."""

    region: Region
    now: int
    every: int
    observed: int = OBSERVED
    leads: int = LEADS

    @property
    def step_s(self) -> float:
        return self.every * (self.region.interval_s or 1.0)

    @property
    def past(self) -> range:
        return range(self.now - (self.observed - 1) * self.every, self.now + 1, self.every)

    @property
    def future(self) -> range:
        return range(self.now + self.every, self.now + self.leads * self.every + 1, self.every)

    @property
    def filmed(self) -> range:
        """The frames of `future` that exist, up to the first break, gap or flagged frame."""
        return range(self.future.start, min(self.future.stop, _unbroken_until(self.region)[self.now]), self.every)


@dataclass(frozen=True, eq=False)
class Series:
    """Windows of one region, with an entry in `now` and `leads` for each."""

    region: Region
    now: np.ndarray
    every: int
    observed: int
    leads: np.ndarray

    @property
    def span(self) -> range:
        """From the first frame of any window to the last."""
        last = self.now + self.leads * self.every
        return range(self.now.min() - (self.observed - 1) * self.every, last.max() + 1)

    def past(self) -> Iterator[np.ndarray]:
        """For each observed step, every window's frame."""
        return (self.now - back * self.every for back in range(self.observed))

    def future(self) -> Iterator[np.ndarray]:
        """The same for each lead. A window that is cut short repeats its last frame."""
        return (self.now + np.minimum(lead + 1, self.leads) * self.every for lead in range(self.leads.max()))

    def where(self, kept: np.ndarray) -> "Series":
        return replace(self, now=self.now[kept], leads=self.leads[kept])


class Windows(Sequence[Window]):
    """A long store has as many windows as frames, so they are kept as arrays, and made when they are asked for."""

    def __init__(self, series: Iterable[Series]) -> None:
        self.series = [each for each in series if len(each.now)]
        self._starts = list(accumulate((len(each.now) for each in self.series), initial=0))

    @classmethod
    def of(cls, listed: Sequence[Window]) -> "Windows":
        if isinstance(listed, Windows):
            return listed
        groups = (list(group) for _, group in groupby(listed, lambda w: (w.region.name, w.every, w.observed)))
        return cls(
            Series(g[0].region, np.array([w.now for w in g]), g[0].every, g[0].observed, np.array([w.leads for w in g]))
            for g in groups
        )

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(number := range(len(self))[index], range):
            return Windows.of([self[each] for each in number])
        place = bisect_right(self._starts, number) - 1
        series, row = self.series[place], number - self._starts[place]
        return Window(series.region, int(series.now[row]), series.every, series.observed, int(series.leads[row]))


def windows(
    region: Region,
    part: tuple[int, int],
    step_s: float,
    observed: int = OBSERVED,
    leads: int = LEADS,
    least_leads: int | None = None,
) -> Windows:
    """Every window that lies wholly in frames [start, stop) of a region, and passes no break, gap or flagged frame.

    With `least_leads`, a window whose future is cut short is kept, with the leads that it has.
    """
    every, starts = stride(region, step_s), np.arange(part[0], min(part[1], region.frames))
    nows = starts + (observed - 1) * every
    fitting = np.minimum((np.minimum(_unbroken_until(region)[starts], part[1]) - 1 - nows) // every, leads)
    return Windows([Series(region, nows, every, observed, fitting).where(fitting >= (least_leads or leads))])


def part_windows(
    regions: Iterable[Region],
    splits: Mapping[str, Split],
    part: Part,
    step_s: float,
    observed: int = OBSERVED,
    leads: int = LEADS,
    least_leads: int | None = None,
) -> Windows:
    """The `windows` of one part of each region. `splits` is by region name."""
    found = (windows(each, getattr(splits[each.name], part), step_s, observed, leads, least_leads) for each in regions)
    return Windows(series for each in found for series in each.series)


def validation_windows(
    regions: Sequence[Region], splits: Mapping[str, Split], step_s: float, observed: int = OBSERVED, leads: int = LEADS
) -> Windows:
    """Whole windows where there are any. At long steps a tenth of a region holds none, and shorter ones serve."""
    found = part_windows(regions, splits, "validation", step_s, observed, leads, least_leads=1)
    return Windows(each.where(each.leads == leads) for each in found.series) or found


def evenly(candidates: Sequence[T], most: int) -> list[T]:
    """At most `most` of them, evenly spaced."""
    count = min(most, len(candidates))
    return [candidates[int((place + 0.5) * len(candidates) / count)] for place in range(count)]


def window_at(region: Region, now: int, step_s: float, observed: int = OBSERVED, leads: int = LEADS) -> Window:
    """The window for a forecast from frame `now`. Raises InputError unless enough unbroken frames lead up to it."""
    if not 0 <= now < region.frames:
        raise InputError(f"--at {now} is outside region {region.name}, whose frames are 0 to {region.frames - 1}.")
    every = stride(region, step_s)
    reach = (observed - 1) * every
    ends = np.arange(region.frames) + reach
    possible = ends[ends < _unbroken_until(region)]
    if now not in possible:
        fix = f"The nearest that has is {possible[np.abs(possible - now).argmin()]}." if len(possible) else "None has."
        raise InputError(
            f"Frame {now} of region {region.name} does not have {reach} frames before it without a break or a "
            f"flagged frame, as a forecast needs. {fix}"
        )
    return Window(region, now, every, observed, leads)
