"""How a model is to be trained, and whether that has been done. That can be told without importing PyTorch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from firesentry_data.forecast import folder
from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.forecast_options import BackboneName, Modality, PresetName
from firesentry_data.spec.model import ModelCard
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.steps.models import pick_device
from firesentry_data.steps.training.material import Material
from firesentry_data.store import outputs, provenance
from firesentry_data.store.commit import is_vacant

_LABELLED_A_MINUTE, _LABELLED_A_STEP = 1000, 4  # frames; on one core, labelling then takes about twice the training


@dataclass(frozen=True)
class Request:
    preset: PresetName
    without: Sequence[Modality]
    minutes: float | None
    steps: int | None
    seed: int
    device: str | None
    """As it was asked for. The process that trains chooses."""
    overwrite: bool
    backbone: BackboneName = "firediff"
    literal: bool = False
    masks_only: bool = False
    code: str | None = None
    """A fingerprint of the file that holds a user's model."""

    @property
    def most_labelled(self) -> int:
        """How many frames it is worth making causal masks for."""
        limits = (self.minutes or math.inf) * _LABELLED_A_MINUTE, (self.steps or math.inf) * _LABELLED_A_STEP
        return max(_LABELLED_A_MINUTE, int(min(limits)))

    def job(self, material: Material, labeller: Labeller) -> provenance.Record:
        settings = {name: value for name, value in vars(self).items() if name not in ("device", "overwrite")}
        settings |= {"without": sorted(set(self.without)), "inputs": material.makes_inputs and labeller.identity}
        return provenance.record("firediff train", material.identity | settings)


def usual_preset(device: str | None) -> PresetName:
    """Only finding a device that is not named imports PyTorch."""
    return "gpu" if (device or pick_device(None).type).startswith("cuda") else "laptop"


def unfinished_file(model: Path) -> Path:
    return outputs.beside(model, ".unfinished.safetensors")


def existing_model(path: Path) -> ModelCard | None:
    """The model at `path`, or None when nothing is there. Raises InputError when something else is."""
    try:
        return None if is_vacant(path) else folder.read_card(path)
    except ModelError:
        raise outputs.foreign(path, "a FiReDiff model") from None
