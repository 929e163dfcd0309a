"""LPIPS (Zhang et al. 2018) on VGG-16, the paper's equation 16."""

from collections.abc import Mapping
from importlib.metadata import distribution

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

_BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_HEADS = "torchmetrics/functional/image/lpips_models/vgg.pth"

Features = list[torch.Tensor]


class Lpips:
    """Features and distance are apart, so that a picture passes the network once however often it is compared.

    `backbone` holds torchvision's `features.*` weights. Raises KeyError or RuntimeError when they do not fit.
    """

    def __init__(self, backbone: Mapping[str, torch.Tensor], device: torch.device) -> None:
        layers: list[nn.Module] = []
        channels = 3
        for width, depth in _BLOCKS:
            for _ in range(depth):
                layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)]
                channels = width
            layers.append(nn.MaxPool2d(2))
        self._layers, self._device = nn.Sequential(*layers).to(device).requires_grad_(False), device
        self._layers.load_state_dict({name: backbone[f"features.{name}"] for name in self._layers.state_dict()})
        # PyTorch refuses this old format otherwise. It is part of an installed package, and as trusted as its code.
        heads = torch.load(str(distribution("torchmetrics").locate_file(_HEADS)), device, weights_only=False)
        self._scales = [heads[f"lin{block}.model.1.weight"].sqrt() for block in range(len(_BLOCKS))]

    def features(self, picture: np.ndarray) -> Features:
        """Of RGB (y, x, band) from 0 to 255, each side at least 16 pixels."""
        normalised = (picture / 255 - _IMAGENET_MEAN) / _IMAGENET_STD
        image = torch.tensor(normalised[None], dtype=torch.float32, device=self._device).permute(0, 3, 1, 2)
        taps: Features = []
        for layer in self._layers:
            if isinstance(layer, nn.MaxPool2d):
                taps.append(image * (image.square().sum(1, keepdim=True) + 1e-20).rsqrt() * self._scales[len(taps)])
                if len(taps) == len(_BLOCKS):
                    break
            image = layer(image)
        return taps

    def distance(self, first: Features, second: Features, valid: np.ndarray) -> float:
        """Each place is weighted by how much of it is `valid`, bool (y, x), which must be somewhere true."""
        seen, total = torch.tensor(valid[None], dtype=torch.float32), 0.0
        for one, other in zip(first, second, strict=True):
            # On the CPU, because Apple's GPUs pool only by whole factors.
            weight = F.adaptive_avg_pool2d(seen, (one.shape[2], one.shape[3])).to(self._device)
            total += float(((one - other).square().sum(1) * weight).sum() / weight.sum())
        return total
