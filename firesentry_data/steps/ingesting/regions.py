"""Writing one flight's frames into one region, new or stored."""

from array import array
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from firesentry_data.align import clock
from firesentry_data.align.anomalies import BreakFinder
from firesentry_data.align.hover import Placement
from firesentry_data.align.stabilize import WORKING_SHAPE, Stabilizer, View
from firesentry_data.footage.flight import Flight
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import RELEASE_LAYER
from firesentry_data.spec.store import LAYER_PREFIX, RADIOMETRIC, UNKNOWN_PALETTE, UNLABELLED, Flag
from firesentry_data.steps.ingesting.frames import Frame, Optics
from firesentry_data.steps.ingesting.poses import Poses
from firesentry_data.store import layers, provenance
from firesentry_data.store.dataset import Region
from firesentry_data.store.groups import GroupWriter
from firesentry_data.thermal import gain

_RELEASE_MASK = LAYER_PREFIX + RELEASE_LAYER
_GAP_INTERVALS = 2.5  # jitter, or one dropped sample, is no break


@dataclass(frozen=True)
class Setup:
    """What all the regions of one flight share."""

    flight: Flight
    optics: Optics
    job: provenance.Record
    stabilize: bool
    clip_s: float


def _stored_level(region: Region, frame: int, optics: Optics) -> np.ndarray:
    """A stored frame as `Frame.level`, NaN out of view."""
    heat = region["heat"][frame]
    if optics.palette == UNKNOWN_PALETTE or region.attrs["palette"] == UNKNOWN_PALETTE:
        heat = cv2.cvtColor(region["ir"][frame], cv2.COLOR_RGB2GRAY) * np.float32(1 / 255)
    elif optics.palette == RADIOMETRIC:
        heat = optics.level(heat)
    return np.where(region["in_view"][frame], heat, np.float32("nan"))


def stored_stabilizer(region: Region, optics: Optics) -> Stabilizer | None:
    """Takes up a stored region where its last flight left off."""
    if "reference_frame" not in region.attrs:
        return None
    first, last = region.attrs["reference_frame"], np.flatnonzero(region["flags"].read() == 0)[-1:].tolist()
    levels = [_stored_level(region, frame, optics) for frame in (first, *last)]
    views = [View(np.nan_to_num(level, nan=float(np.nanmedian(level)))) for level in levels]
    if not views[0].trackable:
        return None
    stabilizer = Stabilizer(views[0])
    if region.attrs["stabilized"]:
        stabilizer.resume(views[-1])
    return stabilizer


def origin_of(region: Region) -> datetime | None:
    """The clock at a region's first frame, without a zone when that is not known."""
    return datetime.fromisoformat(region.attrs["origin"]) if "origin" in region.attrs else None


class RegionWriter:
    def __init__(self, folder: Path, base: Region | None, setup: Setup) -> None:
        self.base, self.setup, self.name = base, setup, folder.name
        self.out = GroupWriter(folder, provenance.as_attrs([setup.job]), base=base)
        self.first_frame = base.frames if base else 0
        self.reference_frame: int | None = base.attrs.get("reference_frame") if base else None
        self.offset_s = 0.0
        """`elapsed` less the time in the flight."""
        self.times_s, self.flags, self._motions = array("d"), array("B"), array("d")
        """For each frame that this flight added."""
        self.poses = Poses()
        self._labelled: list[int] = []
        self._breaks = BreakFinder()
        self._gain: gain.Gain | None = None
        self._run, self._clock_known = int(base["run_index"][-1]) if base else 0, True
        self._usual_step_s = float(np.median(np.diff(setup.flight.frames.selection.times_s).tolist() or [1]))
        if base and self.reference_frame is not None:
            self._gain = gain.Gain(grid.resize(_stored_level(base, self.reference_frame, setup.optics), gain.SHAPE))

    def motion(self, position: int) -> np.ndarray:
        """On the grid, of one of the frames that this flight added."""
        return np.reshape(self._motions[9 * position : 9 * position + 9], (3, 3))

    def _begin(self, time_s: float) -> None:
        """Place the flight on the region's time axis."""
        base, flight = self.base, self.setup.flight
        if base is None:
            self.offset_s = -time_s
            return
        if (base.grid_shape, base["heat"].attrs["units"]) != (self.setup.optics.grid_shape, flight.heat_units):
            raise InputError(f"{flight.sources[0]} is from another camera than region {base.name}. Use a new --region.")
        measured_s = clock.seconds_between(origin_of(base), flight.start)
        self._clock_known = measured_s is not None
        earliest_s = float(base["elapsed"][-1]) + self._usual_step_s - time_s
        self.offset_s = (
            measured_s if measured_s is not None and measured_s > earliest_s - self._usual_step_s else earliest_s
        )
        self._run += 1

    def add(self, placement: Placement[Frame]) -> None:
        frame = placement.look
        if not self.times_s:
            self._begin(frame.time_s)
        if placement.is_reference and self.reference_frame is None:
            self.reference_frame = self.first_frame + len(self.times_s)
        self._add_times(frame, suspected_break=self._watch_scene(placement))
        self._add_pictures(placement)
        self.times_s.append(frame.time_s)

    def _watch_scene(self, placement: Placement[Frame]) -> bool:
        """Follow the gain, and say if a break is suspected. Both need unmoving ground, even with --no-stabilize."""
        if not placement.found or placement.flags & (Flag.TRANSIT | Flag.FROZEN):
            return False
        on_small = grid.rescaled(placement.motion, WORKING_SHAPE, gain.SHAPE)
        small = grid.resize(placement.look.level, gain.SHAPE)
        scene = cv2.warpPerspective(small, on_small, gain.SHAPE, borderValue=[np.nan])
        self._gain = self._gain or gain.Gain(scene)
        self._gain.update(scene)
        return self._breaks.is_break(placement.motion, scene)

    def _add_times(self, frame: Frame, suspected_break: bool) -> None:
        gap = bool(self.times_s) and frame.time_s - self.times_s[-1] > _GAP_INTERVALS * self._usual_step_s
        self._run += suspected_break or gap
        self._clock_known &= frame.clock_measured or not suspected_break
        elapsed_s, selection = frame.time_s + self.offset_s, self.setup.flight.frames.selection
        camera_frame = selection.camera_frames[selection.times_s.searchsorted(frame.time_s)]
        self.out.append(
            elapsed=elapsed_s,
            clip_index=(elapsed_s + 1e-6) // self.setup.clip_s,
            run_index=self._run,
            clock_known=self._clock_known,
            source_index=frame.source_index + (len(self.base.attrs["sources"]) if self.base else 0),
            source_time=frame.source_time_s,
            camera_frame=camera_frame + (self.base.attrs["camera_frames"] if self.base else 0),
        )
        if self.base and "time" in self.base.arrays:
            self.out.append(time=self.base["time"][0] + round(elapsed_s * 1e6))

    def _add_pictures(self, placement: Placement[Frame]) -> None:
        frame, shape, stabilize = placement.look, self.setup.optics.grid_shape, self.setup.stabilize
        flags = placement.flags if stabilize else placement.flags & ~Flag.UNREGISTERED
        # A frame from somewhere else is kept as it was filmed, but none of it is on the grid.
        elsewhere = Flag.TRANSIT in flags and not placement.found
        moved = stabilize and not elsewhere
        motion = grid.rescaled(placement.motion, WORKING_SHAPE, shape) if moved else np.eye(3)
        shown = grid.in_view(motion, shape)
        seen, to_reference = shown & (not elsewhere), motion @ grid.scaling(frame.camera_shape, shape)
        self.out.append(
            ir=cv2.copyTo(grid.warp(frame.vitals.rgb, motion), shown.view(np.uint8)),
            heat=np.where(seen, self._heat(frame, motion), np.float32("nan")),
            in_view=seen,
            flags=int(flags),
            to_reference=to_reference,
        )
        if frame.fire_coverage is not None:
            self._labelled.append(self.first_frame + len(self.times_s))
            self.out.append(**{_RELEASE_MASK: layers.to_stored(grid.warp_mask(frame.fire_coverage, motion), seen)})
        elif self.setup.flight.masks:
            self.out.append(**{_RELEASE_MASK: np.full(shape, UNLABELLED)})
        if frame.pose and not flags & (Flag.TRANSIT | Flag.ZOOMED):
            self.poses.add(frame.pose, to_reference if moved and placement.found else None)
        self._motions.extend(motion.flat)
        self.flags.append(flags)

    def _heat(self, frame: Frame, motion: np.ndarray) -> np.ndarray:
        if frame.measured is not None:
            return grid.warp(frame.measured, motion, cv2.INTER_LINEAR)
        if self.setup.optics.palette == UNKNOWN_PALETTE:
            return np.full_like(frame.level, np.nan)
        scale, offset = (self._gain.scale, self._gain.offset) if self._gain else (1.0, 0.0)
        heat = grid.warp(frame.level, motion) * np.float32(scale) + np.float32(offset)
        # The last 12 bits hold only noise, and without them the variable compresses to half the size.
        return (heat.view(np.uint32) & np.uint32(0xFFFFF000)).view(np.float32)

    def close(self) -> dict[str, Any]:
        """Finish the variables, and return the region's attributes."""
        flight, optics, job = self.setup.flight, self.setup.optics, self.setup.job
        if not self.base:
            relative = "1 is the top of the palette in the reference frame; automatic gain is undone"
            self.out.arrays["heat"].attrs |= {"units": flight.heat_units}
            self.out.arrays["heat"].attrs |= {} if optics.palette == RADIOMETRIC else {"comment": relative}
        if flight.masks:
            # The release does not say how its masks were prompted, so they cannot be called causal.
            imported = job | {"frames": layers.spans(self._labelled), "causal": False}
            self.out.arrays[_RELEASE_MASK].attrs |= layers.layer_attrs("active", [imported])
        self.out.close()

        new = {"camera_shape": list(optics.camera_shape), "palette": optics.palette, "stabilized": self.setup.stabilize}
        attrs: dict[str, Any] = new | (self.base.attrs if self.base else {})
        record = job | {"files": flight.keys, "offset_s": self.offset_s}
        attrs |= provenance.as_attrs([*provenance.records(attrs), record])
        attrs["sources"] = [*attrs.get("sources", []), *(path.name for path in flight.sources)]
        attrs["camera_frames"] = attrs.get("camera_frames", 0) + int(flight.frames.selection.firsts[-1])
        attrs["notes"] = [*attrs.get("notes", []), *flight.notes]
        if self.reference_frame is not None:
            attrs["reference_frame"] = self.reference_frame
        if flight.start and not self.base:
            attrs["origin"] = (flight.start - timedelta(seconds=self.offset_s)).isoformat()
            attrs["origin_is_dated"] = flight.dated
        return attrs
