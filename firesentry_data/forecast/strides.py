"""How a model's step in seconds becomes a whole number of a region's frames."""

import math
from collections.abc import Sequence

import numpy as np

from firesentry_data.spec.errors import InputError
from firesentry_data.store.dataset import Region

_GAP = 1.75  # usual intervals; frames further apart have lost one between them
_EXACT = 0.01  # of a step; 29.97 frames a second pass for 30
_SLACK = 0.1  # of a frame; regions whose cameras differ a little can share a model


def gaps(region: Region) -> np.ndarray:
    """For each frame but the last, whether a frame is missing after it."""
    return np.diff(region["elapsed"].read()) > _GAP * (region.interval_s or 0)


def _interval_s(region: Region) -> float | None:
    """The mean, as the median is off by part of a camera's frame wherever its rate is no multiple of the store's."""
    intervals = np.diff(region["elapsed"].read())[~gaps(region)]
    return float(intervals.mean()) if intervals.any() else None


def _stride(region: Region, step_s: float, slack: float) -> int | None:
    ratio = step_s / (_interval_s(region) or step_s)
    return round(ratio) or None if abs(ratio - round(ratio)) <= max(slack, _EXACT * ratio) else None


def _misfit(region: Region, step_s: float) -> InputError:
    interval_s = _interval_s(region) or step_s
    nearest = sorted({max(1, whole(step_s / interval_s)) * interval_s for whole in (math.floor, math.ceil)})
    return InputError(
        f"Region {region.name} has a frame every {interval_s:.4g} s, which does not make steps of {step_s:g} s. "
        f"Use --step {' or '.join(f'{each:.4g}' for each in nearest)}, or ingest it with --fps {1 / step_s:.3g}."
    )


def stride(region: Region, step_s: float) -> int:
    """How many of the region's frames make one step of a model. Raises InputError when no whole number does."""
    if (frames := _stride(region, step_s, _SLACK)) is None:
        raise _misfit(region, step_s)
    return frames


def choose_step_s(regions: Sequence[Region], asked_s: float | None) -> float:
    """By default the longest interval of any region. Raises InputError if no region has the step that is asked for."""
    if asked_s and not any(_stride(region, asked_s, 0) for region in regions):
        raise _misfit(regions[0], asked_s)
    return asked_s or max(round(_interval_s(region) or 0, 3) for region in regions) or 1.0
