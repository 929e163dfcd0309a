"""Many small burns whose future cannot be told from infrared alone, for finding out if a model uses weather and land.

In each, the wind turns at frame `TURN`, and a strip without fuel crosses the plot. The camera does not see the strip.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from firesentry_data.spec.store import LAYER_PREFIX
from firesentry_data.store import metadata, outputs, provenance
from firesentry_data.store.groups import GroupWriter
from firesentry_data.synthetic.burn import Ignition, arrival_times
from firesentry_data.synthetic.land import CELL_M
from firesentry_data.synthetic.stores import LAYER, STEP, finish_region
from firesentry_data.thermal.palettes import to_colour

__all__ = ["FRAMES", "LAYER", "SIDE", "STEP", "TURN", "Trial", "write_trials"]

SIDE, FRAMES, TURN = 40, 26, 9
_CELLS_A_SECOND = (0.5, 1.3)  # at the head, before the turn and after it
_COOLING_S = 6.0


@dataclass(frozen=True)
class Trial:
    """A frame each second, and a pixel for each cell."""

    wind_from_deg: tuple[float, float]
    """Before the turn, and from it on."""
    fuel: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Trial":
        y, x = np.mgrid[:SIDE, :SIDE] - SIDE // 2
        before, after, facing = rng.uniform(0, 360, 3)
        along = x * np.cos(np.radians(facing)) + y * np.sin(np.radians(facing))
        return cls((before, after), (np.abs(along - rng.uniform(6, 12)) > 2).astype(np.float32))

    def arrival_s(self) -> np.ndarray:
        (slow, fast), (before, after) = np.array(_CELLS_A_SECOND) * CELL_M, self.wind_from_deg
        early = arrival_times(self.fuel, slow, before, [Ignition(SIDE // 2, SIDE // 2, -2)])
        burned = early <= TURN
        front = burned & (cv2.erode(burned.view(np.uint8), np.ones((3, 3))) == 0)
        late = arrival_times(self.fuel, fast, after, [Ignition(x, y, TURN) for y, x in np.argwhere(front)])
        return np.where(burned, early, late)


def write_trials(path: Path, trials: list[Trial], **settings: int) -> None:
    """A store with a region for each trial, named by its number, and the true affected area as `LAYER`."""
    frames, job = np.arange(FRAMES), provenance.record(STEP, settings, frames=[[0, FRAMES]], causal=True)
    with outputs.new_folder(path) as staged:
        for number, trial in enumerate(trials):
            age_s = frames[:, None, None] - trial.arrival_s()
            heat = np.where(age_s >= 0, 0.3 + 0.7 * np.exp(-age_s.clip(0) / _COOLING_S), 0.1).astype(np.float32)
            out = GroupWriter(staged / str(number), provenance.as_attrs([job]))
            out.extend(
                ir=np.stack([to_colour(each, "firesentry") for each in heat]),
                heat=heat,
                in_view=heat > 0,
                em_wind_direction=np.where(frames < TURN, *trial.wind_from_deg),
                em_wind_speed=np.full(FRAMES, 4.0),
                lv_fuel=trial.fuel,
                **{LAYER_PREFIX + LAYER: age_s >= 0},
            )
            finish_region(out, {}, "affected", job)
        metadata.write_root(staged, "dataset", {})
