"""Taking the camera's drift out of a region that was ingested with --no-stabilize, lest it pass for spread."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from firesentry_data.align.stabilize import drift
from firesentry_data.segment.view import picture_level
from firesentry_data.spec.options import Progress
from firesentry_data.steps.exporting.sources import Source
from firesentry_data.store.dataset import Region


def _motions(pictures: Iterable[np.ndarray], region: Region) -> Iterator[np.ndarray | None]:
    return drift(picture_level(region, rgb) for rgb in pictures)


def _foretold(source: Source, start: np.ndarray) -> np.ndarray:
    """A forecast's motions. It foretells the camera's wobble along with the fire, and its pictures show how much."""
    moved, latest = [], start
    for motion in _motions(map(source.picture, range(len(source))), source.region):
        latest = latest if motion is None else start @ motion
        moved.append(latest)
    return np.array(moved)


def steadied(source: Source, progress: Progress) -> Source:
    """Looks whose picture cannot be found on the others are left out."""
    region, reference = source.region, source.region.attrs.get("reference_frame", 0)
    # A place from telemetry holds for the region's usual view, and any other for its reference frame.
    by_telemetry = region.attrs.get("georeference_method") == "telemetry"
    end = region.frames if by_telemetry else max(source.frames[-1], reference) + 1
    # Every frame between the labelled ones is followed too, since the ground changes as it burns.
    frames = np.union1d(np.flatnonzero(region["flags"].read()[:end] == 0), source.frames).tolist()
    motions = np.full((region.frames, 3, 3), np.nan)
    for frame, motion in zip(frames, _motions((region["ir"][frame] for frame in frames), region), strict=True):
        if motion is not None:
            motions[frame] = motion
        progress(f"Region {region.name}: steadying", frame + 1, frames[-1] + 1)
    found = np.flatnonzero(np.isfinite(motions[:, 0, 0]))
    placed = np.isin(source.frames, found)
    # Where nothing can be followed until late, it is the growing fire that has given the picture its corners.
    if len(found) < 2 or found[0] > frames[len(frames) // 10] or not placed.any():
        return source.noting("The frames show too little ground to measure drift, so the camera is taken to be still.")

    usual = np.median(motions[found] / motions[found, 2:, 2:], 0)
    to_placed = np.linalg.inv(usual if by_telemetry else motions[found[np.abs(found - reference).argmin()]])
    moved = to_placed @ motions[source.frames[placed]]
    source = replace(source.only(placed), motions=_foretold(source, moved[0]) if source.forecast else moved)
    note, lost = "The region is not stabilised, so the camera's drift was measured and taken out.", (~placed).sum()
    return source.noting(note + f" Frames that could not be placed: {lost:,}." * bool(lost))
