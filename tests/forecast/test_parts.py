from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from firesentry_data.forecast import context, motion, normalisation, wobble
from firesentry_data.forecast.crops import Cropping, Crops
from firesentry_data.forecast.evaluation.cases import Layers
from firesentry_data.forecast.forecaster import Forecast, Observation, Persistence
from firesentry_data.forecast.lasting import lasting
from firesentry_data.forecast.optimizer import orthogonalised
from firesentry_data.forecast.process import Process
from firesentry_data.forecast.scoring import validate
from firesentry_data.forecast.windows import windows
from firesentry_data.spec.options import no_progress
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.synthetic.trials import FRAMES, LAYER, SIDE, TURN, Trial, write_trials


def ground(side=96):
    noise = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((side, side, 3), np.float32), (0, 0), 2)
    return 128 + 250 * noise


@pytest.fixture(scope="module")
def region(tmp_path_factory):
    """A west wind throughout, and no fuel in the first five columns."""
    path, fuel = tmp_path_factory.mktemp("trial") / "s.zarr", np.ones((SIDE, SIDE), np.float32)
    fuel[:, :5] = 0
    write_trials(path, [Trial((270, 270), fuel)])
    return open_store(path).region("0")


@given(st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.floats(-1, 1)))
def test_the_cameras_motion_is_measured(place):
    pictures = [each.clip(0, 255).astype(np.uint8) for each in (ground(), motion.moved(ground(), np.array(place)))]
    path = motion.as_path(motion.from_frame([motion.between(*pictures)], 0), (96, 96))
    assert path[:, 1] == pytest.approx(place, abs=0.2)


def test_a_featureless_picture_has_not_moved():
    assert np.array_equal(motion.between(*np.zeros((2, 32, 32, 3), np.uint8)), np.eye(3))


def test_averaging_over_the_cameras_aim_is_a_shift_and_a_blur():
    means, spreads = np.array([2, -3, 0])[:, None, None], np.array([1.5, 1.5, 0.01])[:, None, None]
    aim = wobble.Aim(ndtr((np.linspace(-16, 16, 257) + 1 / 16 - means) / spreads))
    expected = np.roll(cv2.GaussianBlur(ground(), (0, 0), 1.5), (-3, 2), (0, 1))
    rng, inside = np.random.default_rng(0), np.s_[12:-12, 12:-12]
    assert np.abs(aim.averaged(ground()[None])[0] - expected)[inside].max() < 0.5
    drawn = np.mean([aim.drawn(ground()[None], rng)[0] for _ in range(300)], 0)
    assert np.abs(drawn - expected)[inside].mean() < 2


COSINE = {"beta_schedule": "squaredcos_cap_v2", "prediction_type": "v_prediction", "timestep_spacing": "trailing"}


@pytest.mark.parametrize(
    ("process", "scheduler"),
    [
        (Process.as_printed(), DDPMScheduler()),
        (Process.fast(4), DDIMScheduler(**COSINE, clip_sample=False)),
        (Process.fast(4, True), DDIMScheduler(**COSINE | {"prediction_type": "sample"}, clip_sample=False)),
    ],
)
def test_the_diffusion_process_is_that_of_diffusers(process, scheduler):
    def denoiser(noisy, levels):
        return (0.8 * noisy).tanh() + levels[:, None] / 5000

    generator = torch.Generator().manual_seed(5)
    state = torch.randn((3, 50), generator=generator)
    scheduler.set_timesteps(process.steps)
    for level in scheduler.timesteps:
        state = scheduler.step(denoiser(state, level.expand(3)), level, state, generator=generator).prev_sample
    assert torch.allclose(process.sample(denoiser, state, seed=5), state, atol=1e-3)

    torch.manual_seed(0)
    noise, levels = torch.randn_like(state), torch.randint(1000, (3,))
    targets = {"epsilon": noise, "v_prediction": scheduler.get_velocity(state, noise, levels), "sample": state}
    target = targets[scheduler.config.prediction_type]
    expected = (denoiser(scheduler.add_noise(state, noise, levels), levels) - target).square()
    torch.manual_seed(0)
    assert torch.allclose(process.squared_error(denoiser, state), expected, atol=1e-3)


def test_the_spread_that_few_steps_keep():
    """For data of unit spread, the ideal velocity is zero."""
    process = Process.fast(4)
    sampled = process.sample(lambda noisy, levels: 0 * noisy, torch.empty(1, 20000), seed=0)
    assert sampled.std() == pytest.approx(process.spread_kept, abs=0.01)
    assert process.spread_kept == pytest.approx(np.cos(np.pi / 8) ** 4, abs=0.01)


def test_orthogonalising_keeps_the_singular_vectors():
    matrix = torch.randn(40, 12, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.allclose(left.T @ orthogonalised(matrix) @ right.T, torch.eye(12), atol=0.35)


def test_the_wind_is_turned_onto_the_grid(region):
    facing_east = {"grid_to_map": [[0, -2, 500], [-2, 0, 900], [0, 0, 1]]}  # up is east, and right is south
    assert context.weather(region)[0, -2:] == pytest.approx([4, 0], abs=1e-5)
    assert context.weather(Region(region.path, facing_east, region.arrays))[0, -2:] == pytest.approx([0, -4], abs=1e-5)


def test_turned_crops_keep_the_wind_the_land_and_the_fire_together(region):
    found = windows(region, (0, FRAMES), 1)[:1]
    scales = normalisation.measure(found)
    scene, future = Crops(found, Cropping(Layers(LAYER, LAYER), scales, 10, SIDE, 60, False), seed=0, augment=True)[0]
    headings = set()
    for wind, land, before, after in zip(scene.wind[:, 0], scene.land, scene.past.fire, future.fire, strict=True):
        if wind.any():
            start = np.argwhere(before[-1, 0].numpy() > 0.5).mean(0)
            spread = (np.argwhere(after[-1, 0].numpy() > 0.5).mean(0) - start)[::-1]
            assert spread @ wind.numpy() > 0.95 * np.hypot(*spread)
            assert ((np.argwhere(land[0].numpy() < -1) - start)[:, ::-1] @ wind.numpy() < 0).all()
            headings.add(tuple(wind.round().tolist()))
    assert len(headings) == 4


def test_statistics_come_from_the_training_frames_alone(region):
    class Heating:
        def read(self):
            return np.arange(FRAMES, dtype=float)

    heated = Region(region.path, region.attrs, region.arrays | {"em_temperature": Heating()})
    found = windows(heated, (0, 20), 1)
    assert normalisation.measure(found).weather["temperature"].mean == np.mean(range(TURN + 1))
    bare = normalisation.measure(found, without=["em", "lv"])
    assert (bare.weather, bare.wind_speed, bare.land) == ({}, None, {})


def test_the_bar_for_new_fire_falls_to_where_the_new_fire_is(region):
    [window] = windows(region, (0, 20), 1)
    truth = region.layer(LAYER).take(window.future) == 1

    def timid(observation, leads):
        fire = np.where(observation.mask, 1, np.where(truth, 0.305, 0.2)).astype(np.float32)
        return Forecast.of(observation.ir[None], fire[None])

    validation = validate("FiReDiff", timid, [window], Layers(LAYER, LAYER), no_progress)
    assert (validation.new_fire_above, validation.scores["FiReDiff"].iou) == (0.3, 1)
    assert validation.scores["persistence"].iou == pytest.approx(10 * (region.layer(LAYER)[9] == 1).sum() / truth.sum())


def test_smoothing_does_not_pull_in_what_is_out_of_view():
    seen = np.broadcast_to(np.arange(16) < 8, (1, 16, 16))
    observation = Observation(np.uint8(200) * seen[..., None].repeat(3, -1), seen, np.where(seen, 1, 255))
    forecast = Persistence(2, 2)(observation, 1)
    assert (forecast.ir[0][seen] == 200).all()
    assert forecast.fire_probability[seen] == pytest.approx(1)


def test_smoothing_casts_no_doubt_on_ground_that_has_burned():
    burned = np.broadcast_to(np.arange(16) < 8, (1, 16, 16))
    observation = Observation(np.zeros((1, 16, 16, 3), np.uint8), np.ones_like(burned), burned.astype(np.uint8))
    active, affected = (
        Persistence(2, 2)(replace(observation, meaning=meaning), 1).fire_probability[0, 0]
        for meaning in ("active", "affected")
    )
    assert active[7] < 0.7
    assert affected.tolist() == [1] * 8 + active[8:].tolist()


def test_a_forecast_wipes_out_only_masks_that_were_seen_to_fade():
    columns, known = np.broadcast_to(np.arange(100), (10, 8, 100)), np.ones((10, 8, 100), bool)
    steady, passing = columns < 60, (columns - 8 * np.arange(10)[:, None, None]) // 8 == 0
    gone = np.zeros((10, 8, 100), np.float32)
    kept = lasting(gone, steady, known)
    assert (kept[..., :55] > 0.95).all()
    assert not kept[..., 60:].any()
    assert not lasting(gone, passing, known).any()
    only_the_last = known & (np.arange(10) == 9)[:, None, None]
    assert not lasting(gone, steady, only_the_last).any()
