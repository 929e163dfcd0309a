import numpy as np
import xarray as xr

from firesentry_data.align.stabilize import Stabilizer, texture
from firesentry_data.geometry import grid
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


def test_a_jump_is_followed_and_marked_and_a_blank_frame_is_survived(camera):
    heat = to_heat(camera.picture(50), "firesentry")[:, :256]
    stabilizer = Stabilizer((256, 256))
    frames = [heat, heat, np.zeros_like(heat), np.roll(heat, (30, -45), (0, 1))]
    results = [stabilizer.register(texture(frame)) for frame in frames]
    assert [(each.found, each.jumped) for each in results] == [
        (True, False),
        (True, False),
        (False, False),
        (True, True),
    ]
    assert np.allclose(results[-1].motion[:2, 2], [45, -30], atol=0.2)


def test_a_fire_moving_over_bare_ground_is_not_taken_for_drift():
    fire, stabilizer = np.random.default_rng(0).integers(100, 255, (50, 50)), Stabilizer((256, 256))
    for left in range(20, 60, 4):
        frame = np.zeros((256, 256), np.uint8)
        frame[100:150, left : left + 50] = fire
        assert np.allclose(stabilizer.register(texture(frame)).motion, np.eye(3))
