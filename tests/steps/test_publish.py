"""The folder that `publish` writes, as other programs read it."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import xarray as xr
import yaml
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import firesentry_data as fs
from firesentry_data.cli import app
from tests.making import left_columns, snapshot, write_masks

CREDITS = {
    "title": "Burns: <b>2025</b> | *all*",
    "license": "cc by 4.0",
    "organizations": "A fire laboratory",
    "citation": "@misc{burns, note = {```}}",
    "url": "https://example.org/burns",
    "version": "1.0.0",
    "date": "2025-06-01",
}


@pytest.fixture(scope="module")
def source(release, tmp_path_factory):
    """Regions A and B of 20 and 10 frames. A has a place, an imported layer `drawn` and a reviewed one, `ok`."""
    folder = tmp_path_factory.mktemp("private-folder")
    store = folder / "burns.zarr"
    fs.ingest(release, store, size=32, stabilize=False, start=None)
    fs.ingest(release, store, size=32, stabilize=False, regions="A", center=(46.5, 7.25), pixel_size=0.5, heading=0)
    fs.import_masks(store, write_masks(folder / "drawn", {3: left_columns(48)}), region="A", layer="drawn")
    team = {"annotators": ["secret-annotator"], "reviewers": ["secret-reviewer"], "approvals": 1}
    fs.review_push(store, layer="release", into="ok", regions="A", every=10, as_is=True, files=folder / "tasks", **team)
    next(folder.glob("tasks/*/verdicts.txt")).write_text("rest: approve")
    fs.review_pull(store, files=folder / "tasks")
    fs.qa_report(store, pred="release", ref="ok", out=folder / "qa")
    fs.qa_report(store, pred="release", ref=folder / "drawn", regions="A", out=folder / "qa-folder")
    return store


@pytest.fixture(scope="module")
def published(source):
    return fs.publish(source, qa=[source.parent / "qa", source.parent / "qa-folder/report.json"], **CREDITS).folder


@pytest.fixture
def copy(source, tmp_path):
    return shutil.copytree(source, tmp_path / "burns.zarr")


def test_mlcroissant_accepts_it_and_loads_the_records(published):
    import mlcroissant

    dataset = mlcroissant.Dataset(published / "croissant.json")
    assert not dataset.metadata.ctx.issues.errors | dataset.metadata.ctx.issues.warnings
    assert dataset.metadata.license == ["https://spdx.org/licenses/CC-BY-4.0"]
    splits = {(row["frames/region"], row["frames/frame"]): row["frames/split"] for row in dataset.records("frames")}
    assert len(splits) == 30
    assert [splits[b"A", frame] for frame in (15, 16, 17, 18)] == [b"train", b"validation", b"validation", b"test"]
    assert [row["labels/layer"] for row in dataset.records("labels") if row["labels/approved"]] == ["ok"]
    report = json.loads((published.parent / "qa-folder/report.json").read_text())
    assert [row["scores/iou"] for row in dataset.records("scores")] == pytest.approx([1, report["overall"]["iou"]])


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not installed")
def test_sha256sum_checks_all_the_data(published):
    checked = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=published, capture_output=True, check=True)
    data = [each for each in published.glob("*/**/*") if each.is_file()]
    assert checked.stdout.count(b": OK") == len(data) > 100


def test_the_copy_is_a_whole_store(source, published):
    assert fs.verify(published / "dataset.zarr").ok
    ours, theirs = (xr.open_zarr(store, group="A") for store in (published / "dataset.zarr", source))
    xr.testing.assert_equal(ours, theirs)
    assert ours.attrs["pixel_size_m"] == theirs.attrs["pixel_size_m"]


def test_no_path_name_or_place_leaks(source, published, release, tmp_path):
    attrs = json.loads((source / "A/.zattrs").read_text())
    easting = str(np.array(attrs["grid_to_map"])[0, 2])
    everything = str(snapshot(published).values())
    for private in ("secret-", "private-folder", release.name, attrs["crs"], easting):
        assert private not in everything
    assert easting in str(snapshot(fs.publish(source, tmp_path / "placed", coordinates=True).folder))


def test_the_card_says_what_was_given_and_what_is_known(published):
    _, front, body = (published / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    front, page = yaml.safe_load(front), MarkdownIt().enable("table").render(body)
    assert (front["pretty_name"], front["license"]) == (CREDITS["title"], "cc-by-4.0")
    assert all((published / each["path"]).is_file() for each in front["configs"][0]["data_files"])
    assert "<h1>Burns: &lt;b&gt;2025&lt;/b&gt; | *all*</h1>" in page
    assert f"<code>{CREDITS['citation']}\n</code>" in page
    assert "| A | 0:16 | 16:18 | 18:20 |" in body
    assert "| ok | A | 2 | active | no | yes | Accepted in review |" in body
    assert "| release | A, B | 30 | active | no | no | Mask videos" in body
    assert "biases the scores upward" in body


def test_nothing_is_invented_and_a_held_out_region_is_all_test(source, tmp_path):
    result = CliRunner().invoke(app, ["publish", str(source), "--out", str(tmp_path), "--hold-out", "B"])
    assert "Croissant also asks for --license, --creator, --url, --date" in result.output
    metadata = json.loads((tmp_path / "croissant.json").read_text())
    assert not metadata.keys() & {"license", "creator", "url", "citeAs", "datePublished", "version"}
    assert "| B | none | none | 0:10 |" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_a_stale_report_and_a_damaged_store_are_refused(source, copy, tmp_path):
    masks = write_masks(tmp_path / "new", {0: left_columns(90)})
    fs.import_masks(copy, masks, region="A", layer="release", meaning="active", overwrite=True)
    with pytest.raises(fs.InputError, match=r"stale.*'release' of region A"):
        fs.publish(copy, qa=source.parent / "qa")
    (copy / "B/ir/1.0.0.0").write_bytes(b"cut")
    with pytest.raises(fs.StoreError, match="missing or damaged"):
        fs.publish(copy)
    assert not snapshot(tmp_path / "burns.published")


def test_a_rerun_skips_and_only_its_own_files_are_ever_replaced(copy, tmp_path):
    out = tmp_path / "out"
    assert [fs.publish(copy, out).already_done for _ in range(2)] == [False, True]
    (out / "LICENSE").write_text("mine")
    with pytest.raises(fs.OutputExistsError):
        fs.publish(copy, out, hold_out=["A", "B"])
    fs.publish(copy, out, hold_out=["A", "B"], overwrite=True)
    assert [each.name for each in (out / "frames").iterdir()] == ["test.csv"]
    assert (out / "LICENSE").read_text() == "mine"
    (tmp_path / "README.md").write_text("mine")
    before = snapshot(tmp_path)
    for store, folder in [(copy, tmp_path), (copy, copy / "card"), (out / "dataset.zarr", out)]:
        with pytest.raises(fs.InputError, match="Choose another --out"):
            fs.publish(store, folder, overwrite=True)
    assert snapshot(tmp_path) == before
