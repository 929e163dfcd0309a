"""Lining up two layers of a store, or a layer and a folder of masks named by frame."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from firesentry_data.footage import masks
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.store import FIRE, UNLABELLED
from firesentry_data.steps.comparing import bias
from firesentry_data.steps.comparing.pairs import BY_ORDER, Comparison, Masks, Pair, Paired
from firesentry_data.steps.masking.sources import files_within
from firesentry_data.steps.masking.views import onto_grid
from firesentry_data.steps.reviewing.history import History
from firesentry_data.store.dataset import Region, Store
from firesentry_data.store.layers import labelled_frames, to_stored


@dataclass(frozen=True)
class _Side:
    name: Callable[[int], str]
    frames: np.ndarray
    """Rising."""
    on_grid: Callable[[int], np.ndarray]
    as_drawn: Callable[[int], np.ndarray | None]
    """The boolean mask of the camera's view that the frame's mask came from, where that is kept."""
    made_from: Callable[[], object]


def _folder(region: Region, folder: str, in_order_of: _Side | None) -> _Side:
    if in_order_of is None:
        files = files_within(Path(folder), region)
    else:
        paths, frames = masks.mask_files(Path(folder)), in_order_of.frames.tolist()
        if len(paths) != len(frames):
            raise InputError(
                f"{folder} has {len(paths)} masks and the other side labels {len(frames)} frames of region "
                f"{region.name}, so they do not pair in order."
            )
        files = dict(zip(frames, paths, strict=True))

    def as_drawn(frame: int) -> np.ndarray:
        return masks.read_mask(files[frame])

    return _Side(
        lambda at: files[at].name,
        np.array(sorted(files), int),
        lambda at: onto_grid(region, at, as_drawn(at)),
        as_drawn,
        lambda: masks.fingerprint(files.values()),
    )


def _layer(history: History, region: Region, name: str) -> _Side:
    layer, drawn = region.layer(name), history.drawn_masks(region, name)
    frames = np.array(sorted(labelled_frames(layer)), int)
    # The attributes hold the checksum, and the provenance, which also shows an edit finer than the grid.
    return _Side("frame {}".format, frames, layer.__getitem__, drawn.get, lambda: layer.attrs)


def _read(ours: _Side, theirs: _Side, frame: int) -> Masks:
    return ours.on_grid(frame), theirs.on_grid(frame)


def _refine(region: Region, ours: _Side, theirs: _Side, frame: int, coarse: Masks) -> Masks:
    """The reference alone sets the resolution: a fine prediction makes a coarse truth no better known."""
    truth, (height, width) = theirs.as_drawn(frame), region.grid_shape
    if truth is None or (shape := (max(truth.shape[0], height), max(truth.shape[1], width))) == (height, width):
        return coarse
    to_camera = np.linalg.inv(grid.scaling(region.attrs["camera_shape"], shape))
    motion = grid.scaling(region.grid_shape, shape) @ region["to_reference"][frame] @ to_camera

    def finer(stored: np.ndarray, drawn: np.ndarray | None) -> np.ndarray:
        labelled = grid.coverage(stored == UNLABELLED, shape) == 0
        if drawn is None:
            return to_stored(grid.resize_mask(stored == FIRE, shape), labelled)
        return to_stored(grid.warp_mask(grid.coverage(drawn, shape), motion), labelled)

    return finer(coarse[0], ours.as_drawn(frame)), finer(coarse[1], truth)


def _paired(history: History, region: Region, ours: _Side, theirs: _Side, layers: list[str]) -> Paired:
    frames = np.intersect1d(ours.frames, theirs.frames, assume_unique=True)

    def pair(at: int) -> Pair:
        frame = int(frames[at])
        read, refine = partial(_read, ours, theirs, frame), partial(_refine, region, ours, theirs, frame)
        return Pair(ours.name(frame), theirs.name(frame), read, lambda: region["ir"][frame], refine)

    size = region.attrs.get("pixel_size_m")
    return Paired(
        len(frames),
        pair,
        lambda: [ours.made_from(), theirs.made_from(), region["ir"].checksum, region["elapsed"].checksum],
        region["elapsed"].read()[frames],
        region.grid_shape,
        size and tuple(size),
        bias.reviews(history, region, layers),
        {layer: region.layer(layer).checksum for layer in layers},
    )


def in_store(store: Store, pred: str, ref: str, regions: list[str], by_name: bool) -> Comparison:
    """Each side is a layer or, where no layer has that name, a folder. Raises InputError."""
    known = {name for region in store.regions.values() for name in region.layers}
    folders = [side for side in (pred, ref) if side not in known and (Path(side).is_dir() or os.sep in side)]
    layers = [side for side in (pred, ref) if side not in folders]
    selected = usable = store.select(regions)
    for layer in layers:
        store.with_layer(layer, regions)
        usable = [region for region in usable if layer in region.layers]
    if folders and len(usable) > 1:
        raise InputError(f"Say which region {folders[0]} shows, with --region.")
    if not folders and not by_name:
        raise InputError("--pair-by order is for a folder. Two layers pair by frame.")

    history, frames = History(store), {region.name: region.frames for region in selected}
    comparison = Comparison(unpaired_frames=frames, notes=[] if by_name else [BY_ORDER])
    for region in usable:
        sides = {layer: _layer(history, region, layer) for layer in layers}
        for folder in reversed(folders):
            sides[folder] = _folder(region, folder, None if by_name else next(iter(sides.values()), None))
        paired = comparison.regions[region.name] = _paired(history, region, sides[pred], sides[ref], layers)
        comparison.unpaired_frames[region.name] -= paired.count
    scored = [region for region in usable if comparison.regions[region.name].count]
    comparison.warnings = bias.warnings(history, scored, layers)
    if lacking := [region.name for region in selected if region.name not in comparison.regions]:
        comparison.notes.append(f"Regions that lack one of the layers are not scored: {', '.join(lacking)}.")
    return comparison
