"""Reading one region's masks once, and keeping only additive statistics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from firesentry_data.footage.parallel import threaded_map
from firesentry_data.geometry import grid
from firesentry_data.metrics import tolerance
from firesentry_data.metrics.counts import Counts, compared, count
from firesentry_data.metrics.intervals import SHORTEST_BLOCK_S, block_starts
from firesentry_data.metrics.tolerance import FirePoints, Pixel
from firesentry_data.spec.errors import InputError
from firesentry_data.steps.comparing.pairs import Masks, Pair, Paired

SHORTEST_BLOCK_FILES = 5
"""A folder has no clock, so its blocks are measured in files."""


@dataclass(frozen=True)
class Measured:
    """The frames of one region that have a pixel labelled on both sides. A row is one of those frames."""

    paired: Paired
    positions: np.ndarray
    """Each row's among the pairs."""
    total: Counts
    cells: np.ndarray
    """(rows, 4): TP, FP, FN and TN."""
    blocks: list[int]
    """The first row of each block of time."""
    tallies: np.ndarray
    """(blocks, tolerances, 3, 4), of fire lines, fire points and whole masks. NaN where they cannot be had."""
    dilated: np.ndarray
    """(blocks, tolerances): the size of the dilated reference."""
    finest: Pixel | None
    """The pixel at which tolerances were measured; the largest, if that varied."""

    def pair(self, row: int) -> Pair:
        return self.paired.pair(int(self.positions[row]))

    @property
    def elapsed_s(self) -> np.ndarray | None:
        return None if self.paired.elapsed_s is None else self.paired.elapsed_s[self.positions]


@dataclass(frozen=True)
class _Near:
    """One frame at its finest."""

    fires: Masks
    pixel: Pixel
    line: np.ndarray
    area: np.ndarray
    dilated: np.ndarray


def _near(pair: Pair, masks: Masks, tolerances: Sequence[float], pixel: Pixel) -> _Near:
    ours, theirs, labelled = compared(*pair.refine(masks))
    (height, width), (fine_height, fine_width) = masks[0].shape, ours.shape
    fine = pixel[0] * width / fine_width, pixel[1] * height / fine_height
    return _Near((ours, theirs), fine, *tolerance.mask_tallies(ours, theirs, labelled, tolerances, fine))


def measure(region: Paired, tolerances: Sequence[float], pixel: Pixel | None, step: Callable[[], None]) -> Measured:
    """`pixel` is in the unit of the tolerances, which are skipped without it. `step` is told of each frame done."""

    def one(position: int) -> tuple[Pair, Counts, _Near | None]:
        pair = region.pair(position)
        masks = pair.read()
        counts = count(*masks)
        return pair, counts, _near(pair, masks, tolerances, pixel) if pixel and counts.frames else None

    total, rows, pixels = Counts(), 0, set[Pixel]()
    positions, cells = np.empty(region.count, int), np.empty((region.count, 4), int)
    tallies = np.full((region.count if pixel else 0, len(tolerances), 3, 4), np.nan)
    dilated = np.full(tallies.shape[:2], np.nan)
    points: list[FirePoints] = []
    for position, (pair, counts, near) in enumerate(threaded_map(one, range(region.count))):
        total += counts
        if near:
            tallies[rows, :, 0], tallies[rows, :, 2], dilated[rows] = near.line, near.area, near.dilated
            pixels.add(near.pixel)
            points = points or [FirePoints(fire.shape, near.pixel) for fire in near.fires]
            _follow(points, near.fires, pair, is_one_view=region.grid_shape is not None)
        if counts.frames:
            positions[rows], cells[rows] = position, counts.cells
            rows += 1
        step()

    blocks = _blocks(region, positions[:rows]) if rows else []
    if points:
        tallies[:rows, :, 1] = tolerance.point_tallies(points[0], points[1], tolerances)
        tallies, dilated = np.add.reduceat(tallies[:rows], blocks), np.add.reduceat(dilated[:rows], blocks)
    else:
        tallies, dilated = (np.full((len(blocks), *each.shape[1:]), np.nan) for each in (tallies, dilated))
    finest = max(sorted(pixels), key=max, default=None)
    return Measured(region, positions[:rows], total, cells[:rows], blocks, tallies, dilated, finest)


def _blocks(region: Paired, positions: np.ndarray) -> list[int]:
    if region.elapsed_s is None:
        return block_starts(np.arange(len(positions)), SHORTEST_BLOCK_FILES)
    return block_starts(region.elapsed_s[positions], SHORTEST_BLOCK_S)


def _follow(points: list[FirePoints], fires: Masks, pair: Pair, is_one_view: bool) -> None:
    for side, fire in zip(points, fires, strict=True):
        if fire.shape != side.shape and not is_one_view:
            raise InputError(
                f"{pair.name} is {fire.shape[1]}×{fire.shape[0]} and the masks before it are {side.shape[1]}×"
                f"{side.shape[0]}. Tolerances need masks of one size, so give each size its own sub-folder."
            )
        side.add(fire if fire.shape == side.shape else grid.resize_mask(fire, side.shape))
