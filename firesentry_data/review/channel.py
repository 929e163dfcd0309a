"""How a task gets to a person and their work comes back: through a CVAT server, or through files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from zipfile import ZipFile

import cv2
import numpy as np

from firesentry_data.review.events import Planned
from firesentry_data.review.shapes import Drawing
from firesentry_data.spec.review_options import BACKGROUND_LABEL, FIRE_COLOUR, FIRE_LABEL

LABELS = [{"name": FIRE_LABEL, "color": FIRE_COLOUR}, {"name": BACKGROUND_LABEL, "color": "#000000"}]


@dataclass(frozen=True)
class Picture:
    name: str
    infrared: np.ndarray
    context: tuple[str, np.ndarray] | None = None
    """The stem and pixels of the visible picture."""


@dataclass(frozen=True)
class Parcel:
    """A task's contents, made only when they are asked for."""

    plan: Planned
    pictures: Callable[[], Iterator[Picture]]
    masks: Callable[[], Iterator[tuple[str, np.ndarray]]]

    def write_pictures(self, path: Path) -> None:
        """One archive, since that is what keeps CVAT's layout of context images."""
        with ZipFile(path, "w") as archive:
            for picture in self.pictures():
                archive.writestr(picture.name, encoded(picture.infrared, ".png"))
                if picture.context:
                    stem, visible = picture.context
                    folder = picture.name.replace(".", "_")
                    archive.writestr(f"related_images/{folder}/{stem}.jpg", encoded(visible, ".jpg"))


def encoded(rgb: np.ndarray, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


@dataclass(frozen=True)
class Remark:
    """What someone said about one picture."""

    name: str
    text: str
    where: Sequence[float] = ()


@dataclass(frozen=True)
class Work:
    """One job as it stands. Pictures go by their file names."""

    names: list[str]
    completed: bool
    assignee: str | None = None
    drawings: dict[str, Drawing] | None = None
    """Without those that were deleted. None when only remarks came back."""
    remarks: list[Remark] = field(default_factory=list)
    """Those that the task's person is known to have made, oldest first."""
    notes: list[str] = field(default_factory=list)


class Channel(Protocol):
    """Each method can be repeated without harm. InputError concerns one task, and any other error all of them."""

    def reaches(self, person: str) -> bool:
        """False once their account is gone."""

    def send(self, parcel: Parcel, reasons: list[Remark]) -> str:
        """Make the task, or finish making it, and return its address."""

    def tell(self, plan: Planned, address: str, reasons: list[Remark]) -> None:
        """Show these reasons for rework, unless they are shown already."""

    def collect(self, plan: Planned, address: str) -> list[Work] | None:
        """None when the task has been deleted."""
