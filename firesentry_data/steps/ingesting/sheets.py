"""Choosing what a region's contact sheet shows."""

from pathlib import Path

import numpy as np

from firesentry_data.reports.contact_sheet import Column, contact_sheet
from firesentry_data.spec.store import FIRE, LV_PREFIX, SHEETS_SUFFIX, Flag
from firesentry_data.store.dataset import Region
from firesentry_data.store.locations import Location, local
from firesentry_data.store.outputs import beside, write_file

_COLUMNS = 6
_AVERAGED = 24


def _path(root: Location, name: str) -> Path:
    return beside(local(root), SHEETS_SUFFIX) / f"{name}.png"


def sheet_path(region: Region) -> Path:
    return _path(region.path.parent, region.name)


def remove_sheet(root: Path, name: str) -> None:
    """For a region that is about to change, so that a sheet is either missing or true."""
    _path(root, name).unlink(missing_ok=True)


def _spread(frames: np.ndarray, count: int) -> list[int]:
    return np.unique(frames[np.linspace(0, len(frames) - 1, count).round().astype(int)]).tolist()


def write_sheet(region: Region) -> None:
    flags, elapsed = region["flags"].read(), region["elapsed"].read()
    sound = np.flatnonzero(flags == 0) if (flags == 0).any() else np.arange(region.frames)
    columns = []
    for frame in _spread(sound, _COLUMNS):
        visible, registered = None, False
        if "visible" in region.arrays:
            times = region["visible_elapsed"].read()
            untimed = np.linspace(0, elapsed[-1], len(times))
            nearest = int(np.abs(np.where(np.isnan(times), untimed, times) - elapsed[frame]).argmin())
            visible, registered = region["visible"][nearest], bool(region["visible_registered"][nearest])
        faults = "".join(f", {str(flag.name).lower()}" for flag in Flag(int(flags[frame])))
        mask = region.layer(region.layers[0])[frame] == FIRE if region.layers else None
        caption = f"frame {frame}, {elapsed[frame]:.0f} s{faults}"
        columns.append(Column(caption, region["ir"][frame], region["heat"][frame], mask, visible, registered))
    averaged = _spread(sound, _AVERAGED)
    mean = sum(region["ir"][frame] / np.float32(len(averaged)) for frame in averaged)
    maps = {name: array.read() for name, array in region.arrays.items() if name.startswith(LV_PREFIX)}
    write_file(sheet_path(region), contact_sheet(f"Region {region.name}", columns, np.asarray(mean), maps))
