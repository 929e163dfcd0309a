import shutil

import cv2
import numpy as np
import pytest
import xarray as xr

import firesentry_data as fs
from firesentry_data.steps import annotate as step
from firesentry_data.synthetic.clicks import clicks
from tests.making import fires, iou, snapshot, write_masks


@pytest.fixture(scope="module")
def truth(shared_burn):
    return xr.open_zarr(shared_burn, group="A").mask_truth.values == 1


def prompts(*listed):
    return fs.Prompts(prompts=[{"region": "A", **each} for each in listed])


def layer(store):
    return xr.open_zarr(store, group="A").mask_sam2


def test_two_fires_prompted_on_different_frames(burn, truth):
    main = {"frame": 210, "object": 1, "points": [*clicks(fires(truth[210])[0], 4), (5, 5)], "labels": [1, 1, 1, 1, 0]}
    spot = {"frame": 214, "object": 2, "points": clicks(fires(truth[214])[1], 2)}
    fs.annotate(burn, prompts=prompts(main, spot), frames="208:218")
    masks = layer(burn)
    assert masks.notnull().any(("y", "x")).values.nonzero()[0].tolist() == list(range(208, 218))
    for frame in range(208, 218):
        found = masks[frame].values == 1
        assert iou(found, truth[frame]) > 0.85
        assert found[fires(truth[frame])[1]].mean() > 0.8
    assert (masks.attrs["meaning"], masks.attrs["causal"]) == ("active", False)


def test_a_box_tracked_forward_only(burn, truth):
    left, top, width, height = cv2.boundingRect(truth[100].astype(np.uint8))
    box = prompts({"frame": 100, "box": [left, top, left + width, top + height]})
    fs.annotate(burn, prompts=box, frames=slice(90, 103), causal=True, quality="fast")
    masks = layer(burn)
    assert masks[:100].isnull().all()
    assert iou(masks[100:103].values == 1, truth[100:103]) > 0.85
    assert masks.attrs["causal"]


def test_ranges_add_up_and_are_not_overwritten(burn, truth, tmp_path):
    write_masks(tmp_path, {100: truth[100], 102: truth[102]})

    def run(frame, frames, **options):
        mask = prompts({"frame": frame, "mask": tmp_path / f"{frame}.png"})
        return fs.annotate(burn, prompts=mask, frames=frames, quality="fast", **options)[0].already_done

    assert [run(100, "100:102"), run(100, "100:102"), run(102, "102:104")] == [False, True, False]
    before = layer(burn).values
    assert np.array_equal(before[100] == 1, truth[100])
    with pytest.raises(fs.OutputExistsError, match="Frame 101"):
        run(102, "101:104")
    run(102, "101:104", overwrite=True)
    assert np.array_equal(layer(burn)[100], before[100], equal_nan=True)
    assert fs.info(burn).regions["A"].layers["sam2"].labelled_frames == 4


@pytest.mark.parametrize("stop_after", [2, 4, 6])
def test_an_interrupted_run_carries_on_to_the_same_result(burn, truth, tmp_path, monkeypatch, stop_after):
    monkeypatch.setattr(step, "CHECKPOINT_EVERY_S", 0)
    mask = write_masks(tmp_path, {0: truth[103]}) / "0.png"
    job = {"prompts": prompts({"frame": 103, "mask": mask}), "frames": "100:108", "quality": "fast"}
    undisturbed = shutil.copytree(burn, tmp_path / "undisturbed.zarr")
    fs.annotate(undisturbed, **job)

    def interrupt(task, done, total):
        if done == stop_after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fs.annotate(burn, **job, progress=interrupt)
    assert "sam2" not in fs.info(burn).regions["A"].layers
    visited = []
    fs.annotate(burn, **job, progress=lambda task, done, total: visited.append(done))
    assert visited == list(range(stop_after + 1, 10))
    assert np.array_equal(layer(burn), layer(undisturbed), equal_nan=True)


@pytest.mark.parametrize(
    ("prompt", "options", "cause"),
    [
        ({"points": [[128, 5]]}, {}, "outside the frame, which is 128×128"),
        ({"points": [[5, -1]]}, {}, "outside the frame"),
        ({"frame": 220}, {}, "ends at frame 219"),
        ({"region": "Z"}, {}, "no region 'Z'"),
        ({"region": "Z"}, {"regions": "A"}, "No prompt is for region A"),
        ({"labels": [0]}, {}, "negative points alone"),
        ({}, {"frames": "50:60"}, "No prompt lies in frames 50:60"),
        ({}, {"frames": "5-9"}, "not a range"),
        ({}, {"frames": "500:"}, "within region A"),
        ({}, {"layer": "truth"}, "already exists"),
        ({}, {"device": "cuda:99"}, "not available"),
    ],
)
def test_a_mistake_changes_nothing(burn, prompt, options, cause):
    before = snapshot(burn.parent)
    with pytest.raises(fs.FireSentryError, match=cause):
        fs.annotate(burn, prompts=prompts({"frame": 0, "points": [[5, 5]]} | prompt), **options)
    assert snapshot(burn.parent) == before
