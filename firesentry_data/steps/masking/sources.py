"""What `masks import` reads: pictures, a video, or an export of CVAT or of `masks export`."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from firesentry_data.footage import masks, names, sampling, video
from firesentry_data.review.formats.reading import read_export
from firesentry_data.review.shapes import paint
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Numbering
from firesentry_data.store.dataset import Region
from firesentry_data.store.ledger import mask_hash

log = logging.getLogger(__name__)

_EXPORT_SUFFIXES = {".zip", ".xml", ".json"}
_EXPORT_PARTS = ("annotations.xml", "labelmap.txt", "annotations/instances_*.json", "instances_*.json", "*.coco.json")


@dataclass(frozen=True)
class Source:
    frames: list[int]
    masks: Iterator[tuple[int, masks.LazyMask]]
    fingerprint: str


def _frames_for(numbers: Sequence[int], region: Region, numbering: Numbering, last: Path) -> dict[int, int]:
    """The store's frame for each of a source's rising numbers that has one. Raises InputError if they run past it."""
    if numbering == "store":
        stored, end = np.arange(region.frames), region.frames - 1
    elif numbering == "camera":
        stored, end = region["camera_frame"].read(), region.attrs["camera_frames"] - 1
    else:
        stored = region["elapsed"].read()
        end = int(stored[-1] + 0.5)
    if numbers[-1] > end:
        unit = {"store": "frame", "camera": "camera frame", "seconds": "second"}[numbering]
        raise InputError(
            f"{last} reaches {unit} {numbers[-1]}, but region {region.name} ends at {unit} {end}. See --numbering."
        )
    found = {numbers[given]: frame for frame, given in sampling.match(stored, np.array(numbers)).items()}
    if not found:
        source = last.parent if last.suffix.lower() in names.IMAGE_SUFFIXES else last
        raise InputError(f"No mask in {source} lies near a frame of region {region.name}.")
    if len(found) < len(numbers):
        log.warning("%d masks lie between the store's frames, and are left out", len(numbers) - len(found))
    return found


def files_within(folder: Path, region: Region, numbering: Numbering = "store") -> dict[int, Path]:
    """A folder's masks by their frame in the store. Raises InputError."""
    files = masks.numbered_files(folder)
    return {
        frame: files[number] for number, frame in _frames_for([*files], region, numbering, files[max(files)]).items()
    }


def _is_export(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _EXPORT_SUFFIXES
    # Pictures that lie beside annotations are the frames that were drawn on, not masks.
    if any(any(path.glob(part)) for part in _EXPORT_PARTS):
        return True
    suffixes = {each.suffix.lower() for each in path.iterdir() if not each.name.startswith(".")}
    return not suffixes & names.IMAGE_SUFFIXES and bool(suffixes & {".xml", ".json"})


def _numbered(path: Path, pictures: Sequence[str]) -> dict[int, int]:
    """The position of each picture, by the number in its name."""
    positions: dict[int, int] = {}
    for position, name in enumerate(pictures):
        number = names.last_number(Path(name.replace("\\", "/")))
        if number is None:
            raise InputError(f"{path}: {name} has no frame number in its name. Name pictures like 00042.png.")
        if (other := positions.setdefault(number, position)) != position:
            raise InputError(f"{path}: {pictures[other]} and {name} are both numbered {number}.")
    return positions


def _export(path: Path, region: Region, numbering: Numbering, label: str) -> Source:
    export = read_export(path, label, names.below)
    if export.frames is None:
        positions = _numbered(path, export.names)
        wanted = {frame: positions[at] for at, frame in _frames_for(sorted(positions), region, numbering, path).items()}
    elif export.of_images and export.frames.stop != region.frames:
        raise InputError(f"{path} numbers its pictures by position and has lost their names. Export CVAT for images.")
    else:
        wanted = {
            frame: export.frames.index(at) for at, frame in _frames_for(export.frames, region, numbering, path).items()
        }

    def mask(position: int) -> np.ndarray:
        drawing = export.drawing(position)
        height, width = drawing.size or region.attrs["camera_shape"]
        return paint(drawing.shapes, (height, width), label, f"{path}: {drawing.name}")

    # By the pixels, since CVAT dates each export. It also finds every fault before anything is written.
    pixels = hashlib.sha256()
    for frame, position in wanted.items():
        pixels.update(f"{frame} {mask_hash(mask(position))}".encode())
    if export.frames is not None and (empty := sum(not export.drawing(at).shapes for at in wanted.values())):
        log.warning('%d frames without shapes count as "no fire": CVAT for video does not show deleted ones.', empty)
    return Source(list(wanted), ((frame, partial(mask, at)) for frame, at in wanted.items()), pixels.hexdigest()[:16])


def read_source(path: Path, region: Region, numbering: Numbering, label: str) -> Source:
    """The masks in `path`, by their frame in the store. Raises InputError."""
    if _is_export(path):
        return _export(path, region, numbering, label)
    if path.is_dir():
        files = files_within(path, region, numbering)
        pictures = ((frame, partial(masks.read_mask, file)) for frame, file in files.items())
        return Source(list(files), pictures, masks.fingerprint(files.values()))
    length = len(video.read_index(path).pts)
    if numbering == "store" and length != region.frames:
        raise InputError(f"{path} has {length} frames, but region {region.name} has {region.frames}. See --numbering.")
    wanted = _frames_for(range(length), region, numbering, path)
    decoded = ((wanted[number], mask) for number, mask in masks.video_masks(path) if number in wanted)
    return Source(list(wanted.values()), decoded, masks.fingerprint([path]))
