"""Each metric against another library."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.ndimage import binary_erosion
from scipy.special import expit
from skimage.metrics import mean_squared_error, peak_signal_noise_ratio, structural_similarity
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, brier_score_loss
from torchmetrics.functional.image import lpips as their_lpips
from torchmetrics.functional.regression import continuous_ranked_probability_score
from torchvision.models import vgg

from firesentry_data.metrics.errors import Mean, SquaredError, crps, squared_error
from firesentry_data.metrics.frechet import frechet_distance
from firesentry_data.metrics.i3d import I3d
from firesentry_data.metrics.lpips import Lpips
from firesentry_data.metrics.probabilities import Ranking, Reliability, rank, reliability
from firesentry_data.metrics.similarity import Similarity
from tests.metrics.networks import i3d_weights, vgg_weights

CPU = torch.device("cpu")
WANG = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}

randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
few = settings(max_examples=15)


def alike(random, shape):
    target = random.integers(0, 256, shape, np.uint8)
    return (target + random.normal(0, 40, shape)).clip(0, 255).astype(np.uint8), target


def uncertain(random, sharpness, pixels=2000):
    probability = expit(random.normal(0, sharpness, pixels)).astype(np.float32)
    return probability, random.random(pixels) < 0.05 + 0.9 * probability


@few
@given(randoms, st.sampled_from([np.uint8, np.float32]))
def test_squared_errors_of_frames_add_up_to_that_of_the_valid_pixels(random, dtype):
    (prediction, target), valid = alike(random, (3, 9, 7, 3)), random.random((3, 9, 7)) < 0.7
    frames = zip(prediction.astype(dtype), target, valid, strict=True)
    error = sum((squared_error(*frame, peak=255) for frame in frames), SquaredError())
    assert error.mean == pytest.approx(mean_squared_error(target[valid], prediction[valid]) / 255**2)
    assert error.psnr == pytest.approx(peak_signal_noise_ratio(target[valid], prediction[valid]))
    assert squared_error(prediction, target, valid, peak=255).mean == pytest.approx(error.mean)


@few
@given(randoms)
def test_the_squared_error_of_probabilities_is_the_brier_score(random):
    probability, fire = uncertain(random, 2)
    valid = random.random(len(fire)) < 0.7
    error = squared_error(np.where(valid, probability, np.nan), fire, valid)
    assert error.mean == pytest.approx(brier_score_loss(fire[valid], probability[valid]), rel=1e-6)


@few
@given(randoms, st.integers(2, 5))
def test_crps_matches_torchmetrics(random, size):
    members, target = random.integers(0, 256, (size, 6, 5, 3), np.uint8), random.integers(0, 256, (6, 5, 3), np.uint8)
    valid = random.random((6, 5)) < 0.8
    theirs = continuous_ranked_probability_score(
        torch.tensor(members[:, valid].reshape(size, -1).T / 255), torch.tensor(target[valid].ravel() / 255)
    )
    assert crps(members, target, valid, peak=255).mean == pytest.approx(float(theirs))
    assert crps(members[:1], target, valid).mean == pytest.approx(np.abs(members[0] - target.astype(int))[valid].mean())


@few
@given(randoms, st.integers(11, 40), st.sampled_from([(), (3,)]))
def test_ssim_matches_scikit_image(random, height, bands):
    prediction, target = alike(random, (height, 23, *bands))
    theirs = structural_similarity(prediction, target, channel_axis=2 if bands else None, **WANG)
    assert Similarity(target, np.ones((height, 23), bool), 255)(prediction).mean == pytest.approx(theirs, abs=1e-5)


def test_ssim_owes_nothing_to_pixels_out_of_view():
    prediction, target = alike(np.random.default_rng(0), (40, 40))
    valid = np.add.outer(np.arange(40), np.arange(40)) > 25
    theirs = structural_similarity(prediction, target, full=True, **WANG)[1][binary_erosion(valid, np.ones((11, 11)))]
    assert Similarity(target, valid, 255)(prediction * valid).mean == pytest.approx(theirs.mean(), abs=1e-5)


@few
@given(randoms, st.sampled_from([0.5, 3, 10]))
def test_auprc_of_merged_halves_matches_scikit_learn_even_when_probabilities_saturate(random, sharpness):
    probability, fire = uncertain(random, sharpness)
    merged = rank(probability[:700], fire[:700]) + rank(probability[700:], fire[700:])
    assert merged.auprc == pytest.approx(average_precision_score(fire, probability), abs=1e-3)
    assert rank(probability.round(), fire).auprc == pytest.approx(average_precision_score(fire, probability.round()))


@few
@given(randoms)
def test_the_reliability_curve_matches_scikit_learn(random):
    probability, fire = uncertain(random, 3)
    curve = (reliability(probability[:700], fire[:700]) + reliability(probability[700:], fire[700:])).curve
    given_probability, share, pixels = zip(*curve, strict=True)
    theirs = calibration_curve(fire, probability, n_bins=10, strategy="uniform")
    np.testing.assert_allclose((share, given_probability), theirs, atol=1e-6)
    assert sum(pixels) == len(fire)


def test_scores_with_nothing_to_divide_by_are_undefined():
    blank, nowhere = np.zeros((20, 20), np.float32), np.zeros((20, 20), bool)
    assert squared_error(blank, blank, nowhere).mean is None
    assert squared_error(blank, blank, ~nowhere).psnr is None
    assert Similarity(blank, nowhere)(blank) == Mean()
    assert rank(blank.ravel(), nowhere.ravel()).auprc is Ranking().auprc is None
    assert Reliability().curve == []
    assert frechet_distance(blank[:1], blank) is None


@few
@given(randoms, st.integers(10, 40))
def test_the_frechet_distance_matches_a_matrix_square_root(random, samples):
    first, second = random.normal(size=(samples, 6)) @ random.normal(size=(6, 6)), random.normal(1, 2, (25, 6))
    one, other = np.cov(first.T), np.cov(second.T)
    theirs = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(one + other - 2 * sqrtm(one @ other).real)
    assert frechet_distance(first, second) == pytest.approx(theirs)


def test_a_shifted_set_is_as_far_as_its_shift_with_fewer_samples_than_features():
    features = np.random.default_rng(0).normal(size=(19, 400))
    assert frechet_distance(features, features + 0.5) == pytest.approx(400 * 0.5**2)


def test_lpips_matches_torchmetrics_on_the_same_backbone_and_ignores_what_is_out_of_view(monkeypatch):
    weights, backbone = vgg_weights(), vgg.make_layers(vgg.cfgs["D"])
    torch.nn.ModuleDict({"features": backbone}).load_state_dict(weights)
    monkeypatch.setattr(their_lpips, "_get_tv_model_features", lambda *_: backbone)
    pictures, lpips = alike(np.random.default_rng(0), (20, 37, 3)), Lpips(weights, CPU)
    tensors = [torch.tensor(each / 255, dtype=torch.float32).permute(2, 0, 1)[None] for each in pictures]
    monkeypatch.setattr(torch, "load", partial(torch.load, weights_only=False))  # its own heads are in an old format
    theirs = their_lpips.learned_perceptual_image_patch_similarity(*tensors, net_type="vgg", normalize=True)
    first, second = map(lpips.features, pictures)
    assert lpips.distance(first, second, np.ones((20, 37), bool)) == pytest.approx(float(theirs), rel=1e-4)

    left = np.broadcast_to(np.arange(37) < 18, (20, 37))
    for one, other in zip(first, second, strict=True):
        other[..., : (other.shape[-1] + 1) // 2] = one[..., : (one.shape[-1] + 1) // 2]
    assert lpips.distance(first, second, left) == 0 < lpips.distance(first, second, ~left)


def test_i3d_gives_the_logits_of_cd_fvd():
    # From cd-fvd 0.1.1's `preprocess_i3d` and `InceptionI3d`, on these weights, with pytorch-i3d's epsilon of 0.001.
    theirs = [-0.151264, 1.470973, 3.489815, -2.480699]
    clip = np.random.default_rng(1).integers(0, 256, (10, 12, 16, 3), np.uint8)
    np.testing.assert_allclose(I3d(i3d_weights(), CPU).features(clip)[:4], theirs, atol=1e-4)
