"""What a recipe has done, and so which jobs need no second look.

The steps themselves know when their work is done, so a lost journal costs only the time to ask them.
"""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from firesentry_data.recipes.items import ANY_REGION, Item
from firesentry_data.recipes.jobs import Job
from firesentry_data.recipes.survey import State, Survey
from firesentry_data.spec.documents import read_document
from firesentry_data.store import outputs

JOURNAL = "journal.json"

_INDIFFERENT = ("device", "jobs")


class Entry(BaseModel):
    """A job as it last succeeded."""

    settings: dict[str, Any]
    inputs: dict[str, str | None]
    products: dict[str, State | None] = Field(default_factory=dict)
    """Empty while the job is replacing them, and so after a run that was killed."""
    regions: list[str] = Field(default_factory=list)
    """Those that an ingest has found."""

    def changes_since(self, last: "Entry") -> list[str]:
        """The settings and inputs that differ."""
        return differing(last.settings, self.settings) + differing(last.inputs, self.inputs)


def differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


class _Content(BaseModel):
    jobs: dict[str, Entry] = Field(default_factory=dict)
    makers: dict[str, str] = Field(default_factory=dict)
    """For each product, its `State.maker` as the recipe left it."""


class Journal:
    def __init__(self, folder: Path, survey: Survey) -> None:
        self._path, self._survey, self._counts = folder / JOURNAL, survey, Counter[str]()
        found = self._path.exists()
        self._content = read_document(self._path, _Content, "a journal; delete it", json.loads) if found else _Content()
        self.entries, self.makers = self._content.jobs, self._content.makers

    def save(self) -> None:
        outputs.write_file(self._path, self._content.model_dump_json().encode())

    def key(self, job: Job) -> str:
        """Names a job by what it makes, so that it is known again with other settings. Ask once for each job."""
        unnamed = not job.products or job.products[0].region == ANY_REGION
        key = " ".join([job.step.kind.name, *map(self._survey.name, job.products[:1] + job.inputs[:unnamed])])
        self._counts[key] += 1
        return f"{key} #{self._counts[key]}"

    def knows(self, item: Item) -> bool:
        """Whether a job has succeeded with this input."""
        return any(self._survey.name(item) in entry.inputs for entry in self.entries.values())

    def entry_for(self, job: Job, last: Entry | None) -> Entry:
        """What would be recorded if the job succeeded now, but for its products."""
        survey, inputs = self._survey, {}
        for item in job.inputs:
            name, version = survey.name(item), survey.version(item)
            # A card that has been taken out has not changed.
            inputs[name] = last.inputs.get(name) if last and not item.region and version is None else version
        given = {name: value for name, value in job.arguments.items() if name not in _INDIFFERENT}
        settings = to_jsonable_python(job.step.with_paths(given, lambda _, path: survey.name(Item(path))))
        return Entry(settings=settings, inputs=inputs, regions=last.regions if last else [])
