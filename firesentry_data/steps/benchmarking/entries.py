"""The models that can be entered, by name or by import path."""

from collections.abc import Sequence
from dataclasses import dataclass

from firesentry_data.spec.benchmark_options import GENERATIVE, MODELS, Family
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.evaluation import BASELINES, EMPTY
from firesentry_data.spec.forecast_options import BACKBONE_LABELS, BackboneName
from firesentry_data.steps.benchmarking.own import OwnModel
from firesentry_data.steps.forecasters import DEFAULT, SAM2_ALONE


@dataclass(frozen=True)
class Entry:
    name: str
    """Of its files."""
    label: str
    family: Family
    backbone: BackboneName | None = None
    """None for a model that the training loop does not train."""
    masks_only: bool = False
    runs_sam2: bool = False
    own: OwnModel | None = None
    code: str | None = None
    """A fingerprint of the file that holds a user's model."""


CONTROLS = [Entry(label.replace(" ", "-"), label, "control") for label in (EMPTY, *BASELINES)]
"""They cost nothing, and are in every run."""

BUILT_IN = {
    entry.name: entry
    for entry in (
        *CONTROLS,
        Entry("sam2-persistence", SAM2_ALONE, "control", runs_sam2=True),
        Entry("sfire", "SFIRE (uncoupled)", "physical"),
        Entry("combustion-wave", "combustion wave", "physical"),
        Entry("earthformer", BACKBONE_LABELS["earthformer"], "data-driven", "earthformer", masks_only=True),
        Entry("predrnn", BACKBONE_LABELS["predrnn"], "data-driven", "predrnn", masks_only=True),
        *(Entry(name, BACKBONE_LABELS[name], "generative", name, masks_only=True) for name in GENERATIVE),
        *(
            Entry(f"firediff-{name}", f"{BACKBONE_LABELS[name]}*", "FiReDiff paradigm", name, runs_sam2=True)
            for name in GENERATIVE
        ),
        Entry("firediff", DEFAULT, "FiReDiff paradigm", "firediff"),
    )
}


def choose(names: Sequence[str]) -> list[Entry]:
    """The controls and the named models, or all of them. Raises InputError."""
    asked = [part.strip() for name in names for part in ([name] if ":" in name else name.split(","))]
    named = [each for name in asked or ["all"] for each in (MODELS if name.lower() == "all" else [name])]
    entries = list(dict.fromkeys([*CONTROLS, *map(_entry, named)]))
    if len({entry.name.lower() for entry in entries}) < len(entries):
        raise InputError("Two of your models have the same name after the colon. Rename one.")
    return entries


def _entry(name: str) -> Entry:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    if ":" not in name:
        raise InputError(f"There is no model {name!r}. Choose from all, {', '.join(MODELS)}, or name FILE.py:CLASS.")
    from firesentry_data.forecast.backbone import Backbone

    own = OwnModel.named(name)
    with own.imported() as (found, code):
        is_trained = isinstance(found, type) and issubclass(found, Backbone)
    return Entry(f"own-{own.name}", f"{own.name} (own)", "own", "own" if is_trained else None, own=own, code=code)
