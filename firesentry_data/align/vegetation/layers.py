"""What a map's layers are called in the store, and whether they hold classes or amounts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import CRS

from firesentry_data.align.tables import squash
from firesentry_data.spec.limits import MAX_MAP_LAYERS, LimitError

# The store's name; what maps call it; whether it holds classes; its unit.
_KNOWN = [
    ("land_type", "land(type|cover|use)(class|code)?|lulc|covertype|地类", True, None),
    ("tree_species", "(tree|dominant|leading)?(species|spp|spec)(code|cd|1)?|优势树种|树种", True, None),
    ("stem_density", "stemdens(ity)?|stems(per)?ha|tph|sph|treedensity", False, "ha-1"),
    ("dbh", "(mean|avg)?dbh(cm)?|平均胸径|胸径", False, "cm"),
    ("canopy_cover", "(canopy|crown|tree)(cover|cov|closure)(pct|percent)?|canopy|cc|郁闭度", False, "1"),
    ("elevation", "elev(ation)?m?|dem|dtm|dsm|altitude", False, None),
]
_CLASS_WORDS = re.compile("class|code|type|fuel|fbfm|species")
_AMOUNT_WORDS = re.compile(
    "elev|^dem|dem$|dtm|srtm|terrain|slope|aspect|height|density|load|moisture|biomass|volume|age$"
)


@dataclass(frozen=True)
class Layer:
    name: str
    is_classes: bool
    sample: Callable[[np.ndarray], np.ndarray]
    """From (n, 2) places in `crs` to float32 values, NaN outside the map."""
    crs: CRS
    origin: str
    """The file, and its band or field."""
    class_names: dict[int, str] = field(default_factory=dict)

    def attrs(self, values: np.ndarray) -> dict[str, Any]:
        described: dict[str, Any] = {"source": self.origin}
        if units := next((units for name, _, _, units in _KNOWN if name == self.name), None):
            described["units"] = units
        if self.is_classes:
            codes = np.unique(values[np.isfinite(values)]).astype(int).tolist()
            names = [self.class_names.get(code) or str(code) for code in codes]
            # CF wants single words, so the names are also kept as they were.
            words = " ".join(re.sub(r"\s+", "_", name) for name in names)
            described |= {"flag_values": codes, "flag_meanings": words, "class_names": names}
        return described


def check_count(path: Path, count: int) -> None:
    if count > MAX_MAP_LAYERS:
        raise LimitError(f"{path} has more than {MAX_MAP_LAYERS} layers. Choose some, as in NAME=FILE:BAND_OR_FIELD.")


def store_name(label: str) -> str:
    known = (name for name, spellings, _, _ in _KNOWN if re.fullmatch(spellings, squash(label)))
    return next(known, re.sub(r"\W+", "_", label.casefold()).strip("_")[:60] or "layer")


def holds_classes(name: str) -> bool | None:
    """None when the name does not tell."""
    known = (is_classes for each, _, is_classes, _ in _KNOWN if each == name)
    return next(known, False if _AMOUNT_WORDS.search(name) else True if _CLASS_WORDS.search(name) else None)


def unit_factor(name: str, largest: float) -> float:
    """Canopy cover is kept as a fraction, as in the paper. `largest` is over the whole map."""
    return 0.01 if name == "canopy_cover" and largest > 1 else 1.0
