"""Placing a region on the map by the telemetry of its frames."""

from typing import Any, Generic, TypeVar

import numpy as np

from firesentry_data.geometry.grid import scaling
from firesentry_data.spec.pose import Pose
from firesentry_data.steps.ingesting.frames import Optics

_MOST_KEPT = 400

T = TypeVar("T")


class _Spread(Generic[T]):
    """Evenly spaced items from a stream of any length."""

    def __init__(self) -> None:
        self.kept: list[T] = []
        self._seen, self._every = 0, 1

    def add(self, item: T) -> None:
        if self._seen % self._every == 0:
            self.kept.append(item)
            if len(self.kept) > _MOST_KEPT:
                self.kept, self._every = self.kept[::2], 2 * self._every
        self._seen += 1


class Poses:
    def __init__(self) -> None:
        self._all: _Spread[Pose] = _Spread()
        self._registered: _Spread[tuple[Pose, np.ndarray]] = _Spread()

    def add(self, pose: Pose, to_reference: np.ndarray | None) -> None:
        """`to_reference` is None for a frame that was not registered."""
        self._all.add(pose)
        if to_reference is not None:
            self._registered.add((pose, to_reference))

    def place(self, optics: Optics, has_reference: bool) -> dict[str, Any]:
        """The region's attributes, or none. Without a reference the grid is the view that the camera mostly had."""
        if not self._all.kept:
            return {}
        from firesentry_data.align.georeference import from_poses, typical_pose

        placed = self._registered.kept
        if not placed and not has_reference:
            placed = [(typical_pose(self._all.kept), scaling(optics.camera_shape, optics.grid_shape))]
        place = from_poses(placed, optics.camera_shape)
        return place.as_attrs(optics.grid_shape) if place else {}
