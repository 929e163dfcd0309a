"""From each frame's statistics to the scores of the report."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import cycle, islice, pairwise
from typing import Any

import numpy as np

from firesentry_data.metrics.counts import SCORES, Counts, defined, scores
from firesentry_data.metrics.intervals import Interval, block_intervals, divide
from firesentry_data.metrics.tolerance import tolerant_scores
from firesentry_data.spec.qa import FrameMean, Match, Rates, Scores, Stretch, Tolerant, Unit, WorstFrame
from firesentry_data.steps.comparing.measuring import Measured

_NEIGHBOURS = 0.05
"""The share of a region's frames on each side of a worst frame that are taken to show the same fault."""

_Bootstrap = Callable[[np.ndarray, Callable[[np.ndarray], np.ndarray]], list[Interval | None]]


def _named(values: np.ndarray) -> dict[str, Any]:
    return dict(zip(SCORES, map(defined, values), strict=True))


def _sums_and_counts(values: np.ndarray) -> np.ndarray:
    """(rows, 2, scores), which add up to a mean that passes over undefined scores."""
    return np.stack([np.nan_to_num(values), ~np.isnan(values)], 1)


def _mean(totals: np.ndarray) -> np.ndarray:
    return divide(totals[..., 0, :], totals[..., 1, :])


def mean_of(regions: Sequence[Measured]) -> Rates:
    pooled = scores(np.array([region.total.cells for region in regions]))
    return Rates(**_named(_mean(_sums_and_counts(pooled).sum(0))))


def _per_frame_mean(regions: Sequence[Measured], bootstrap: _Bootstrap) -> FrameMean:
    each = np.concatenate([np.add.reduceat(_sums_and_counts(scores(one.cells)), one.blocks) for one in regions])
    return FrameMean(
        **_named(_mean(each.sum(0))),
        frames=_named(each.sum(0)[1]),
        intervals=dict(zip(SCORES, bootstrap(each, _mean), strict=True)),
    )


def _match(tallies: np.ndarray, bootstrap: _Bootstrap) -> Match:
    total = tallies.sum(0)
    precision, recall, f1 = map(defined, tolerant_scores(total))
    (interval,) = bootstrap(tallies, lambda totals: tolerant_scores(totals)[:, 2])
    if interval and interval[0] == interval[1]:
        interval = None  # no hit among a few points, or no miss, does not make the score certain
    return Match(
        precision=precision, recall=recall, f1=f1, f1_interval=interval, predicted=total[0], reference=total[2]
    )


def _tolerant(
    tolerance: float, unit: Unit, tallies: np.ndarray, dilated: np.ndarray, bootstrap: _Bootstrap
) -> Tolerant:
    if not len(dilated) or np.isnan(dilated).any():
        return Tolerant(tolerance=tolerance, unit=unit)
    line, point, area = (_match(each, bootstrap) for each in tallies.swapaxes(0, 1))
    literal = defined(divide(tallies[:, 2, 1].sum(), dilated.sum()).item())
    return Tolerant(tolerance=tolerance, unit=unit, fire_line=line, fire_point=point, area=area, equation_24=literal)


def pooled(regions: Sequence[Measured], unpaired_frames: int, tolerances: Sequence[float], unit: Unit) -> Scores:
    """The scores of one region, or of several together."""
    cells = np.concatenate([np.add.reduceat(region.cells, region.blocks) for region in regions])
    tallies = np.concatenate([region.tallies for region in regions])
    dilated = np.concatenate([region.dilated for region in regions])
    strata = [str(index) for index, region in enumerate(regions) for _ in region.blocks]

    def bootstrap(statistics: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> list[Interval | None]:
        # Each item is a whole block already, and so few items are not joined further.
        return block_intervals(statistics, score, np.arange(len(strata)), strata, shortest_block=0)

    return Scores(
        **asdict(sum((region.total for region in regions), Counts(frames_left_out=unpaired_frames))),
        **_named(scores(cells.sum(0))),
        intervals=dict(zip(SCORES, bootstrap(cells, scores), strict=True)),
        per_frame_mean=_per_frame_mean(regions, bootstrap),
        tolerances=[
            _tolerant(each, unit, tallies[:, i], dilated[:, i], bootstrap) for i, each in enumerate(tolerances)
        ],
    )


def over_time(region: Measured) -> list[Stretch]:
    """The blocks of the bootstrap, one by one."""
    cuts = [*region.blocks, len(region.cells)]
    return [
        Stretch(
            **_named(scores(region.cells[start:stop].sum(0))),
            first=region.pair(start).name,
            last=region.pair(stop - 1).name,
            frames=stop - start,
        )
        for start, stop in pairwise(cuts)
    ]


def worst_frames(region: Measured, most: int) -> dict[int, WorstFrame]:
    """By row. Wrong pixels and fire IoU choose in turn, since the first favours large fires and the second small."""
    wrong, iou = region.cells[:, 1:3].sum(1), scores(region.cells)[:, SCORES.index("iou")]
    eligible, reach, found = wrong > 0, int(_NEIGHBOURS * len(wrong)), {}
    for ranking in islice(cycle([np.argsort(-wrong, kind="stable"), np.lexsort((-wrong, iou))]), most):
        for row in ranking[eligible[ranking]][:1].tolist():
            eligible[max(0, row - reach) : row + reach + 1] = False
            _, fp, fn, _ = region.cells[row].tolist()
            found[row] = WorstFrame(name=region.pair(row).name, iou=iou[row], fp=fp, fn=fn)
    return found
