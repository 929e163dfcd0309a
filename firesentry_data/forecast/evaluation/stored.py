"""Forecast stores, whichever model wrote them. They are read through xarray, and trusted in nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firesentry_data.forecast.evaluation.cases import PartialForecast, place
from firesentry_data.forecast.evaluation.stored_arrays import lead_s, open_forecast, read_forecast
from firesentry_data.forecast.strides import choose_step_s
from firesentry_data.forecast.windows import Window, window_at
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.evaluation_options import MAX_STEP_S
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Store
from firesentry_data.store.locations import Location, Url, names_in, read_if_there

_ZARR_FILES = (".zgroup", "zarr.json")
_LEAD_TOLERANCE = 0.1  # of a step


@dataclass(frozen=True)
class StoredForecasts:
    """One model's forecasts, each from another frame."""

    paths: dict[tuple[str, int], Location]
    windows: list[Window]
    """Each has the leads that were both forecast and filmed."""
    step_s: float
    attrs: dict[str, Any]
    """Of the first store."""
    checksum: str

    def read(self, window: Window) -> PartialForecast:
        path = self.paths[place(window)]
        return read_forecast(path, open_forecast(path), window)


def find_forecasts(
    given: Sequence[Location], store: Store, regions: Sequence[str], at: int | None, step_s: float | None, observed: int
) -> StoredForecasts:
    """Check every store, and every `*.zarr` in a folder. Raises InputError or StoreError.

    Args:
        regions: Only forecasts of these are kept. One alone also serves for the stores that name no region.
        at, step_s: Stand in for what the stores say.
    """
    paths: dict[tuple[str, int], Location] = {}
    windows, checksums, kinds, attrs = [], [], {}, []
    for path in dict.fromkeys(each for named in given for each in _stores(named)):
        dataset = open_forecast(path)
        name = dataset.attrs.get("region", _only(regions or list(store.regions)))
        now = dataset.attrs.get("at") if at is None else at
        if not isinstance(name, str) or not isinstance(now, int):
            raise InputError(
                f"{path} does not say where it starts. Give it the attributes `region` and `at` (the number of the "
                "last observed frame), or pass --region and --at."
            )
        if regions and name not in regions:
            continue
        region = store.region(name)
        step = (not step_s and _step_s(path, lead_s(path, dataset))) or choose_step_s([region], step_s)
        window = window_at(region, now, step, observed, dataset.sizes["lead"])
        if not window.filmed:
            raise InputError(f"{path} cannot be scored: region {name} has no unbroken frame {step:g} s after {now}.")
        elapsed = dataset.attrs.get("elapsed")
        if at is None and isinstance(elapsed, float) and not np.isclose(elapsed, region["elapsed"][now]):
            raise InputError(f"{path} was made from another store: frame {now} of region {name} is at another time.")
        if other := paths.get(place(window)):
            raise InputError(f"{other} and {path} both start at frame {now} of region {name}. Score them one by one.")
        windows.append(replace(window, leads=len(window.filmed)))
        forecast = read_forecast(path, dataset, windows[-1])
        checksums += [digest(each.tobytes()) for each in vars(forecast).values() if each is not None]
        paths[place(window)] = path
        kinds[round(step, 3), forecast.ir is None, forecast.mask is None, str(dataset.attrs.get("meaning"))] = path
        attrs.append(dataset.attrs)
    if not windows:
        raise InputError(f"None of the forecasts is of region {', '.join(regions)}.")
    if len(kinds) > 1:
        one, other, *_ = kinds.values()
        raise InputError(f"{one} and {other} differ in their step, variables or meaning. Score them one by one.")
    return StoredForecasts(paths, windows, next(iter(kinds))[0], attrs[0], digest("".join(checksums).encode()))


def _stores(path: Location) -> list[Location]:
    if not isinstance(path, Url) and not path.exists():
        raise InputError(f"{path} does not exist.")
    if any(read_if_there(path / name) for name in _ZARR_FILES):
        return [path]
    if found := [path / name for name in names_in(path) if name.endswith(".zarr")]:
        return found
    with suppress(OSError):
        (path / _ZARR_FILES[0]).read_bytes()  # for the error, if access is denied
    raise InputError(f"{path} is neither a forecast's Zarr store nor a folder of them, named *.zarr.")


def _only(names: Sequence[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def _step_s(path: Location, leads: np.ndarray | None) -> float | None:
    if leads is None:
        return None
    steps = np.arange(1, len(leads) + 1)
    step_s = float(leads[-1] / steps[-1])
    if not (0 < step_s <= MAX_STEP_S and np.allclose(leads / step_s, steps, rtol=0, atol=_LEAD_TOLERANCE)):
        raise InputError(
            f"The leads of {path} are not one step, two steps and so on, in seconds after the last observed frame. "
            "If they only number the frames, pass --step."
        )
    return step_s
