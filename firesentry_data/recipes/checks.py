"""Faults of a recipe that show only across its steps, or against the disk."""

from firesentry_data.recipes.items import Item, Survey
from firesentry_data.recipes.journal import Journal
from firesentry_data.recipes.reading import Recipe
from firesentry_data.recipes.steps import EACH_REGION, Step
from firesentry_data.spec.documents import suggestion
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import RELEASE_LAYER
from firesentry_data.store.locations import local, locate

_MADE_BY = {"ingest": RELEASE_LAYER, "simulate_campaign": "truth"}


def check(recipe: Recipe, journal: Journal, survey: Survey) -> None:
    """Raises InputError."""
    made: dict[str, Step] = {}
    layers: dict[str, set[str]] = {}
    for step in recipe.steps:
        try:
            _check_files(step, [Item(path) for path in made], journal, survey)
            _check_store(step, layers, survey)
            for out in {step.arguments(name).get("out") for name in step.regions or [EACH_REGION]} - {None}:
                # Runs of a benchmark share a folder in order to share its models.
                if (other := made.setdefault(str(out), step)) is not step and step.kind.name != "benchmark":
                    raise InputError(f"{other} also writes {out}. Give one of them another `out:`.")
        except InputError as error:
            raise InputError(f"{recipe.path}, {step}: {error}") from None


def _check_files(step: Step, made: list[Item], journal: Journal, survey: Survey) -> None:
    for key, path in step.files():
        item = Item(str(path))
        coming = EACH_REGION in str(path) or any(each.feeds(item) for each in made)
        # One absent card is one failed region, which must not hold up the others.
        is_card = step.kind.writes == "regions" and key == "source"
        if not (coming or is_card or survey.version(item) or journal.knows(survey.name(item))):
            raise InputError(f"{key}: {path} does not exist, and no earlier step makes it.")


def _check_store(step: Step, layers: dict[str, set[str]], survey: Survey) -> None:
    """`layers` are those that each store will have by this step, and are brought up to date."""
    if not (store := step.arguments().get("store")):
        return
    if step.kind.writes != "out":
        local(store)
    if store not in layers:
        layers[store] = {name for region in survey.regions(store).values() for name in region.layers}
        if step.kind.name not in _MADE_BY and not survey.regions(store):
            raise InputError(f"there is no store at {locate(store)}, and no earlier step makes it.")
    if unknown := [name for name in step.layers if name not in layers[store]]:
        hint = suggestion(unknown[0], sorted(layers[store])) if layers[store] else ""
        raise InputError(f"the store has no layer {unknown[0]!r}, and no earlier step makes it. {hint}".strip())
    if step.kind.writes != "out":
        layers[store].add(_MADE_BY.get(step.kind.name) or step.arguments()["layer"])
