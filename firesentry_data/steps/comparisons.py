"""Lining up the masks that `qa-report` compares: two layers, two folders, or one of each."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from firesentry_data.footage import masks, names
from firesentry_data.spec.errors import InputError
from firesentry_data.steps.masks import files_within, onto_grid
from firesentry_data.store.dataset import Region, Store, listing
from firesentry_data.store.layers import labelled_frames


@dataclass(frozen=True)
class Pair:
    """One frame's predicted and reference masks, read on demand."""

    name: str
    read: Callable[[], tuple[np.ndarray, np.ndarray]]
    picture: Callable[[], np.ndarray | None] = lambda: None


@dataclass
class Comparison:
    pairs: dict[str, list[Pair]] = field(default_factory=dict)
    unpaired_frames: dict[str, int] = field(default_factory=dict)
    """By region, including the regions that have no pair at all."""
    notes: list[str] = field(default_factory=list)


def _read_both(ours: Path, theirs: Path) -> tuple[np.ndarray, np.ndarray]:
    left, right = masks.read_mask(ours), masks.read_mask(theirs)
    if left.shape != right.shape:
        raise InputError(
            f"{ours} is {left.shape[1]}×{left.shape[0]} and {theirs} is {right.shape[1]}×{right.shape[0]}. "
            "Masks that are compared must be of one size."
        )
    return left, right


def _region_folders(folder: Path) -> dict[str, Path]:
    """Its sub-folders, when it has those in place of masks."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of masks. To compare layers, name their store first.")
    if names.files(folder, names.IMAGE_SUFFIXES):
        return {}
    return {path.name: path for path in names.children(folder) if path.is_dir()}


def of_folders(pred: Path, ref: Path, regions: list[str], by_name: bool) -> Comparison:
    """Two folders of masks, or two folders with a sub-folder for each region. Raises InputError."""
    ours, theirs = _region_folders(pred), _region_folders(ref)
    if ours.keys() != theirs.keys():
        raise InputError(f"{pred} and {ref} do not have the same sub-folders: {sorted(ours)} and {sorted(theirs)}.")
    if not ours:
        left, right = pred.resolve(), ref.resolve()
        name = regions[0] if regions else (left.parent.name if left.parent == right.parent else "") or right.name
        ours, theirs = {name: pred}, {name: ref}
    if unknown := set(regions) - ours.keys():
        raise InputError(f"{pred} has no region {min(unknown)!r}. {listing('regions', list(ours))}")
    comparison = Comparison(notes=[] if by_name else ["Masks were paired in natural order, not by name."])
    for name in regions or ours:
        paired = masks.pair_files(ours[name], theirs[name], by_name)
        comparison.pairs[name] = [Pair(left.name, partial(_read_both, left, right)) for left, right in paired]
    return comparison


def in_store(store: Store, pred: str, ref: str, regions: list[str]) -> Comparison:
    """Each side is a layer or, where no layer has that name, a folder of masks named by frame. Raises InputError."""
    known = {name for region in store.regions.values() for name in region.layers}
    folders = {side for side in (pred, ref) if side not in known and (Path(side).is_dir() or os.sep in side)}
    selected = usable = store.select(regions)
    for layer in {pred, ref} - folders:
        store.with_layer(layer, regions)
        usable = [region for region in usable if layer in region.layers]
    if folders and len(usable) > 1:
        raise InputError(f"Say which region {min(folders)} shows, with --region.")

    comparison = Comparison(unpaired_frames={region.name: region.frames for region in selected})
    if lacking := [region.name for region in selected if region.name not in {each.name for each in usable}]:
        comparison.notes.append(f"Regions that lack one of the layers are not scored: {', '.join(lacking)}.")
    for region in usable:
        (our_frames, ours), (their_frames, theirs) = (_side(region, side, side in folders) for side in (pred, ref))
        comparison.pairs[region.name] = [
            Pair(f"frame {frame}", partial(_both, ours, theirs, frame), partial(region["ir"].__getitem__, frame))
            for frame in sorted(our_frames & their_frames)
        ]
        comparison.unpaired_frames[region.name] -= len(comparison.pairs[region.name])
        meanings = [region.layer(side).attrs["meaning"] for side in (pred, ref) if side not in folders]
        if len(set(meanings)) > 1:
            comparison.notes.append(
                f"In region {region.name} the meanings differ: {pred} is {meanings[0]} fire and {ref} is "
                f"{meanings[1]} fire, so ground that has cooled counts as an error."
            )
    return comparison


_Reader = Callable[[int], np.ndarray]


def _both(ours: _Reader, theirs: _Reader, frame: int) -> tuple[np.ndarray, np.ndarray]:
    return ours(frame), theirs(frame)


def _side(region: Region, side: str, is_folder: bool) -> tuple[set[int], _Reader]:
    """The frames that one side labels, and a reader of them."""
    if not is_folder:
        return labelled_frames(region.layer(side)), region.layer(side).__getitem__
    files = files_within(Path(side), region)
    return set(files), lambda frame: onto_grid(region, frame, masks.read_mask(files[frame]))
