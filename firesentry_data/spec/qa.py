"""The JSON document of `qa-report`."""

from firesentry_data.spec.documents import Document


class Scores(Document):
    """From pooled pixel counts, by the paper's equations 5 to 8. An undefined score is null."""

    frames: int
    tp: int
    fp: int
    fn: int
    tn: int
    accuracy: float | None
    iou: float | None
    miou: float | None
    commission: float | None
    omission: float | None
    false_positive_rate: float | None
    frames_left_out: int
    """Frames with no pixel labelled on both sides. `overall` includes the regions that lack one side altogether."""
    pixels_left_out: int
    """Pixels of the counted frames that are unlabelled or out of view on either side."""


class QaReport(Document):
    """How well predicted masks agree with reference masks."""

    pred: str
    ref: str
    regions: dict[str, Scores]
    overall: Scores
    notes: list[str]
