"""The combustion wave of Mandel et al. (2008), with the temperature T above the air's in units of Arrhenius's B.

dT/dt = k ∇²T - v·∇T + rate × (S exp(-1/T) - cooling × T)
dS/dt = -rate × consumption × S exp(-1/T)
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from firesentry_data.forecast.baselines.physical.conditions import Conditions, differences

_FLAME, _FUEL_IN_FLAME = 2.0, 0.5
_COLD = 0.02  # nothing burns below it, and the exponential would underflow
_STABLE = 0.8


@dataclass(frozen=True)
class CombustionWave:
    """The first four defaults are that paper's k, A / B, C B and Cs B / A."""

    diffusivity_m2_s: float = 0.2136
    rate_per_s: float = 0.3365
    cooling: float = 0.027
    consumption: float = 0.483
    wind_share: float = 0.1
    """Of the measured wind, which carries the heat."""
    fire_above: float = 1.0
    """The temperature at which ground is as likely as not to be in the mask."""
    edge: float = 0.2
    """The width of that threshold, in the temperature's logarithm."""

    @classmethod
    def guess(cls, given: Conditions) -> Self:
        """A slow fire, from which calibration starts."""
        speed_ms = min(given.pixel_m) / given.step_s
        return cls(0.1 * speed_ms * min(given.pixel_m), 0.3 / given.step_s, wind_share=0.05 * speed_ms)

    def _substeps(self, given: Conditions) -> int:
        """So many in each lead that no pixel gives up more heat or fuel than it has."""
        carried = sum(abs(wind) / side for wind, side in zip(given.wind_ms, given.pixel_m, strict=True))
        spread = 2 * self.diffusivity_m2_s * sum(side**-2 for side in given.pixel_m)
        burned = self.rate_per_s * max(1.0, self.cooling, self.consumption)
        return math.ceil(given.step_s * (self.wind_share * carried + spread + burned) / _STABLE)

    def __call__(self, given: Conditions, fuel: np.ndarray, leads: int) -> np.ndarray:
        """The probability of fire, (lead, y, x). `fuel` is the supply S before the fire."""
        heat, supply = np.float32(_FLAME) * given.fire, fuel * np.where(given.fire, np.float32(_FUEL_IN_FLAME), 1)
        substeps, shown, frames = self._substeps(given), heat, []
        step_s = given.step_s / substeps
        for _ in range(leads):
            for _ in range(substeps):
                burning = self.rate_per_s * supply * np.exp(-1 / np.maximum(heat, _COLD))
                change = burning - self.rate_per_s * self.cooling * heat
                axes = zip(differences(heat, given.pixel_m), given.wind_ms, given.pixel_m, strict=True)
                for (back, ahead), wind_ms, side_m in axes:
                    change += self.diffusivity_m2_s / side_m * (ahead - back)
                    change -= self.wind_share * wind_ms * (back if wind_ms > 0 else ahead)
                heat, supply = heat + step_s * change, supply - step_s * self.consumption * burning
                shown = heat if given.burns_out else np.maximum(shown, heat)
            frames.append(expit(np.log(np.maximum(shown, 1e-6) / self.fire_above) / self.edge))
        return np.stack(frames)
