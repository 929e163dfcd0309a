import csv
import json

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import firesentry_data as fs
from firesentry_data.cli import app
from firesentry_data.reports.qa_page import Timeline, qa_page
from firesentry_data.spec.qa import ThresholdError
from tests.making import left_columns, snapshot, write_masks


def counts(scores):
    return scores.frames, scores.tp, scores.fp, scores.fn, scores.tn


def columns(folder, predicted, true):
    """Two folders whose masks cover these many of 96 columns."""
    sides = {"pred": predicted, "ref": true}
    return {side: write_masks(folder / side, dict(enumerate(map(left_columns, each)))) for side, each in sides.items()}


def sheet(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_layers_count_only_frames_labelled_in_both(store, tmp_path):
    drawn = write_masks(tmp_path / "m", {4: left_columns(30), 8: left_columns(30)})
    fs.import_masks(store, drawn, region="A", layer="drawn")
    report = fs.qa_report(store, pred="drawn", ref="release")
    # On the grid, 10 columns of 32 are drawn, against 8 and then 16.
    assert counts(report.overall) == (2, 18 * 32, 2 * 32, 6 * 32, 38 * 32)
    assert (report.overall.commission, report.overall.omission) == (0.1, 0.25)
    assert list(report.regions) == ["A"]
    assert (report.regions["A"].frames_left_out, report.overall.frames_left_out) == (18, 28)
    assert any("drawn is affected fire and release is active fire" in warning for warning in report.warnings)
    assert counts(fs.qa_report(store, pred=drawn, ref="release", regions="A").overall) == counts(report.overall)


def test_a_folder_pairs_with_a_layers_frames_in_order(store, tmp_path):
    drawn = write_masks(tmp_path / "m", {f"take {100 + n}": left_columns(6 * n) for n in range(10)})
    overall = fs.qa_report(store, pred=drawn, ref="release", regions="B", pair_by="order").overall
    assert (overall.frames, overall.iou) == (10, 1)
    with pytest.raises(fs.InputError, match="has 10 masks and the other side labels 20 frames"):
        fs.qa_report(store, pred=drawn, ref="release", regions="A", pair_by="order")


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
    assert report.mean_of_regions.iou == 0.75
    write_masks(tmp_path / "ours" / "west", {0: left_columns(1)})
    with pytest.raises(fs.InputError, match=r"has north, south, west and .* has north, south\."):
        fs.qa_report(pred=tmp_path / "ours", ref=tmp_path / "theirs")
    assert fs.qa_report(pred=tmp_path / "ours", ref=tmp_path / "theirs", regions="north").overall.iou == 0.5


def test_per_frame_means_pass_over_undefined_frames(tmp_path):
    overall = fs.qa_report(**columns(tmp_path, [1, 80, 0, 0], [2, 80, 0, 4])).overall
    mean = overall.per_frame_mean
    assert (overall.iou, mean.iou, mean.commission) == (81 / 86, (0.5 + 1 + 0) / 3, 0)
    assert (mean.frames["accuracy"], mean.frames["iou"], mean.frames["commission"]) == (4, 3, 2)
    assert overall.intervals["iou"] is None


def test_a_lapse_shows_over_time_in_the_interval_and_as_the_worst_frames(tmp_path):
    predicted, true = [40] * 50, [40] * 50
    predicted[20:25], predicted[40], true[40] = [20, 20, 10, 20, 20], 0, 1
    region = fs.qa_report(**columns(tmp_path, predicted, true), regions="A").regions["A"]
    assert [(each.first, each.last, each.iou) for each in region.over_time[3:5]] == [
        ("15.png", "19.png", 1),
        ("20.png", "24.png", 0.45),
    ]
    assert [(each.name, each.fn) for each in region.worst_frames] == [("22.png", 30 * 48), ("40.png", 48)]
    # The lapse is one block in ten: it may well be absent, or come three times. Single frames would give 0.89 to 0.99.
    low, high = region.intervals["iou"]
    assert (low < 0.85, high) == (True, 1)


def test_thresholds_hold_the_overall_score_or_each_region(tmp_path):
    for side, north in (("pred", 10), ("ref", 20)):
        write_masks(tmp_path / side / "north", {0: left_columns(north)})
        write_masks(tmp_path / side / "south", {0: left_columns(80)})
    words = ["qa-report", "--pred", str(tmp_path / "pred"), "--ref", str(tmp_path / "ref"), "--json"]
    for options, status in [
        ("--min-iou 0.9 --max-omission 0.1 --max-commission 0 --max-false-positive-rate 0 --min-accuracy 0.94", 0),
        ("--min-iou 0.9 --each-region", 3),
        ("--min-miou 0.95", 3),
        ("--max-omission 0.09", 3),
    ]:
        result = CliRunner().invoke(app, words + options.split())
        assert (result.exit_code, json.loads(result.stdout)["overall"]["iou"]) == (status, 0.9)
    assert "Omission overall is 0.1000, which fails --max-omission 0.09" in result.stderr


def test_an_undefined_score_fails_its_threshold_and_the_files_are_still_written(tmp_path):
    sides = columns(tmp_path, [0], [0])
    with pytest.raises(ThresholdError, match="mIoU overall is undefined"):
        fs.qa_report(**sides, min_miou=0, pixel_size=1, out=tmp_path / "qa")
    assert "fails --min-miou 0" in (tmp_path / "qa/report.html").read_text()
    with pytest.raises(fs.InputError, match="min_miou"):
        fs.qa_report(**sides, min_miou=70)


def test_the_printed_tables_say_how_they_average(tmp_path):
    sides = columns(tmp_path, [12, 72], [24, 72])
    words = ["qa-report", "--pred", str(sides["pred"]), "--ref", str(sides["ref"]), "--region", "A"]
    lines = [line.split() for line in CliRunner().invoke(app, words).stdout.splitlines()]
    pooled, means = lines.index(["From", "pooled", "pixels"]), lines.index(["Per-frame", "means"])
    assert lines[pooled + 1][2:6] == ["Accuracy", "mIoU", "Commission", "Omission"]
    assert lines[pooled + 2] == ["A", "2", "0.9375", "0.8819", "0.0000", "0.1250", "0.8750", "0.0000"]
    assert lines[means + 2][5:7] == ["0.2500", "0.7500"]


def test_the_sheets_hold_each_frame_and_each_average(store, tmp_path):
    drawn = write_masks(tmp_path / "m", {4: left_columns(30), 8: left_columns(30)})
    fs.qa_report(store, pred=drawn, ref="release", regions="A", pixel_size=2, out=tmp_path / "qa")
    frames, scores, tolerances = (sheet(tmp_path / f"qa/{name}.csv") for name in ("frames", "scores", "tolerances"))
    assert [(row["pred"], row["ref"], row["elapsed_s"], row["iou"]) for row in frames] == [
        ("4.png", "frame 4", "20.0", "0.8"),
        ("8.png", "frame 8", "40.0", "0.625"),
    ]
    by_averaging = {row["averaging"]: float(row["iou"]) for row in scores if row["region"] == "A"}
    assert by_averaging == pytest.approx({"pooled": 18 / 26, "per_frame_mean": 0.7125})
    lines = [row["f1"] for row in tolerances if (row["region"], row["feature"]) == ("A", "fire_line")]
    assert lines == ["", "0.0", "0.0", "0.0"]


def test_masks_of_different_sizes_are_refused(tmp_path):
    ours, theirs = (write_masks(tmp_path / str(side), {0: np.ones((side, 9), bool)}) for side in (4, 5))
    with pytest.raises(fs.InputError, match=r"9×4 and .* is 9×5"):
        fs.qa_report(pred=ours, ref=theirs)


def test_the_files_keep_names_as_text_and_are_not_overwritten(tmp_path):
    ours, theirs = (write_masks(tmp_path / name, {"=<b>1": left_columns(n)}) for name, n in (("<i>", 9), ("&", 18)))
    out = tmp_path / "qa"
    for _ in range(2):
        fs.qa_report(pred=ours, ref=theirs, regions="<u>", out=out)
    written = snapshot(out)
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;1.png" in page
    assert not any(name in page for name in ("<b>1", "<i>", "<u>"))
    assert page.count("src=") == page.count('src="data:') == 2
    assert sheet(out / "frames.csv")[0]["pred"] == "'=<b>1.png"
    with pytest.raises(fs.OutputExistsError):
        fs.qa_report(pred=ours, ref=ours, out=out)
    assert snapshot(out) == written
    assert json.loads((out / "report.json").read_text())["overall"]["iou"] == 0.5


def test_a_report_is_made_again_only_when_its_masks_have_changed(store, tmp_path):
    def run(**options):
        steps = []
        report = fs.qa_report(
            store, pred="drawn", ref="release", out=out, progress=lambda *_: steps.append(1), **options
        )
        return report, len(steps)

    out = tmp_path / "qa"
    fs.import_masks(store, write_masks(tmp_path / "m", {4: left_columns(30)}), region="A", layer="drawn")
    report, _ = run()
    region = xr.open_zarr(store, group="A")
    assert report.regions["A"].checksums == {each: region[f"mask_{each}"].checksum for each in ("drawn", "release")}
    assert run() == (report, 0)
    (out / "frames.csv").unlink()
    (out / "scores.csv").write_text("my notes")
    assert run() == (report, 1)
    assert (len(sheet(out / "frames.csv")), (out / "scores.csv").read_text()) == (1, "my notes")
    with pytest.raises(fs.OutputExistsError):
        run(pixel_size=1)
    fs.import_masks(
        store, write_masks(tmp_path / "m", {4: left_columns(24)}), region="A", layer="drawn", overwrite=True
    )
    with pytest.raises(fs.OutputExistsError):
        run()
    assert run(overwrite=True)[0].overall.iou == 1


def test_the_page_does_not_grow_with_the_frames(tmp_path):
    report = fs.qa_report(**columns(tmp_path, [0], [0]), regions="A")
    cells = np.random.default_rng(0).integers(0, 3, (100_000, 4))
    page = qa_page(report, {"A": Timeline(np.arange(100_000.0), cells, {})})
    assert "pooled over 100 frames at a time" in page
    assert len(page) < 200_000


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
