"""What `qa-report` compares, and how two folders are lined up for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from firesentry_data.footage import masks, names
from firesentry_data.geometry.grid import Shape
from firesentry_data.metrics.tolerance import Pixel
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.review import ReviewSummary
from firesentry_data.store.dataset import listing

BY_ORDER = "Masks were paired in natural order, not by name."

Masks = tuple[np.ndarray, np.ndarray]
"""The prediction and the reference, each boolean or stored."""


@dataclass(frozen=True)
class Pair:
    """One frame's masks, read on demand."""

    name: str
    ref_name: str
    read: Callable[[], Masks]
    picture: Callable[[], np.ndarray | None] = lambda: None
    refine: Callable[[Masks], Masks] = lambda masks: masks
    """From what `read` gave to the same view at the resolution that the reference was drawn in."""


@dataclass(frozen=True)
class Paired:
    """One region's pairs, in order of time, each made when it is asked for. Only a store knows the last five."""

    count: int
    pair: Callable[[int], Pair]
    made_from: Callable[[], object]
    """All that the pairs come from, for a fingerprint."""
    elapsed_s: np.ndarray | None = None
    grid_shape: Shape | None = None
    pixel_size_m: Pixel | None = None
    reviews: dict[str, ReviewSummary] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)


@dataclass
class Comparison:
    regions: dict[str, Paired] = field(default_factory=dict)
    unpaired_frames: dict[str, int] = field(default_factory=dict)
    """By region, including the regions that lack one side."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def made_from(self) -> object:
        """All of it, for a fingerprint. That reads every file of a folder."""
        regions = [
            [name, region.made_from(), {layer: each.model_dump() for layer, each in region.reviews.items()}]
            for name, region in self.regions.items()
        ]
        return [regions, self.unpaired_frames, self.warnings, self.notes]


def _read_both(ours: Path, theirs: Path) -> Masks:
    left, right = masks.read_mask(ours), masks.read_mask(theirs)
    if left.shape != right.shape:
        raise InputError(
            f"{ours} is {left.shape[1]}×{left.shape[0]} and {theirs} is {right.shape[1]}×{right.shape[0]}. "
            "Masks that are compared must be of one size."
        )
    return left, right


def _of_files(ours: list[Path], theirs: list[Path]) -> Paired:
    def pair(at: int) -> Pair:
        return Pair(ours[at].name, theirs[at].name, partial(_read_both, ours[at], theirs[at]))

    return Paired(len(ours), pair, lambda: [masks.fingerprint(ours), masks.fingerprint(theirs)])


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
    if bool(ours) != bool(theirs) or (not regions and ours.keys() != theirs.keys()):
        raise InputError(
            f"The sub-folders, which stand for regions, differ: {pred} has {', '.join(ours) or 'none'} and {ref} has "
            f"{', '.join(theirs) or 'none'}. Name the folders that hold the masks, or choose with --region."
        )
    if not ours:
        left, right = pred.resolve(), ref.resolve()
        name = regions[0] if regions else (left.parent.name if left.parent == right.parent else "") or right.name
        ours, theirs = {name: pred}, {name: ref}
    for folder, found in ((pred, ours), (ref, theirs)):
        if unknown := set(regions) - found.keys():
            raise InputError(f"{folder} has no region {min(unknown)!r}. {listing('regions', list(found))}")
    comparison = Comparison(notes=[] if by_name else [BY_ORDER])
    for name in regions or ours:
        comparison.regions[name] = _of_files(*masks.pair_files(ours[name], theirs[name], by_name))
    return comparison
