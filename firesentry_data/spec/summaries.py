"""What the steps return."""

from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from firesentry_data.spec.documents import Document
from firesentry_data.spec.options import Meaning


class LayerInfo(Document):
    meaning: Meaning
    causal: bool
    labelled_frames: int


class PlaceInfo(Document):
    crs: str
    method: str
    pixel_size_m: tuple[float, float]
    residual_m: float | None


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
    reference_frame: int | None
    place: PlaceInfo | None
    visible_frames: int
    sensor_coverage: dict[str, float]
    """For each `em_` variable, the share of frames that have a value."""
    vegetation_coverage: dict[str, float]
    """For each `lv_` variable, the share of the grid that has a value."""
    clips: int
    notes: list[str]
    """What is missing or went wrong, and what to do about it."""
    variables: list[str]


class StoreInfo(Document):
    format_version: int
    frames: int
    regions: dict[str, RegionInfo]
    damaged: dict[str, str] = Field(default_factory=dict)
    """The regions that could not be read, and why. They are in neither `regions` nor `frames`."""


class Ingested(StoreInfo):
    contact_sheets: list[Path]
    ingested: list[str] = Field(default_factory=list)
    """The regions that hold this footage."""


class Inspection(Document):
    """What was understood of one input file. A value that it does not give is null."""

    kind: str
    records: int
    first: dict[str, Any]
    details: dict[str, Any] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)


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


class Annotated(Labelled):
    meaning: Meaning
    last_fire_share: float
    """How much of the last frame is fire."""
    least_confident: list[int]
    """The frames most worth a look."""
    prompts: Path | None
    """The file that holds the automatic prompts."""
