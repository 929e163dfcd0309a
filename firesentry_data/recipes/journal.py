"""What a recipe has done: which jobs need no second look, and which products are its own to replace.

The steps themselves know when their work is done, so a lost journal costs only the time to ask them.
"""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from firesentry_data.recipes.items import ANY_REGION, WHOLE, Item, State, Survey, layer_item
from firesentry_data.recipes.jobs import Job
from firesentry_data.spec.documents import read_document
from firesentry_data.steps.input_masks import is_derived
from firesentry_data.store import outputs

JOURNAL = "journal.json"

_INDIFFERENT = ("device", "jobs")


class Entry(BaseModel):
    """A job as it last succeeded."""

    settings: dict[str, Any]
    inputs: dict[str, str | None]
    products: dict[str, State | None] = Field(default_factory=dict)
    regions: list[str] = Field(default_factory=list)
    """Those that an ingest found."""


class _Content(BaseModel):
    jobs: dict[str, Entry] = Field(default_factory=dict)
    makers: dict[str, str] = Field(default_factory=dict)
    """For each product, its `State.maker` as the recipe left it."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path, self._counts = folder / JOURNAL, Counter[str]()
        found = self._path.exists()
        self._content = read_document(self._path, _Content, "a journal; delete it", json.loads) if found else _Content()
        self.entries = self._content.jobs

    def save(self) -> None:
        outputs.write_file(self._path, self._content.model_dump_json().encode())

    def key(self, job: Job, survey: Survey) -> str:
        """Names a job by what it makes, so that it is known again with other settings. Ask once for each job."""
        unnamed = not job.products or job.products[0].region == ANY_REGION
        key = " ".join([job.step.kind.name, *map(survey.name, job.products[:1] + job.inputs[:unnamed])])
        self._counts[key] += 1
        return f"{key} #{self._counts[key]}"

    def knows(self, name: str) -> bool:
        """Whether a job has succeeded with this input."""
        return any(name in entry.inputs for entry in self.entries.values())

    def entry_for(self, key: str, job: Job, survey: Survey) -> Entry:
        """What would be recorded if the job succeeded now, but for its products."""
        last = self.entries.get(key)
        given = {name: value for name, value in job.arguments.items() if name not in _INDIFFERENT}
        settings = to_jsonable_python(job.step.with_paths(given, lambda _, path: survey.name(Item(path))))
        inputs = {survey.name(item): survey.version(item) for item in job.inputs}
        for item in job.inputs:
            # A card that has been taken out has not changed.
            if last and not item.region and inputs[name := survey.name(item)] is None:
                inputs[name] = last.inputs.get(name)
        return Entry(settings=settings, inputs=inputs, regions=last.regions if last else [])

    def is_own(self, item: Item, survey: Survey) -> bool:
        """Whether replacing it would lose nothing but the recipe's work."""
        state = survey.state(item)
        return state is None or state.maker == self._content.makers.get(survey.name(item))

    def replaceable(self, store: str, survey: Survey) -> dict[str, str]:
        """`ingest`'s `overwrite`. New frames would take a region's layers with them, so those must be ours too."""
        own = (item for name in survey.regions(store) if self.is_own(item := Item(store, name), survey))
        return {item.region: "context" if self.foreign_layers(item, survey) else "all" for item in own}

    def foreign_layers(self, region: Item, survey: Survey) -> list[str]:
        """Those that hold work which no run of the recipe would bring back."""

        def is_foreign(name: str) -> bool:
            item = layer_item(region.path, region.region, name)
            return not self.is_own(item, survey) and any(each["step"] != "ingest" for each in survey.records(item))

        stored = survey.regions(region.path).get(region.region)
        return (
            [name for name in stored.layers if not is_derived(stored.layer(name)) and is_foreign(name)]
            if stored
            else []
        )

    def claim(self, item: Item, survey: Survey) -> None:
        if state := survey.state(item):
            self._content.makers[survey.name(item)] = state.maker

    def can_adopt(self, item: Item, survey: Survey) -> bool:
        """Whether a product that a job found finished holds that job's work alone."""
        if not item.region:
            return True
        if item.part == WHOLE:
            return survey.name(item) not in self._content.makers
        return len(survey.records(item)) == 1


def states(items: Iterable[Item], survey: Survey) -> dict[str, State | None]:
    return {survey.name(item): survey.state(item) for item in items}


def changes(last: Entry, now: Entry) -> list[str]:
    """The settings and inputs that differ."""
    pairs: list[tuple[dict[str, Any], dict[str, Any]]] = [(last.settings, now.settings), (last.inputs, now.inputs)]
    return [key for old, new in pairs for key in old | new if old.get(key) != new.get(key)]
