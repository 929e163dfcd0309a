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
    store = release_store(folders)
    began = time.perf_counter()
    dataset = WindowDataset(store)
    opening_s = time.perf_counter() - began
    regions = {name: xr.open_zarr(store, group=name, chunks=None) for name in {w.region.name for w in dataset.windows}}
    ours_s = theirs_s = 0.0
    for index in np.random.default_rng(0).integers(len(dataset), size=WINDOWS):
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
    row("xarray, `ir` alone, already open", f"{1000 * theirs_s / WINDOWS:.2f}", "1.0×")
    row("`WindowDataset`, the whole item", f"{1000 * ours_s / WINDOWS:.2f}", f"{theirs_s / ours_s:.1f}×")
    epoch = len(dataset) / WINDOWS
    print(
        f"\nMaking the dataset took {opening_s:.1f} s. With that, one pass over its {len(dataset):,} windows is "
        f"{theirs_s * epoch / (opening_s + ours_s * epoch):.1f}× faster."
    )
