"""From steps to jobs: one for each region where a step works region by region."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from firesentry_data.forecast.folder import read_card
from firesentry_data.recipes.items import ANY_REGION, CONTEXT, FRAMES, LAYERS, Item, Marks, layer_item
from firesentry_data.recipes.steps import Step
from firesentry_data.recipes.survey import Survey
from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.options import RELEASE_LAYER, SAM2_LAYER
from firesentry_data.spec.prompts import Prompts
from firesentry_data.spec.store import LAYER_PREFIX
from firesentry_data.steps.input_masks import causal_name
from firesentry_data.store import ledger
from firesentry_data.store.dataset import as_names
from firesentry_data.store.locations import locate


@dataclass(frozen=True)
class Job:
    step: Step
    subject: str
    """Its region, or else what it reads or makes."""
    arguments: dict[str, Any]
    inputs: list[Item]
    products: list[Item]
    size: int = 0
    """Compared with the other jobs of its step."""
    left_out: list[str] = field(default_factory=list)
    """Regions that it does without, since they failed or were dropped."""


@dataclass
class Outlook:
    """What a step can count on, given the steps before it."""

    survey: Survey
    awaited: Marks = field(default_factory=Marks)
    """What earlier jobs are yet to make, in a dry run."""
    broken: Marks = field(default_factory=Marks)
    """What they failed to."""
    dropped: set[Item] = field(default_factory=set)
    """Regions that the recipe once ingested, and no longer does."""

    def layers_by_region(self, store: str) -> dict[str, set[str]]:
        """What the store has, and what earlier jobs were to give it."""
        stored = self.survey.regions(store)
        found = {name: set(stored[name].layers) for name in stored if Item(store, name) not in self.dropped}
        for item in (item for item in (*self.awaited.items, *self.broken.items) if item.path == store):
            layers = found.setdefault(item.region or ANY_REGION, set())
            layers.add(item.part.removeprefix(LAYER_PREFIX) or RELEASE_LAYER)
        return found

    def expects(self, item: Item) -> bool:
        return item in self.awaited.items or item in self.broken.items or self.survey.version(item) is not None


def stages(steps: Sequence[Step]) -> list[list[Step]]:
    """Steps in order. Neighbours of one kind that name different regions share a stage, and so run side by side."""
    found: list[list[Step]] = []
    taken: set[str] = set()
    for step in steps:
        names = {name.casefold() for name in step.regions}
        if found and found[-1][0].kind is step.kind and step.kind.spreads and taken and names and not names & taken:
            found[-1].append(step)
            taken |= names
        else:
            found.append([step])
            taken = names
    return found


def jobs_of(step: Step, outlook: Outlook) -> list[Job]:
    """Raises InputError."""
    if step.kind.writes == "regions":
        return list(_ingests(step, outlook.survey))
    usual = _usual_layer(step)
    if step.kind.each:
        return [_of_region(step, name, usual, outlook) for name in step.regions or _usual_regions(step, outlook)]
    return [_of_store(step, usual, outlook)]


def _ingests(step: Step, survey: Survey) -> Iterator[Job]:
    from firesentry_data.steps.ingesting.choices import release_regions

    arguments = step.arguments()
    store, source = arguments["store"], Path(arguments["source"])
    others = [Item(str(path)) for key, path in step.files() if key != "source"]
    folders = release_regions(source, step.regions)
    for names, folder in [([name], each) for name, each in folders.items()] or [(step.regions, source)]:
        products = [Item(store, name) for name in names or [ANY_REGION]]
        size = sum(size for _, size, _ in survey.files(str(folder)))
        own = arguments | {"regions": names}
        yield Job(step, ", ".join(names) or source.name, own, [Item(str(folder)), *others], products, size)


def _usual_regions(step: Step, outlook: Outlook) -> list[str]:
    """For a step that names none."""
    arguments = step.arguments()
    layers, prompts = outlook.layers_by_region(arguments["store"]), arguments.get("prompts")
    if step.kind.name == "export":
        return [name for name, own in layers.items() if own and own >= {*step.layers}] or list(layers)
    if step.kind.name != "annotate" or (isinstance(prompts, str) and not Path(prompts).exists()):
        return list(layers)
    from firesentry_data.steps.annotate import usual_regions

    return usual_regions(layers, prompts, arguments["prompt_layer"], arguments["auto"])


def _usual_layer(step: Step) -> str | None:
    """The one that a step without `layer` takes where a region has it. None when it may read any."""
    if step.kind.name in ("export", "train_firediff", "benchmark"):
        return SAM2_LAYER
    if model := step.arguments().get("model"):
        with suppress(ModelError):
            card = read_card(Path(model))
            return None if card.layer == causal_name(card.meaning) else card.layer
    return None


def _reads(step: Step, store: str, region: str, usual: str | None, outlook: Outlook) -> list[Item]:
    named = [layer_item(store, region, name) for name in step.layers]
    if step.kind.writes == "layer":
        return [Item(store, region, FRAMES), *named]
    if not named or getattr(step.written, "layer", "") is None:
        likely = layer_item(store, region, usual) if usual else None
        named.append(likely if likely and outlook.expects(likely) else Item(store, region, LAYERS))
    return [Item(store, region, CONTEXT), *named]


def _of_region(step: Step, name: str, usual: str | None, outlook: Outlook) -> Job:
    arguments = step.arguments(name) | {str(step.kind.each): name}
    store = arguments["store"]
    # One region's prompts may change without a second look at the others, which someone may have corrected.
    if isinstance(prompts := arguments.get("prompts"), Prompts):
        arguments["prompts"] = Prompts(prompts=[each for each in prompts.prompts if each.region == name])
    files = [Item(str(path), part=name * (key == "prompts")) for key, path in step.files(name)]
    product = layer_item(store, name, arguments["layer"]) if step.kind.writes == "layer" else Item(arguments["out"])
    region = outlook.survey.regions(store).get(name)
    size = len(region.arrays.get("ir", ())) if region else 0
    return Job(step, name, arguments, files + _reads(step, store, name, usual, outlook), [product], size)


def _of_store(step: Step, usual: str | None, outlook: Outlook) -> Job:
    arguments, inputs, left_out = step.arguments(), [Item(str(path)) for _, path in step.files()], []
    if step.kind.writes == "out" and (store := arguments.get("store")):
        held_out = as_names(arguments.get("hold_out"))
        wanted = as_names([*(step.regions or outlook.layers_by_region(store)), *held_out])
        names = as_names([*(step.regions or outlook.survey.regions(store)), *wanted])
        reads = {name: _reads(step, store, name, usual, outlook) for name in names}
        kept = {name: None for name in wanted if not outlook.broken.on(reads[name])}
        tested = [name for name in held_out if name in kept]
        lacking = [name for name in names if name not in kept]
        # Without any of its test regions, or any of its others, it would be another experiment.
        if lacking and "regions" in arguments and len(kept) > len(tested) and (tested or not held_out):
            left_out, names = lacking, list(kept)
            arguments |= {"regions": names} | ({"hold_out": tested} if held_out else {})
        inputs += [read for name in names for read in reads[name]]
        if step.kind.reads_reviews and isinstance(root := locate(store), Path):
            inputs.append(Item(str(root / ledger.FOLDER)))
    made = arguments[step.kind.writes]
    return Job(step, Path(made).name if made else "", arguments, inputs, [Item(made)] if made else [], 0, left_out)
