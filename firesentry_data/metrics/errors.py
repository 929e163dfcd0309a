"""Squared error of pictures and of probabilities."""

import math
from dataclasses import dataclass

import numpy as np

from firesentry_data.metrics.counts import ratio


@dataclass(frozen=True)
class SquaredError:
    """Pooled over values that range from 0 to 1. Add them with `+`."""

    total: float = 0.0
    values: int = 0

    def __add__(self, other: "SquaredError") -> "SquaredError":
        return SquaredError(self.total + other.total, self.values + other.values)

    @property
    def mean(self) -> float | None:
        return ratio(self.total, self.values)

    @property
    def psnr(self) -> float | None:
        """In dB, from the pooled mean. Undefined for a perfect prediction."""
        return -10 * math.log10(self.mean) if self.mean else None


def squared_error(prediction: np.ndarray, target: np.ndarray, valid: np.ndarray, peak: float = 1.0) -> SquaredError:
    """Over the pixels where `valid`, which lacks any trailing band axis; `peak` is the value that counts as 1."""
    squares = np.square(np.subtract(prediction, target, dtype=np.float32)).reshape(valid.size, -1)
    total = squares.sum(where=valid.reshape(-1, 1), dtype=np.float64)
    return SquaredError(float(total) / peak**2, int(np.count_nonzero(valid)) * squares.shape[1])
