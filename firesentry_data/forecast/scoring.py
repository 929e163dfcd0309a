"""Scoring forecasters side by side on the same windows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from firesentry_data.forecast.forecaster import Forecast, Forecaster, observe
from firesentry_data.forecast.windows import Window
from firesentry_data.metrics.counts import Counts, count
from firesentry_data.metrics.errors import SquaredError, squared_error
from firesentry_data.spec.model import ForecastScores
from firesentry_data.spec.options import Progress
from firesentry_data.spec.store import FIRE, UNLABELLED


@dataclass
class _Tally:
    ir: SquaredError = field(default_factory=SquaredError)
    brier: SquaredError = field(default_factory=SquaredError)
    masks: Counts = field(default_factory=Counts)

    def add(self, forecast: Forecast, ir: np.ndarray, seen: np.ndarray, masks: np.ndarray | None) -> None:
        self.ir += squared_error(forecast.mean_ir, ir, seen, peak=255)
        if masks is not None and (probability := forecast.fire_probability) is not None:
            self.brier += squared_error(probability, masks == FIRE, masks != UNLABELLED)
            self.masks += sum(map(count, probability > 0.5, masks), Counts())

    def scores(self) -> ForecastScores:
        return ForecastScores(ir_mse=self.ir.mean, ir_psnr=self.ir.psnr, iou=self.masks.iou, brier=self.brier.mean)


def score(
    forecasters: Mapping[str, Forecaster], windows: Sequence[Window], layer: str, progress: Progress
) -> tuple[dict[str, ForecastScores], int]:
    """Each forecaster's scores, and how many windows had masks to score.

    Only pixels count that are in view both in the last observed frame and at the lead.
    """
    tallies, with_masks = {name: _Tally() for name in forecasters}, 0
    for done, window in enumerate(windows, 1):
        region, observation = window.region, observe(window, layer)
        ir, seen = region["ir"].take(window.future), region["in_view"].take(window.future) & observation.in_view[-1]
        masks = None
        if observation.mask is not None:
            masks = np.where(seen, region.layer(layer).take(window.future), UNLABELLED)
            with_masks += bool((masks != UNLABELLED).any())
        for name, forecaster in forecasters.items():
            tallies[name].add(forecaster(observation), ir, seen, masks)
        progress("Validating", done, len(windows))
    return {name: tally.scores() for name, tally in tallies.items() if windows}, with_masks
