import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import firesentry_data as fs
from firesentry_data.store.dataset import open_store
from tests.making import left_columns, numbered, numbered_video, snapshot, write_masks, write_video
from tests.recipes.writing import THRESHOLD, checksums, ingest, jobs, write_recipe

QA = {"qa_report": {"pred": "sam2", "ref": "release"}}
MASKS = {"export_masks": {"layer": "release"}}
ALL = ["ingest A", "ingest B", "annotate A", "annotate B", "qa_report qa", "export_masks masks"]


@pytest.fixture
def cards(release, tmp_path):
    return shutil.copytree(release, tmp_path / "cards")


@pytest.fixture
def run(cards, tmp_path):
    def running(reading=None, labelling=None, **options):
        steps = ingest("cards", **reading or {}), {"annotate": THRESHOLD["annotate"] | (labelling or {})}, QA, MASKS
        return fs.run_recipe(write_recipe(tmp_path, *steps), jobs=1, **options)

    return running


def test_it_gives_what_the_commands_give(run, cards, tmp_path):
    assert jobs(run(), "done") == ALL
    fs.ingest(cards, tmp_path / "by-hand.zarr", size=32, stabilize=False)
    fs.annotate(tmp_path / "by-hand.zarr", method="threshold")
    assert checksums(tmp_path / "burn/store.zarr") == checksums(tmp_path / "by-hand.zarr")
    assert json.loads((tmp_path / "burn/qa/report.json").read_text())["overall"]["frames"] == 30


def test_a_dry_run_shows_the_plan_and_writes_nothing(run, tmp_path):
    assert jobs(run(dry_run=True), "to do") == ALL
    assert not (tmp_path / "burn").exists()
    run()
    before = snapshot(tmp_path / "burn")
    plan = run(labelling={"accumulate": False}, dry_run=True)
    assert [job.note for job in plan.jobs] == [
        "",
        "",
        *["changed: accumulate"] * 2,
        "if annotate changes its input",
        "",
    ]
    assert snapshot(tmp_path / "burn") == before


def test_with_nothing_to_do_no_step_is_called_and_no_model_imported(run, tmp_path):
    run()
    before, words = snapshot(tmp_path), ["-X", "importtime", "-m", "firesentry_data", "run", tmp_path / "burn.yaml"]
    again = subprocess.run([sys.executable, *words, "--json"], capture_output=True, text=True, check=True)
    assert {(job["status"], job["seconds"]) for job in json.loads(again.stdout)["jobs"]} == {("up to date", None)}
    assert not {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()} & {"torch", "matplotlib"}
    assert snapshot(tmp_path) == before


def test_a_change_redoes_only_what_it_affects_and_ends_as_a_new_run_would(run, cards, tmp_path):
    run()
    assert jobs(run(labelling={"accumulate": False}), "done") == ["annotate A", "annotate B", "qa_report qa"]
    assert jobs(run(), "done") == ["annotate A", "annotate B", "qa_report qa"]

    write_video(cards / "Region B/Infrared Videos/video_002.mp4", [numbered(1000 + index) for index in range(5)])
    assert jobs(run(), "done") == ["ingest B", "annotate B", "qa_report qa", "export_masks masks"]
    assert jobs(run({"size": 16}), "done") == ALL
    run({"size": 16}, out=tmp_path / "anew")
    assert checksums(tmp_path / "burn/store.zarr") == checksums(tmp_path / "anew/store.zarr")
    assert (tmp_path / "burn/qa/scores.csv").read_bytes() == (tmp_path / "anew/qa/scores.csv").read_bytes()


def test_what_was_deleted_comes_back_and_a_lost_journal_costs_no_work(run, tmp_path):
    run()
    (tmp_path / "burn/qa/report.html").unlink()
    shutil.rmtree(tmp_path / "burn/masks")
    assert jobs(run(), "done") == ["qa_report qa", "export_masks masks"]
    (tmp_path / "burn/burn.run/journal.json").unlink()
    assert jobs(run(), "up to date") == ALL
    assert jobs(run({"size": 16}), "done") == ALL


def test_a_persons_corrections_are_kept_until_overwrite(run, tmp_path):
    run()
    store, drawn = tmp_path / "burn/store.zarr", write_masks(tmp_path / "drawn", {3: left_columns(90)})
    fs.import_masks(store, drawn, region="A", layer="sam2", overwrite=True)
    corrected = checksums(store)["A/mask_sam2"]
    report = run()
    assert (jobs(report, "kept"), jobs(report, "done"), report.ok) == (["annotate A"], ["qa_report qa"], True)

    report = run(labelling={"causal": True})
    assert (jobs(report, "failed"), jobs(report, "done")) == (["annotate A"], ["annotate B", "qa_report qa"])
    report = run({"size": 16})
    assert jobs(report, "failed") == ["ingest A"]
    assert "would delete these layers: sam2 of A" in report.jobs[0].note
    assert checksums(store)["A/mask_sam2"] == corrected

    assert run({"size": 16}, overwrite=True).ok
    assert jobs(run(), "done") == ALL


def test_what_the_recipe_did_not_make_is_not_replaced(run, cards, tmp_path):
    fs.ingest(cards, tmp_path / "burn/store.zarr", size=16, stabilize=False)
    before = checksums(tmp_path / "burn/store.zarr")
    assert jobs(run(), "failed") == ["ingest A", "ingest B"]
    assert checksums(tmp_path / "burn/store.zarr") == before


def test_two_steps_that_clash_do_not_undo_each_other(cards, tmp_path):
    recipe = write_recipe(
        tmp_path, ingest("cards", regions="B"), THRESHOLD, {"annotate": {"method": "threshold", "causal": True}}
    )
    for first in ("done", "up to date"):
        assert [job.status for job in fs.run_recipe(recipe).jobs[1:]] == [first, "failed"]


def test_one_bad_region_does_not_stop_the_others(run, cards, tmp_path):
    video = cards / "Region A/Infrared Videos/video_002.mp4"
    whole = video.read_bytes()
    video.write_bytes(b"not a video")
    report = run()
    assert (jobs(report, "failed"), jobs(report, "skipped")) == (["ingest A"], ["annotate A"])
    assert [job.note for job in report.jobs[-2:]] == ["without A"] * 2
    command = subprocess.run(
        [sys.executable, "-m", "firesentry_data", "run", tmp_path / "burn.yaml"], capture_output=True, text=True
    )
    assert command.returncode == 1
    assert f"ingest failed for A: {video}" in command.stdout

    with pytest.raises(fs.InputError, match=r"Region A failed. .*video_002.*\nThe other region is done"):
        fs.ingest(cards, tmp_path / "by-hand.zarr", size=16, stabilize=False)
    assert list(fs.info(tmp_path / "by-hand.zarr").regions) == ["B"]

    video.write_bytes(whole)
    assert jobs(run(), "done") == ["ingest A", "annotate A", "qa_report qa", "export_masks masks"]


def test_masks_that_miss_a_threshold_go_no_further(cards, tmp_path):
    for region, width in (("A", 18), ("B", 90)):  # frame 3 of the release has 18 columns
        write_masks(tmp_path / "drawn" / region, {3: left_columns(width)})
    drawing = {"import_masks": {"source": "drawn/$region", "layer": "drawn", "meaning": "active"}}
    gate = {"qa_report": {"pred": "release", "ref": "drawn", "min_iou": 0.9, "each_region": True}}
    report = fs.run_recipe(write_recipe(tmp_path, ingest("cards"), drawing, gate, MASKS), jobs=1)
    assert jobs(report, "failed") == ["qa_report qa"]
    assert report.jobs[-1].result.frames == {"A": 20}


def test_a_new_log_leaves_the_masks_alone_and_the_card_may_be_taken_out(tmp_path):
    numbered_video(tmp_path / "card/one.mp4", 8, rate=1)
    recipe = write_recipe(tmp_path, ingest("card", start="2025-03-01T14:00:00Z", sensors="log.csv"), THRESHOLD)
    for celsius, done in ((20, ["ingest card", "annotate A"]), (25, ["ingest card"])):
        (tmp_path / "log.csv").write_text(f"time,temperature (°C)\n2025-03-01T13:59:59Z,{celsius}\n", "utf-8")
        assert jobs(fs.run_recipe(recipe), "done") == done
    assert np.all(open_store(tmp_path / "burn/store.zarr").region("A")["em_temperature"].read()[1:] == 25)
    shutil.rmtree(tmp_path / "card")
    assert jobs(fs.run_recipe(recipe), "up to date") == ["ingest card", "annotate A"]


@pytest.mark.parametrize("name", ["two.mp4", "one.mp4"])
def test_another_card_does_not_replace_a_regions_frames(tmp_path, name):
    numbered_video(tmp_path / "monday/one.mp4", 8, rate=1)
    numbered_video(tmp_path / "tuesday" / name, 5, rate=1)
    assert fs.run_recipe(write_recipe(tmp_path, ingest("monday", regions="north"))).ok
    assert not fs.run_recipe(write_recipe(tmp_path, ingest("tuesday", regions="north"))).ok
    assert fs.info(tmp_path / "burn/store.zarr").frames == 8


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a second disk")
def test_the_next_card_in_the_slot_does_not_replace_the_last_ones_frames(tmp_path):
    with TemporaryDirectory(dir="/dev/shm") as slot:
        recipe = write_recipe(tmp_path, ingest(slot, regions="north"))
        for frames, is_ok in ((8, True), (5, False)):
            numbered_video(Path(slot, "one.mp4"), frames, rate=1)
            assert fs.run_recipe(recipe).ok == is_ok
            assert fs.info(tmp_path / "burn/store.zarr").frames == 8
