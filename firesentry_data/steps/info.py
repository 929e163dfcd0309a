"""`firesentry-data info` and `verify`"""

import numpy as np

from firesentry_data.align import clock
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.spec.store import FORECAST_VARIABLES, FORMAT_KEY, KIND_KEY, REGION_VARIABLES, Flag
from firesentry_data.spec.summaries import LayerInfo, RegionInfo, StoreInfo, Verification
from firesentry_data.store import integrity
from firesentry_data.store.dataset import Group, Region, open_any, open_store
from firesentry_data.store.layers import labelled_frames


def info(store: PathLike) -> StoreInfo:
    """Summarise a store without reading its pictures. Raises StoreError."""
    opened = open_store(store)
    regions = {name: _describe(region) for name, region in opened.regions.items()}
    frames = sum(region.frames for region in regions.values())
    return StoreInfo(format_version=opened.attrs[FORMAT_KEY], frames=frames, regions=regions)


def _describe(region: Region) -> RegionInfo:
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
                labelled_frames=len(labelled_frames(layer)),
            )
            for name, layer in layers.items()
        },
        variables=list(region.arrays),
    )


def verify(store: PathLike, *, progress: Progress = no_progress) -> Verification:
    """Check a store or a forecast against its contract, and every chunk against its checksum.

    Damage is returned, not raised. Raises StoreError when there is no store to check.
    """
    opened = open_any(store)
    is_forecast = opened.attrs[KIND_KEY] == "forecast"
    groups: list[Group] = [opened] if is_forecast else [*opened.regions.values()]
    contract = FORECAST_VARIABLES if is_forecast else REGION_VARIABLES
    problems = [problem for group in groups for problem in integrity.contract_problems(group, contract)]
    arrays = [array for group in groups for array in group.arrays.values()]
    done, total = 0, sum(array.chunk_count for array in arrays)
    for array in arrays:
        problems += integrity.chunk_problems(array)
        done += array.chunk_count
        progress("Verifying", done, total)
    return Verification(chunks=total, problems=problems)
