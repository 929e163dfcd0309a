import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from scipy.stats import spearmanr

import firesentry_data as fs
from firesentry_data.store.videos import write_video
from firesentry_data.synthetic import files
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera
from firesentry_data.synthetic.scenes import spot_fires, without_fire
from tests.making import fires, iou, write_masks

pytestmark = pytest.mark.usefixtures("loaded_sam2")


def masks(store, layer="sam2"):
    return xr.open_zarr(store, group="A")[f"mask_{layer}"].values == 1


def filmed(folder, burn, times_s, **options):
    camera = Camera(burn, shape=(192, 240))
    write_video(folder / "burn.mp4", map(camera.picture, times_s), 1)
    files.write_true_masks(folder / "masks", camera, times_s)
    fs.ingest(folder / "burn.mp4", folder / "burn.zarr", size=128, **options)
    fs.import_masks(folder / "burn.zarr", folder / "masks", region="A", layer="truth")
    return folder / "burn.zarr"


def test_fires_are_found_and_the_saved_prompts_can_be_edited(burn):
    (result,) = fs.annotate(burn, quality="fast")
    found, truth, region = masks(burn), masks(burn, "truth"), xr.open_zarr(burn, group="A")
    spot = fires(truth[-1])[1]
    assert iou(found, truth) > 0.92
    assert iou(found[0], truth[0]) > 0.7
    assert found[-1][spot].mean() > 0.9
    assert not (found[:-1] & ~found[1:] & region.in_view[1:].values).any()
    assert (region.mask_sam2.meaning, region.mask_sam2.causal) == ("affected", False)
    assert region.confidence_sam2[0] < region.confidence_sam2[-1] < 1
    assert fs.verify(burn).ok

    fs.annotate(burn, prompts=result.prompts, quality="fast", overwrite=True)
    assert np.array_equal(masks(burn), found)
    saved = json.loads(result.prompts.read_text())["prompts"]
    main = [each for each in saved if not any(spot[int(y), int(x)] for x, y in each["points"])]
    result.prompts.write_text(json.dumps({"prompts": main}))
    fs.annotate(burn, prompts=result.prompts, quality="fast", overwrite=True)
    assert not masks(burn)[-1][spot].any()
    assert iou(masks(burn)[-1], truth[-1] & ~spot) > 0.92


def test_automatic_prompts_yield_to_a_negative_click(burn):
    truth = masks(burn, "truth")
    main, spot = fires(truth[200])
    y, x = np.argwhere(spot).mean(0)
    click = fs.Prompt(region="A", frame=200, points=[(x, y)], labels=[0])
    (result,) = fs.annotate(burn, prompts=fs.Prompts(prompts=[click]), auto=True, frames="150:201", quality="fast")
    assert not masks(burn)[:, spot].any()
    assert iou(masks(burn)[200], main) > 0.92
    saved = fs.Prompts.model_validate_json(result.prompts.read_text()).prompts
    assert [each.model_copy(update={"anchor": None}) for each in saved if not each.automatic] == [click]


def test_a_run_saves_its_prompts_without_undoing_edits_made_meanwhile(burn):
    saved = burn.with_suffix(".prompts") / "sam2.json"
    deleted, added, restated = ({"region": "A", "frame": 0, "points": [[x, 3]], "labels": [0]} for x in (1, 2, 3))
    added["object"] = 2

    def run(prompts, meanwhile):
        def edit(task, done, total):
            if task.endswith("tracking") and meanwhile:
                saved.write_text(json.dumps({"prompts": meanwhile}))

        fs.annotate(burn, prompts=prompts, auto=True, frames=":1", quality="fast", overwrite=True, progress=edit)
        return [each["points"] for each in json.loads(saved.read_text())["prompts"] if not each.get("automatic")]

    assert run(fs.Prompts(prompts=[deleted]), None) == [[[1, 3]]]
    assert run(fs.Prompts(prompts=[restated]), None) == [[[3, 3]]]
    assert run(saved, [added]) == [[[2, 3]]]


@pytest.mark.parametrize("method", ["sam2", "threshold"])
def test_a_causal_layer_is_the_same_without_the_later_frames(burn, tmp_path, method):
    cut = shutil.copytree(burn, tmp_path / "cut.zarr")
    for name in ("ir", "heat", "in_view"):
        rows = json.loads((cut / "A" / name / ".zarray").read_text())["chunks"][0]
        for chunk in (cut / "A" / name).glob("[0-9]*"):
            if int(chunk.name.split(".")[0]) * rows >= 48:
                chunk.unlink()
    fs.annotate(burn, frames=":70", causal=True, method=method, quality="fast")
    fs.annotate(cut, frames=":48", causal=True, method=method, quality="fast")
    assert np.array_equal(masks(cut)[:48], masks(burn)[:48])
    assert iou(masks(burn)[40:70], masks(burn, "truth")[40:70]) > 0.8
    assert fs.info(burn).regions["A"].layers["sam2"].causal


@pytest.mark.parametrize("method", ["sam2", "threshold"])
def test_a_fire_that_went_out_before_the_range_counts(tmp_path, method):
    burn = simulate(seed=3)
    arrival_s = np.where(burn.arrival_s < 100, burn.arrival_s, np.inf)
    arrival_s[40:70, 200:230] = 1900
    store = filmed(tmp_path, replace(burn, arrival_s=arrival_s), [*range(0, 100, 5), *range(1900, 1915)])
    fs.annotate(store, frames="30:", method=method, causal=True, quality="fast")
    assert iou(masks(store)[30:], masks(store, "truth")[30:]) > 0.85


@pytest.mark.parametrize("stabilize", [True, False])
def test_a_sunlit_road_without_fire_is_no_fire(tmp_path, stabilize):
    store = filmed(tmp_path, without_fire(simulate(seed=6)), range(0, 120, 3), stabilize=stabilize)
    (result,) = fs.annotate(store)
    assert not masks(store).any()
    assert (result.frames, result.prompts, result.least_confident) == (40, None, [])


def test_ten_spot_fires_seen_from_a_drifting_camera(tmp_path):
    store = filmed(tmp_path, spot_fires(simulate(seed=7), 10, 8), range(0, 220, 4), stabilize=False)
    fs.annotate(store, quality="fast")
    assert iou(masks(store)[20:], masks(store, "truth")[20:]) > 0.85


def test_temperatures_show_a_fire_at_once(tmp_path, camera):
    for frame in range(3):
        Image.fromarray(camera.temperature_c(100 + frame)).save(tmp_path / f"{frame}.tif")
    fs.ingest(tmp_path, tmp_path / "s.zarr", size=128, frame_interval=1, tiff_unit="celsius")
    truth = write_masks(tmp_path / "masks", {0: camera.mask(camera.burn.affected(100), 100)})
    fs.import_masks(tmp_path / "s.zarr", truth, region="A", layer="truth")
    fs.annotate(tmp_path / "s.zarr", causal=True, quality="fast")
    assert iou(masks(tmp_path / "s.zarr")[0], masks(tmp_path / "s.zarr", "truth")[0]) > 0.85


def test_region_a_agrees_with_the_manual_masks(real_data, tmp_path):
    """The first 170 frames, without a model. `benchmarks/annotate.py` scores all of it with SAM2."""
    videos = tmp_path / "Region A" / "Infrared Videos"
    videos.mkdir(parents=True)
    for video in sorted((real_data / "firesentry" / "Region A" / "Infrared Videos").iterdir())[:10]:
        shutil.copy(video, videos)
    (tmp_path / "manual").mkdir()
    for picture in sorted((real_data / "region-a-manual").iterdir())[:18]:
        shutil.copy(picture, tmp_path / "manual")
    fs.ingest(videos.parent, tmp_path / "s.zarr")
    fs.import_masks(tmp_path / "s.zarr", tmp_path / "manual", region="A", layer="manual")
    fs.annotate(tmp_path / "s.zarr", method="threshold")
    region = xr.open_zarr(tmp_path / "s.zarr", group="A")
    drawn = region.mask_manual.notnull().any(("y", "x")).values
    found, manual = masks(tmp_path / "s.zarr")[drawn], masks(tmp_path / "s.zarr", "manual")[drawn]
    assert iou(found, manual) > 0.72
    assert spearmanr(region.confidence_sam2[drawn], list(map(iou, found, manual))).statistic > 0.6
