"""Finding the footage in whatever `ingest` is pointed at: a video, a camera's card, stills, or the public release."""

import re
from collections.abc import Collection
from fnmatch import fnmatch
from pathlib import Path

from firesentry_data.footage import names, recordings, release, stills
from firesentry_data.footage.flight import Footage, Reading
from firesentry_data.footage.recordings import Take
from firesentry_data.spec.errors import InputError
from firesentry_data.store.dataset import listing
from firesentry_data.store.provenance import files_fingerprint

# DJI ends a name with the shot's number and its lens: thermal, wide, visible, zoom, or a screen recording.
_LENS = re.compile(r"(\d+)_([TWVZS])(?:_.*)?$", re.IGNORECASE)
_VISIBLE_BY_PREFERENCE = "WVZ"


def find(source: Path, regions: list[str], reading: Reading, ingested: Collection[str]) -> list[Footage]:
    """`regions` select from the release, and do not matter otherwise. Raises InputError."""
    if not source.is_dir():
        return [Footage(recordings.flights([Take.read(source, None)], reading, ingested))]
    if folders := release.find_regions(source):
        for name in regions:
            if name not in folders:
                raise InputError(f"{source} has no region {name!r}. {listing('regions', list(folders))}")
        return [release.read_region(folders[name], name, reading) for name in regions or folders]

    files = list(names.below(source))
    videos = [path for path in files if path.suffix.lower() in names.VIDEO_SUFFIXES]
    if pairs := pair(videos, source, reading):
        return [_read_videos(pairs, reading, ingested)]
    if pairs := pair([path for path in files if path.suffix.lower() in names.IMAGE_SUFFIXES], source, reading):
        return [Footage([stills.read_stills(pairs, reading)])]
    fix = "Say which files are infrared with --infrared, as in --infrared '*_IR.mp4'." if videos else ""
    raise InputError(f"{source} holds no infrared video or stills. {fix}".strip())


def _lens(path: Path) -> tuple[str, object]:
    """The lens's letter, or "", and what the file shares with the other lenses' files of that shot."""
    match = _LENS.search(path.stem)
    return (match[2].upper(), (path.parent, int(match[1]))) if match else ("", None)


def pair(files: list[Path], root: Path, reading: Reading) -> list[tuple[Path, Path | None]]:
    """The infrared files, each with its visible twin. Without lens letters or patterns, every file is infrared."""

    def matching(pattern: str | None) -> list[Path]:
        places = ((path, (path.name.lower(), path.relative_to(root).as_posix().lower())) for path in files)
        return [path for path, forms in places if pattern and any(fnmatch(form, pattern.lower()) for form in forms)]

    visible = matching(reading.visible)
    if reading.infrared:
        infrared = matching(reading.infrared)
    else:
        lettered, others = any(_lens(path)[0] for path in files), set(files) - set(visible)
        infrared = [path for path in files if (_lens(path)[0] == "T" if lettered else path in others)]
    if reading.visible:
        if len(visible) != len(infrared):
            raise InputError(f"--visible matches {len(visible)} files, for {len(infrared)} infrared ones in {root}.")
        return list(zip(infrared, visible, strict=True))
    shots = {_lens(path): path for path in files if _lens(path)[0]}
    twins = ([shots.get((lens, _lens(path)[1])) for lens in _VISIBLE_BY_PREFERENCE] for path in infrared)
    return [(path, next(filter(None, each), None)) for path, each in zip(infrared, twins, strict=True)]


def _read_videos(pairs: list[tuple[Path, Path | None]], reading: Reading, ingested: Collection[str]) -> Footage:
    takes: dict[str, Take] = {}  # by fingerprint, so that a second copy of the card is not a second flight
    failures: dict[Path, InputError] = {}
    for path, visible in pairs:
        try:
            takes.setdefault(files_fingerprint([path]), Take.read(path, visible))
        except InputError as error:
            failures[path] = error
    if not takes:
        raise next(iter(failures.values()))
    found = recordings.flights(list(takes.values()), reading, ingested)
    found[-1].notes += [f"{path.name} cannot be read at all, as happens when the power fails." for path in failures]
    return Footage(found)
