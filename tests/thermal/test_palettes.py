import numpy as np
import pytest
import xarray as xr
from scipy.stats import spearmanr

from firesentry_data.geometry.grid import resize
from firesentry_data.synthetic.camera import Camera
from firesentry_data.thermal import palettes


def test_the_releases_colours_rise_from_black_to_red():
    black_teal_green_yellow_red = np.uint8([[[0, 0, 0], [6, 98, 97], [106, 175, 70], [231, 220, 33], [238, 4, 6]]])
    assert np.all(np.diff(palettes.to_heat(black_teal_green_yellow_red, "firesentry")[0].astype(int)) > 30)


@pytest.mark.parametrize("palette", ["firesentry", "white-hot", "black-hot"])
def test_a_palette_is_recognised_and_undone(camera, palette):
    picture = Camera(camera.burn, camera.shape, palette).picture(60)
    assert palettes.recognize(picture.reshape(-1, 3)) == palette
    true_c = camera.view(camera.burn.temperature_c(60), 60)
    assert spearmanr(palettes.to_heat(picture, palette).ravel(), true_c.ravel()).statistic > 0.95


def test_an_ordinary_picture_has_no_palette():
    assert palettes.recognize(np.random.default_rng(0).integers(0, 256, (500, 3))) is None


def test_stored_heat_follows_the_true_temperature_through_compression(camera, shared_burn):
    heat = xr.open_zarr(shared_burn, group="A").heat[100].values
    true_c, seen = resize(camera.view(camera.burn.temperature_c(100), 0), heat.shape), np.isfinite(heat)
    assert not seen.all()
    assert spearmanr(heat[seen], true_c[seen]).statistic > 0.95
