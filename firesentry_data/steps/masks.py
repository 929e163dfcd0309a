"""`firesentry-data masks import`, and bringing any mask drawn on a camera frame onto the grid."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from firesentry_data.footage import masks, sampling, video
from firesentry_data.footage.parallel import threaded_map
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning, Numbering, PathLike, Progress, no_progress
from firesentry_data.spec.summaries import Labelled
from firesentry_data.steps.arguments import checked
from firesentry_data.store import layers, provenance
from firesentry_data.store.dataset import Region, open_store

log = logging.getLogger(__name__)


def _frames_for(numbers: list[int], region: Region, numbering: Numbering, last: Path) -> dict[int, int]:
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
        raise InputError(f"No mask in {last.parent} lies near a frame of region {region.name}.")
    if len(found) < len(numbers):
        log.warning("%d masks lie between the store's frames, and are left out", len(numbers) - len(found))
    return found


def files_within(folder: Path, region: Region, numbering: Numbering = "store") -> dict[int, Path]:
    """A folder's masks by their frame in the store. Raises InputError."""
    files = masks.numbered_files(folder)
    return {
        frame: files[number] for number, frame in _frames_for([*files], region, numbering, files[max(files)]).items()
    }


def onto_grid(region: Region, frame: int, mask: np.ndarray) -> np.ndarray:
    """A boolean mask of the camera's whole view, at any resolution, as a layer would store it."""
    shape = region.grid_shape
    motion = region["to_reference"][frame] @ np.linalg.inv(grid.scaling(region.attrs["camera_shape"], shape))
    return layers.to_stored(grid.warp_mask(grid.coverage(mask, shape), motion), region["in_view"][frame])


@checked
def import_masks(
    store: PathLike,
    source: PathLike,
    *,
    region: str,
    layer: str,
    meaning: Meaning = "affected",
    numbering: Numbering = "store",
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Labelled:
    """Add masks drawn on the camera's frames, at any resolution, to a layer. Other frames stay as they were.

    Args:
        source: A folder of pictures, each with its number last in its name, or a video, whose frames count from 0.
        numbering: What the numbers count: the store's frames, the camera's, or seconds of `elapsed`.
        meaning: "active" for what looks on fire in the frame, "affected" for burning plus burned ground.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    target, path = open_store(store).region(region), Path(source)
    lazy: Iterator[tuple[int, masks.LazyMask]]
    if path.is_dir():
        files = files_within(path, target, numbering)
        frames, sources = list(files), list(files.values())
        lazy = ((frame, partial(masks.read_mask, file)) for frame, file in files.items())
    else:
        length = len(video.read_index(path).pts)
        if numbering == "store" and length != target.frames:
            raise InputError(f"{path} has {length} frames, but region {region} has {target.frames}. See --numbering.")
        wanted = _frames_for(list(range(length)), target, numbering, path)
        frames, sources = list(wanted.values()), [path]
        lazy = ((wanted[number], mask) for number, mask in masks.video_masks(path) if number in wanted)

    settings = {"files": provenance.files_fingerprint(sources), "meaning": meaning, "numbering": numbering}
    record = provenance.record("masks import", settings, frames=layers.spans(frames), causal=False)
    with layers.write_layer(target, layers.LayerUpdate(layer, meaning, record, overwrite)) as opened:
        if opened:
            placed = threaded_map(lambda pair: (pair[0], onto_grid(target, pair[0], pair[1]())), lazy)
            for done, (frame, mask) in enumerate(placed, 1):
                opened[0][frame] = mask
                progress("Importing masks", done, len(frames))
    return Labelled(region=region, layer=layer, frames=len(frames), already_done=opened is None)
