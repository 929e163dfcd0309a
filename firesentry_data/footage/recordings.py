"""Video files as flights: their clocks, which of them continue one another, and their sampled frames."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cached_property
from pathlib import Path

import numpy as np

from firesentry_data.footage import names, sampling, telemetry, video
from firesentry_data.footage.decoding import decode
from firesentry_data.footage.flight import Flight, LazyPicture, Reading, Sample
from firesentry_data.footage.sampling import Selection
from firesentry_data.spec.errors import InputError
from firesentry_data.store.provenance import files_fingerprint

_ZONE_STEP_S, _ZONE_SLACK_S, _ZONE_REACH_S = 900, 120, 14 * 3600
_SPLIT_SLACK_S, _COARSE_SPLIT_SLACK_S = 0.5, 2.0  # the second is for clocks that keep whole seconds


def evident_zone(local: datetime, created: datetime | None) -> tzinfo | None:
    """The zone that makes the aircraft's clock agree with the container's UTC tag, if a real one does."""
    if created is None:
        return None
    offset_s = (local.replace(tzinfo=UTC) - created).total_seconds()
    rounded_s = round(offset_s / _ZONE_STEP_S) * _ZONE_STEP_S
    plausible = abs(offset_s - rounded_s) <= _ZONE_SLACK_S and abs(rounded_s) <= _ZONE_REACH_S
    return timezone(timedelta(seconds=rounded_s)) if plausible else None


@dataclass(frozen=True)
class Take:
    """One infrared file, and the visible file that was recorded beside it."""

    path: Path
    visible: Path | None
    header: video.Header
    local: datetime | None
    key: str
    """As in `Flight.keys`."""

    @classmethod
    def read(cls, path: Path, visible: Path | None) -> "Take":
        header, local = video.probe(path), telemetry.start_of(telemetry.first_cues(path)) or names.clock_in_name(path)
        return cls(path, visible, header, local, files_fingerprint([path]))

    @property
    def zone(self) -> tzinfo | None:
        return evident_zone(self.local, self.header.created) if self.local else None

    def start(self, zone: tzinfo | None) -> datetime | None:
        """The container's tag alone is believed only of a drone's own file: editors stamp the time of export there."""
        if self.local:
            return self.local.replace(tzinfo=zone)
        return self.header.created if re.match(r"DJI_", self.path.name, re.IGNORECASE) else None


@dataclass
class Recording:
    """Files that continue one another. A `flight.Frames`."""

    takes: list[Take]
    reading: Reading
    joins_measured: bool
    notes: list[str] = field(default_factory=list)

    @cached_property
    def indices(self) -> list[video.Index]:
        return [video.read_index(take.path) for take in self.takes]

    def drop_indices(self) -> None:
        """They hold every camera frame, so a card's would add up to hundreds of megabytes."""
        for name in ("indices", "visible_files"):
            vars(self).pop(name, None)

    def _clock(self, index: video.Index) -> tuple[np.ndarray, float]:
        """A file's frame times, and its duration."""
        if step_s := self.reading.frame_interval_s:
            return np.arange(len(index.pts)) * step_s, len(index.pts) * step_s
        return index.times_s, index.duration_s

    @cached_property
    def offsets_s(self) -> np.ndarray:
        """When each file starts."""
        return np.cumsum([0, *(self._clock(index)[1] for index in self.indices[:-1])])

    @cached_property
    def selection(self) -> Selection:
        times_s = [at + self._clock(index)[0] for index, at in zip(self.indices, self.offsets_s, strict=True)]
        is_key = None if self.reading.exact else np.concatenate([index.is_key for index in self.indices])
        return Selection.of(times_s, 1 / self.reading.fps, is_key)

    def samples(self, positions: Sequence[int]) -> Iterator[Sample]:
        for file, waiting in self.selection.by_file(positions):
            index, wanted, measured = self.indices[file], np.array(list(waiting)), not file or self.joins_measured
            within_s = index.seconds(index.pts[wanted]).tolist()
            poses = telemetry.poses_at(telemetry.cues_of(index.path), within_s)
            records = zip(wanted.tolist(), within_s, poses, strict=True)
            for frame in decode(index, wanted):
                _, at_s, pose = next(record for record in records if record[0] == frame.number)
                timed = measured and not self.reading.frame_interval_s
                yield Sample(waiting.pop(frame.number), file, at_s, frame.rgb, pose, clock_measured=timed)
                measured = True
            stated_s = self.takes[file].header.duration_s
            note = f"{index.path.name} is damaged or cut short. What could be read of it is kept."
            if (waiting or index.lost_frames or stated_s > index.duration_s + 2) and note not in self.notes:
                self.notes.append(note)

    @cached_property
    def visible_files(self) -> list[tuple[video.Index, float]]:
        """Each with its start. The cameras need not split their files together, so these follow their own lengths."""
        found, next_s = [], None
        for take, offset_s in zip(self.takes, self.offsets_s.tolist(), strict=True):
            start_s, next_s = offset_s if next_s is None else next_s, None
            if take.visible:
                try:
                    found.append((video.read_index(take.visible), start_s))
                    next_s = start_s + self._clock(found[-1][0])[1]
                except InputError:
                    self.notes.append(f"{take.visible.name} cannot be read, so those frames have no visible picture.")
        return found

    def visible(self, times_s: np.ndarray) -> Iterator[tuple[float, LazyPicture]]:
        for index, start_s in self.visible_files:
            within_s, duration_s = self._clock(index)
            first, last = np.searchsorted(times_s, [start_s - 1e-3, start_s + duration_s - 1e-3])
            times, targets = start_s + within_s, times_s[first:last]
            chosen = sampling.snap(times, None if self.reading.exact else index.is_key, targets, 1 / self.reading.fps)
            yield from ((float(times[frame.number]), frame.rgb) for frame in decode(index, np.unique(chosen)))


def choose_zone(takes: list[Take], named: tzinfo | None) -> tzinfo | None:
    """One file's evidence serves the whole card. But a tag that equals local time is often just mislabelled."""
    evident = next((take.zone for take in takes if take.zone), None)
    return evident if evident and (evident.utcoffset(None) or not named) else named


def flights(takes: list[Take], reading: Reading, ingested: Collection[str]) -> list[Flight]:
    """Put files in order of time, and join those that continue one another. `ingested` holds `Flight.keys`."""
    zone = choose_zone(takes, reading.zone)
    starts = [take.start(zone) for take in takes]
    stamps = next(filter(_comparable, (starts, [take.header.created for take in takes])), None)
    order = sorted(range(len(takes)), key=lambda i: stamps[i] or 0) if stamps else range(len(takes))
    done = [take.key in ingested for take in takes]

    def duration_s(take: Take) -> float:
        return take.header.frames * reading.frame_interval_s if reading.frame_interval_s else take.header.duration_s

    def follows(earlier: int, later: int) -> bool:
        first, second = (stamps[earlier], stamps[later]) if stamps else (starts[earlier], starts[later])
        if first is None or second is None or not _comparable([first, second]):
            return True
        slack_s = _SPLIT_SLACK_S if first.microsecond or second.microsecond else _COARSE_SPLIT_SLACK_S
        return (second - first).total_seconds() - duration_s(takes[earlier]) <= slack_s

    groups: list[list[int]] = []
    for i in order:
        before = groups[-1][-1] if groups else None
        if before is not None and done[before] == done[i] and follows(before, i):
            groups[-1].append(i)
        else:
            groups.append([i])

    found = []
    for group in groups:
        recording = Recording([takes[i] for i in group], reading, joins_measured=stamps is not None)
        stamp = stamps[group[0]] if stamps else None
        dated = stamps in (None, starts)
        start = starts[group[0]] if dated else stamp and stamp.replace(tzinfo=None)
        paths, length_s = [take.path for take in recording.takes], sum(map(duration_s, recording.takes))
        found.append(Flight(paths, recording, start, length_s, notes=recording.notes, dated=dated))
    return found


def _comparable(moments: Sequence[datetime | None]) -> bool:
    return None not in moments and len({moment is not None and moment.tzinfo is None for moment in moments}) == 1
