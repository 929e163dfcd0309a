import cv2
import numpy as np
import pytest
import xarray as xr

from firesentry_data.align.stabilize import Stabilizer, View, distance_px
from firesentry_data.geometry import grid
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera, Waypoint
from firesentry_data.thermal.palettes import to_heat

POINTS = np.array([[x, y] for x in (20, 160, 300) for y in (20, 128, 236)])


def test_drift_is_recovered_to_a_fraction_of_a_pixel(camera, shared_burn):
    region = xr.open_zarr(shared_burn, group="A")
    to_grid = grid.scaling(camera.shape, (128, 128))
    errors, drifts = [], []
    for time, stored in enumerate(region.to_reference.values):
        true = grid.transform(to_grid @ camera.to_picture(0) @ np.linalg.inv(camera.to_picture(time)), POINTS)
        errors.append(np.linalg.norm(grid.transform(stored, POINTS) - true, axis=1).max())
        drifts.append(np.linalg.norm(grid.transform(to_grid, POINTS) - true, axis=1).max())
    assert np.median(drifts) > 1.5
    assert np.median(errors) < 0.15
    assert max(errors) < 0.5
    assert not region["flags"].any()
    assert not region.run_index.any()


def test_a_coarse_grid_is_not_tracked_by_its_own_pixels(camera):
    views = [View(grid.resize(to_heat(camera.picture(time), "firesentry"), (64, 64))) for time in range(0, 60, 4)]
    stabilizer = Stabilizer(views[0])
    for time, view in zip(range(0, 60, 4), views, strict=True):
        assert stabilizer.register(view)
        assert error_px(camera, stabilizer.motion, 0, time) / 4 < 0.2


def seen(camera, time):
    return View(to_heat(camera.picture(time), "firesentry"))


def error_px(camera, motion, first, time):
    to_working = grid.scaling(camera.shape, (256, 256))
    true = to_working @ camera.to_picture(first) @ np.linalg.inv(to_working @ camera.to_picture(time))
    return distance_px(motion, true)


@pytest.mark.parametrize("moved", [{"x": 240, "y": 160}, {"yaw": 40}, {"height_m": 160, "yaw": -100, "x": 180}])
def test_a_jump_is_found_again(camera, moved):
    camera = Camera(camera.burn, camera.shape, route=[Waypoint(50), Waypoint(51, **moved)])
    stabilizer = Stabilizer(seen(camera, 50))
    assert not stabilizer.register(View(np.zeros((256, 256), np.float32)))
    assert stabilizer.register(seen(camera, 51))
    assert error_px(camera, stabilizer.motion, 50, 51) < 0.5


def test_no_drift_over_hours_of_growing_fire_and_passing_smoke():
    camera, rng = Camera(simulate(seed=5, duration_s=7200), (256, 320)), np.random.default_rng(0)
    stabilizer, errors = Stabilizer(seen(camera, 0)), []
    for time in range(20, 10_000, 20):
        smoke = np.clip(cv2.resize(rng.normal(0.1, 0.4, (4, 5)), (320, 256)), 0, 1).astype(np.float32)
        assert stabilizer.register(View(to_heat(camera.picture(time), "firesentry") * (1 - smoke) + 0.2 * smoke))
        errors.append(error_px(camera, stabilizer.motion, 0, time))
    assert np.median(errors[-50:]) < 0.5


def test_a_fire_on_bare_ground_is_nothing_to_stabilise_on():
    frame = np.zeros((256, 256), np.float32)
    frame[100:150, 20:70] = np.random.default_rng(0).random((50, 50))
    assert not View(frame).trackable
