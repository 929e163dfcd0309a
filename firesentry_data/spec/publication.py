"""What `publish` returns, and writes as `card.json`. The dataset card and the Croissant file are made from it."""

import datetime
from pathlib import Path

from firesentry_data.spec.documents import Document
from firesentry_data.spec.model import Part, Split
from firesentry_data.spec.qa import Interval
from firesentry_data.spec.review import ReviewSummary
from firesentry_data.spec.summaries import RegionInfo

STORE_FOLDER, FRAMES_FOLDER = "dataset.zarr", "frames"
README, CROISSANT, FACTS, CHECKSUMS = "README.md", "croissant.json", "card.json", "SHA256SUMS"

LICENSES = {
    "Apache-2.0": "apache-2.0",
    "CC0-1.0": "cc0-1.0",
    **{f"CC-BY{end}-4.0": f"cc-by{end.lower()}-4.0" for end in ("", "-SA", "-ND", "-NC", "-NC-SA", "-NC-ND")},
    "CDLA-Permissive-2.0": "cdla-permissive-2.0",
    "MIT": "mit",
    "ODbL-1.0": "odbl",
    "ODC-By-1.0": "odc-by",
}
"""SPDX's names for the usual licences of data, and Hugging Face's."""


def frames_file(part: Part) -> str:
    return f"{FRAMES_FOLDER}/{part}.csv"


class Credits(Document):
    """As the publisher gave them."""

    title: str
    description: str | None
    license: str | None
    creators: list[str]
    organizations: list[str]
    citation: str | None
    url: str | None
    version: str | None
    date: datetime.date | None


class Labels(Document):
    """Those frames of one region's layer that were labelled in one way."""

    layer: str
    region: str
    frames: int
    origin: str
    approved: bool
    review: ReviewSummary | None
    """Null unless the ledger accepts as many frames as the layer holds."""


class Agreement(Document):
    """A QA report's pooled scores, of layers that have not changed since. A side that was a folder is null."""

    pred: str | None
    ref: str | None
    region: str | None
    """Null for all of the report's regions together."""
    frames: int
    iou: float | None
    iou_interval: Interval
    miou: float | None
    accuracy: float | None
    commission: float | None
    omission: float | None
    warnings: list[str]


class Card(Document):
    credits: Credits
    regions: dict[str, RegionInfo]
    splits: dict[str, Split]
    split_frames: dict[Part, int]
    """Only the parts that have any."""
    labels: list[Labels]
    agreement: list[Agreement]
    variables: dict[str, tuple[str, str, str]]
    """Each one's dimensions, meaning and units."""
    footage: dict[str, str]
    """By region, how its frames were made."""
    coordinates_withheld: bool
    job: str


class Published(Document):
    folder: Path
    card: Card
    already_done: bool
    notes: list[str]
