"""The JSON document of `qa-report`. An undefined value is null."""

from typing import Literal

from firesentry_data.spec.documents import Document
from firesentry_data.spec.errors import FireSentryError
from firesentry_data.spec.review import ReviewSummary

Unit = Literal["m", "px"]
Interval = tuple[float, float] | None
"""95%, from a bootstrap over blocks of time. Null when the footage is too short for one."""


class Rates(Document):
    """The paper's equations 5 to 8, and FP / (FP + TN)."""

    accuracy: float | None
    miou: float | None
    commission: float | None
    omission: float | None
    iou: float | None
    """Of the fire alone."""
    false_positive_rate: float | None


class FrameMean(Rates):
    """Each score's mean over the frames in which it is defined."""

    frames: dict[str, int]
    """How many frames that is, by score."""
    intervals: dict[str, Interval]


class Match(Document):
    """Agreement within a tolerance, pooled over frames."""

    precision: float | None
    """The share of the prediction that is near the reference."""
    recall: float | None
    """The share of the reference that is near the prediction."""
    f1: float | None
    f1_interval: Interval
    predicted: int
    """How many pixels or points the prediction has."""
    reference: int


class Tolerant(Document):
    """The scores at one tolerance. All are null when it is under a pixel, or when the pixel's size is unknown."""

    tolerance: float
    unit: Unit
    fire_line: Match | None = None
    fire_point: Match | None = None
    area: Match | None = None
    equation_24: float | None = None
    """The share of the dilated reference that is predicted. A perfect mask scores under 1, and an all-fire mask 1."""


class Scores(Rates):
    """The scores at this level come from pixel counts pooled over frames."""

    frames: int
    tp: int
    fp: int
    fn: int
    tn: int
    frames_left_out: int
    """Frames with no pixel labelled on both sides. `overall` includes the regions that lack one side altogether."""
    pixels_left_out: int
    """Pixels of the counted frames that are unlabelled or out of view on either side."""
    intervals: dict[str, Interval]
    per_frame_mean: FrameMean
    tolerances: list[Tolerant]


class Stretch(Rates):
    """Scores pooled over the frames from `first` to `last`."""

    first: str
    last: str
    frames: int


class WorstFrame(Document):
    name: str
    iou: float
    fp: int
    fn: int


class RegionScores(Scores):
    pixel_size_m: tuple[float, float] | None
    """Of the counted pixels, along x and y."""
    over_time: list[Stretch]
    worst_frames: list[WorstFrame]
    """In turn the frame with the most wrong pixels and the one with the lowest fire IoU, passing over neighbours."""
    reviews: dict[str, ReviewSummary]
    """By layer, for each side that came through review."""
    checksums: dict[str, str]
    """By layer, its `checksum` attribute when it was scored. A folder has none."""


class Check(Document):
    """A pooled score held to a threshold, which an undefined score does not meet."""

    region: str | None
    """Null for `overall`."""
    score: str
    bound: Literal["min", "max"]
    threshold: float
    value: float | None
    passed: bool


class QaReport(Document):
    """How well predicted masks agree with reference masks."""

    pred: str
    ref: str
    job: str | None = None
    """With `--out`, a fingerprint of the masks and settings, by which a rerun finds the work done."""
    regions: dict[str, RegionScores]
    overall: Scores
    mean_of_regions: Rates
    """The last row of the paper's Table 4: the regions' pooled scores, averaged without weights."""
    checks: list[Check]
    warnings: list[str]
    """Reasons why the scores may mislead."""
    notes: list[str]


class ThresholdError(FireSentryError):
    """A score missed its threshold. The report is complete all the same, and its files are written."""

    def __init__(self, message: str, report: QaReport) -> None:
        super().__init__(message)
        self.report = report
