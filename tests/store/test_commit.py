"""A write is whole or absent, at whatever moment its process dies and whoever else is writing."""

import itertools
import multiprocessing
import shutil
import signal
import sys

import numpy as np
import pytest
import xarray as xr

import firesentry_data as fs
from firesentry_data.store import layers, provenance
from firesentry_data.store.dataset import open_store
from tests.making import left_columns, number_of, numbered_video, write_masks
from tests.store.dying import die_at

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL and a fork server")


@pytest.fixture(scope="module")
def spawn():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["firesentry_data.steps.ingest", "firesentry_data.steps.masks"])

    def start(nth, step, *args, **kwargs):
        child = context.Process(target=die_at, args=(nth, step, args, kwargs))
        child.start()
        return child

    return start


def was_killed(child):
    child.join(60)
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode != 0


def widths(store, layer):
    """The columns of fire in each frame, as plain xarray shows them; None when it shows no such layer."""
    region = xr.open_zarr(store, group="A")
    return (region[f"mask_{layer}"][:, 0] == 1).sum("x").values.tolist() if f"mask_{layer}" in region else None


def test_ingest_killed_at_any_moment(spawn, tmp_path):
    video, shown = numbered_video(tmp_path / "v.mp4", 10, rate=1), set()
    for nth in itertools.count(1, 2):
        store = tmp_path / str(nth) / "s.zarr"
        killed = was_killed(spawn(nth, "ingest", video, store, size=24, stabilize=False))
        if store.exists():
            regions = xr.open_datatree(store, engine="zarr").children
            shown.add(tuple(regions))
            assert all([*map(number_of, region.ir.values)] == [*range(10)] for region in regions.values())
        assert fs.ingest(video, store, size=24, stabilize=False).frames == 10
        assert fs.verify(store).ok
        if not killed:
            break
    assert shown == {(), ("A",)}


def test_adding_a_flight_killed_at_any_moment(spawn, tmp_path):
    options, shown = {"size": 24, "stabilize": False, "clips": False}, []
    numbered_video(tmp_path / "card/DJI_0001_T.MP4", 10, rate=1, created="2024-05-20T10:00:00Z")
    fs.ingest(tmp_path / "card", tmp_path / "s.zarr", **options)
    fs.import_masks(tmp_path / "s.zarr", write_masks(tmp_path / "m", {9: left_columns(8)}), region="A", layer="drawn")
    numbered_video(tmp_path / "card/DJI_0002_T.MP4", 10, rate=1, created="2024-05-20T10:05:00Z")
    for nth in itertools.count(1, 3):
        copy = shutil.copytree(tmp_path / "s.zarr", tmp_path / f"copy{nth}" / "s.zarr")
        killed = was_killed(spawn(nth, "ingest", tmp_path / "card", copy, **options))
        shown.append([*map(number_of, xr.open_zarr(copy, group="A").ir.values)])
        assert widths(copy, "drawn")[9:] == [2] + [0] * (len(shown[-1]) - 10)
        assert fs.verify(copy).ok
        assert fs.ingest(tmp_path / "card", copy, **options).frames == 20
        if not killed:
            break
    assert [state for state, _ in itertools.groupby(shown)] == [[*range(10)], [*range(10)] * 2]


def test_overwriting_a_layer_killed_at_every_moment(spawn, store, tmp_path):
    old, new = (write_masks(tmp_path / str(n), dict.fromkeys(range(20), left_columns(n))) for n in (12, 48))
    fs.import_masks(store, old, region="A", layer="drawn")
    shown = []
    for nth in itertools.count(1):
        copy = shutil.copytree(store, tmp_path / f"copy{nth}" / "s.zarr")
        killed = was_killed(spawn(nth, "import_masks", copy, new, region="A", layer="drawn", overwrite=True))
        assert widths(copy, "drawn") in ([4] * 20, [16] * 20, None)
        assert widths(copy, "release") == widths(store, "release")
        # Opening it completes a commit that had begun, even after the store has been moved away from its staging.
        moved = shutil.copytree(copy, tmp_path / f"moved{nth}.zarr")
        assert fs.verify(moved).ok
        shown.append(widths(moved, "drawn"))
        fs.import_masks(copy, new, region="A", layer="drawn", overwrite=True)
        assert widths(copy, "drawn") == [16] * 20
        assert fs.verify(copy).ok
        if not killed:
            break
    assert [state for state, _ in itertools.groupby(shown)] == [[4] * 20, [16] * 20]


def test_processes_writing_at_once_lose_nothing(spawn, store, tmp_path):
    whole = {
        f"layer{n}": write_masks(tmp_path / f"w{n}", dict.fromkeys(range(20), left_columns(6 * n))) for n in range(6)
    }
    parts = [write_masks(tmp_path / f"p{n}", {n: left_columns(6 * n)}) for n in range(4)]
    jobs = [*whole.items(), *(("common", part) for part in parts)]
    children = [spawn(0, "import_masks", store, folder, region="A", layer=layer) for layer, folder in jobs]
    assert not any([was_killed(child) for child in children])  # noqa: C419 (all must be joined)
    for n in range(6):
        assert widths(store, f"layer{n}") == [2 * n] * 20
    assert widths(store, "common")[:4] == [0, 2, 4, 6]
    assert fs.info(store).regions["A"].layers["common"].labelled_frames == 4
    assert fs.verify(store).ok


def test_a_layer_is_not_committed_onto_other_footage(store, tmp_path):
    record = provenance.record("test", {}, frames=[[0, 1]], causal=True)
    writing = layers.write_layer(open_store(store).region("A"), layers.LayerUpdate("late", "active", record, False))
    writer, _ = writing.__enter__()
    writer[0] = np.ones((32, 32))
    fs.ingest(numbered_video(tmp_path / "v.mp4", 3, rate=1), store, regions="A", size=32, overwrite=True)
    with pytest.raises(fs.StoreError, match="ingested anew"):
        writing.__exit__(None, None, None)
    assert fs.info(store).regions["A"].layers == {}
