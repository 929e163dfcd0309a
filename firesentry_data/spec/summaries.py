"""What the steps return."""

from datetime import datetime
from pathlib import Path

from firesentry_data.spec.documents import Document
from firesentry_data.spec.options import Meaning


class LayerInfo(Document):
    meaning: Meaning
    causal: bool
    labelled_frames: int


class RegionInfo(Document):
    frames: int
    width: int
    height: int
    duration_s: float
    interval_s: float | None
    start: datetime | None
    runs: int
    flagged_frames: dict[str, int]
    palette: str
    stabilized: bool
    layers: dict[str, LayerInfo]
    variables: list[str]


class StoreInfo(Document):
    format_version: int
    frames: int
    regions: dict[str, RegionInfo]


class Verification(Document):
    chunks: int
    problems: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems


class Labelled(Document):
    """The frames of one region that a step was to label."""

    region: str
    layer: str
    frames: int
    already_done: bool


class Forecasted(Document):
    """Where a forecast was written, and what it is of."""

    path: Path
    animation: Path
    region: str
    at: int
    lead_s: list[float]
    fire_pixels: list[int]
    """The size of the forecast mask at each lead."""
