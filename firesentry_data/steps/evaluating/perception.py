"""From the options for LPIPS and FVD to their networks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from firesentry_data.forecast.evaluation.networks import download_vgg, load_i3d, load_lpips
from firesentry_data.forecast.evaluation.perceptual import Networks
from firesentry_data.spec.documents import require_file
from firesentry_data.spec.evaluation_options import LPIPS_BACKBONE
from firesentry_data.spec.options import PathLike
from firesentry_data.steps.models import pick_device
from firesentry_data.steps.portable import Portable
from firesentry_data.store import provenance

_NO_LPIPS = "--lpips-windows is 0"
_NO_VGG = f"{LPIPS_BACKBONE} is not on this computer and could not be downloaded; pass its weights with --vgg"
_NO_I3D = "it needs the Kinetics-400 I3D network, which is not downloaded for you; pass its weights with --i3d"


@dataclass(frozen=True)
class Perception(Portable):
    """Raises InputError if a file is missing."""

    vgg: PathLike | None
    i3d: PathLike | None
    lpips_windows: int
    lpips_leads: int

    def __post_init__(self) -> None:
        for name in ("vgg", "i3d"):
            if file := getattr(self, name):
                require_file(Path(file))
                object.__setattr__(self, name, Path(file).absolute())

    @cached_property
    def _backbone(self) -> Path | None:
        return (Path(self.vgg) if self.vgg else download_vgg()) if self.lpips_windows else None

    @property
    def settings(self) -> dict[str, Any]:
        """For a job's record. Downloads VGG-16 if it is needed."""
        weights = [each and provenance.files_fingerprint([Path(each)]) for each in (self._backbone, self.i3d)]
        return {"lpips_windows": self.lpips_windows, "lpips_leads": self.lpips_leads, "networks": weights}

    def load(self, device: str | None) -> Networks:
        """Raises InputError or ModelError."""
        missing = _NO_VGG if self.lpips_windows else _NO_LPIPS
        return Networks(
            lpips=load_lpips(self._backbone, pick_device(device)) if self._backbone else missing,
            i3d=load_i3d(Path(self.i3d), pick_device(device)) if self.i3d else _NO_I3D,
            backbone=f"VGG-16 ({Path(self.vgg).name if self.vgg else LPIPS_BACKBONE})",
            lpips_windows=self.lpips_windows,
            lpips_leads=self.lpips_leads,
        )
