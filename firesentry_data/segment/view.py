"""A region as a camera that never moved would have seen it, which is what a history of each pixel needs."""

import copy
from collections.abc import Sequence

import cv2
import numpy as np

from firesentry_data.geometry import grid
from firesentry_data.segment.heat import COOLING_S, HeatWatch, unburned_ground
from firesentry_data.spec.store import RADIOMETRIC, UNKNOWN_PALETTE, Flag
from firesentry_data.store.dataset import Region
from firesentry_data.thermal import palettes

_FULL_SCALE_C, _HOTTEST_GROUND_C = 300.0, 90.0
_MISLEADING = Flag.BLANK | Flag.FROZEN | Flag.UNREGISTERED | Flag.BLURRED | Flag.TRANSIT
_HINDSIGHT_FRAMES, _HISTORY_FRAMES = 100, 400
_DRAWN_IN = {RADIOMETRIC: "firesentry", UNKNOWN_PALETTE: "white-hot"}


def picture_level(region: Region, rgb: np.ndarray) -> np.ndarray:
    """Each pixel's place in the palette that the region's pictures are drawn in, from 0 to 1."""
    palette = region.attrs["palette"]
    return palettes.to_heat(rgb, _DRAWN_IN.get(palette, palette))


def shown_level(region: Region, frame: int) -> np.ndarray:
    """`picture_level`, or where there are temperatures their share of a fixed scale."""
    if region["heat"].attrs["units"] == "degC":
        return np.minimum(region["heat"][frame] / np.float32(_FULL_SCALE_C), 1)
    return picture_level(region, region["ir"][frame])


def _thinned(frames: np.ndarray, most: int) -> list[int]:
    return frames[:: max(1, -(-len(frames) // most))].tolist()


class Timeline:
    """Which frames heat is read from, for labelling `frames`."""

    def __init__(self, region: Region, frames: Sequence[int], causal: bool, beyond: bool) -> None:
        """With `beyond`, frames outside the range are read too, since ground that burned before it counts."""
        self.elapsed_s = region["elapsed"].read()
        self.sound = region["flags"].read() & int(_MISLEADING) == 0
        if not beyond:
            self.sound[: frames[0]] = self.sound[frames[-1] + 1 :] = False
        self.history = _thinned(np.flatnonzero(self.sound[: frames[0]]), _HISTORY_FRAMES)
        known = np.flatnonzero(self.sound[: frames[0] + 1] if causal else self.sound)
        early = known[self.elapsed_s[known] <= self.elapsed_s[known[0]] + COOLING_S] if len(known) else known
        self.hindsight = _thinned(early, _HINDSIGHT_FRAMES)
        """The first sound frame, and some of those soon after it."""
        own = np.flatnonzero(self.sound[frames[0] : frames[-1] + (1 if causal else 2)]) + frames[0]
        self.read = np.union1d(np.array(self.history + self.hindsight, int), own)


class SteadyView:
    """The region's own grid, or for an unstabilised region a wider one onto which each frame is moved."""

    def __init__(self, region: Region, timeline: Timeline, motions: np.ndarray | None) -> None:
        """`motions`, (frames, 3, 3), take each frame onto the region's first. NaN if it could not be placed."""
        self.region, self.timeline, self.shape, self._motions = region, timeline, region.grid_shape, None
        self.has_heat = region.attrs["palette"] != UNKNOWN_PALETTE
        self._placed = timeline.sound.copy()
        if motions is not None and (found := np.isfinite(motions[:, 0, 0])).any():
            height, width = region.grid_shape
            self.shape = height + 2 * (height // 8), width + 2 * (width // 8)
            inset = np.array([[1, 0, width // 8], [0, 1, height // 8], [0, 0, 1]])
            # A frame that was not placed is taken to lie where the last one did.
            self._motions = inset @ np.concatenate([[np.eye(3)], motions[found]])[found.cumsum()]
            self._placed &= found
        self._primed: HeatWatch | None = None

    def is_sound(self, frame: int) -> bool:
        return bool(self._placed[frame])

    def to_steady(self, frame: int, mask: np.ndarray) -> np.ndarray:
        return mask if self._motions is None else _moved_mask(mask, self._motions[frame], self.shape)

    def from_steady(self, frame: int, mask: np.ndarray) -> np.ndarray:
        if self._motions is None:
            return mask
        return _moved_mask(mask, np.linalg.inv(self._motions[frame]), self.region.grid_shape)

    def on_steady_grid(self, frame: int, mask: np.ndarray) -> np.ndarray:
        """A frame's mask, less any pixels that have drifted off the steady grid."""
        if self._motions is None:
            return mask
        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (np.array(mask.shape[::-1]) - 1)
        moved = grid.transform(self._motions[frame], corners)
        if ((moved >= 0) & (moved <= np.array(self.shape[::-1]) - 1)).all():
            return mask
        return mask & self.from_steady(frame, np.ones(self.shape, bool))

    def between(self, source: int, target: int, image: np.ndarray) -> np.ndarray:
        """A map that belongs to one frame, moved onto another."""
        if self._motions is None or source == target:
            return image
        return grid.warp(image, np.linalg.inv(self._motions[target]) @ self._motions[source], cv2.INTER_LINEAR)

    def level(self, frame: int) -> np.ndarray:
        """`shown_level` on the steady grid, NaN out of view."""
        level = np.where(self.region["in_view"][frame], shown_level(self.region, frame), np.float32("nan"))
        if self._motions is None:
            return level
        return cv2.warpPerspective(level, self._motions[frame], self.shape[::-1], borderValue=[np.nan])

    def show(self, watch: HeatWatch, frame: int) -> None:
        """Let a watch see a frame, unless that would mislead it."""
        if self.has_heat and self.is_sound(frame):
            watch.update(self.level(frame), self.timeline.elapsed_s[frame])

    def watch(self) -> HeatWatch:
        """A new watch, which has seen the timeline's history."""
        if self._primed is None:
            early = [frame for frame in self.timeline.hindsight if self.has_heat and self.is_sound(frame)]
            self._primed = self._started(early) if early else HeatWatch.over(np.full(self.shape, np.nan, np.float32))
            for frame in self.timeline.history:
                self.show(self._primed, frame)
        return copy.deepcopy(self._primed)

    def _started(self, early: list[int]) -> HeatWatch:
        first, times_s = self.level(early[0]), self.timeline.elapsed_s
        if self.region["heat"].attrs["units"] == "degC":
            usual = min(float(np.nanmedian(first)), _HOTTEST_GROUND_C / _FULL_SCALE_C / 2)
            ground = np.where(first > _HOTTEST_GROUND_C / _FULL_SCALE_C, np.float32(usual), first)
        else:
            ground = unburned_ground(first, times_s[early[0]], ((self.level(frame), times_s[frame]) for frame in early))
        return HeatWatch.starting(ground, first, times_s[early[0]])


def _moved_mask(mask: np.ndarray, motion: np.ndarray, shape: grid.Shape) -> np.ndarray:
    return cv2.warpPerspective(mask.view(np.uint8), motion, shape[::-1], flags=cv2.INTER_NEAREST).view(bool)
