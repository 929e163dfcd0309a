"""Finding the footage in whatever `ingest` is pointed at: a video, a camera's card, stills, or the public release."""

import re
from collections.abc import Collection
from fnmatch import fnmatch
from itertools import filterfalse
from pathlib import Path

from firesentry_data.footage import names, recordings, release, stills
from firesentry_data.footage.flight import Footage, Reading
from firesentry_data.footage.recordings import Take
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import LimitError

# DJI ends a name with the shot's number and its lens: thermal, wide, visible, zoom, or a screen recording.
_LENS = re.compile(r"(?<!\d)(\d+)_([TWVZS])(?:_.*)?$", re.IGNORECASE)
_VISIBLE_BY_PREFERENCE = ("W", "V", "Z")
_SAME_SHOT_S = 30


def find(source: Path, regions: list[str], reading: Reading, ingested: Collection[str]) -> list[Footage]:
    """`regions` select among those that the release has, and do not matter otherwise. Raises InputError."""
    if not source.is_dir():
        return [Footage(recordings.flights([Take.read(source, None)], reading, ingested))]
    if folders := release.find_regions(source):
        return [release.read_region(folders[name], name, reading) for name in regions or folders]

    files = list(names.below(source))
    videos = [path for path in files if path.suffix.lower() in names.VIDEO_SUFFIXES]
    if pairs := _pair(videos, source, reading):
        return [_read_videos(pairs, reading, ingested)]
    if pairs := _pair([path for path in files if path.suffix.lower() in names.IMAGE_SUFFIXES], source, reading):
        return [Footage([stills.read_stills(pairs, reading)])]
    fix = "Say which files are infrared with --infrared, as in --infrared '*_IR.mp4'." if videos else ""
    raise InputError(f"{source} holds no infrared video or stills. {fix}".strip())


def _shot(path: Path) -> tuple[str, int]:
    """The lens's letter, or "", and the number that the file shares with the other lenses' files of that shot."""
    match = _LENS.search(path.stem)
    return (match[2].upper(), int(match[1])) if match else ("", 0)


def _matching(files: list[Path], root: Path, pattern: str) -> list[Path]:
    def matches(form: str) -> bool:
        return fnmatch(form.lower(), pattern.lower())

    return [path for path in files if matches(path.name) or matches(path.relative_to(root).as_posix())]


def _pair(files: list[Path], root: Path, reading: Reading) -> list[tuple[Path, Path | None]]:
    """The infrared files, each with its visible twin. Without lens letters or patterns, every file is infrared."""
    visible = _matching(files, root, reading.visible) if reading.visible else []
    if reading.infrared:
        infrared = _matching(files, root, reading.infrared)
    elif any(_shot(path)[0] for path in files):
        infrared = [path for path in files if _shot(path)[0] == "T"]
    else:
        infrared = list(filterfalse(set(visible).__contains__, files))
    if reading.visible:
        if len(visible) != len(infrared):
            raise InputError(f"--visible matches {len(visible)} files, for {len(infrared)} infrared ones in {root}.")
        return list(zip(infrared, visible, strict=True))
    # A camera's counter starts again, so several shots in one folder may share a number. Their names' clocks differ.
    shots: dict[tuple[Path, int], list[Path]] = {}
    for path in files:
        lens, number = _shot(path)
        if lens in _VISIBLE_BY_PREFERENCE:
            shots.setdefault((path.parent, number), []).append(path)

    def twin(path: Path) -> Path | None:
        lens, number = _shot(path)
        found = [each for each in shots.get((path.parent, number), ()) if lens and _same_time(path, each)]
        return min(found, key=lambda each: _VISIBLE_BY_PREFERENCE.index(_shot(each)[0]), default=None)

    return [(path, twin(path) if shots else None) for path in infrared]


def _same_time(one: Path, other: Path) -> bool:
    first, second = names.clock_in_name(one), names.clock_in_name(other)
    return not (first and second) or abs((second - first).total_seconds()) <= _SAME_SHOT_S


def _read_videos(pairs: list[tuple[Path, Path | None]], reading: Reading, ingested: Collection[str]) -> Footage:
    takes: dict[str, Take] = {}  # by fingerprint, so that a second copy of the card is not a second flight
    failures: dict[Path, InputError] = {}
    for path, visible in pairs:
        try:
            take = Take.read(path, visible)
            takes.setdefault(take.key, take)
        except LimitError:
            raise
        except InputError as error:
            failures[path] = error
    if not takes:
        raise next(iter(failures.values()))
    found = recordings.flights(list(takes.values()), reading, ingested)
    found[-1].notes += [f"{path.name} cannot be read at all, as happens when the power fails." for path in failures]
    return Footage(found)
