"""CVAT's tracks, which hold keyframes only, as a shape on every frame."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from firesentry_data.review.shapes import MAX_COORDINATE, Shape


class _Leg(NamedTuple):
    """From one keyframe to the next."""

    order: int
    shown: range
    start: int
    end: int
    first: Shape
    second: Shape | None

    def at(self, frame: int) -> Shape:
        if self.second is None or frame == self.start:
            return self.first
        return _between(self.first, self.second, (frame - self.start) / (self.end - self.start))


class Tracks:
    """A frame's shapes are worked out when it is asked for, since a few keyframes can span a million frames."""

    def __init__(self) -> None:
        self._count, self._levels = 0, set[int]()
        self._legs = defaultdict[tuple[int, int], list[_Leg]](list)

    def add(self, keyframes: dict[int, Shape], frames: range) -> None:
        """A track on those of `frames` that it shows on. It lasts to their end unless a keyframe is `outside`.

        Points count on their keyframes alone: those are the ones that someone placed.
        """
        self._count += 1
        for start, end in pairwise([*sorted(keyframes), frames.stop]):
            first = keyframes[start]
            shown = range(max(start, frames.start), min(start + 1 if first.type == "points" else end, frames.stop))
            if shown and not first.outside:
                # Filed by the smallest aligned power of two that holds it, so that a frame has few files to search.
                level = (shown.start ^ shown[-1]).bit_length()
                self._legs[level, shown.start >> level].append(
                    _Leg(self._count, shown, start, end, first, keyframes.get(end))
                )
                self._levels.add(level)

    def at(self, frame: int) -> list[Shape]:
        """In the order in which their tracks were added."""
        near = (leg for level in self._levels for leg in self._legs.get((level, frame >> level), ()))
        return [leg.at(frame) for leg in sorted((leg for leg in near if frame in leg.shown), key=lambda leg: leg.order)]


def _between(first: Shape, second: Shape, share: float) -> Shape:
    for shape in (first, second):
        if shape.type != "mask" and not (np.abs([shape.rotation, *shape.points]) <= MAX_COORDINATE).all():
            return shape  # for painting to refuse
    if first.type != second.type:
        return replace(first, type=f"track from {first.type} to {second.type}")
    if first.type in ("rectangle", "ellipse") and len(first.points) == len(second.points):
        turn = (second.rotation - first.rotation + 180) % 360 - 180
        points = first.points + np.subtract(second.points, first.points) * share
        return replace(first, points=points.tolist(), rotation=(first.rotation + turn * share) % 360)
    if first.type == "polygon" and all(len(each.points) > 4 and len(each.points) % 2 == 0 for each in (first, second)):
        return replace(first, points=_morph(_closed(first), _closed(second), share)[:-1].ravel().tolist())
    return first


def _closed(polygon: Shape) -> np.ndarray:
    return np.reshape([*polygon.points, *polygon.points[:2]], (-1, 2)).astype(float)


def _distances(outline: np.ndarray) -> np.ndarray:
    """How far along the outline each corner is."""
    return np.cumsum([0, *np.linalg.norm(np.diff(outline, axis=0), axis=1)])


def _nearest(rising: np.ndarray, targets: np.ndarray) -> list[int]:
    """For each target the position of the nearest value, or the first of those that are equally near."""
    right = np.searchsorted(rising, targets).clip(1, len(rising) - 1)
    nearer = np.where(targets - rising[right - 1] <= rising[right] - targets, right - 1, right)
    return np.searchsorted(rising, rising[nearer]).tolist()


def _partners(before: np.ndarray, after: np.ndarray) -> list[list[int]]:
    """For each corner of one outline, those of the other that lie about as far round. Every corner gets a partner."""
    ours, theirs = (along / (along[-1] or 1) for along in map(_distances, (before, after)))
    partners, back = [[each] for each in _nearest(theirs, ours)], _nearest(ours, theirs)
    for lonely in set(range(len(theirs))) - {each[0] for each in partners}:
        partners[back[lonely]].append(lonely)
    return [sorted(each) for each in partners]


def _morph(before: np.ndarray, after: np.ndarray, share: float) -> np.ndarray:
    """Move each corner towards its partners, and thin out the corners that split or merge."""
    partners, corners = _partners(before, after), []
    for _, run in groupby(range(len(before)), lambda at: partners[at][0] if len(partners[at]) == 1 else -1 - at):
        sources = list(run)
        targets = partners[sources[0]]
        moved = before[sources] + (after[targets] - before[sources]) * share
        spanned = before[sources] if len(targets) == 1 else after[targets[0] : targets[-1] + 1]
        corners += _thinned(moved, _distances(spanned)[-1] / (2 * len(spanned)))
    return np.array(corners)


def _thinned(corners: np.ndarray, spacing: float) -> list[np.ndarray]:
    kept = [corners[0]]
    for corner in corners[1:-1]:
        if np.linalg.norm(corner - kept[-1]) >= spacing:
            kept.append(corner)
    if len(kept) == 1 and (len(corners) == 1 or np.linalg.norm(corners[-1] - corners[0]) < spacing):
        return [(corners[0] + corners[-1]) / 2]
    return [*kept, corners[-1]]
