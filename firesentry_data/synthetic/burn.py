"""A grass fire on flat ground: when it reaches each cell, and how warm each cell is at any time.

The ground is a square grid of cells, north up. Fire takes the quickest path over it (Huygens' principle with
elliptical wavelets), so the truth is exact and owes nothing to any forecaster.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from firesentry_data.synthetic.land import CELL_M, CELLS, PLOT, Land, landscape, smooth_noise

_ECCENTRICITY = 0.65
_FLAME_C, _FLAME_S = 420.0, 12.0
_EMBERS_C, _COOLING_S = 130.0, 200.0
_ACTIVE_ABOVE_C = 30.0
_REACH = 3  # cells; longer links give more directions, and so a rounder front


@dataclass(frozen=True)
class Ignition:
    x: int
    y: int
    time_s: float


@dataclass(frozen=True)
class Burn:
    """Maps are (CELLS, CELLS), indexed [y, x]."""

    seed: int
    wind_from_deg: float
    wind_speed_ms: float
    ignitions: list[Ignition]
    fuel: np.ndarray
    """Multiplies the rate of spread; 0 on the road."""
    land: Land
    embers: np.ndarray
    """Multiplies the heat that burned ground holds."""
    arrival_s: np.ndarray
    """Infinite where the fire never comes."""

    def affected(self, time_s: float) -> np.ndarray:
        """Burning plus burned ground."""
        return self.arrival_s <= time_s

    def active(self, time_s: float) -> np.ndarray:
        """Ground that has not cooled yet."""
        return self.affected(time_s) & (time_s - self.arrival_s < _COOLING_S * math.log(_EMBERS_C / _ACTIVE_ABOVE_C))

    @property
    def ground_c(self) -> np.ndarray:
        """The temperature without fire."""
        return self.land.temperature_c[PLOT]

    def temperature_c(self, time_s: float) -> np.ndarray:
        return self.ground_c + self.fire_c(time_s)

    def fire_c(self, time_s: float) -> np.ndarray:
        """What the fire adds to the temperature."""
        burning = self.affected(time_s)
        age = time_s - self.arrival_s[burning]
        flicker = 1 + 0.35 * smooth_noise(np.random.default_rng([self.seed, round(abs(time_s) * 1000)]), 96)
        fire = np.zeros_like(self.ground_c)
        fire[burning] = _FLAME_C * np.exp(-age / _FLAME_S) * flicker[burning].clip(0.2)
        fire[burning] += _EMBERS_C * np.exp(-age / _COOLING_S) * self.embers[burning]
        return fire + 0.03 * cv2.blur(fire, (15, 15))


def blowing_to(wind_from_deg: float) -> np.ndarray:
    """The unit vector downwind, as east and south."""
    return np.array([-math.sin(math.radians(wind_from_deg)), math.cos(math.radians(wind_from_deg))])


def arrival_times(fuel: np.ndarray, head_rate_ms: float, wind_from_deg: float, ignitions: list[Ignition]) -> np.ndarray:
    """Seconds until fire reaches each cell. `head_rate_ms` is its speed straight downwind where `fuel` is 1."""
    from scipy.sparse import coo_array, csgraph

    (height, width), downwind = fuel.shape, blowing_to(wind_from_deg)
    cell = np.arange(fuel.size).reshape(fuel.shape)
    starts, ends, seconds = [], [], []
    for dy, dx in np.ndindex(2 * _REACH + 1, 2 * _REACH + 1):
        dy, dx = dy - _REACH, dx - _REACH
        if math.gcd(dx, dy) != 1:
            continue
        length = math.hypot(dx, dy)
        rate = head_rate_ms * (1 - _ECCENTRICITY) / (1 - _ECCENTRICITY * (downwind @ (dx, dy)) / length)
        here = np.s_[max(0, -dy) : height - max(0, dy), max(0, -dx) : width - max(0, dx)]
        there = np.s_[max(0, dy) : height - max(0, -dy), max(0, dx) : width - max(0, -dx)]
        least = np.minimum(fuel[here], fuel[there])
        starts.append(cell[here][least > 0])
        ends.append(cell[there][least > 0])
        seconds.append(length * CELL_M / (rate * least[least > 0]))
    links = coo_array((np.concatenate(seconds), (np.concatenate(starts), np.concatenate(ends))), (fuel.size,) * 2)
    travel = csgraph.dijkstra(links.tocsr(), indices=[cell[each.y, each.x] for each in ignitions])
    delays = np.array([each.time_s for each in ignitions])
    return (travel + delays[:, None]).min(0).reshape(fuel.shape).astype(np.float32)


def simulate(seed: int = 0, duration_s: float = 240.0) -> Burn:
    """A fire that is already alight at time 0, crosses about a third of the ground in `duration_s`, and spots once."""
    rng = np.random.default_rng(seed)
    wind_from_deg = float(rng.uniform(240, 300))
    downwind = blowing_to(wind_from_deg)
    across = np.array([-downwind[1], downwind[0]])

    along = np.linspace(-3 * CELLS, 3 * CELLS, 120)[:, None]
    bends = 12 * np.sin(along / 70 + rng.uniform(0, 2 * math.pi))
    land = landscape(rng, road=CELLS / 2 + along * downwind + (78 + bends) * across)
    fuel = np.where(land.road[PLOT], 0, np.exp(0.25 * smooth_noise(rng, 10) + 0.15 * smooth_noise(rng, 40)))
    embers = np.exp(0.25 * smooth_noise(rng, 110) + 0.15 * smooth_noise(rng, 24))

    main = (CELLS / 2 - 75 * downwind + 15 * across).astype(int).tolist()
    spot = (CELLS / 2 + 80 * downwind - 55 * across).astype(int).tolist()
    ignitions = [Ignition(main[0], main[1], -0.15 * duration_s), Ignition(spot[0], spot[1], 0.7 * duration_s)]
    head_rate_ms = 0.3 * CELLS * CELL_M / duration_s
    arrival_s = arrival_times(fuel, head_rate_ms, wind_from_deg, ignitions)
    return Burn(seed, wind_from_deg, float(rng.uniform(3, 5)), ignitions, fuel, land, embers, arrival_s)
