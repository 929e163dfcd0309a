"""`firesentry-data info` and `verify`"""

import json
import math
from collections.abc import Iterator

import numpy as np

from firesentry_data.align import clock
from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.spec.store import (
    EM_PREFIX,
    FORECAST_VARIABLES,
    FORMAT_KEY,
    KIND_KEY,
    KNOWN_KEY,
    LV_PREFIX,
    REGION_VARIABLES,
    UNKNOWN_PALETTE,
    Flag,
)
from firesentry_data.spec.summaries import LayerInfo, PlaceInfo, RegionInfo, StoreInfo, Verification
from firesentry_data.store import integrity, ledger
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import Group, Region, open_any, open_store
from firesentry_data.store.fetching import concurrently
from firesentry_data.store.layers import count_labelled
from firesentry_data.store.locations import Location, Url

_SUMMARISED = {"flags", "elapsed", "time", "run_index", "clock_known", "visible_registered", "sensor_flags"}
_REGIONS_AT_ONCE = 8


def info(store: PathLike | Location) -> StoreInfo:
    """Summarise a store without reading its pictures. A region that cannot be read is named in `damaged`.

    Raises StoreError when there is no store, and RemoteError when its URL cannot be read.
    """
    opened = open_store(store)

    def described(name: str) -> RegionInfo | str:
        try:
            return _describe(opened.regions.once(name))
        except (StoreError, OSError) as error:
            return str(error)
        except (LookupError, TypeError, ValueError):
            return f"{opened.path / name}: its attributes are damaged."

    names, is_remote = list(opened.regions), isinstance(opened.path, Url)
    each = concurrently(described, names, _REGIONS_AT_ONCE) if is_remote else map(described, names)
    found = dict(zip(names, each, strict=True))
    regions = {name: region for name, region in found.items() if isinstance(region, RegionInfo)}
    return StoreInfo(
        format_version=opened.attrs[FORMAT_KEY],
        frames=sum(region.frames for region in regions.values()),
        regions=regions,
        damaged={name: cause for name, cause in found.items() if isinstance(cause, str)},
    )


def _describe(region: Region) -> RegionInfo:
    for name in _SUMMARISED & region.arrays.keys():
        region[name].expect(range(len(region[name])))
    flags = region["flags"].read()
    layers = {name: region.layer(name) for name in region.layers}
    return RegionInfo(
        frames=region.frames,
        height=region.grid_shape[0],
        width=region.grid_shape[1],
        duration_s=float(region["elapsed"][-1]),
        interval_s=region.interval_s,
        start=clock.from_stored(int(region["time"][0])) if "time" in region.arrays else None,
        runs=int(region["run_index"][-1]) + 1,
        flagged_frames={str(flag.name).lower(): int(np.count_nonzero(flags & int(flag))) for flag in Flag},
        palette=region.attrs["palette"],
        stabilized=region.attrs["stabilized"],
        layers={
            name: LayerInfo(
                meaning=layer.attrs["meaning"],
                causal=layer.attrs["causal"],
                labelled_frames=count_labelled(layer),
            )
            for name, layer in layers.items()
        },
        reference_frame=region.attrs.get("reference_frame"),
        place=_place(region),
        visible_frames=len(region.arrays.get("visible", ())),
        sensor_coverage=_coverage(region, EM_PREFIX),
        vegetation_coverage=_coverage(region, LV_PREFIX),
        clips=len(json.loads(region.attrs["clips"])),
        notes=list(_notes(region)),
        variables=list(region.arrays),
    )


def _place(region: Region) -> PlaceInfo | None:
    attrs = region.attrs
    if "crs" not in attrs:
        return None
    method, residual_m = attrs["georeference_method"], attrs.get("georeference_residual_m")
    return PlaceInfo(crs=attrs["crs"], method=method, pixel_size_m=attrs["pixel_size_m"], residual_m=residual_m)


def _coverage(region: Region, prefix: str) -> dict[str, float]:
    named = ((name.removeprefix(prefix), array) for name, array in region.arrays.items() if name.startswith(prefix))
    return {name: _known(array) / math.prod(array.shape) for name, array in named}


def _known(array: Array) -> int:
    return array.attrs[KNOWN_KEY] if KNOWN_KEY in array.attrs else int(np.isfinite(array.read()).sum())


def _notes(region: Region) -> Iterator[str]:
    yield from region.attrs["notes"]
    if "time" not in region.arrays:
        fix = (
            "the camera's time zone with --timezone"
            if region.attrs.get("origin_is_dated")
            else "the first frame's time with --start"
        )
        loss = ", so the sensor log is kept but not joined" if "sensor_time" in region.arrays else ""
        yield f"No clock{loss}. Give {fix}."
    elif not (known := region["clock_known"].read()).all():
        yield f"Time may be missing before frame {known.argmin()}. From there `time` is unsure, and `em_` empty."
    if "crs" not in region.attrs:
        yield "No place. Give --gcps, or --center with --pixel-size and --heading."
    if region.attrs["palette"] == UNKNOWN_PALETTE:
        yield "The palette is not a known one, so `heat` is empty. Name the nearest with --palette."
    if region.attrs["stabilized"] and "reference_frame" not in region.attrs:
        yield "No steady view of the ground was found. See --reference-frame and --no-stabilize."
    if "visible" in region.arrays and not (registered := region["visible_registered"].read()).all():
        yield f"{(~registered).sum():,} of {len(registered):,} visible pictures failed to register: only resized."
    if "sensor_flags" in region.arrays and (impossible := np.count_nonzero(region["sensor_flags"].read())):
        yield f"{impossible:,} sensor records hold an impossible reading, which is flagged and not used."


def verify(store: PathLike | Location, *, progress: Progress = no_progress) -> Verification:
    """Check a store or a forecast against its contract, and every chunk against its checksum.

    Damage is returned, not raised. Raises StoreError when there is no store to check, and RemoteError when its
    URL cannot be read.
    """
    opened = open_any(store)
    is_forecast = opened.attrs[KIND_KEY] == "forecast"
    groups: list[Group] = [opened] if is_forecast else []
    problems = list(integrity.metadata_problems(opened.path))
    for name in opened.regions:
        try:
            groups.append(opened.regions[name])
        except StoreError as error:
            problems.append(str(error))
    contract = FORECAST_VARIABLES if is_forecast else REGION_VARIABLES
    problems += (problem for group in groups for problem in integrity.contract_problems(group, contract))
    problems += ledger.problems(opened.path)
    arrays = [array for group in groups for array in group.arrays.values()]
    problems += integrity.chunk_problems(arrays, opened.path, progress)
    return Verification(chunks=sum(array.chunk_count for array in arrays), problems=problems)
