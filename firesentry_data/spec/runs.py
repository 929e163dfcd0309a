"""What a run of a recipe did."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, computed_field

from firesentry_data.spec.documents import Document

Status = Literal["to do", "done", "up to date", "kept", "failed", "skipped"]


class JobReport(Document):
    step: int
    """Counted from 1."""
    name: str
    subject: str
    """The job's region, or else what it reads or makes."""
    status: Status
    """A dry run's jobs are "to do". A product that was changed outside the recipe is "kept"."""
    note: str = ""
    seconds: float | None = None
    result: Any = Field(default=None, exclude=True)
    """What the step's function returned, if it was called."""


class RunReport(Document):
    out: Path
    dry_run: bool
    jobs: list[JobReport]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not any(job.status in ("failed", "skipped") for job in self.jobs)
