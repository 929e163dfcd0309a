"""Finding and loading the networks behind LPIPS and FVD. PyTorch is imported only to load one."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from firesentry_data.spec.errors import ModelError
from firesentry_data.spec.evaluation_options import LPIPS_BACKBONE

if TYPE_CHECKING:
    import torch

    from firesentry_data.metrics.i3d import I3d
    from firesentry_data.metrics.lpips import Lpips

log = logging.getLogger(__name__)

N = TypeVar("N")

_VGG_FILE = "model.safetensors"


def download_vgg() -> Path | None:
    """torchvision's VGG-16 from the hub's cache, or else from the hub. None when neither has it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(LPIPS_BACKBONE, _VGG_FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(LPIPS_BACKBONE, _VGG_FILE))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it is built on.
        log.debug("Download failed", exc_info=error)
        return None


def load_lpips(path: Path, device: "torch.device") -> "Lpips":
    """Raises ModelError."""
    from firesentry_data.metrics.lpips import Lpips

    wanted = f"VGG-16 with torchvision's names, such as {_VGG_FILE} of {LPIPS_BACKBONE}"
    return _load(path, lambda weights: Lpips(weights, device), wanted)


def load_i3d(path: Path, device: "torch.device") -> "I3d":
    """Raises ModelError."""
    from firesentry_data.metrics.i3d import I3d

    wanted = "the RGB Kinetics-400 I3D with pytorch-i3d's names, such as its rgb_imagenet.pt or i3d_pretrained_400.pt"
    return _load(path, lambda weights: I3d(weights, device), wanted)


def _load(path: Path, build: Callable[[Mapping[str, "torch.Tensor"]], N], wanted: str) -> N:
    import safetensors.torch
    import torch

    try:
        if path.suffix == ".safetensors":
            return build(safetensors.torch.load_file(path))
        return build(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # Unpickling a file of the wrong kind can raise anything.
        log.debug("Loading failed", exc_info=error)
        raise ModelError(
            f"{path} is not a state dict of {wanted}.\nTorchScript, pickled models and files from before PyTorch 1.6 "
            "can run code, and are not loaded. If you trust an old file, save its tensors again with torch.save."
        ) from None
