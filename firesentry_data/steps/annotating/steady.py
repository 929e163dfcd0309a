"""Stabilising a region that was ingested without it, for the time of one run."""

import numpy as np

from firesentry_data.align.stabilize import drift
from firesentry_data.segment.view import SteadyView, Timeline, shown_level
from firesentry_data.spec.options import Progress
from firesentry_data.store.dataset import Region


def steady_view(region: Region, timeline: Timeline, progress: Progress) -> SteadyView:
    """On a drifting picture every warm edge would pass for a change, and the burned area would smear."""
    if region.attrs["stabilized"]:
        return SteadyView(region, timeline, None)
    levels = (np.nan_to_num(shown_level(region, frame)) for frame in timeline.read)
    motions = np.full((region.frames, 3, 3), np.nan)
    # Bare ground shows no drift, and has no edges to be mistaken.
    for done, (frame, motion) in enumerate(zip(timeline.read, drift(levels, bare=np.eye(3)), strict=True), 1):
        if motion is not None:
            motions[frame] = motion
        progress(f"Region {region.name}: steadying", done, len(timeline.read))
    return SteadyView(region, timeline, motions)
