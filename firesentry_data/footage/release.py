"""The folder layout of the public FireSentry release.

Each `Region X` holds short videos that continue one another. Their containers say 30 FPS, but frames are 5 s apart.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from firesentry_data.footage import names, video
from firesentry_data.footage.masks import LazyMask, video_masks
from firesentry_data.footage.recording import Recording, Sample
from firesentry_data.footage.sampling import thin
from firesentry_data.spec.errors import InputError

FRAME_INTERVAL_S = 5.0
_INFRARED, _MASKS = "Infrared Videos", "Fire Mask Videos"


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((path for path in names.children(folder) if path.name.casefold() == name.casefold()), None)


def find_regions(folder: Path) -> dict[str, Path]:
    """The region folders of a whole release, or `folder` itself when it is one. Empty when it is neither."""
    pattern = re.compile(r"region[ _-]*(.+)", re.IGNORECASE)
    if _subfolder(folder, _INFRARED):
        name = folder.resolve().name
        return {match[1] if (match := pattern.fullmatch(name)) else name: folder}
    matches = ((pattern.fullmatch(path.name), path) for path in names.children(folder) if path.is_dir())
    return {match[1]: path for match, path in matches if match}


def _videos(folder: Path, kind: str) -> list[Path]:
    found = _subfolder(folder, kind)
    return names.files(found, names.VIDEO_SUFFIXES) if found else []


def from_region(folder: Path, name: str, fps: float, frame_interval_s: float | None) -> Recording:
    """Raises InputError, before any frame is decoded where the files' headers show the fault."""
    step_s = frame_interval_s or FRAME_INTERVAL_S
    sources = _videos(folder, _INFRARED)
    if not sources:
        raise InputError(f"{folder} has no videos in a folder named '{_INFRARED}'.")
    by_stem = {path.stem.casefold(): path for path in _videos(folder, _MASKS)}
    masks = [by_stem.get(path.stem.casefold()) for path in sources]
    if by_stem and not any(masks):
        raise InputError(f"No video in {folder / _MASKS} is named like one in '{_INFRARED}', so they cannot be paired.")
    lengths = [video.probe(path).frames for path in sources]
    for mask in filter(None, masks):
        video.probe(mask)

    def every_frame() -> Iterator[tuple[float, Sample]]:
        position = 0
        numbers = [names.last_number(path) or 0 for path in sources]
        for index, (path, mask) in enumerate(zip(sources, masks, strict=True)):
            if index:
                # A video that is missing from the numbering leaves a gap of its length.
                position += max(0, numbers[index] - numbers[index - 1] - 1) * lengths[index - 1]
            end = position + lengths[index]
            for picture, fire in _side_by_side(path, mask):
                yield position * step_s, Sample(position * step_s, index, picture, fire)
                position += 1
            position = max(position, end)

    def samples() -> Iterator[Sample]:
        return (sample for _, sample in thin(every_frame(), fps, step_s))

    interval_s = max(1 / fps, step_s)
    expected = round(sum(lengths) * step_s / interval_s)
    return Recording(name, sources, list(filter(None, masks)), interval_s, expected, samples)


def _side_by_side(path: Path, mask: Path | None) -> Iterator[tuple[video.Decoded, LazyMask | None]]:
    for picture, fire in zip_longest(video.decode(path), video_masks(mask) if mask else ()):
        if mask and (picture is None or fire is None):
            raise InputError(f"{mask} and {path} differ in length, so their frames cannot be paired.")
        yield picture, fire
