"""The folder layout of the public FireSentry release.

Each `Region X` holds short videos that continue one another. Their containers say 30 FPS, but frames are 5 s apart.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
from functools import cached_property
from pathlib import Path

import numpy as np

from firesentry_data.footage import names, video
from firesentry_data.footage.decoding import decode
from firesentry_data.footage.flight import Flight, Footage, LazyPicture, Reading, Sample
from firesentry_data.footage.masks import video_masks
from firesentry_data.footage.sampling import Selection
from firesentry_data.spec.errors import InputError

FRAME_INTERVAL_S = 5.0
_INFRARED, _MASKS, _VISIBLE, _LOGS = "Infrared Videos", "Fire Mask Videos", "Visible Light", "Environmental Info"
_LOGS_ZONE = timezone(timedelta(hours=8))
_ASPECT = 1280 / 1024  # the videos are stretched to 832×480


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((path for path in names.children(folder) if path.name.casefold() == name.casefold()), None)


def find_regions(folder: Path) -> dict[str, Path]:
    """The region folders of a whole release, or `folder` itself when it is one. Empty when it is neither."""
    pattern = re.compile(r"region[ _-]*(.+)", re.IGNORECASE)
    if _subfolder(folder, _INFRARED):
        name = folder.resolve().name
        return {match[1] if (match := pattern.fullmatch(name)) else name: folder}
    matches = ((pattern.fullmatch(path.name), path) for path in names.children(folder) if path.is_dir())
    found = {match[1]: path for match, path in matches if match}
    parts = (_INFRARED, _MASKS, _VISIBLE, _LOGS)
    return found if any(_subfolder(path, part) for path in found.values() for part in parts) else {}


def _files(folder: Path, kind: str, suffixes: set[str]) -> list[Path]:
    found = _subfolder(folder, kind)
    return names.files(found, suffixes) if found else []


@dataclass(frozen=True)
class _Region:
    """A `flight.Frames`."""

    sources: list[Path]
    masks: list[Path | None]
    lengths: list[int]
    step_s: float
    fps: float

    @cached_property
    def selection(self) -> Selection:
        # A video that is missing from the numbering leaves a gap of its length.
        slots = np.maximum(1, np.diff([names.last_number(path) or 0 for path in self.sources]))
        firsts = np.cumsum([0, *(slots * self.lengths[:-1])])
        times_s = [
            (first + np.arange(length)) * self.step_s for first, length in zip(firsts, self.lengths, strict=True)
        ]
        return Selection.of(times_s, 1 / self.fps)

    def samples(self, positions: Sequence[int]) -> Iterator[Sample]:
        for file, wanted in self.selection.by_file(positions):
            index, mask = video.read_index(self.sources[file]), self.masks[file]
            if len(index.pts) != self.lengths[file]:
                raise InputError(f"{index.path} is damaged or cut short. Download it again.")
            fires = video_masks(mask) if mask else iter(())
            within_s, masked, fire = index.times_s, -1, None
            for frame in decode(index, np.array(list(wanted))):
                if masked < frame.number:
                    masked, fire = next((each for each in fires if each[0] >= frame.number), (-1, None))
                at_s, own = float(within_s[frame.number]), fire if masked == frame.number else None
                yield Sample(wanted[frame.number], file, at_s, frame.rgb, mask=own, clock_measured=False)

    def visible(self, times_s: np.ndarray) -> Iterator[tuple[float, LazyPicture]]:
        """The times of the release's stills are not published."""
        return iter(())


def _length(path: Path) -> int:
    return video.probe(path).frames or len(video.read_index(path).pts)


def read_region(folder: Path, name: str, reading: Reading) -> Footage:
    """Raises InputError."""
    sources = _files(folder, _INFRARED, names.VIDEO_SUFFIXES)
    if not sources:
        raise InputError(f"{folder} has no videos in a folder named '{_INFRARED}'.")
    by_stem = {path.stem.casefold(): path for path in _files(folder, _MASKS, names.VIDEO_SUFFIXES)}
    masks, lengths = [by_stem.get(path.stem.casefold()) for path in sources], [_length(path) for path in sources]
    if by_stem and not any(masks):
        raise InputError(f"No video in {folder / _MASKS} is named like one in '{_INFRARED}', so they cannot be paired.")
    for path, mask, length in zip(sources, masks, lengths, strict=True):
        if mask and _length(mask) != length:
            raise InputError(f"{mask} and {path} differ in length, so their frames cannot be paired.")
    frames = _Region(sources, masks, lengths, reading.frame_interval_s or FRAME_INTERVAL_S, reading.fps)
    stills = _files(folder, _VISIBLE, names.IMAGE_SUFFIXES)
    flight = Flight(
        sources, frames, None, frames.selection.times_s[-1], list(filter(None, masks)), stills, aspect=_ASPECT
    )
    return Footage([flight], name, _files(folder, _LOGS, {".csv"}), _LOGS_ZONE)
