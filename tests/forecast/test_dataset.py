import pickle

import numpy as np
import pytest
import torch
import xarray as xr

import firesentry_data as fs
from firesentry_data.forecast import frames
from firesentry_data.forecast.dataset import WindowDataset
from firesentry_data.store.chunks import Array


def test_items_are_what_xarray_reads(shared_burn):
    dataset = WindowDataset(shared_burn, layer="truth", step=5)
    region = xr.open_zarr(shared_burn, group="A", mask_and_scale=False)
    assert len(dataset) == 176 - 19 * 5
    for index in (0, 80):
        item, expected = pickle.loads(pickle.dumps(dataset))[index], region.isel(time=slice(index, index + 96, 5))
        for ours, theirs in {"ir": "ir", "in_view": "in_view", "mask": "mask_truth"}.items():
            assert np.array_equal(item[ours], expected[theirs].values)
    batch = next(iter(torch.utils.data.DataLoader(dataset, batch_size=2, num_workers=1)))
    assert (batch["ir"].shape, batch["weather"].shape) == ((2, 20, 128, 128, 3), (2, 10, 12))
    assert batch["weather"].isnan().all()


@pytest.mark.parametrize("most_bytes", [2**31, 4 * 10**6, 0])
def test_frames_are_decoded_when_read_and_kept_while_they_fit(shared_burn, tmp_path, monkeypatch, most_bytes):
    decoded, chunk = set(), Array.chunk
    monkeypatch.setattr(Array, "chunk", lambda self, n: decoded.add((self.path.name, n)) or chunk(self, n))
    monkeypatch.setattr(frames, "MOST_BYTES", most_bytes)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cache = frames.FrameCache(WindowDataset(shared_burn, "test", hold_out="A").windows, [])
    assert ("ir", 0) not in decoded
    expected = xr.open_zarr(shared_burn, group="A").ir.values
    for reader in (cache, pickle.loads(pickle.dumps(cache))):
        decoded.clear()
        found = reader.take("A", "ir", [3, 58, 60, 219], np.s_[100:140, 7:20])
        assert np.array_equal(found, expected[[3, 58, 60, 219], 100:140, 7:20])
    # 4 MB hold frames 0 to 60, and a chunk has 8.
    assert {n for _, n in decoded} == {2**31: set(), 4 * 10**6: {27}, 0: {0, 7, 27}}[most_bytes]
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) <= most_bytes
    del cache
    assert not list(tmp_path.iterdir())


def test_parts_and_held_out_regions(shared_burn):
    assert [each.now for each in WindowDataset(shared_burn, "test").windows] == [207, 208, 209]
    assert len(WindowDataset(shared_burn, hold_out="A")) == 0
    assert len(WindowDataset(shared_burn, "test", hold_out="A")) == 220 - 19
    with pytest.raises(fs.InputError, match="train, validation or test"):
        WindowDataset(shared_burn, "val")
