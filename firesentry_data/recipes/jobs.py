"""From steps to jobs: one for each region where a step works region by region."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from firesentry_data.recipes.items import ANY_REGION, CONTEXT, FRAMES, LAYERS, Item, Survey, layer_item
from firesentry_data.recipes.steps import Step
from firesentry_data.spec.options import RELEASE_LAYER
from firesentry_data.spec.store import LAYER_PREFIX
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
    """Regions that it does without, since they failed."""

    def needs(self, items: Collection[Item]) -> Item | None:
        """The first of `items` that it reads."""
        return next((item for item in items for read in self.inputs if item.feeds(read)), None)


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


def jobs_of(step: Step, survey: Survey, awaited: Collection[Item], broken: Collection[Item]) -> list[Job]:
    """`awaited` is what earlier jobs are yet to make, and `broken` what they failed to. Raises InputError."""
    expected = [*awaited, *broken]
    if step.kind.writes == "regions":
        return list(_ingests(step, survey))
    if step.kind.each:
        return [_of_region(step, name, survey) for name in step.regions or _usual_regions(step, survey, expected)]
    return [_of_store(step, survey, expected, broken)]


def _ingests(step: Step, survey: Survey) -> Iterator[Job]:
    from firesentry_data.steps.ingest import release_regions

    arguments = step.arguments()
    store, source = arguments["store"], Path(arguments["source"])
    others = [Item(str(path)) for key, path in step.files() if key != "source"]
    folders = release_regions(source, step.regions)
    one_job = not folders or (len(folders) > 1 and any(arguments[key] for key in ("start", "gcps", "center")))
    for names, folder in [(step.regions, source)] if one_job else [([name], each) for name, each in folders.items()]:
        products = [Item(store, name) for name in names or [ANY_REGION]]
        size = sum(size for _, size, _ in survey.files(str(folder)))
        own = arguments | {"regions": names}
        yield Job(step, ", ".join(names) or source.name, own, [Item(str(folder)), *others], products, size)


def _layers_by_region(store: str, survey: Survey, expected: Collection[Item]) -> dict[str, set[str]]:
    """What the store has, and what earlier jobs were to give it."""
    found = {name: set(region.layers) for name, region in survey.regions(store).items()}
    for item in (item for item in expected if item.path == store):
        layers = found.setdefault(item.region or ANY_REGION, set())
        layers.add(item.part.removeprefix(LAYER_PREFIX) or RELEASE_LAYER)
    return found


def _usual_regions(step: Step, survey: Survey, expected: Collection[Item]) -> list[str]:
    """For a step that names none."""
    arguments = step.arguments()
    layers, prompts = _layers_by_region(arguments["store"], survey, expected), arguments.get("prompts")
    if step.kind.name == "export":
        return [name for name, own in layers.items() if own and own >= {*step.layers}] or list(layers)
    if step.kind.name != "annotate" or (isinstance(prompts, str) and not Path(prompts).exists()):
        return list(layers)
    from firesentry_data.steps.annotate import usual_regions

    return usual_regions(layers, prompts, arguments["prompt_layer"], arguments["auto"])


def _layers(step: Step, store: str, region: str) -> list[Item]:
    named = [layer_item(store, region, name) for name in step.layers]
    # Without `layer`, a step chooses among all that there are.
    chooses = step.kind.writes != "layer" and (not named or getattr(step.written, "layer", "") is None)
    return [*named, Item(store, region, LAYERS)] if chooses else named


def _reads(step: Step, store: str, region: str) -> list[Item]:
    return [Item(store, region, FRAMES if step.kind.writes == "layer" else CONTEXT), *_layers(step, store, region)]


def _of_region(step: Step, name: str, survey: Survey) -> Job:
    arguments = step.arguments(name) | {str(step.kind.each): name}
    store = arguments["store"]
    inputs = [*(Item(str(path)) for _, path in step.files(name)), *_reads(step, store, name)]
    product = layer_item(store, name, arguments["layer"]) if step.kind.writes == "layer" else Item(arguments["out"])
    region = survey.regions(store).get(name)
    return Job(step, name, arguments, inputs, [product], len(region.arrays.get("ir", ())) if region else 0)


def _of_store(step: Step, survey: Survey, expected: Collection[Item], broken: Collection[Item]) -> Job:
    arguments, inputs = step.arguments(), [Item(str(path)) for _, path in step.files()]
    made = arguments[step.kind.writes]
    store, left_out = arguments.get("store") if step.kind.writes == "out" else None, []
    if store:
        held_out = as_names(arguments.get("hold_out"))
        names = as_names([*(step.regions or _layers_by_region(store, survey, expected)), *held_out])
        reads = {name: _reads(step, store, name) for name in names}
        failed = [name for name in names if any(item.feeds(read) for item in broken for read in reads[name])]
        kept = [name for name in names if name not in failed]
        # Without any of its test regions, or any of its others, it would be another experiment.
        if failed and "regions" in arguments and {*kept} - {*held_out} and (not held_out or {*kept} & {*held_out}):
            left_out, names = failed, kept
            arguments |= {"regions": kept} | ({"hold_out": [n for n in held_out if n in kept]} if held_out else {})
        inputs += [read for name in names for read in reads[name]]
        if step.kind.reads_reviews and isinstance(root := locate(store), Path):
            inputs.append(Item(str(root / ledger.FOLDER)))
    return Job(step, Path(made).name if made else "", arguments, inputs, [Item(made)] if made else [], 0, left_out)
