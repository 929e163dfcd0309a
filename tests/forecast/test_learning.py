import numpy as np
import pytest
import torch

import firesentry_data as fs
from firesentry_data.forecast.firediff import FiReDiff
from firesentry_data.forecast.forecaster import Persistence, observe
from firesentry_data.forecast.scoring import score
from firesentry_data.forecast.training import fit
from firesentry_data.forecast.windows import windows
from firesentry_data.spec.model import Architecture
from firesentry_data.spec.options import no_progress
from firesentry_data.steps.models import pick_device
from firesentry_data.store.dataset import open_store
from tests.making import write_video

SMALL = Architecture(observed=3, leads=2, widths=(16, 24))
NOISE = 10


@pytest.fixture(scope="module")
def fronts(tmp_path_factory):
    """Bands that move a pixel a frame, under noise that no model can foresee."""
    folder, rng = tmp_path_factory.mktemp("fronts"), np.random.default_rng(0)
    waves = [128 + 90 * np.sin((np.arange(24) - time) * np.pi / 8)[:, None] for time in range(80)]
    pictures = [(wave + rng.normal(0, NOISE, (24, 24, 1))).clip(0, 255).repeat(3, 2).astype(np.uint8) for wave in waves]
    video = write_video(folder / "v.mkv", pictures, rate=1, codec="ffv1", pix_fmt="bgr0")
    fs.ingest(video, folder / "s.zarr", size=24, stabilize=False)
    return open_store(folder / "s.zarr").region("A")


def trained(region, steps, device):
    training = windows(region, (0, 60), 1, SMALL)
    return fit(training, "none", seconds=0, steps=steps, seed=0, device=device, progress=no_progress)[0]


def test_it_learns_a_moving_front_and_the_size_of_its_errors(fronts):
    held_out, model = windows(fronts, (60, 80), 1, SMALL), trained(fronts, 300, pick_device(None))
    forecasters = {"model": FiReDiff(model, None, members=2, seed=0), "still": Persistence(2)}
    scores, _ = score(forecasters, held_out, "none", no_progress)
    assert scores["model"].ir_mse < 0.25 * scores["still"].ir_mse
    members = FiReDiff(model, None, members=16, seed=0)(observe(held_out[0], "none")).ir
    assert 0.7 * NOISE < members.std(0).mean() < 2 * NOISE


def test_a_seed_and_a_number_of_steps_fix_the_weights(fronts):
    first, second = (trained(fronts, 3, torch.device("cpu")).state_dict() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_persistence_scores_a_worked_example(store):
    window = windows(open_store(store).region("A"), (0, 5), 5, SMALL)
    scores, with_masks = score({"still": Persistence(2)}, window, "release", no_progress)
    # Frame 2 has 4 columns of fire out of 32, and the next two have 6 and 8.
    assert (with_masks, scores["still"].iou, scores["still"].brier) == (1, 8 / 14, 6 / 64)
