"""What the ledger records. Nothing here knows of CVAT. A field that ends in `mask` holds the hash of a kept mask."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from firesentry_data.spec.documents import Document
from firesentry_data.spec.options import Meaning
from firesentry_data.spec.review import Picking, TaskKind

FileName = Annotated[str, Field(pattern=r"^\w[^/\\:]*$")]
"""A ledger may come from someone else, and must not lead a task's folder or archive astray."""


@dataclass(frozen=True, slots=True)
class FrameId:
    """A frame by where it was filmed, which stays true when its number in the store changes."""

    region: str
    source: str
    fingerprint: str
    """Of the source file, since two cards may hold files of one name."""
    time_ms: int
    """Within that file."""


class Settings(Document):
    """In force until the next one."""

    event: Literal["settings"] = "settings"
    approvals: int
    meaning: Meaning
    annotators: list[str]
    reviewers: list[str]
    server: str | None = None
    org: str | None = None
    footage: list[str] = Field(default=[])
    """Where the camera's files were last found, relative to the store."""

    @property
    def alone(self) -> bool:
        """Whether one person works alone, whose second look is then the one approval."""
        return self.approvals == 1 and len({*self.annotators, *self.reviewers}) == 1


class Picked(Document):
    """A frame enters the review, and with it the picture that all its masks are drawn on."""

    event: Literal["picked"] = "picked"
    frame: FrameId
    number: int
    """In the store at the time."""
    annotator: str
    picked_by: Picking
    size: tuple[int, int]
    to_camera: list[list[float]]
    """The homography from the picture's pixel centres to the camera's."""
    layer: str | None = None
    start_mask: str | None = None
    """The pre-annotation, on the picture."""
    grid_mask: str | None = None
    """The same as `layer` had it."""
    grid: str | None = None
    """Identifies the grid that `grid_mask` lies on."""


@dataclass(frozen=True, slots=True)
class Item:
    frame: FrameId
    name: FileName
    """The picture's file name."""
    mask: str | None


class Planned(Document):
    """A task is due. It is recorded before it is sent, so that a send that fails can be taken up again."""

    event: Literal["planned"] = "planned"
    task: FileName
    kind: TaskKind
    person: str
    items: list[Item]


class Sent(Document):
    event: Literal["sent"] = "sent"
    task: str
    address: str


class Withdrawn(Document):
    """A task was deleted, or can no longer be sent. What it left undone is planned again."""

    event: Literal["withdrawn"] = "withdrawn"
    task: str


class Drafted(Document):
    """Unfinished work, from which a replacement task would start."""

    event: Literal["drafted"] = "drafted"
    frame: FrameId
    mask: str


class Finished(Document):
    """A mask is frozen. `annotators` is empty when it is a layer's, taken as it was."""

    event: Literal["finished"] = "finished"
    frame: FrameId
    mask: str
    annotators: list[str]
    task: str | None = None


class Dropped(Document):
    """The annotator deleted the frame."""

    event: Literal["dropped"] = "dropped"
    frame: FrameId


class Verdict(Document):
    event: Literal["verdict"] = "verdict"
    frame: FrameId
    mask: str
    reviewer: str
    approved: bool
    reason: str = ""
    where: list[float] = Field(default=[])
    """x, y, x, y... of the spot that the reason is about."""
    edited_mask: str | None = None
    """What the reviewer changed it to."""
    task: str | None = None


class Pointed(Document):
    """All of one person's points on a frame, for SAM2."""

    event: Literal["pointed"] = "pointed"
    frame: FrameId
    person: str
    points: list[tuple[float, float, bool, int]]
    """x and y with pixel centres at whole numbers, whether it is on the fire, and its object."""
    task: str | None = None


Event = Settings | Picked | Planned | Sent | Withdrawn | Drafted | Finished | Dropped | Verdict | Pointed
EVENT = TypeAdapter[Event](Annotated[Event, Field(discriminator="event")])
