import numpy as np
import pytest
import xarray as xr

import firesentry_data as fs
from firesentry_data.geometry import grid
from tests.making import iou, left_columns, numbered_video, snapshot, write_masks, write_video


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
