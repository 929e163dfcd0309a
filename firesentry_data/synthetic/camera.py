"""A thermal camera hovering over a simulated burn: it drifts, sets its own gain, and records in false colour."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from firesentry_data.geometry.grid import Shape
from firesentry_data.spec.options import PaletteName
from firesentry_data.synthetic.burn import CELLS, Burn
from firesentry_data.thermal.palettes import colours

_CELLS_IN_VIEW = 320  # across the picture's width
_NOISE_C = 0.15


@dataclass(frozen=True)
class Camera:
    burn: Burn
    shape: Shape = (512, 640)
    palette: PaletteName = "firesentry"
    drift_cells: float = 5.0

    def to_picture(self, time_s: float) -> np.ndarray:
        """The homography from the ground's cells to the camera's pixels."""
        phases = np.random.default_rng([self.burn.seed, 1]).uniform(0, 2 * math.pi, (2, 3))
        periods_s = np.array([[170, 230, 290], [23, 31, 37]])
        sway = (np.sin(2 * math.pi * time_s / periods_s + phases) * [[1], [0.15]]).sum(0) * self.drift_cells
        centre = (CELLS - 1) / 2 + sway[:2]
        affine = cv2.getRotationMatrix2D(tuple(centre), 0.15 * sway[2], self.shape[1] / _CELLS_IN_VIEW)
        affine[:, 2] += (np.array(self.shape[::-1]) - 1) / 2 - centre
        return np.vstack([affine, [0, 0, 1]])

    def view(self, ground: np.ndarray, time_s: float) -> np.ndarray:
        """A map of the ground as the camera sees it, in float32."""
        return cv2.warpAffine(ground.astype(np.float32), self.to_picture(time_s)[:2], self.shape[::-1])

    def picture(self, time_s: float) -> np.ndarray:
        """uint8 (y, x, 3)."""
        seen_c = self.view(self.burn.temperature_c(time_s), time_s)
        rng = np.random.default_rng([self.burn.seed, 2, round(abs(time_s) * 1000)])
        seen_c += _NOISE_C * rng.standard_normal(self.shape, np.float32)
        # Automatic gain spans the scene's range, and compresses its hot end as cameras do.
        coldest, hottest = np.percentile(seen_c[::4, ::4], [0.5, 99.95])
        level = np.clip((seen_c - coldest) / (hottest - coldest), 0, 1) ** 0.55
        return colours(self.palette).take((level * 255).astype(np.uint8), axis=0)

    def mask(self, ground: np.ndarray, time_s: float) -> np.ndarray:
        return self.view(ground, time_s) >= 0.5
