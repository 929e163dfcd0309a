"""Changes that a step alone would overlook, and work that a recipe must not take for its own."""

import json
import shutil

import pytest

import firesentry_data as fs
from firesentry_data.recipes.campaign import Campaign
from firesentry_data.recipes.items import Item
from firesentry_data.recipes.reading import read_recipe
from firesentry_data.recipes.survey import Survey
from firesentry_data.store.dataset import open_store
from firesentry_data.store.layers import labelled_frames
from tests.making import left_columns, numbered_video, write_masks
from tests.recipes.writing import THRESHOLD, ingest, jobs, write_recipe

NADIR = {"center": (40, -8), "pixel_size": 0.5, "heading": 0}


@pytest.fixture
def run(tmp_path):
    numbered_video(tmp_path / "card/one.mp4", 8, rate=1)
    return lambda *steps, **options: fs.run_recipe(write_recipe(tmp_path, *steps), jobs=1, **options)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "burn/store.zarr"


def threshold(**options):
    return {"annotate": {"method": "threshold", **options}}


def labelled(store, layer):
    return sorted(labelled_frames(open_store(store).region("A").layer(layer)))


def test_a_region_that_is_taken_out_is_left_out(run, release, store):
    later = THRESHOLD, {"export_masks": {"layer": "sam2"}}
    run(ingest(release), *later)
    report = run(ingest(release, regions="B"), *later)
    assert jobs(report, "up to date") == ["ingest B", "annotate B"]
    assert (list(report.jobs[-1].result.frames), report.jobs[-1].note) == (["B"], "without A")
    assert list(fs.info(store).regions) == ["A", "B"]


def test_a_new_card_in_the_same_slot_joins_the_old_one(run, tmp_path):
    run(ingest("card"), THRESHOLD)
    (tmp_path / "card/one.mp4").unlink()
    numbered_video(tmp_path / "card/two.mp4", 5, rate=1)
    assert jobs(run(ingest("card"), THRESHOLD), "done", "up to date") == ["ingest card", "annotate A", "annotate B"]


def test_frames_and_masks_that_are_taken_out_leave_the_layer(run, store, tmp_path):
    drawn = write_masks(tmp_path / "drawn", {2: left_columns(20), 3: left_columns(30)})
    drawing = {"import_masks": {"source": "drawn", "region": "A", "layer": "drawn"}}
    run(ingest("card"), THRESHOLD, drawing)
    max(drawn.iterdir()).unlink()
    assert jobs(run(ingest("card"), threshold(frames="0:4"), drawing), "done") == ["annotate A", "import_masks A"]
    assert (labelled(store, "sam2"), labelled(store, "drawn")) == ([0, 1, 2, 3], [2])
    run(ingest("card"), threshold(frames="0:3"), threshold(frames="5:7"))
    assert {0, 1, 2, 5, 6} <= {*labelled(store, "sam2")}


def test_frames_that_someone_else_labelled_stay(run, store):
    run(ingest("card"))
    fs.annotate(store, method="threshold")
    for frames in ("0:4", "0:3"):
        assert run(ingest("card"), threshold(frames=frames)).ok
    assert labelled(store, "sam2") == list(range(8))


def test_a_log_that_is_taken_out_is_warned_of(run, tmp_path, caplog):
    (tmp_path / "log.csv").write_text("time,temperature (°C)\n2025-03-01T13:59:59Z,20\n", "utf-8")
    run(ingest("card", start="2025-03-01T14:00:00Z", sensors="log.csv"))
    run(ingest("card", start="2025-03-01T14:00:00Z"))
    assert "may still hold what came from ../log.csv" in caplog.text


def test_a_new_or_changed_srt_file_is_read(run, store, tmp_path):
    run(ingest("card"))
    for height in (50, 60):
        cue = f"[latitude: 40.0] [longitude: -8.0] [rel_alt: {height}.0 abs_alt: 300.0]"
        (tmp_path / "card/one.SRT").write_text(f"1\n00:00:00,000 --> 00:00:09,000\n{cue}\n")
        with pytest.raises(fs.OutputExistsError, match="other SRT files"):
            fs.ingest(tmp_path / "card", store, size=32, stabilize=False)
        assert jobs(run(ingest("card")), "done") == ["ingest card"]
    assert fs.ingest(tmp_path / "card", store, size=32, stabilize=False).ingested == ["A"]


def test_a_regions_prompts_change_with_their_mask_and_not_with_other_regions(tmp_path):
    def versions(width, x):
        mask = min(write_masks(tmp_path / f"{width}-{x}", {0: left_columns(width)}).iterdir())
        shutil.copy(mask, tmp_path / "m.png")
        prompts = [{"region": "A", "frame": 0, "mask": "m.png"}, {"region": "B", "frame": 0, "points": [[x, 1]]}]
        (file := tmp_path / "clicks.json").write_text(json.dumps({"prompts": prompts}))
        survey = Survey(read_recipe(write_recipe(tmp_path, THRESHOLD)).places)
        return [survey.version(Item(str(file), part=region)) for region in "AB"]

    first, redrawn, clicked = versions(20, 1), versions(30, 1), versions(20, 2)
    assert [old == new for old, new in zip(first * 2, redrawn + clicked, strict=True)] == [False, True, True, False]


def test_a_failed_layer_holds_up_only_the_steps_that_read_it(run):
    drawing = {"import_masks": {"source": "drawn/$region", "layer": "drawn"}}
    report = run(ingest("card"), THRESHOLD, drawing, {"export": {"pictures": False, "stabilize": False}})
    assert (jobs(report, "failed")[0], jobs(report, "skipped")) == ("import_masks A", [])


def test_a_later_ingest_does_not_undo_an_earlier_one(run, store):
    report = run(ingest("card", regions="A"), ingest("card", regions="A", size=16))
    assert [job.status for job in report.jobs] == ["done", "failed"]
    assert open_store(store).region("A").grid_shape == (32, 32)


def test_a_place_given_by_hand_is_not_lost(run, store, tmp_path):
    fs.ingest(tmp_path / "card", store, size=32, stabilize=False, **NADIR)
    assert run(ingest("card")).ok
    assert not run(ingest("card", size=16)).ok
    assert "crs" in open_store(store).region("A").attrs


def test_a_correction_made_while_the_job_waited_is_not_lost(run, store, tmp_path, monkeypatch):
    run(ingest("card"), THRESHOLD)
    drawn, make_work = write_masks(tmp_path / "drawn", {3: left_columns(90)}), Campaign._work

    def correcting(*arguments):
        work = make_work(*arguments)
        fs.import_masks(store, drawn, region="A", layer="sam2", overwrite=True)
        return work

    with monkeypatch.context() as patch:
        patch.setattr(Campaign, "_work", correcting)
        assert jobs(run(ingest("card"), threshold(causal=True)), "failed") == ["annotate A"]
    assert jobs(run(ingest("card"), threshold(causal=True)), "failed") == ["annotate A"]


def test_a_run_that_is_stopped_between_a_commit_and_the_journal(run, monkeypatch):
    def stopped(*steps):
        def interrupt(*_):
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Campaign, "_record", interrupt)
            with pytest.raises(KeyboardInterrupt):
                run(*steps)

    run(ingest("card"))
    stopped(ingest("card", size=16))
    assert run(ingest("card", size=16)).ok
    assert jobs(run(ingest("card"), THRESHOLD), "done") == ["ingest card", "annotate A"]

    stopped(ingest("card"), threshold(causal=True))
    assert jobs(run(ingest("card"), THRESHOLD), "kept", "up to date") == ["ingest card"]
