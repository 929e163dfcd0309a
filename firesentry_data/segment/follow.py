"""FiReDiff's second stage: SAM2, prompted with an observed mask, run over generated frames."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from firesentry_data.segment.cues import Cue
from firesentry_data.segment.network import Network
from firesentry_data.segment.tracker import EFFORTS, Tracker


@dataclass(frozen=True)
class MaskFollower:
    """A `forecast.forecaster.Segmenter`."""

    network: Network

    def __call__(self, observed: np.ndarray, mask: np.ndarray, futures: np.ndarray) -> np.ndarray:
        fire = np.zeros(futures.shape[:-1], np.float32)
        if not mask.any():
            return fire
        tracker = Tracker(self.network, EFFORTS["balanced"])
        for index, frame in enumerate(observed):
            tracker.step(frame, {} if index else {1: Cue(mask=mask)})
        now = tracker.state()
        for member, future in enumerate(futures):
            tracker.restore(now)
            fire[member] = [expit(tracker.step(frame, {})) for frame in future]
        return fire
