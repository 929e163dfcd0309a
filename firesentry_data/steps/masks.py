"""`firesentry-data masks import`, and bringing any mask drawn on a camera frame onto the grid."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from firesentry_data.footage import masks, video
from firesentry_data.footage.parallel import threaded_map
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import Meaning, PathLike, Progress, no_progress
from firesentry_data.spec.summaries import Labelled
from firesentry_data.steps.arguments import checked
from firesentry_data.store import layers, provenance
from firesentry_data.store.dataset import Region, open_store


def files_within(folder: Path, region: Region) -> dict[int, Path]:
    """A folder's masks by frame. Raises InputError when one is numbered past the region's end."""
    files = masks.numbered_files(folder)
    if (last := max(files)) >= region.frames:
        raise InputError(
            f"{files[last]} is numbered {last}, but region {region.name} ends at frame {region.frames - 1}."
        )
    return files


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
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Labelled:
    """Add masks drawn on the camera's frames, at any resolution, to a layer. Other frames stay as they were.

    Args:
        source: A folder of pictures, each named with its frame in the store, or a video with one frame for each.
        meaning: "active" for what looks on fire in the frame, "affected" for burning plus burned ground.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    target, path = open_store(store).region(region), Path(source)
    lazy: Iterator[tuple[int, masks.LazyMask]]
    if path.is_dir():
        files = files_within(path, target)
        frames, sources = list(files), list(files.values())
        lazy = ((frame, partial(masks.read_mask, file)) for frame, file in files.items())
    else:
        length = len(video.read_index(path).pts)
        if length != target.frames:
            raise InputError(f"{path} has {length} frames, but region {region} has {target.frames}.")
        frames, sources, lazy = list(range(length)), [path], masks.video_masks(path)

    settings = {"files": provenance.files_fingerprint(sources), "meaning": meaning}
    record = provenance.record("masks import", settings, frames=layers.spans(frames), causal=False)
    with layers.write_layer(target, layers.LayerUpdate(layer, meaning, record, overwrite)) as opened:
        if opened:
            placed = threaded_map(lambda pair: (pair[0], onto_grid(target, pair[0], pair[1]())), lazy)
            for done, (frame, mask) in enumerate(placed, 1):
                opened[0][frame] = mask
                progress("Importing masks", done, len(frames))
    return Labelled(region=region, layer=layer, frames=len(frames), already_done=opened is None)
