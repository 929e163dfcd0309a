"""Fitting the diffusion model to random crops of the training windows."""

import logging
import math
import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from diffusers.training_utils import EMAModel

from firesentry_data.forecast.diffusion import InfraredDiffusion, as_tensors
from firesentry_data.forecast.windows import Window
from firesentry_data.spec.options import Progress
from firesentry_data.spec.store import FIRE

log = logging.getLogger(__name__)

_WINDOWS_PER_BATCH = 6
_CROPS_PER_WINDOW = 2
_CROP_PX = 48
_NEAR_FIRE = 0.7  # the share of crops; the rest keep the model right about quiet ground
_LEARNING_RATE = 2e-3
_WARM_UP_STEPS = 20
_LOSS_REPORTS = 10


def _crops(window: Window, layer: str, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Square crops of a window's `ir` and `in_view`, turned and mirrored at random."""
    region, frames = window.region, [*window.past, *window.future]
    whole = [[region[name][frame] for frame in frames] for name in ("ir", "in_view")]
    fire = np.argwhere(region.layer(layer)[window.now] == FIRE) if layer in region.layers else ()
    shape = np.array(region.grid_shape)
    side = min(_CROP_PX, *region.grid_shape)
    for _ in range(_CROPS_PER_WINDOW):
        near_fire = len(fire) and rng.random() < _NEAR_FIRE
        centre = (
            fire[rng.integers(len(fire))] + rng.integers(-side // 2, side // 2, 2) if near_fire else rng.integers(shape)
        )
        top, left = np.clip(centre - side // 2, 0, shape - side)
        turns, mirror = int(rng.integers(4)), int(rng.choice([1, -1]))
        ir, in_view = (
            np.rot90(np.stack([frame[top : top + side, left : left + side] for frame in each]), turns, (1, 2))[
                :, ::mirror
            ]
            for each in whole
        )
        yield ir, in_view


def fit(
    windows: Sequence[Window],
    layer: str,
    *,
    seconds: float,
    steps: int | None,
    seed: int,
    device: torch.device,
    progress: Progress,
) -> tuple[InfraredDiffusion, int]:
    """Train until `steps`, if given, or else for `seconds`. Returns the averaged model and the steps taken."""
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        model = InfraredDiffusion(windows[0].architecture).to(device)
        optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99))
        average = EMAModel(model.parameters(), decay=0.995)
        began, step, done, losses, reports = time.monotonic(), 0, 0.0, [], 0
        while done < 1:
            step += 1
            for group in optimizer.param_groups:
                group["lr"] = _LEARNING_RATE * min(1, step / _WARM_UP_STEPS) * (1 + math.cos(math.pi * done)) / 2
            chosen = rng.integers(len(windows), size=_WINDOWS_PER_BATCH)
            crops = [crop for index in chosen for crop in _crops(windows[index], layer, rng)]
            ir, in_view = (torch.from_numpy(np.stack(each)) for each in zip(*crops, strict=True))
            loss = model.loss(*as_tensors(ir, in_view, device))
            optimizer.zero_grad()
            loss.backward()
            for network in (model.expect, model.denoise):
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            average.step(model.parameters())

            done = min(1.0, step / steps if steps else (time.monotonic() - began) / seconds)
            losses.append(loss.item())
            progress("Training", done, 1)
            if int(done * _LOSS_REPORTS) > reports:
                log.info("Step %d: loss %.3f", step, np.mean(losses))
                losses, reports = [], int(done * _LOSS_REPORTS)
    average.copy_to(model.parameters())
    return model.eval(), step
