"""Each learned baseline, in its laptop size, on a straight front that advances at one pixel a frame."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from firesentry_data.forecast import training
from firesentry_data.forecast.baselines.attention import CuboidAttention
from firesentry_data.forecast.context import WEATHER
from firesentry_data.forecast.firediff import FiReDiff
from firesentry_data.forecast.forecaster import Observation, Persistence
from firesentry_data.forecast.presets import preset_for
from firesentry_data.forecast.scene import whole_scene
from firesentry_data.forecast.weights import new_model
from firesentry_data.spec.benchmark_options import GENERATIVE
from firesentry_data.spec.model import Normalisation, Scale
from firesentry_data.spec.options import no_progress

LEARNED = ["earthformer", "predrnn", *GENERATIVE]
STEPS = 50


def front(start, width, height=8):
    """Twenty frames, of which the tenth has `start` columns alight."""
    fire = np.broadcast_to(np.arange(width) < start + np.arange(-9, 11)[:, None, None], (20, height, width))
    ir = np.repeat(np.where(fire, 160, 60).astype(np.uint8)[..., None], 3, 3)
    return [Observation(ir[part], np.ones_like(fire[part]), fire[part].astype(np.uint8)) for part in np.s_[:10, 10:]]


class Fronts(torch.utils.data.Dataset):
    seed = 0

    def __init__(self):
        scenes = [[whole_scene(each, Normalisation(), False) for each in front(start, 32)] for start in range(8, 16)]
        first = torch.utils._pytree.tree_map_only(torch.Tensor, lambda each: each[0], scenes)
        self.batch = torch.utils.data.default_collate([(past, future.past) for past, future in first])

    def __getitem__(self, index):
        return self.batch


@pytest.mark.parametrize(
    ("backbone", "masks_only"), [*((each, True) for each in LEARNED), *((each, False) for each in GENERATIVE)]
)
def test_it_learns_that_the_front_moves(backbone, masks_only, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_WARM_UP_STEPS", 1)
    preset = replace(preset_for("laptop", backbone, masks_only=masks_only), learning_rate=1e-2)
    torch.manual_seed(0)
    model, budget = new_model(preset.architecture, Normalisation()), training.Budget(None, STEPS)
    with training.joined(torch.device("cpu")) as (accelerator, _):
        training.fit(model, Fronts(), None, preset, budget, accelerator, tmp_path / "s", "", no_progress)
    past, future = front(start=19, width=40)

    def error(forecaster):
        forecast = forecaster(past, 10)
        return np.mean(
            np.square(forecast.fire_probability - future.masks if masks_only else forecast.mean_ir - future.ir)
        )

    smoothed = min(error(Persistence(blur_px, blur_px)) for blur_px in (0, 2, 4, 6, 8, 12))
    assert error(FiReDiff(model, members=2)) < 0.5 * smoothed


@pytest.mark.parametrize("backbone", LEARNED)
def test_it_heeds_weather_and_land_on_any_grid_and_repeats_itself(backbone):
    unit = Scale(mean=0, spread=1)
    used = Normalisation(weather={"humidity": unit}, wind_speed=1, land={"fuel": unit})
    torch.manual_seed(0)
    model = new_model(preset_for("laptop", backbone, masks_only=True).architecture, used).eval()
    for parameter in model.parameters():  # or the layers that start at zero would hide their inputs
        parameter.data += 0.03 * torch.randn_like(parameter)
    plain, windy, humid = front(9, width=21, height=13)[0], *np.full((2, 10, len(WEATHER)), np.nan)
    windy[:, -2:], humid[:, WEATHER.index("humidity")] = 1, 2
    changes = {}, {}, {"weather": windy}, {"weather": humid}, {"land": {"fuel": np.ones((13, 21), np.float32)}}
    first, again, *others = (FiReDiff(model, 1)(replace(plain, **each), 10) for each in changes)
    assert first.ir is None
    assert np.array_equal(first.fire_probability, again.fire_probability)
    assert all(np.abs(each.fire_probability - first.fire_probability).max() > 1e-4 for each in others)
    assert FiReDiff(model, 2)(plain, 12).mask.shape == (12, 13, 21)


@pytest.mark.parametrize("backbone", LEARNED)
def test_every_parameter_of_the_gpu_size_has_a_gradient_as_several_devices_need(backbone):
    model = new_model(preset_for("gpu", backbone, masks_only=True).architecture, Normalisation())
    past, future = (whole_scene(each, Normalisation(), False) for each in front(3, 8))
    sum(model(past, future.past).values()).backward()
    assert [name for name, each in model.named_parameters() if each.grad is None] == []


@pytest.mark.parametrize(("shifted", "columns"), [(False, [4, 5, 6]), (True, [2, 3, 4, 5])])
def test_attention_reaches_its_own_cuboid_and_no_other(shifted, columns):
    attention, tokens = CuboidAttention(16, (2, 1, 4), shifted), torch.randn(1, 4, 3, 7, 16, requires_grad=True)
    torch.nn.init.normal_(attention.out.weight)
    attention(tokens)[0, 2, 1, 5].sum().backward()
    assert tokens.grad[0].abs().sum(-1).nonzero().tolist() == [[t, 1, x] for t in (2, 3) for x in columns]
