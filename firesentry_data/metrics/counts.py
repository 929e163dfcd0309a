"""Confusion counts of fire masks, and the scores of the paper's equations 5 to 8. An undefined score is None."""

import math
import operator
from dataclasses import dataclass

import numpy as np

from firesentry_data.metrics.intervals import divide
from firesentry_data.spec.store import FIRE, UNLABELLED

SCORES = ("accuracy", "miou", "commission", "omission", "iou", "false_positive_rate")


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def scores(cells: np.ndarray) -> np.ndarray:
    """From (..., 4) counts of TP, FP, FN and TN to (..., 6) `SCORES`, which are NaN where undefined."""
    tp, fp, fn, tn = np.moveaxis(cells, -1, 0)
    fire, background = divide(tp, tp + fp + fn), divide(tn, tn + fp + fn)
    accuracy, commission, omission = divide(tp + tn, tp + fp + fn + tn), divide(fp, tp + fp), divide(fn, tp + fn)
    return np.stack([accuracy, (fire + background) / 2, commission, omission, fire, divide(fp, fp + tn)], -1)


@dataclass(frozen=True)
class Counts:
    """Pixels pooled over frames. Add them with `+`, or `sum(counts, Counts())`."""

    frames: int = 0
    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0
    frames_left_out: int = 0
    """Frames in which no pixel is labelled on both sides."""
    pixels_left_out: int = 0
    """Pixels of the counted frames that one side or both leave unlabelled."""

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(operator.add, vars(self).values(), vars(other).values()))

    @property
    def cells(self) -> tuple[int, int, int, int]:
        return self.tp, self.fp, self.fn, self.tn

    def _score(self, name: str) -> float | None:
        return defined(scores(np.array(self.cells))[SCORES.index(name)])

    @property
    def accuracy(self) -> float | None:
        return self._score("accuracy")

    @property
    def iou(self) -> float | None:
        """Of the fire class."""
        return self._score("iou")

    @property
    def miou(self) -> float | None:
        """The mean of the fire's IoU and the background's, undefined when either is."""
        return self._score("miou")

    @property
    def commission(self) -> float | None:
        return self._score("commission")

    @property
    def omission(self) -> float | None:
        return self._score("omission")

    @property
    def false_positive_rate(self) -> float | None:
        return self._score("false_positive_rate")


def compared(prediction: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each side's fire within the pixels that both label, and those pixels. Masks are boolean or stored (0, 1, 255)."""
    if prediction.dtype == reference.dtype == bool:
        return prediction, reference, np.ones(prediction.shape, bool)
    both = (prediction != UNLABELLED) & (reference != UNLABELLED)
    return (prediction == FIRE) & both, (reference == FIRE) & both, both


def count(prediction: np.ndarray, reference: np.ndarray) -> Counts:
    """Compare one frame's masks, each boolean or stored (0, 1, 255). Only pixels labelled in both count."""
    ours, theirs, both = compared(prediction, reference)
    tp, predicted, true, labelled = (int(np.count_nonzero(mask)) for mask in (ours & theirs, ours, theirs, both))
    if not labelled:
        return Counts(frames_left_out=1)
    return Counts(1, tp, predicted - tp, true - tp, labelled - predicted - true + tp, 0, both.size - labelled)
