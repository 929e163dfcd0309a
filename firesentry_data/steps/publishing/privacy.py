"""A store's metadata without what is only its owner's business."""

import re
from typing import Any

from firesentry_data.store import provenance
from firesentry_data.store.metadata import Metadata

_PLACE = ("crs", "grid_to_map", "georeference_method", "georeference_residual_m")
_SEPARATOR = re.compile(r"[/\\]")


def public(entries: Metadata, coordinates: bool) -> Metadata:
    """Without local paths and, unless `coordinates`, without the place. The size of a pixel stays."""
    withheld = ("source_folders", *(() if coordinates else _PLACE))
    return {key: _attrs(value, withheld) if key.endswith(".zattrs") else value for key, value in entries.items()}


def _attrs(attrs: dict[str, Any], withheld: tuple[str, ...]) -> dict[str, Any]:
    kept = {name: value for name, value in attrs.items() if name not in withheld}
    if "notes" in kept:
        kept["notes"] = [note for note in kept["notes"] if not _SEPARATOR.search(note)]
    if provenance.KEY in kept:
        records = [each | {"settings": _without_folders(each["settings"])} for each in provenance.records(kept)]
        kept |= provenance.as_attrs(records)
    return kept


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_folders(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_folders(each) for each in value]
    return _SEPARATOR.split(value)[-1] if isinstance(value, str) else value
