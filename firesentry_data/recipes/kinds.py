"""The steps that a recipe may name, and what each reads and writes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

import firesentry_data as api
from firesentry_data.steps.arguments import ARGUMENTS_CONFIG, arguments_model

_OF_THE_RUN = ("overwrite", "scheduler")
"""Arguments that are given to `run`, and not in the recipe."""


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    """Of its function in `firesentry_data`."""
    defaults: dict[str, str] = field(default_factory=dict)
    writes: Literal["regions", "layer", "store", "out"] = "out"
    each: Literal["region", "regions"] | None = None
    """The argument that is given one region at a time, if each region is a job of its own."""
    spreads: bool = False
    """Whether its jobs go to the workers."""
    reads_reviews: bool = False

    @property
    def function(self) -> Callable[..., Any]:
        """Imported only now, so that a recipe pays for the steps that it has."""
        return getattr(api, self.name)


_MODEL = {"model": "$out/model"}

KINDS = {
    kind.name: kind
    for kind in (
        Kind("ingest", writes="regions", spreads=True),
        Kind("import_masks", writes="layer", each="region", spreads=True),
        Kind("annotate", writes="layer", each="regions", spreads=True),
        Kind("qa_report", {"out": "$out/qa"}, reads_reviews=True),
        Kind("export_masks", {"out": "$out/masks"}),
        Kind("export", {"out": "$out/spread/$region"}, each="region", spreads=True),
        Kind("train_firediff", {"out": "$out/model"}),
        Kind("predict_firediff", {"out": "$out/forecasts/$region.zarr", **_MODEL}, each="region"),
        Kind("evaluate_firediff", {"out": "$out/evaluation", **_MODEL}),
        Kind("benchmark", {"out": "$out/benchmark"}),
        Kind("compare_benchmarks", {"out": "$out/comparison"}),
        Kind("publish", {"out": "$out/published"}, reads_reviews=True),
        Kind("simulate_card", {"out": "$out/simulated-field-data"}),
        Kind("simulate_campaign", writes="store"),
    )
}


@cache
def step_model(kind: Kind) -> type[BaseModel]:
    """The function's arguments, with a recipe's defaults, and with any number of regions for `region`."""
    defaults: dict[str, Any] = {"store": "$store", **kind.defaults}
    fields: dict[str, Any] = {
        name: (each.rebuild_annotation(), defaults.get(name, ... if each.is_required() else each.default))
        for name, each in arguments_model(kind.function).model_fields.items()
        if name not in _OF_THE_RUN
    }
    if kind.each == "region":
        fields["region"] = list[str] | str | None, Field(None, description="One or several. By default each region.")
    summary = (kind.function.__doc__ or "").partition("\n")[0]
    return create_model(kind.name, __config__=ARGUMENTS_CONFIG, __doc__=summary, **fields)
