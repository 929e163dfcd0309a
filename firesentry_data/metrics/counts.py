"""Confusion counts of fire masks, and the scores of the paper's equations 5 to 8. An undefined score is None."""

from dataclasses import astuple, dataclass

import numpy as np

from firesentry_data.spec.store import FIRE, UNLABELLED


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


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
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def accuracy(self) -> float | None:
        return ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    @property
    def iou(self) -> float | None:
        """Of the fire class."""
        return ratio(self.tp, self.tp + self.fp + self.fn)

    @property
    def miou(self) -> float | None:
        """The mean of the fire's IoU and the background's, undefined when either is."""
        fire, background = self.iou, ratio(self.tn, self.tn + self.fp + self.fn)
        return None if fire is None or background is None else (fire + background) / 2

    @property
    def commission(self) -> float | None:
        return ratio(self.fp, self.tp + self.fp)

    @property
    def omission(self) -> float | None:
        return ratio(self.fn, self.tp + self.fn)

    @property
    def false_positive_rate(self) -> float | None:
        return ratio(self.fp, self.fp + self.tn)


def count(prediction: np.ndarray, reference: np.ndarray) -> Counts:
    """Compare one frame's masks, each boolean or stored (0, 1, 255). Only pixels labelled in both count."""
    labelled = prediction.size
    if prediction.dtype != bool or reference.dtype != bool:
        both = (prediction != UNLABELLED) & (reference != UNLABELLED)
        prediction, reference = (prediction == FIRE) & both, (reference == FIRE) & both
        labelled = int(np.count_nonzero(both))
    if not labelled:
        return Counts(frames_left_out=1)
    tp, predicted, true = (int(np.count_nonzero(mask)) for mask in (prediction & reference, prediction, reference))
    return Counts(1, tp, predicted - tp, true - tp, labelled - predicted - true + tp, 0, prediction.size - labelled)
