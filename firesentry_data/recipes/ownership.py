"""Which products are a recipe's own: replacing one of those loses nothing that the recipe could not make again."""

from dataclasses import dataclass

from firesentry_data.recipes.items import WHOLE, Item, layer_item
from firesentry_data.recipes.jobs import Job
from firesentry_data.recipes.survey import Survey
from firesentry_data.spec.store import LV_PREFIX
from firesentry_data.steps.input_masks import is_derived
from firesentry_data.store import layers, provenance


@dataclass(frozen=True)
class Ownership:
    makers: dict[str, str]
    """The journal's."""
    survey: Survey

    def was_own(self, item: Item) -> bool:
        return self.survey.name(item) in self.makers

    def is_own(self, item: Item) -> bool:
        """Whether it is absent, or as the recipe left it."""
        state = self.survey.state(item)
        return state is None or state.maker == self.makers.get(self.survey.name(item))

    def claim(self, item: Item) -> None:
        if state := self.survey.state(item):
            self.makers[self.survey.name(item)] = state.maker

    def holds_only(self, item: Item, job: Job, frames: int) -> bool:
        """Whether a product shows no work but that of a job which has just succeeded, and labelled so many frames."""
        if not item.region:
            return True
        if item.part != WHOLE:
            layer = self.survey.layer(item)
            return len(provenance.records(layer.attrs)) == 1 and layers.count_labelled(layer) == frames
        region, given = self.survey.regions(item.path)[item.region], job.arguments
        surveyed = region.attrs.get("georeference_method", "telemetry") != "telemetry"
        mapped = any(name.startswith(LV_PREFIX) for name in region.arrays)
        return bool((given["gcps"] or given["center"] or not surveyed) and (given["vegetation"] or not mapped))

    def replaceable(self, store: str) -> dict[str, str]:
        """`ingest`'s `overwrite`. New frames would take a region's layers with them, so those must be ours too."""
        own = (item for name in self.survey.regions(store) if self.is_own(item := Item(store, name)))
        return {item.region: "context" if self.foreign_layers(item) else "all" for item in own}

    def foreign_layers(self, item: Item) -> list[str]:
        """Those of a region that hold work which no run of the recipe would bring back."""
        if not (region := self.survey.regions(item.path).get(item.region)):
            return []
        return [
            name
            for name in region.layers
            if not is_derived(layer := region.layer(name))
            and not self.is_own(layer_item(item.path, item.region, name))
            and any(each["step"] != "ingest" for each in provenance.records(layer.attrs))
        ]
