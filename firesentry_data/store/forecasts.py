"""A forecast's own Zarr store."""

from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.store import FORECAST_VARIABLES, KIND_KEY
from firesentry_data.store import metadata, outputs, provenance
from firesentry_data.store.commit import is_vacant
from firesentry_data.store.dataset import Store, open_any
from firesentry_data.store.groups import GroupWriter
from firesentry_data.store.locations import local


def existing_forecast(path: Path) -> Store | None:
    """The forecast at `path`, or None when nothing is there. Raises InputError when something else is."""
    if is_vacant(local(path)):
        return None
    try:
        found = open_any(path)
    except StoreError:
        found = None
    if found is None or found.attrs[KIND_KEY] != "forecast":
        raise outputs.foreign(path, "a forecast")
    return found


def write_forecast(path: Path, arrays: dict[str, np.ndarray], attrs: dict[str, Any], job: provenance.Record) -> None:
    with outputs.new_folder(path) as staged:
        out = GroupWriter(staged, provenance.as_attrs([job]), FORECAST_VARIABLES)
        out.extend(**arrays)
        out.close()
        metadata.write_root(staged, "forecast", attrs | provenance.as_attrs([job]))
