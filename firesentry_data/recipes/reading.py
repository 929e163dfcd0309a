"""A recipe's file: reading it, and saving it with its output."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError

from firesentry_data.recipes.items import Item, layer_item
from firesentry_data.recipes.kinds import KINDS, step_model
from firesentry_data.recipes.steps import EACH_REGION, Places, Step
from firesentry_data.spec import __version__
from firesentry_data.spec.documents import Document, first_problem, parse_yaml, read_document, suggestion
from firesentry_data.spec.errors import InputError
from firesentry_data.store import outputs
from firesentry_data.store.locations import local, locate

MAX_STEPS = 10_000


class RecipeFile(Document):
    """Steps to run in order. Paths are relative to this file, and may use $out and $region."""

    out: str | None = None
    """The folder for the results. By default it lies beside this file, and has its name."""
    store: str = "$out/store.zarr"
    """The store of every step that does not name its own."""
    steps: list[Any] = Field(min_length=1, max_length=MAX_STEPS)
    """Each names a function of `firesentry_data`, and gives its arguments."""


@dataclass(frozen=True)
class Recipe:
    path: Path
    store: str
    """As written."""
    places: Places
    steps: list[Step]

    @property
    def run_folder(self) -> Path:
        """For the saved copy, and for the record of what is done."""
        return self.places.out / f"{self.path.stem}.run"

    @cached_property
    def _layer_writers(self) -> Counter[Item]:
        """A step that names no regions counts under the region ""."""
        steps = [(step, step.arguments()) for step in self.steps if step.kind.writes == "layer"]
        return Counter(
            layer_item(given["store"], name, given["layer"]) for step, given in steps for name in step.regions or [""]
        )

    def has_one_writer(self, layer: Item) -> bool:
        return self._layer_writers[layer] + self._layer_writers[replace(layer, region="")] == 1

    def save(self) -> None:
        """Write a copy that can be run where it lies."""
        copy = self.run_folder / f"{self.path.stem}.yaml"

        def moved(key: str, text: str) -> str:
            if not isinstance(found := locate(text), Path):
                return str(found)  # without its secrets
            stays = text.startswith(("$", "~")) or found.is_absolute()
            return text if stays else outputs.relative_to(self.run_folder, Path(self.places.absolute(text)))

        steps = [
            {step.kind.name: step.with_paths(step.written.model_dump(mode="json", exclude_unset=True), moved)}
            for step in self.steps
        ]
        body = {"out": "..", "store": moved("store", self.store), "steps": steps}
        text = f"# As last run, by firesentry-data {__version__}.\n"
        content = (text + yaml.safe_dump(body, sort_keys=False, allow_unicode=True, width=120)).encode()
        if not copy.exists() or not (copy.samefile(self.path) or copy.read_bytes() == content):
            outputs.write_file(copy, content)


def read_recipe(path: Path, out: Path | None = None) -> Recipe:
    """`out` takes the place of the recipe's own. Raises InputError."""
    written, base = read_document(path, RecipeFile, "a recipe", parse_yaml), path.parent.resolve()
    folder = (out or base / local(written.out or path.stem).expanduser()).resolve()
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the results, with `out:` in {path}.")
    places = Places(base, folder, "")
    places = Places(base, folder, places.absolute(places.filled(written.store)))
    try:
        steps = [_read_step(number, item, places) for number, item in enumerate(written.steps, 1)]
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    return Recipe(path, written.store, places, steps)


def _read_step(number: int, item: object, places: Places) -> Step:
    item = {item: None} if isinstance(item, str) else item
    if not isinstance(item, dict) or len(item) != 1:
        raise InputError(f"step {number}: write one step's name, with its arguments indented further below it.")
    ((name, given),) = item.items()
    if name not in KINDS:
        raise InputError(f"step {number}: there is no step {name!r}. {suggestion(str(name), KINDS)}")
    kind, model = KINDS[name], step_model(KINDS[name])
    try:
        step = Step(number, kind, model.model_validate(given or {}), places)
    except ValidationError as error:
        raise InputError(f"step {number} ({name}): {first_problem(error, model)}") from None

    filled_in = step.arguments("")
    varying = [key for key, value in step.arguments().items() if value != filled_in[key]]
    if stray := [key for key in varying if not kind.each or key == "store"]:
        raise InputError(f"{step}: {stray[0]} is the same for all regions, so it cannot use {EACH_REGION}.")
    own = "out" if kind.writes == "out" else "source"
    if kind.each == "region" and len(step.regions) != 1 and own not in varying:
        raise InputError(f"{step} runs for each region. Name one with `region:`, or use {EACH_REGION} in `{own}:`.")
    return step
