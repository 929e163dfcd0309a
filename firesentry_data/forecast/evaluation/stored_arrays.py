"""The variables of one forecast store, checked against the window that they are of."""

from typing import TYPE_CHECKING

import numpy as np

from firesentry_data.forecast.evaluation.cases import PartialForecast, seen_in
from firesentry_data.forecast.windows import Window
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import MAX_MEMBERS
from firesentry_data.spec.store import FORECAST_VARIABLES, UNLABELLED
from firesentry_data.store.chunks import MANIFEST
from firesentry_data.store.dataset import open_any
from firesentry_data.store.locations import Location, Url, read_if_there

if TYPE_CHECKING:
    import xarray as xr

_PEAKS = {"ir": 255, "ir_members": 255, "fire_probability": 1, "mask": 1}
_ROUNDING = 1e-5


def open_forecast(path: Location) -> "xr.Dataset":
    """Reads no pixels. Raises InputError."""
    import xarray as xr  # Takes a second, which scoring a model does not need.
    import zarr

    from firesentry_data.store.plain import for_zarr

    source, consolidated = for_zarr(path), isinstance(path, Url)
    try:
        arrays = [array for _, array in zarr.open_group(source, mode="r", use_consolidated=consolidated).arrays()]
        if any(getattr(codec, "codec_id", "") == "pickle" for a in arrays for codec in (*a.filters, *a.compressors)):
            raise InputError(f"{path} holds pickled data, which can run code and is not read. Store plain arrays.")
        dataset = xr.open_zarr(source, chunks=None, consolidated=consolidated, decode_timedelta=True)
    except (KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} cannot be opened with xarray: {str(error).splitlines()[0]}") from None
    if not _PEAKS.keys() & dataset.data_vars.keys() or not dataset.sizes.get("lead"):
        raise InputError(f"{path} is not a forecast, which has `ir`, `fire_probability` or `mask` along `lead`.")
    return dataset


def lead_s(path: Location, dataset: "xr.Dataset") -> np.ndarray | None:
    """None when the leads have no coordinate."""
    if "lead" not in dataset.variables:
        return None
    lead = dataset["lead"]
    if lead.dtype.kind == "m":
        return lead.values / np.timedelta64(1, "s")
    if lead.dtype.kind not in "iuf" or lead.attrs.get("units", "s") not in ("s", "sec", "second"):
        raise InputError(f"The leads of {path} are not in seconds. Pass --step with the seconds between them.")
    return lead.values


def read_forecast(path: Location, dataset: "xr.Dataset", window: Window) -> PartialForecast:
    """The window's leads. A missing mean, probability or mask follows from the others. Raises InputError."""
    _require_chunks(path)
    seen = seen_in(window)
    mean, members, probability, mask = (
        _read(path, dataset[name], window, seen) if name in dataset else None for name in _PEAKS
    )
    if members is not None and mean is None:
        mean = members.mean(0)
    if mean is not None:
        if 0 < mean.max() <= 1 < window.region["ir"][window.now].max():
            raise InputError(f"`ir` in {path} runs from 0 to 1. Multiply it by 255.")
        members = mean[None] if members is None else members
    if mask is not None and not np.isin(mask, (0, 1)).all():
        raise InputError(f"`mask` in {path} has values between 0 and 1. Store those as `fire_probability`.")
    if (fire := mask if mask is not None else probability) is None:
        return PartialForecast(members, mean)
    return PartialForecast(members, mean, fire if probability is None else probability, fire > 0.5)


def _require_chunks(path: Location) -> None:
    """xarray reads a lost chunk as zeros. This package's own stores leave none out, so there it can be told."""
    if read_if_there(path / "ir" / MANIFEST):
        for array in open_any(path).arrays.values():
            array.read()


def _read(path: Location, variable: "xr.DataArray", window: Window, seen: np.ndarray) -> np.ndarray:
    """float32, in the contract's order of dimensions, and 0 at the pixels that are not scored."""
    name, (height, width) = str(variable.name), window.region.grid_shape
    dims, peak = FORECAST_VARIABLES[name].dims, _PEAKS[name]
    sizes = {"y": height, "x": width, "band": 3}
    if set(variable.dims) != set(dims) or any(variable.sizes[dim] != sizes[dim] for dim in sizes if dim in dims):
        found = ", ".join(f"{dim}={size}" for dim, size in variable.sizes.items())
        wanted = ", ".join(f"{dim}={sizes[dim]}" if dim in sizes else dim for dim in dims)
        raise InputError(f"`{name}` in {path} is ({found}), and region {window.region.name} needs ({wanted}).")
    if not 1 <= variable.sizes.get("member", 1) <= MAX_MEMBERS:
        raise InputError(f"`{name}` in {path} must have 1 to {MAX_MEMBERS} members.")
    try:
        values = variable.isel(lead=slice(window.leads)).transpose(*dims).values.astype(np.float32)
    except (RuntimeError, TypeError, ValueError):
        raise InputError(f"`{name}` in {path} is damaged, or does not hold numbers.") from None
    if variable.encoding.get("_FillValue") == 0:  # Zarr's default, which xarray takes to mean that zeros are missing
        values = np.nan_to_num(values)
    if name == "mask":
        values[values == UNLABELLED] = np.nan
    values = np.where(seen[..., None] if "band" in dims else seen, values, np.float32(0))
    if unknown := np.count_nonzero(np.isnan(values)):
        hint = f" A mask is 0 or 1, and {UNLABELLED} means unknown." if name == "mask" else ""
        raise InputError(f"`{name}` in {path} lacks {unknown:,} values that are in view, and all are scored.{hint}")
    if values.min() < -_ROUNDING * peak or values.max() > (1 + _ROUNDING) * peak:
        raise InputError(f"`{name}` in {path} runs from {values.min():g} to {values.max():g}, outside 0 to {peak}.")
    return values.clip(0, peak)
