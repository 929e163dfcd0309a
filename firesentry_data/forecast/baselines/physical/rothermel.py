"""Rothermel's (1972) rate of spread in a bed of one size of dead fuel, as the US Forest Service's Behave computes it.

His units are feet, pounds and minutes.
"""

import math
from dataclasses import dataclass

import numpy as np

_HEAT_BTU_LB, _DENSITY_LB_FT3, _MINERALS, _EFFECTIVE_MINERALS = 8000, 32, 0.0555, 0.01
_MS_PER_FT_MIN = 0.3048 / 60


@dataclass(frozen=True)
class Fuel:
    load_lb_ft2: float
    depth_ft: float
    surface_per_ft: float
    """The particles' surface over their volume."""
    extinction: float
    """The moisture at which it no longer carries fire."""

    @property
    def _packing(self) -> float:
        return self.load_lb_ft2 / self.depth_ft / _DENSITY_LB_FT3

    @property
    def _over_optimum(self) -> float:
        return self._packing / (3.348 * self.surface_per_ft**-0.8189)

    def calm_rate_ms(self, moisture: float) -> float:
        """On flat ground. Moisture is a share of the dry mass."""
        sigma, wet = self.surface_per_ft, min(moisture / self.extinction, 1.0)
        from_optimum = (self._over_optimum * math.exp(1 - self._over_optimum)) ** (133 * sigma**-0.7913)
        reaction = sigma**1.5 / (495 + 0.0594 * sigma**1.5) * from_optimum
        damping = max(0.0, 1 - 2.59 * wet + 5.11 * wet**2 - 3.52 * wet**3) * 0.174 * _EFFECTIVE_MINERALS**-0.19
        intensity = reaction * self.load_lb_ft2 * (1 - _MINERALS) * _HEAT_BTU_LB * damping
        reaching = math.exp((0.792 + 0.681 * sigma**0.5) * (self._packing + 0.1)) / (192 + 0.2595 * sigma)
        to_ignite = self.load_lb_ft2 / self.depth_ft * math.exp(-138 / sigma) * (250 + 1116 * moisture)
        return intensity * reaching / to_ignite * _MS_PER_FT_MIN

    def wind_factor(self, midflame_ms: np.ndarray) -> np.ndarray:
        """What a wind from behind adds, in calm rates. A head wind takes nothing away."""
        sigma = self.surface_per_ft
        gain = 7.47 * math.exp(-0.133 * sigma**0.55) * self._over_optimum ** (-0.715 * math.exp(-3.59e-4 * sigma))
        return gain * (np.maximum(midflame_ms, 0) / _MS_PER_FT_MIN) ** (0.02526 * sigma**0.54)

    def slope_factor(self, rise: np.ndarray) -> np.ndarray:
        """The same for ground that rises ahead by so many metres in one."""
        return 5.275 * self._packing**-0.3 * np.maximum(rise, 0) ** 2


TALL_GRASS = Fuel(load_lb_ft2=0.138, depth_ft=2.5, surface_per_ft=1500, extinction=0.25)
"""Anderson's (1982) fuel model 3."""
