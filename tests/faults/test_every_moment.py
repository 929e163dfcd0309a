"""A write is whole or absent, at whatever moment it is stopped and whoever else is writing."""

import errno
import itertools
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr

import firesentry_data as fs
from firesentry_data.store import layers, outputs, provenance
from firesentry_data.store.dataset import open_store
from firesentry_data.store.transaction import transaction
from tests.faults import server
from tests.faults.harness import contents
from tests.faults.server import Fault
from tests.making import left_columns, number_of, numbered_video, write_masks

SMALL = {"size": 24, "stabilize": False, "clips": False}
INGEST = "ingest @card @s.zarr --size 24 --no-stabilize --no-clips"
STOPS = [
    ("job", KeyboardInterrupt(), True),
    ("job", OSError(errno.ENOSPC, "No space left on device"), True),
    ("job", fs.InputError(), False),
    (None, OSError(errno.ENOSPC, "No space left on device"), False),
]


def stopped_everywhere(site, line, kind, every=1):
    """Yield after each run of `line`, on the files as they are now, stopped one change later than the last."""
    start = site.keep("start")
    site.warm_up(line)
    for at in itertools.count(1, every):
        site.reset(start)
        outcome = site.run(line, Fault(kind, at))
        assert "Traceback" not in outcome.said
        yield outcome
        if outcome.changes < at:
            assert outcome.status == 0
            return


def in_turn(states):
    return [state for state, _ in itertools.groupby(states)]


def plain(store, name):
    """A variable as another program would read it, or None when the store does not list it."""
    found = zarr.open_consolidated(store, mode="r", zarr_format=2).get(f"A/{name}")
    return None if found is None else found[:]


def widths(store, layer):
    """The columns of fire in each frame."""
    return None if (stored := plain(store, f"mask_{layer}")) is None else (stored[:, 0] == 1).sum(1).tolist()


@pytest.fixture
def filmed(site):
    """A card with one flight of ten frames, its store, and a layer that is 2 pixels wide."""
    numbered_video(site.files / "card/DJI_0001_T.MP4", 10, rate=1, created="2024-05-20T10:00:00Z")
    fs.ingest(site.files / "card", store := site.files / "s.zarr", **SMALL)
    fs.import_masks(store, masks(site, "old", range(10), 2), region="A", layer="drawn")
    return store


def masks(site, name, frames, width):
    return write_masks(site.files / name, dict.fromkeys(frames, left_columns(4 * width)))


def test_a_first_flight(site, filmed):
    shutil.rmtree(filmed)
    shown = []
    for _ in stopped_everywhere(site, INGEST, "kill", every=13):
        regions = xr.open_datatree(filmed, engine="zarr").children if filmed.exists() else {}
        shown.append([number_of(picture) for region in regions.values() for picture in region.ir.values])
        assert fs.ingest(site.files / "card", filmed, **SMALL).frames == 10
        assert fs.verify(filmed).ok
    assert in_turn(shown) == [[], [*range(10)]]


def test_adding_a_flight(site, filmed):
    numbered_video(site.files / "card/DJI_0002_T.MP4", 10, rate=1, created="2024-05-20T10:05:00Z")
    shown = []
    for _ in stopped_everywhere(site, INGEST, "kill", every=13):
        shown.append([*map(number_of, xr.open_zarr(filmed, group="A").ir.values)])
        assert widths(filmed, "drawn") == [2] * 10 + [0] * (len(shown[-1]) - 10)
        assert fs.verify(filmed).ok
        assert fs.ingest(site.files / "card", filmed, **SMALL).frames == 20
    assert in_turn(shown) == [[*range(10)], [*range(10)] * 2]


@pytest.mark.parametrize(("kind", "every"), [("kill", 1), ("ctrl-c", 3), ("full", 2)])
def test_overwriting_a_layer(site, filmed, kind, every):
    """Frames 8 and 9 are a chunk that is carried over as the writer closes."""
    new, old, shown = [16] * 8 + [2] * 2, [2] * 10, []
    source, line = masks(site, "new", range(8), 16), "masks import @s.zarr @new --region A --layer drawn --overwrite"
    for _ in stopped_everywhere(site, line, kind, every):
        # Only a kill can leave a commit halfway. Opening the store completes it, even after the store has been moved.
        assert widths(filmed, "drawn") in [old, new] + [None] * (kind == "kill")
        moved = filmed.rename(site.folder / "moved.zarr")
        assert fs.verify(moved).ok
        shown.append(widths(moved.rename(filmed), "drawn"))
        fs.import_masks(filmed, source, region="A", layer="drawn", overwrite=True)
        assert widths(filmed, "drawn") == new
    assert in_turn(shown) == [old, new]


@pytest.mark.parametrize("swaps", [True, False])
def test_overwriting_a_folder(site, filmed, swaps):
    out, shown = site.files / "out", []
    fs.export_masks(filmed, out, layer="drawn", format="cvat")
    old, line = contents(out), "masks export @s.zarr @out --layer drawn --format coco --overwrite"
    site.pool.submit(server.allow_swaps, swaps).result()
    try:
        for _ in stopped_everywhere(site, line, "kill"):
            assert out.exists() or not swaps
            with outputs.claim(out):
                shown.append(contents(out))
            assert {each.name for each in site.files.glob(".*")} == {".s.zarr.work"}
    finally:
        site.pool.submit(server.allow_swaps, True).result()
    assert in_turn(shown) == [old, contents(out)]


def test_a_pull(site, filmed):
    """It accepts frames 0 and 8, and sends frame 4 back for rework."""
    team, tasks = {"annotators": "a", "reviewers": "b", "approvals": 1}, site.files / "tasks"
    fs.review_push(filmed, layer="drawn", every=4, as_is=True, files=tasks, **team)
    next(tasks.glob("*/verdicts.txt")).write_text("ir_000004: too small\nrest: approve")
    for _ in stopped_everywhere(site, "review pull @s.zarr --files @tasks", "kill", every=7):
        fs.review_pull(filmed, files=tasks)
        assert widths(filmed, "reviewed") == [2, 0, 0, 0, 0, 0, 0, 0, 2, 0]
        assert len(list(tasks.glob("[!.]*"))) == 2
        assert [each.read_text() for each in tasks.glob("[!.]*/reasons.txt")] == ["ir_000004.png: b: too small\n"]
        assert fs.verify(filmed).ok


@pytest.mark.parametrize(("job", "error", "kept"), STOPS)
def test_what_becomes_of_unfinished_work(filmed, job, error, kept):
    with suppress(type(error)), transaction(filmed, "A/mask_late") as staged:
        (checkpoint := staged.begin(job)).touch()
        raise error
    with suppress(fs.InputError), transaction(filmed, "A/mask_late"):
        raise fs.InputError("Another command is refused before it begins.")
    assert checkpoint.exists() == kept


def test_a_commit_waits_for_a_reader_on_windows(site, filmed, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def replace_unless_open(source, target):
        if target == filmed / ".zmetadata" and refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    fs.import_masks(filmed, masks(site, "new", range(10), 5), region="A", layer="new")
    assert (widths(filmed, "new"), refusals) == ([5] * 10, [])


def test_processes_writing_at_once_lose_nothing(site, filmed):
    jobs = {masks(site, f"whole{n}", range(10), n).name: f"layer{n}" for n in range(6)}
    jobs |= {masks(site, f"part{n}", [n], n).name: "common" for n in range(4)}
    outcomes = site.together(*(f"masks import @s.zarr @{name} --region A --layer {to}" for name, to in jobs.items()))
    assert {each.status for each in outcomes} == {0}
    assert [widths(filmed, f"layer{n}") for n in range(6)] == [[n] * 10 for n in range(6)]
    assert widths(filmed, "common")[:4] == [0, 1, 2, 3]
    assert fs.info(filmed).regions["A"].layers["common"].labelled_frames == 4
    assert fs.verify(filmed).ok


def test_a_layer_is_not_committed_onto_other_footage(filmed, tmp_path):
    record = provenance.record("test", {}, frames=[[0, 1]], causal=True)
    writing = layers.write_layer(open_store(filmed).region("A"), layers.LayerUpdate("late", "active", record, False))
    writer, _ = writing.__enter__()
    writer[0] = np.ones((24, 24))
    fs.ingest(numbered_video(tmp_path / "v.mp4", 3, rate=1), filmed, regions="A", overwrite=True, **SMALL)
    with pytest.raises(fs.StoreError, match="ingested anew"):
        writing.__exit__(None, None, None)
    assert fs.info(filmed).regions["A"].layers == {}


def test_the_current_folder_is_not_replaced_under_its_user(filmed, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    with pytest.raises(fs.InputError, match="is the current folder"):
        fs.export_masks(filmed, ".", layer="drawn")
    with pytest.raises(fs.InputError, match="is the current folder"):
        fs.ingest(filmed.parent / "card", ".", **SMALL)
