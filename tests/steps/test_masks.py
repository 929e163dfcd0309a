import json

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from pycocotools.coco import COCO

import firesentry_data as fs
from firesentry_data.geometry import grid
from tests.making import iou, left_columns, number_of, numbered_video, snapshot, write_masks, write_video


def test_imported_masks_are_stabilised_with_their_frames(camera, shared_burn):
    region = xr.open_zarr(shared_burn, group="A")
    stored = region.mask_truth[90].values
    on_the_first_view = grid.coverage(camera.mask(camera.burn.active(90), 0), (128, 128)) >= 128
    assert iou(stored == 1, on_the_first_view) > 0.96
    assert np.array_equal(np.isnan(stored), ~region.in_view[90].values)


def test_a_mask_video(store, tmp_path):
    masks = [np.dstack([left_columns(3 * n) * np.uint8(1)] * 3) for n in range(10)]
    video = write_video(tmp_path / "m.mkv", masks, codec="ffv1", pix_fmt="bgr0")
    fs.import_masks(store, video, region="B", layer="drawn")
    assert (xr.open_zarr(store, group="B").mask_drawn[:, 0] == 1).sum("x").values.tolist() == list(range(10))
    with pytest.raises(fs.InputError, match="has 10 frames, but region A has 20"):
        fs.import_masks(store, video, region="A", layer="drawn")


@pytest.mark.parametrize(("numbering", "numbers"), [("camera", [29, 33, 91, 119]), ("seconds", [1, 3])])
def test_masks_numbered_by_the_camera_go_to_the_nearest_frame(tmp_path, numbering, numbers):
    store = tmp_path / "s.zarr"
    fs.ingest(numbered_video(tmp_path / "v.mp4", 120), store, size=96, stabilize=False, exact=True)
    folder = write_masks(tmp_path / "m", {number: left_columns(index + 1) for index, number in enumerate(numbers)})
    fs.import_masks(store, folder, region="A", layer="drawn", numbering=numbering)
    found = (xr.open_zarr(store, group="A").mask_drawn[:, 0] == 1).sum("x").values.tolist()
    assert found == [0, 1, 0, 3 if numbering == "camera" else 2]
    with pytest.raises(fs.InputError, match=r"reaches .* 120, but region A ends"):
        fs.import_masks(store, write_masks(folder, {120: left_columns(1)}), region="A", layer="b", numbering=numbering)


def test_an_edit_at_the_end_of_a_large_uncompressed_mask_is_noticed(store, tmp_path):
    (folder := tmp_path / "m").mkdir()
    mask = np.zeros((1024, 1280), np.uint8)
    Image.fromarray(mask).save(folder / "1.tif")
    fs.import_masks(store, folder, region="A", layer="drawn")
    mask[-100:] = 255
    Image.fromarray(mask).save(folder / "1.tif")
    with pytest.raises(fs.OutputExistsError):
        fs.import_masks(store, folder, region="A", layer="drawn")


def test_overwriting_replaces_only_the_frames_given(store, tmp_path):
    first = write_masks(tmp_path / "a", {1: left_columns(3), 2: left_columns(3)})
    second = write_masks(tmp_path / "b", {"flight7_2": left_columns(9)})
    fs.import_masks(store, first, region="A", layer="drawn")
    assert fs.import_masks(store, first, region="A", layer="drawn").already_done
    with pytest.raises(fs.OutputExistsError, match="Frame 2"):
        fs.import_masks(store, second, region="A", layer="drawn")
    fs.import_masks(store, second, region="A", layer="drawn", overwrite=True)
    assert (xr.open_zarr(store, group="A").mask_drawn[:4, 0] == 1).sum("x").values.tolist() == [0, 1, 3, 0]


@pytest.mark.parametrize(
    ("names", "layer", "cause"),
    [
        ([1, 20], "drawn", "ends at frame 19"),
        ([1, "last"], "drawn", "no frame number"),
        (["a1", "b01"], "drawn", "both numbered 1"),
        ([1], "release", "holds active fire"),
        ([1], "a/b", "cannot name a layer"),
    ],
)
def test_a_faulty_import_changes_nothing(store, tmp_path, names, layer, cause):
    folder, before = write_masks(tmp_path / "m", dict.fromkeys(names, left_columns(9))), snapshot(store)
    with pytest.raises(fs.InputError, match=cause):
        fs.import_masks(store, folder, region="A", layer=layer, overwrite=True)
    assert snapshot(store) == before


@pytest.mark.parametrize("camera_size", [False, True])
@pytest.mark.parametrize("format", ["png", "coco", "cvat"])
def test_importing_an_export_gives_the_same_layer(store, tmp_path, format, camera_size):
    ring, lone = np.zeros((2, 32, 32), bool)
    ring[4:20, 6:22], ring[8:11, 9:14], lone[31, 31] = True, False, True
    drawn = write_masks(tmp_path / "m", {2: ring, 7: lone, 19: left_columns(0)})
    fs.import_masks(store, drawn, region="A", layer="drawn", meaning="active")
    result = fs.export_masks(
        store, tmp_path / "out", layer="drawn", format=format, camera_size=camera_size, images=True
    )
    assert result.frames == {"A": 3}
    assert [number_of(np.asarray(Image.open(each))) for each in sorted(tmp_path.glob("out/images/*"))] == [2, 7, 19]
    fs.import_masks(store, tmp_path / "out", region="A", layer="again")
    region = xr.open_zarr(store, group="A")
    assert region.mask_again.equals(region.mask_drawn)
    assert region.mask_again.attrs["meaning"] == "active"


def test_pycocotools_reads_an_export_of_two_regions(store, tmp_path):
    fs.export_masks(store, tmp_path / "out", layer="release", format="coco")
    path = tmp_path / "out/B/annotations/instances_default.json"
    dataset = COCO(path)
    found = {dataset.imgs[each["image_id"]]["file_name"]: each["bbox"] for each in dataset.anns.values()}
    assert found == {f"ir_{n:06}.png": [0, 0, 2 * n, 32] for n in range(1, 10)}
    assert len(json.loads(path.read_text())["images"]) == 10
    for source, layer in [(tmp_path / "out", "whole"), (path, "file")]:
        fs.import_masks(store, source, region="B", layer=layer)
        region = xr.open_zarr(store, group="B")
        assert region[f"mask_{layer}"].equals(region.mask_release)
        assert region[f"mask_{layer}"].attrs["meaning"] == "active"


def test_an_export_undoes_stabilisation(camera, shared_burn, tmp_path):
    fs.export_masks(shared_burn, tmp_path / "out", layer="truth")
    as_filmed = grid.resize_mask(camera.mask(camera.burn.active(150), 150), (128, 128))
    assert iou(np.asarray(Image.open(tmp_path / "out/ir_000150.png")) > 0, as_filmed) > 0.9


def test_an_export_replaces_only_an_export_and_only_on_request(store, tmp_path):
    out = tmp_path / "out"
    fs.export_masks(store, out, layer="release", regions="B")
    assert fs.export_masks(store, out, layer="release", regions="B").already_done
    with pytest.raises(fs.OutputExistsError):
        fs.export_masks(store, out, layer="release", regions="B", format="cvat")
    fs.export_masks(store, out, layer="release", regions="B", format="cvat", overwrite=True)
    assert [path.name for path in out.glob("[!.]*")] == ["annotations.xml"]
    (out / "notes.txt").write_text("mine")
    with pytest.raises(fs.InputError, match="did not write"):
        fs.export_masks(store, out, layer="release", regions="B", overwrite=True)
