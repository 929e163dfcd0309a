import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.distance import pdist

import firesentry_data as fs
from firesentry_data.synthetic import land
from firesentry_data.viewer import drawing, pictures
from tests.making import iou
from tests.viewer.visiting import SPAN_S, Client, RefusedError, filled, fire, write_perfect_forecast


def pixels(response):
    return np.frombuffer(response.data, np.uint8).reshape(-1, int(response.headers["X-Width"]), 4)[..., :3]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_an_outline_holds_exactly_the_masks_pixels(mask):
    assert (filled(drawing.path(mask), mask.shape) == mask).all()


def test_pictures_are_the_stores(client, burned):
    stored, legends = xr.open_zarr(burned, group="A"), client.get("region")["pictures"]
    assert set(legends) == {"ir", "heat", "visible", "lv_land_type", "lv_canopy_cover"}
    shown = {name: pixels(client.get("picture", name=name, frame=17)) for name in legends}
    assert (shown["ir"] == stored.ir[17]).all()
    assert (shown["visible"] == stored.visible[17]).all()
    heat = stored.heat[17].values
    assert (
        shown["heat"][heat > np.nanpercentile(heat, 99.5)].mean() > 3 * shown["heat"][heat < np.nanmedian(heat)].mean()
    )
    for (name, colour), code in zip(legends["lv_land_type"]["classes"], stored.lv_land_type.flag_values, strict=True):
        assert name == land.COVERS[code]
        assert {each.tobytes().hex() for each in shown["lv_land_type"][stored.lv_land_type == code]} == {colour[1:]}
    assert pixels(client.get("picture", name="camera", frame=0)).shape == (256, 320, 3)


def test_many_classes_each_get_a_colour_of_their_own():
    colours = pictures.class_colours(40).astype(int)
    assert (colours[:9] == pictures.class_colours(9)).all()
    assert pdist(colours).min() > 15


def test_a_difference_and_an_unlabelled_frame(client, burned):
    ours, true = fire(burned, "threshold", 17), fire(burned, "truth", 17)
    found = client.get("difference", layer="threshold", other="truth", frame=17)
    assert (filled(found["second"]) == true & ~ours).all()
    assert (filled(found["first"]) == ours & ~true).all()
    assert found["iou"] == pytest.approx(iou(ours, true))
    assert client.get("mask", layer="threshold", frame=3) == {"labelled": False, "fire": ""}


def test_the_area_is_the_simulated_burns(client, camera):
    true_m2 = [camera.burn.affected(time_s).sum() * land.CELL_M**2 for time_s in range(*SPAN_S)]
    assert client.get("curves", layer="truth")["area"] == pytest.approx(true_m2, rel=0.05)
    partial = client.get("curves", layer="threshold")
    for series in (partial["area"], partial["confidence"]):
        assert [each is None for each in series] == [True] * 4 + [False] * 20


def test_a_region_with_no_place_or_weather_is_measured_in_pixels(store):
    with fs.view(store, browser=False) as viewer:
        curves, region = Client(viewer).get("curves", layer="release"), Client(viewer).get("region")
    assert (curves["in_metres"], region["sensors"]) == (False, {})
    assert curves["area"] == [2 * (frame % 16) * 32 for frame in range(20)]


def test_only_forecasts_of_these_frames_are_shown(client, burned, shared_burn):
    path = write_perfect_forecast(burned, burned.with_name("next.zarr"))
    [found] = client.get("forecasts")
    assert (found["name"], found["filmed"]) == ("next.zarr", [13, 14, 15, 16, 17])
    shapes = client.get("forecast/mask", path=found["path"], lead=4)
    assert (filled(shapes["fire"]) == fire(burned, "truth", 17)).all()
    assert shapes["likely"] == [shapes["fire"], shapes["fire"], ""]
    with pytest.raises(fs.InputError, match="was not forecast from the frames of"):
        fs.view(shared_burn, forecasts=path, browser=False)
    with pytest.raises(RefusedError, match="no longer there"):
        client.get("forecast/mask", path=shared_burn, lead=0)


def test_mistakes_and_damage_are_named(client, burned):
    (burned / "A/ir/1.0.0.0").unlink()
    for query, cause in [
        ({"frame": 24}, "frames 0 to 23"),
        ({"frame": -1}, "frames 0 to 23"),
        ({"frame": "x"}, "frame: Input should be a valid integer"),
        ({"region": "../A"}, "Its regions are: A"),
        ({"name": "flags"}, "no picture 'flags'"),
        ({"frame": 9}, "missing or damaged"),
    ]:
        with pytest.raises(RefusedError, match=cause):
            client.get("picture", **{"name": "ir", "frame": 0} | query)
