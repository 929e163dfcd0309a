"""FiReDiff: generate the infrared frames, then segment them."""

from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from firesentry_data.forecast.diffusion import InfraredDiffusion, as_tensors
from firesentry_data.forecast.folder import WEIGHTS
from firesentry_data.forecast.forecaster import Forecast, Observation, Segmenter
from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.model import Architecture


@dataclass(frozen=True)
class FiReDiff:
    model: InfraredDiffusion
    segmenter: Segmenter
    members: int
    seed: int

    def __call__(self, observation: Observation) -> Forecast:
        ir, in_view = torch.from_numpy(observation.ir), torch.from_numpy(observation.in_view)
        past, seen = as_tensors(ir[None], in_view[None], self.model.covariance.device)
        sampled = self.model.sample(past, seen, self.members, self.seed) * seen[:, -1:]
        futures = (sampled * 255).round().byte().movedim(2, -1).contiguous().cpu().numpy()
        if observation.mask is None:
            return Forecast(futures, None)
        return Forecast(futures, self.segmenter(observation.ir[-1 - observation.mask_age :], observation.mask, futures))


def save_weights(model: InfraredDiffusion, folder: Path) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))


def load_weights(folder: Path, architecture: Architecture, device: torch.device) -> InfraredDiffusion:
    """Raises ModelError."""
    model = InfraredDiffusion(architecture)
    try:
        model.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    except (OSError, RuntimeError, SafetensorError):
        raise ModelError(f"{folder / WEIGHTS} is damaged or belongs to another model. Train it again.") from None
    return model.to(device).eval()
