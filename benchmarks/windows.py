"""Random 20-frame windows of the release from `WindowDataset`, beside xarray on the same store."""

import time

import numpy as np
import xarray as xr
from inputs import Folders, release_store
from measure import BenchmarkError
from printing import header, row

from firesentry_data.forecast.dataset import WindowDataset

WINDOWS = 200


def beside_xarray(folders: Folders) -> None:
    """The first pass decodes the frames, so it is timed apart, and with making the dataset."""
    store, rng = release_store(folders), np.random.default_rng(0)
    began = time.perf_counter()
    dataset = WindowDataset(store)
    for index in rng.permutation(len(dataset)):
        dataset[index]
    first_s = (time.perf_counter() - began) / len(dataset)
    regions = {name: xr.open_zarr(store, group=name, chunks=None) for name in {w.region.name for w in dataset.windows}}
    ours_s = theirs_s = 0.0
    for index in rng.integers(len(dataset), size=WINDOWS):
        window, began = dataset.windows[index], time.perf_counter()
        ours = dataset[index]["ir"].numpy()
        between = time.perf_counter()
        theirs = (
            regions[window.region.name].ir.isel(time=slice(window.past[0], window.future.stop, window.every)).values
        )
        ours_s, theirs_s = ours_s + between - began, theirs_s + time.perf_counter() - between
        if not np.array_equal(ours, theirs):
            raise BenchmarkError(f"Window {index} differs from xarray's.")
    header("Reader", "Milliseconds a window", "Speed")
    for name, each_s in {
        "xarray, `ir` alone, already open": theirs_s / WINDOWS,
        f"`WindowDataset`, the whole item, in the first pass over all {len(dataset):,}": first_s,
        "The same, later": ours_s / WINDOWS,
    }.items():
        row(name, f"{1000 * each_s:.2f}", f"{theirs_s / WINDOWS / each_s:.1f}×")
