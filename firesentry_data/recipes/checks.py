"""Faults of a recipe that show only across its steps, against the disk, or to the steps' own checks."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from firesentry_data.recipes.items import Item, Marks
from firesentry_data.recipes.journal import Journal
from firesentry_data.recipes.reading import Recipe
from firesentry_data.recipes.steps import EACH_REGION, Step
from firesentry_data.recipes.survey import Survey
from firesentry_data.spec.documents import suggestion
from firesentry_data.spec.errors import FireSentryError, InputError
from firesentry_data.spec.options import RELEASE_LAYER
from firesentry_data.spec.prompts import Prompts
from firesentry_data.spec.store import check_name
from firesentry_data.steps.arguments import parse_frames
from firesentry_data.steps.models import pick_device
from firesentry_data.store.dataset import as_names
from firesentry_data.store.locations import local, locate

_MADE_BY = {"ingest": RELEASE_LAYER, "simulate_campaign": "truth"}


@dataclass
class _Contents:
    """What a store will hold by some step."""

    layers: set[str]
    regions: set[str]
    may_have_others: bool = False
    """Whether it gets regions whose names are not yet known."""


@contextmanager
def _blaming(recipe: Recipe, step: Step) -> Iterator[None]:
    try:
        yield
    except FireSentryError as error:
        error.args = (f"{recipe.path}, {step}: {error}",)
        raise


def check(recipe: Recipe, journal: Journal, survey: Survey) -> None:
    """That what each step reads is there, or is made by an earlier one. Raises InputError."""
    made, stores = Marks(), dict[str, _Contents]()
    for step in recipe.steps:
        with _blaming(recipe, step):
            _check_files(step, made, journal, survey)
            _check_store(step, stores, survey)
            for out in {step.arguments(name).get("out") for name in step.regions or [EACH_REGION]} - {None}:
                # Runs of a benchmark share a folder in order to share its models.
                if (other := made.items.get(Item(str(out)))) and step.kind.name != "benchmark":
                    raise InputError(f"{other} also writes {out}. Give one of them another `out:`.")
                made.add([Item(str(out))], str(step))


def _check_files(step: Step, made: Marks, journal: Journal, survey: Survey) -> None:
    for key, path in step.files():
        item = Item(str(path))
        # One absent card is one failed region, which must not hold up the others.
        may_lack = EACH_REGION in str(path) or (step.kind.writes == "regions" and key == "source")
        if not (may_lack or made.on([item]) or survey.version(item) or journal.knows(item)):
            raise InputError(f"{key}: {path} does not exist, and no earlier step makes it.")


def _check_store(step: Step, stores: dict[str, _Contents], survey: Survey) -> None:
    """Also adds to `stores` what the step makes."""
    arguments = step.arguments()
    if not (store := arguments.get("store")):
        return
    if step.kind.writes != "out":
        local(store)
    if store not in stores:
        regions = survey.regions(store)
        if step.kind.name not in _MADE_BY and not regions:
            raise InputError(f"there is no store at {locate(store)}, and no earlier step makes it.")
        stores[store] = _Contents({name for region in regions.values() for name in region.layers}, set(regions))
    contents = stores[store]
    _require("layer", [name for name in step.layers if name not in contents.layers], contents.layers)
    if step.kind.name in _MADE_BY:
        found = _regions_from(step)
        contents.regions.update(found)
        contents.may_have_others |= not found
    elif not contents.may_have_others:
        named = [*step.regions, *as_names(arguments.get("hold_out"))]
        # Further hovers of `north` become `north-2` and so on.
        unknown = [name for name in named if not {name, re.sub(r"-\d+$", "", name)} & contents.regions]
        _require("region", unknown, contents.regions)
    if step.kind.writes != "out":
        contents.layers.add(_MADE_BY.get(step.kind.name) or arguments["layer"])


def _regions_from(step: Step) -> list[str]:
    if step.kind.name != "ingest":
        return []
    from firesentry_data.steps.ingesting.choices import release_regions

    return list(release_regions(Path(step.arguments()["source"]), step.regions)) or step.regions


def _require(kind: str, unknown: list[str], known: set[str]) -> None:
    if unknown:
        hint = suggestion(unknown[0], sorted(known)) if known else ""
        raise InputError(f"the store has no {kind} {unknown[0]!r}, and no earlier step makes it. {hint}".strip())


def check_settings(recipe: Recipe, numbers: Collection[int], runs_here: bool, has_cluster: bool) -> None:
    """What the steps with these numbers would refuse only when their turn came. Raises InputError or ModelError."""
    for step in (step for step in recipe.steps if step.number in numbers):
        with _blaming(recipe, step):
            _check_options(step)
            if runs_here and not (has_cluster and (step.kind.spreads or step.kind.name == "benchmark")):
                _check_machine(step)


def _check_options(step: Step) -> None:
    given, name = step.arguments(), step.kind.name
    parse_frames(given.get("frames"))
    if step.kind.writes == "layer":
        check_name(given["layer"], "layer", [])
    if name == "ingest":
        from firesentry_data.steps.ingesting.choices import check_options as check_ingest

        keys = "timezone", "start", "gcps", "center", "pixel_size", "heading"
        check_ingest(Path(given["source"]), step.regions, **{key: given[key] for key in keys})
    elif name == "annotate":
        from firesentry_data.steps.annotate import check_options as check_annotate

        check_annotate(given["prompts"], given["prompt_layer"], given["layer"], given["method"])
        if isinstance(given["prompts"], Prompts) and any(each.mask for each in given["prompts"].prompts):
            raise InputError("A prompt that is a mask belongs in a prompts file. Name that file with `prompts:`.")
    elif name == "benchmark":
        from firesentry_data.steps.benchmarking.entries import choose

        choose(as_names(given["models"]))


def _check_machine(step: Step) -> None:
    """Only what the recipe names is tried, so that a run that is offline can still ingest."""
    given = step.arguments()
    if step.kind.name == "annotate" and given["method"] == "threshold":
        return
    if given.get("device") not in (None, "cpu"):
        pick_device(given["device"])
    if "sam2" in step.written.model_fields_set:
        from firesentry_data.segment import weights

        weights.locate(str(given["sam2"]))
