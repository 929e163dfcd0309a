"""FiReDiff's first stage: a conditional diffusion model of the next infrared frames.

One network predicts the change from the last frame and how far off it expects to be, so an untrained model is
persistence. Diffusion generates only what that network leaves, which a laptop can learn in minutes.
"""

import math

import torch
from diffusers.schedulers.scheduling_ddim import DDIMScheduler
from torch import Tensor, nn
from torch.nn import functional as F

from firesentry_data.forecast.unet import UNet
from firesentry_data.spec.model import Architecture

_BANDS = 3
_NOISE_LEVELS = 1000
_LEVEL_CODES = 32
_CHANGE_UNIT = 0.1  # of the 0 to 1 range; brings changes between frames near unit size
_LEAST_SPREAD = 1 / 255
_SPREAD_WEIGHT = 0.05
_CONTEXT = 2 * _BANDS + 1


def _scheduler() -> DDIMScheduler:
    return DDIMScheduler(
        _NOISE_LEVELS,
        beta_schedule="squaredcos_cap_v2",
        prediction_type="v_prediction",
        timestep_spacing="trailing",
        clip_sample=False,
    )


def _mean_where(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).mean() / weights.mean().clamp(min=1e-6)


class InfraredDiffusion(nn.Module):
    """Pictures are float (n, frame, band, y, x) from 0 to 1, and `in_view` is bool (n, frame, 1, y, x)."""

    covariance: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, leads = architecture, architecture.leads
        self.expect = UNet(architecture.observed * _BANDS, leads * (_BANDS + 1), architecture.widths)
        self.denoise = UNet(leads * _BANDS + _CONTEXT, leads * _BANDS, architecture.widths, _LEVEL_CODES)
        self.scheduler = _scheduler()
        # Errors are alike from lead to lead and band to band. Diffusion runs where that is taken out, so that the
        # denoiser has only their pattern in space to learn.
        self.register_buffer("covariance", torch.eye(leads * _BANDS))

    def _expectation(self, past: Tensor, in_view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The expected frames, the expected size of their error, and what the denoiser is told of both."""
        last = past[:, -1:]
        changes = (past[:, :-1] - last) * (in_view[:, :-1] & in_view[:, -1:]) / _CHANGE_UNIT
        level = 4 * last - 1
        out = self.expect(torch.cat([changes, level], 1).flatten(1, 2)).unflatten(1, (-1, _BANDS + 1))
        change, log_spread = out[:, :, :_BANDS], out[:, :, _BANDS:].clamp(max=3) - 1
        context = torch.cat([level[:, 0], change[:, -1], log_spread.mean(1)], 1).detach()
        return last + change * _CHANGE_UNIT, log_spread.exp() * _CHANGE_UNIT + _LEAST_SPREAD, context

    def _colouring(self) -> Tensor:
        """The matrix that gives white noise the errors' covariance."""
        ridge = 1e-3 * torch.eye(len(self.covariance), device=self.covariance.device)
        return torch.linalg.cholesky(self.covariance + ridge)

    def _velocity(self, noisy: Tensor, context: Tensor, levels: Tensor) -> Tensor:
        rates = torch.arange(1, _LEVEL_CODES // 2 + 1, device=noisy.device) * (math.pi / 2 / _NOISE_LEVELS)
        angles = levels[:, None] * rates
        return self.denoise(torch.cat([noisy, context], 1), torch.cat([angles.sin(), angles.cos()], 1))

    def loss(self, frames: Tensor, in_view: Tensor) -> Tensor:
        """The training loss on whole windows: the observed frames, then the leads."""
        observed = self.architecture.observed
        expected, spread, context = self._expectation(frames[:, :observed], in_view[:, :observed])
        counts = (in_view[:, observed:] & in_view[:, observed - 1 : observed]).float()
        error = frames[:, observed:] - expected
        scaled = error.detach() / spread
        fit = (error / _CHANGE_UNIT).square() + _SPREAD_WEIGHT * (scaled.square() / 2 + (spread / _LEAST_SPREAD).log())

        with torch.no_grad():
            residual = (scaled * counts).flatten(1, 2)
            rows = residual.movedim(1, -1).flatten(0, 2)
            self.covariance.lerp_(rows.T @ rows / len(rows), 0.02)
            clean = F.conv2d(residual, self._colouring().inverse()[..., None, None])
            noise, levels = torch.randn_like(clean), torch.randint(_NOISE_LEVELS, (len(clean),), device=clean.device)
        velocity = self._velocity(self.scheduler.add_noise(clean, noise, levels), context, levels)
        missed = (velocity - self.scheduler.get_velocity(clean, noise, levels)).square()
        return _mean_where(fit, counts) + _mean_where(missed, counts.amin(1))

    @torch.inference_mode()
    def sample(self, past: Tensor, in_view: Tensor, members: int, seed: int) -> Tensor:
        """(member, lead, band, y, x) futures of one past, for which n is 1.

        Members come in pairs with opposite noise, so that the mean of a small ensemble is not itself noisy.
        """
        expected, spread, context = self._expectation(past, in_view)
        scheduler, colouring = _scheduler(), self._colouring()[..., None, None]
        scheduler.set_timesteps(self.architecture.sampling_steps)
        generator, futures = torch.Generator().manual_seed(seed), []
        for member in range(members):
            if member % 2 == 0:
                noise = torch.randn(expected.flatten(1, 2).shape, generator=generator).to(past.device)
            state = noise = -noise
            for level in scheduler.timesteps:
                velocity = self._velocity(state, context, level[None].to(past.device))
                state = scheduler.step(velocity, level, state).prev_sample
            futures.append(expected + spread * F.conv2d(state, colouring).unflatten(1, (-1, _BANDS)))
        return torch.cat(futures).clamp(0, 1)


def as_tensors(ir: Tensor, in_view: Tensor, device: torch.device) -> tuple[Tensor, Tensor]:
    """From the store's layout, uint8 (n, frame, y, x, band) and bool (n, frame, y, x), to the model's."""
    return ir.to(device).movedim(-1, 2) / 255, in_view.to(device)[:, :, None]
