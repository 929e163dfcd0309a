import json

import numpy as np
import pytest
import xarray as xr

import firesentry_data as fs
from tests.making import left_columns, write_masks


def counts(scores):
    return scores.frames, scores.tp, scores.fp, scores.fn, scores.tn


def test_layers_count_only_frames_labelled_in_both(store, tmp_path):
    drawn = write_masks(tmp_path / "m", {4: left_columns(30), 8: left_columns(30)})
    fs.import_masks(store, drawn, region="A", layer="drawn")
    report = fs.qa_report(store, pred="drawn", ref="release")
    # On the grid, 10 columns of 32 are drawn, against 8 and then 16.
    assert counts(report.overall) == (2, 18 * 32, 2 * 32, 6 * 32, 38 * 32)
    assert (report.overall.commission, report.overall.omission) == (0.1, 0.25)
    assert list(report.regions) == ["A"]
    assert (report.regions["A"].frames_left_out, report.overall.frames_left_out) == (18, 28)
    assert any("drawn is affected fire and release is active fire" in note for note in report.notes)
    assert counts(fs.qa_report(store, pred=drawn, ref="release", regions="A").overall) == counts(report.overall)


def test_pixels_out_of_view_are_left_out(shared_burn):
    unseen = int((~xr.open_zarr(shared_burn, group="A").in_view).sum())
    assert fs.qa_report(shared_burn, pred="truth", ref="truth").overall.pixels_left_out == unseen > 0


def test_layers_with_no_frame_in_common(store, tmp_path):
    for layer, frame in (("one", 1), ("two", 2)):
        fs.import_masks(store, write_masks(tmp_path / layer, {frame: left_columns(9)}), region="A", layer=layer)
    with pytest.raises(fs.InputError, match="No frame is labelled in both"):
        fs.qa_report(store, pred="one", ref="two")
    with pytest.raises(fs.InputError, match=r"no layer 'three'\. Its layers are: one, release, two"):
        fs.qa_report(store, pred="three", ref="two")


def test_folders_pair_by_name_or_in_natural_order(tmp_path):
    ours = write_masks(tmp_path / "ours", {"f2": left_columns(10), "f10": left_columns(20)})
    theirs = write_masks(tmp_path / "theirs", {"a": left_columns(10), "b": left_columns(20)})
    with pytest.raises(fs.InputError, match="--pair-by order"):
        fs.qa_report(pred=ours, ref=theirs)
    assert fs.qa_report(pred=ours, ref=theirs, pair_by="order").overall.iou == 1
    write_masks(theirs, {"c": left_columns(1)})
    with pytest.raises(fs.InputError, match=r"has 2 masks and .* has 3"):
        fs.qa_report(pred=ours, ref=theirs, pair_by="order")


def test_overall_pools_the_regions_pixels(tmp_path):
    for side, north, south in (("ours", 10, 40), ("theirs", 20, 40)):
        write_masks(tmp_path / side / "north", {0: left_columns(north)})
        write_masks(tmp_path / side / "south", {0: left_columns(south)})
    report = fs.qa_report(pred=tmp_path / "ours", ref=tmp_path / "theirs")
    assert (report.regions["north"].iou, report.regions["south"].iou, report.overall.iou) == (0.5, 1, 50 / 60)


def test_masks_of_different_sizes_are_refused(tmp_path):
    ours, theirs = (write_masks(tmp_path / str(side), {0: np.ones((side, 9), bool)}) for side in (4, 5))
    with pytest.raises(fs.InputError, match=r"9×4 and .* is 9×5"):
        fs.qa_report(pred=ours, ref=theirs)


def test_the_files_keep_names_as_text_and_are_not_overwritten(tmp_path):
    ours, theirs = (write_masks(tmp_path / name, {"<b>1": left_columns(n)}) for name, n in (("<i>", 9), ("&", 18)))
    out = tmp_path / "qa"
    for _ in range(2):
        fs.qa_report(pred=ours, ref=theirs, out=out)
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;1.png" in page
    assert "<b>" not in page
    assert "<i>" not in page
    with pytest.raises(fs.OutputExistsError):
        fs.qa_report(pred=ours, ref=ours, out=out)
    assert json.loads((out / "report.json").read_text())["overall"]["iou"] == 0.5


@pytest.mark.parametrize(
    ("region", "expected", "scores"),
    [
        ("A", (206, 73188378, 3921207, 26208078, 166690657), (0.8884, 0.7777, 0.0509, 0.2637)),
        ("B", (52, 1186287, 146380, 2393638, 64431135), (0.9627, 0.6402, 0.1098, 0.6686)),
        ("C", (124, 7173483, 2264839, 3650016, 149440942), (0.9636, 0.7550, 0.2400, 0.3372)),
        ("D", (18, 551347, 578121, 139884, 22323608), (0.9696, 0.7016, 0.5119, 0.2024)),
    ],
)
def test_the_authors_mask_pairs(real_data, region, expected, scores):
    folder = real_data / "mask-pairs" / region
    found = fs.qa_report(pred=folder / "sam2", ref=folder / "manual", pair_by="order").regions[region]
    assert counts(found) == expected
    assert (found.accuracy, found.miou, found.commission, found.omission) == pytest.approx(scores, abs=5e-5)
