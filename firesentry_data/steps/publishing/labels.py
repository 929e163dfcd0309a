"""Where each layer's masks came from, and how well they scored."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from firesentry_data.spec.documents import read_document
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.publication import Agreement, Labels
from firesentry_data.spec.qa import QaReport, Scores
from firesentry_data.spec.store import LAYER_PREFIX
from firesentry_data.steps.reviewing.history import History
from firesentry_data.steps.reviewing.results import STEP as REVIEW
from firesentry_data.store import provenance
from firesentry_data.store.dataset import Store
from firesentry_data.store.metadata import Metadata

_REPORT = "report.json"
_ORIGINS = {
    REVIEW: "Accepted in review",
    "ingest": "Mask videos that came with the footage. In the FireSentry release, those are model-labelled by SAM2",
    "masks import": "Imported from files, which do not say who or what drew them",
}


def labels(store: Store, public: Metadata) -> Iterator[Labels]:
    """Raises StoreError when a ledger is damaged."""
    history = History(store)
    for region in store.regions.values():
        for layer in region.layers:
            counts = Counter[tuple[str, bool]]()
            for record in provenance.records(public[f"{region.name}/{LAYER_PREFIX}{layer}/.zattrs"]):
                counts[_origin(record), record["step"] == REVIEW] += sum(b - a for a, b in record["frames"])
            summary = history.summary(region, layer)
            for (origin, approved), frames in counts.items():
                review = summary if summary and summary.frames["accepted"] == frames else None
                yield Labels(
                    layer=layer, region=region.name, frames=frames, origin=origin, approved=approved, review=review
                )


def _origin(record: provenance.Record) -> str:
    settings = record["settings"]
    if record["step"] != "annotate":
        return _ORIGINS.get(record["step"], f"Made by the step '{record['step']}'")
    if settings["method"] != "sam2":
        return "Labelled by a threshold on heat"
    guides = {
        "heat": settings.get("auto"),
        "given prompts": settings.get("prompts"),
        f"layer {settings.get('prompt_layer')}": settings.get("prompt_layer"),
    }
    guided = " and ".join(name for name, used in guides.items() if used) or "given prompts"
    return f"Model-labelled by SAM2 ({settings['sam2']}, {settings['quality']} quality), guided by {guided}"


def agreement(store: Store, path: Path) -> list[Agreement]:
    """The scores in a report's file or folder. Raises InputError unless they are of the store's layers as they are."""
    path = path / _REPORT if path.is_dir() else path
    report = read_document(path, QaReport, "a QA report", json.loads)
    for name, scores in report.regions.items():
        if not scores.checksums:
            raise InputError(f"{path} compares two folders, and no layer. Run `qa-report` on the store.")
        arrays = store.regions[name].arrays if name in store.regions else {}
        for layer, checksum in scores.checksums.items():
            if LAYER_PREFIX + layer not in arrays or arrays[LAYER_PREFIX + layer].checksum != checksum:
                raise InputError(
                    f"{path} is stale: it scored other masks than layer {layer!r} of region {name} holds now. "
                    "Run `qa-report` again, or leave it out."
                )
    layers = {layer for scores in report.regions.values() for layer in scores.checksums}
    pred, ref = (side if side in layers else None for side in (report.pred, report.ref))
    rows: dict[str | None, Scores] = {name: scores for name, scores in report.regions.items() if scores.frames}
    if len(rows) > 1:
        rows[None] = report.overall
    return [
        Agreement(
            pred=pred,
            ref=ref,
            region=name,
            iou_interval=scores.intervals.get("iou"),
            warnings=report.warnings,
            **scores.model_dump(include={"frames", "iou", "miou", "accuracy", "commission", "omission"}),
        )
        for name, scores in rows.items()
    ]
