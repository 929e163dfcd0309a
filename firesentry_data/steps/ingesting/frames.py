"""From a sampled picture to the grid-sized pictures that the rest of ingest works on. This runs on several threads."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from firesentry_data.align.anomalies import Vitals
from firesentry_data.align.stabilize import View
from firesentry_data.footage.flight import Flight, Sample
from firesentry_data.footage.stills import Stills
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import MAX_GRID_SIZE, PaletteName
from firesentry_data.spec.pose import Pose
from firesentry_data.spec.store import RADIOMETRIC, UNKNOWN_PALETTE, Flag
from firesentry_data.thermal import palettes

_GLIMPSES = 7
_SHOWN_C = (-20.0, 600.0)


@dataclass(frozen=True)
class Frame:
    """A sample at the grid's size, not yet moved onto the reference view. An `align.hover.Look`."""

    time_s: float
    source_index: int
    source_time_s: float
    clock_measured: bool
    pose: Pose | None
    camera_shape: grid.Shape
    vitals: Vitals
    level: np.ndarray
    """Position along the palette or the shown range, 0 to 1; the grey level when the palette is unknown."""
    measured: np.ndarray | None
    """Radiometric values."""
    fire_coverage: np.ndarray | None
    view: View
    flags: Flag = Flag(0)  # noqa: RUF009


@dataclass(frozen=True)
class Optics:
    """How a flight's pictures are to be read."""

    camera_shape: grid.Shape
    grid_shape: grid.Shape
    palette: str
    shown_range: tuple[float, float] = _SHOWN_C
    """The radiometric values that `ir` is drawn between."""
    stills: bool = False

    @classmethod
    def of(cls, flight: Flight, size: int | Literal["native"], named: PaletteName | None) -> "Optics":
        """From a few pictures across the flight. Raises InputError."""
        positions = np.unique(np.linspace(0, len(flight.frames.selection.times_s) - 1, _GLIMPSES).astype(int)).tolist()
        pictures = [sample.picture() for sample in flight.frames.samples(positions)]
        if not pictures:
            raise InputError(f"{flight.sources[0]} holds no readable frame.")
        camera = pictures[0].shape[0], pictures[0].shape[1]
        if size == "native" and camera[0] * camera[1] > MAX_GRID_SIZE**2:
            raise InputError(f"{flight.sources[0]} is too large for --size native. Give a size up to {MAX_GRID_SIZE}.")
        optics = cls(camera, camera if size == "native" else (size, size), RADIOMETRIC)
        if pictures[0].ndim == 3:
            palette = palettes.recognize(pictures, named) or UNKNOWN_PALETTE
            return replace(optics, palette=palette, stills=isinstance(flight.frames, Stills))
        if flight.heat_units == "degC":
            return optics
        low, high = float(np.nanmin(pictures[0])), float(np.nanmax(pictures[0]))
        return replace(optics, shown_range=(low - 0.1 * (high - low), high + (high - low) + 1))

    def level(self, values: np.ndarray) -> np.ndarray:
        """Radiometric values from 0 to 1, with the hot end compressed so that the ground stays visible."""
        low, high = self.shown_range
        return np.sqrt(np.clip((np.nan_to_num(values, nan=low) - low) / (high - low), 0, 1))

    def shrink(self, sample: Sample) -> Frame:
        picture, shape, measured = sample.picture(), self.grid_shape, None
        camera_shape = picture.shape[0], picture.shape[1]
        if picture.ndim == 2:
            measured = grid.resize(picture, shape)
            level = self.level(measured)
            rgb = palettes.to_colour(level, "firesentry")
        else:
            rgb = grid.resize(picture, shape)
            if not self.stills and all(side >= 4 * wanted for side, wanted in zip(camera_shape, shape, strict=True)):
                # Video keeps one colour for each 2×2 pixels, so there is no finer palette to undo than this.
                picture = grid.resize(picture, (camera_shape[0] // 2, camera_shape[1] // 2))
            # The palette is undone before averaging: the mean of two colours is not the colour of their mean heat.
            level = grid.resize(
                palettes.to_heat(picture, "white-hot" if self.palette == UNKNOWN_PALETTE else self.palette), shape
            )
            # Video codecs smooth their own blocks away, and JPEG does not.
            level = palettes.deblock(level) if self.stills else level
        return Frame(
            sample.time_s,
            sample.source_index,
            sample.source_time_s,
            sample.clock_measured,
            sample.pose,
            camera_shape,
            Vitals.of(rgb),
            level,
            measured,
            grid.coverage(sample.mask(), shape) if sample.mask else None,
            View(level),
        )
