"""The prompts file: where a person says the fire is."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from firesentry_data.spec.documents import Document, read_document

MAX_POINTS = 1000

Label = Annotated[
    Literal[0, 1], BeforeValidator(lambda label: int(label) if label in (False, True, "0", "1") else label)
]


class Anchor(Document):
    """Where a saved prompt was filmed, by which it finds its frame and its ground after a new `ingest`."""

    source: str
    time_ms: int
    """Within that file."""
    fingerprint: str
    """Of that file."""
    to_grid: tuple[float, ...] = Field(min_length=9, max_length=9)
    """The frame's `to_reference` at the time, row by row."""
    seals: str
    """Hashes of the frame, each point and the box as they were saved. A value without one is taken as typed."""


class Prompt(Document):
    """Clicks, a box or a mask for one object on one frame, in the store's pixels.

    (0, 0) is the centre of the top-left pixel; x runs right and y down.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    region: str
    frame: int = Field(ge=0)
    object: int = Field(default=1, ge=0)
    """Prompts with one number describe one fire. Give a separate fire its own number."""
    points: list[tuple[float, float]] = Field(default=[], max_length=MAX_POINTS)
    labels: list[Label] | None = None
    """One for each point: 1 on the fire, 0 off it. All 1 when left out."""
    box: tuple[float, float, float, float] | None = None
    """Left, top, right, bottom."""
    mask: Path | None = None
    """A picture in which all but black is fire, relative to the prompts file."""
    automatic: bool = False
    """Chosen by `annotate`. Its outline counts only where heat bears it out, whereas a person's is taken as given."""
    anchor: Anchor | None = None
    """Added when the prompt is saved beside a store. Never needed in a file of one's own."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.labels is not None and len(self.labels) != len(self.points):
            raise ValueError(f"{len(self.points)} points need as many labels, not {len(self.labels)}")
        if bool(self.points or self.box) == (self.mask is not None):
            raise ValueError("give points, a box or both, or else a mask")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is [left, top, right, bottom], with left < right and top < bottom")
        return self


class Prompts(Document):
    """A prompts file for `firesentry-data annotate`."""

    prompts: list[Prompt]


def _parsed(text: bytes) -> object:
    """Deleting the last prompt's line leaves a comma after the one before."""
    return json.loads(re.sub(rb",(\s*]\s*}\s*)$", rb"\1", text))


def read_prompts(path: Path) -> Prompts:
    """Read a prompts file, and put its folder before the paths of its masks. Raises InputError."""
    prompts = read_document(path, Prompts, "a prompts file", _parsed).prompts
    return Prompts(prompts=[p.model_copy(update={"mask": path.parent / p.mask}) if p.mask else p for p in prompts])


def as_line(prompt: Prompt, folder: Path) -> str:
    """As a prompts file in `folder` holds it. Equal for prompts that say the same."""
    mask = {"mask": Path(os.path.relpath(prompt.mask, folder)).as_posix()} if prompt.mask else {}
    place = {"region": prompt.region, "frame": prompt.frame, "object": prompt.object}
    return json.dumps(place | prompt.model_dump(exclude_defaults=True) | mask, ensure_ascii=False)


def written(prompts: Iterable[Prompt], folder: Path) -> str:
    """The text of a prompts file in `folder`, a line for each prompt and none twice. Empty when there are none."""
    ordered = sorted(prompts, key=lambda prompt: (prompt.region, prompt.frame, prompt.object))
    lines = dict.fromkeys(as_line(prompt, folder) for prompt in ordered)
    return '{"prompts": [\n  ' + ",\n  ".join(lines) + "\n]}\n" if lines else ""
