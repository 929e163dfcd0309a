"""Which stretches of a region can be learned from or forecast, and how regions are split."""

from dataclasses import dataclass

import numpy as np

from firesentry_data.spec.errors import InputError
from firesentry_data.spec.model import Architecture, Split
from firesentry_data.store.dataset import Region

_STEP_TOLERANCE = 0.1


def split(region: Region) -> Split:
    """8:1:1 by time, so that no frame is in two parts and the test part is the latest."""
    first, second = region.frames * 8 // 10, region.frames * 9 // 10
    return Split(
        train=(0, first), validation=(first, second), test=(second, region.frames), footage=region["ir"].checksum
    )


def stride(region: Region, step_s: float) -> int:
    """How many of the region's frames make one step of a model. Raises InputError when no whole number does."""
    ratio = step_s / (region.interval_s or step_s)
    if abs(ratio - round(ratio)) > _STEP_TOLERANCE * ratio:
        raise InputError(
            f"Region {region.name} has a frame every {region.interval_s:.3g} s, which does not make steps of "
            f"{step_s:.3g} s. Ingest it with --fps {1 / step_s:.3g}, or train a model with another --step."
        )
    return round(ratio)


def unbroken_starts(region: Region, length: int, every: int) -> np.ndarray:
    """The frames from which `length` frames, `every` apart, pass no break and no flagged frame."""
    reach = (length - 1) * every
    runs, flagged = region["run_index"].read(), np.concatenate([[0], np.cumsum(region["flags"].read() != 0)])
    starts = np.arange(max(0, region.frames - reach))
    return starts[(runs[starts] == runs[starts + reach]) & (flagged[starts] == flagged[starts + reach + 1])]


@dataclass(frozen=True)
class Window:
    """Observed frames that end at `now`, and the frames to forecast from them."""

    region: Region
    now: int
    every: int
    architecture: Architecture

    @property
    def past(self) -> range:
        return range(self.now - (self.architecture.observed - 1) * self.every, self.now + 1, self.every)

    @property
    def future(self) -> range:
        return range(self.now + self.every, self.now + self.architecture.leads * self.every + 1, self.every)


def windows(region: Region, part: tuple[int, int], step_s: float, architecture: Architecture) -> list[Window]:
    """Every window that lies wholly in frames [start, stop) of a region."""
    every, length = stride(region, step_s), architecture.observed + architecture.leads
    starts = unbroken_starts(region, length, every)
    starts = starts[(starts >= part[0]) & (starts + (length - 1) * every < part[1])]
    return [Window(region, int(start) + (architecture.observed - 1) * every, every, architecture) for start in starts]


def window_at(region: Region, now: int, step_s: float, architecture: Architecture) -> Window:
    """The window for a forecast from frame `now`. Raises InputError unless enough unbroken frames lead up to it."""
    if not 0 <= now < region.frames:
        raise InputError(f"--at {now} is outside region {region.name}, whose frames are 0 to {region.frames - 1}.")
    every = stride(region, step_s)
    reach = (architecture.observed - 1) * every
    possible = unbroken_starts(region, architecture.observed, every) + reach
    if now not in possible:
        fix = f"The nearest that has is {possible[np.abs(possible - now).argmin()]}." if len(possible) else "None has."
        raise InputError(
            f"Frame {now} of region {region.name} does not have {reach} frames before it without a break or a "
            f"flagged frame, as a forecast needs. {fix}"
        )
    return Window(region, now, every, architecture)
