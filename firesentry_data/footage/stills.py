"""A folder of still pictures, in false colour or radiometric."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from firesentry_data.footage import names, pictures, sampling
from firesentry_data.footage.flight import Flight, LazyPicture, Reading, Sample
from firesentry_data.footage.sampling import Selection
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import TiffUnit

_TO_CELSIUS: dict[TiffUnit, tuple[float, float]] = {
    "celsius": (1, 0),
    "kelvin": (1, -273.15),
    "decikelvin": (0.1, -273.15),
    "centikelvin": (0.01, -273.15),
}
_NO_GROUND_IS_THIS_WARM_C = 200


def read_picture(path: Path) -> np.ndarray:
    """uint8 RGB or, for a picture with one band deeper than 8 bits, its (y, x) values. Raises InputError."""
    picture = pictures.decode(pictures.read_bytes(path), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR, path)
    if picture.ndim == 2:
        return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.dtype == np.uint8 else picture
    return cv2.cvtColor(picture if picture.dtype == np.uint8 else (picture / 257).astype(np.uint8), cv2.COLOR_BGR2RGB)


def tiff_unit(picture: np.ndarray, named: TiffUnit | None) -> TiffUnit | None:
    """The unit of a radiometric picture. Whole numbers could be anything, so their unit has to be named."""
    if picture.ndim == 3:
        return None
    if named or picture.dtype.kind != "f":
        return named
    return "kelvin" if np.nanpercentile(picture, 5) > _NO_GROUND_IS_THIS_WARM_C else "celsius"


def taken_at(path: Path) -> datetime | None:
    """From EXIF, or from a DJI name."""
    with suppress(*pictures.BAD_HEADER, AttributeError, Image.DecompressionBombError), Image.open(path) as image:
        exif = image.getexif()
        tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        fraction = str(tags.get(ExifTags.Base.SubsecTimeOriginal, "")).strip("\0 ") or "0"
        offset = str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :")
        return datetime.fromisoformat(f"{tags[ExifTags.Base.DateTimeOriginal].replace(':', '-', 2)}.{fraction}{offset}")
    return names.clock_in_name(path)


@dataclass(frozen=True)
class Stills:
    """A `flight.Frames`, of the sampled files only."""

    pairs: list[tuple[Path, Path | None]]
    selection: Selection
    radiometric: bool
    unit: TiffUnit | None
    clock_measured: bool

    def _read(self, path: Path) -> np.ndarray:
        picture = read_picture(path)
        if (picture.ndim == 2) != self.radiometric:
            raise InputError(f"{path.parent} mixes radiometric and colour pictures. Choose one kind with --infrared.")
        scale, offset = _TO_CELSIUS[self.unit or "celsius"]
        return picture.astype(np.float32) * scale + offset if self.radiometric else picture

    def samples(self, positions: Sequence[int]) -> Iterator[Sample]:
        for at in positions:
            picture = partial(self._read, self.pairs[at][0])
            yield Sample(float(self.selection.times_s[at]), at, 0.0, picture, clock_measured=self.clock_measured)

    def visible(self, times_s: np.ndarray) -> Iterator[tuple[float, LazyPicture]]:
        for at in sampling.nearest(self.selection.times_s, times_s):
            if twin := self.pairs[at][1]:
                yield float(self.selection.times_s[at]), partial(read_picture, twin)


def _clock(path: Path, zone: tzinfo | None) -> datetime | None:
    moment = taken_at(path)
    return moment.replace(tzinfo=moment.tzinfo or zone) if moment else None


def _own_clocks(paths: Iterable[Path], zone: tzinfo | None) -> list[datetime]:
    """Raises InputError at the first still whose time is not known, or cannot be compared with the others."""
    clocks: list[datetime] = []
    for path in paths:
        if (moment := _clock(path, zone)) is None:
            raise InputError(
                f"{path} does not say when it was taken. Give the seconds between stills: --frame-interval."
            )
        if clocks and (moment.tzinfo is None) != (clocks[0].tzinfo is None):
            raise InputError(f"Only some stills in {path.parent} state their zone. Pass --timezone for the others.")
        clocks.append(moment)
    return clocks


def read_stills(pairs: list[tuple[Path, Path | None]], reading: Reading) -> Flight:
    """Raises InputError."""
    first = read_picture(pairs[0][0])
    if reading.frame_interval_s or len(pairs) == 1:
        start = _clock(pairs[0][0], reading.zone)
        # A number that is missing from the names is a missing frame.
        numbers = np.array([names.last_number(path) or 0 for path, _ in pairs])
        steps = np.diff(numbers)
        counted = len(steps) and steps.min() == 1 == np.median(steps)
        places = (numbers - numbers[0]).astype(float) if counted else np.arange(len(pairs))
        times_s = places * (reading.frame_interval_s or 0.0)
    else:
        clocks = _own_clocks((path for path, _ in pairs), reading.zone)
        start = min(clocks)
        times_s, firsts = np.unique([(clock - start).total_seconds() for clock in clocks], return_index=True)
        pairs = [pairs[index] for index in firsts]

    selection = Selection.of([times_s], 1 / reading.fps)
    pairs = [pairs[index] for index in selection.camera_frames]
    unit = tiff_unit(first, reading.tiff_unit)
    frames = Stills(pairs, selection, first.ndim == 2, unit, clock_measured=not reading.frame_interval_s)
    flight = Flight([path for path, _ in pairs], frames, start, float(times_s[-1]), heat_units="degC" if unit else "1")
    if frames.radiometric and not unit:
        flight.notes.append(
            "The stills hold whole numbers, kept as they are. If they are temperatures, see --tiff-unit."
        )
    return flight
