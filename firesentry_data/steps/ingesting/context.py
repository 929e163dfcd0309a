"""A region's clock, place, weather and vegetation. They are added after its frames, so they can also be added later."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from firesentry_data.align import clock
from firesentry_data.align.sensors import join
from firesentry_data.align.sensors.logs import Station
from firesentry_data.geometry import grid
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.options import SENSOR_MAX_AGE_S
from firesentry_data.spec.sensors import QUANTITIES
from firesentry_data.spec.store import EM_PREFIX, LV_PREFIX, SENSOR_PREFIX
from firesentry_data.steps.ingesting.regions import origin_of
from firesentry_data.steps.ingesting.sheets import remove_sheet
from firesentry_data.store import metadata, provenance
from firesentry_data.store.dataset import Region
from firesentry_data.store.groups import GroupWriter
from firesentry_data.store.sources import Moment, numbers_of
from firesentry_data.store.transaction import Transaction, require_unchanged

if TYPE_CHECKING:  # The geodata libraries take a second to import, and most runs do not need them.
    from firesentry_data.align.control_points import ControlPoints
    from firesentry_data.align.vegetation.layers import Layer

log = logging.getLogger(__name__)

_DAY = 86_400 * 10**6
_PLACE_KEYS = ("crs", "grid_to_map", "pixel_size_m", "georeference_method", "georeference_residual_m")


@dataclass(frozen=True)
class Nadir:
    """A camera that looks straight down."""

    center: tuple[float, float]
    pixel_size_m: tuple[float, float]
    heading: float


@dataclass(frozen=True)
class Context:
    origin: datetime | None = None
    """The time of the region's first frame."""
    place: "ControlPoints | Nadir | None" = None
    stations: Sequence[Station] = ()
    max_age_s: float | None = None
    vegetation: "Sequence[Layer]" = ()


def placed_on(region: Region, moment: Moment | None) -> int:
    """The frame whose pixels a place is given in: the reference frame, unless its file names one. Raises InputError."""
    frame = numbers_of(region).get(moment) if moment else region.attrs.get("reference_frame", 0)
    if frame is None:
        raise InputError(
            f"The control points were placed on a frame that region {region.name} does not have. Delete their file's "
            "#Frame line to put them on the reference frame, and check them in the viewer."
        )
    return frame


def locate(place: "ControlPoints | Nadir", camera_shape: grid.Shape, to_grid: np.ndarray) -> Any:
    """The `Georeference` of a grid onto which `to_grid` maps the reference frame. Raises InputError."""
    from firesentry_data.align import georeference

    if isinstance(place, Nadir):
        return georeference.from_centre(place.center, place.pixel_size_m, place.heading, camera_shape, to_grid)
    if ((place.pixels < -1) | (place.pixels > camera_shape[::-1])).any():
        size = f"{camera_shape[1]}×{camera_shape[0]}"
        raise InputError(f"A point in {place.source} lies outside the camera's infrared frame, which is {size}.")
    return georeference.from_control_points(
        grid.transform(to_grid, place.pixels), place.places, place.crs, place.source
    )


@dataclass
class _Update:
    """What is to change in a region."""

    region: Region
    overwrite: bool
    attrs: dict[str, Any]
    arrays: dict[str, tuple[np.ndarray, dict[str, Any]]] = field(default_factory=dict)

    def values(self, name: str) -> np.ndarray | None:
        if name in self.arrays:
            return self.arrays[name][0]
        return self.region[name].read() if name in self.region.arrays else None

    def put(self, name: str, values: np.ndarray, attrs: dict[str, Any], guarded: str | None = None) -> None:
        """Set a variable, unless it is so already. A `guarded` one, so described, is replaced only on request."""
        if (stored := self.region.arrays.get(name)) is not None:
            if np.array_equal(stored.read(), values, equal_nan=True) and attrs.items() <= stored.attrs.items():
                return
            self.guard(guarded)
        self.arrays[name] = values, attrs

    def guard(self, what: str | None) -> None:
        if what and not self.overwrite:
            raise OutputExistsError(f"The {what} of region {self.region.name}")


def add_context(staged: Transaction, region: Region, context: Context, overwrite: bool) -> None:
    """Commit whatever is new. Raises InputError or OutputExistsError."""
    update = _Update(region, overwrite, dict(region.attrs))
    if origin := next((each for each in (context.origin, origin_of(region)) if each and each.tzinfo), None):
        update.put("time", clock.to_stored(origin, region["elapsed"].read()), {}, guarded="clock")
        if "time" in update.arrays:
            update.attrs["origin"] = origin.isoformat()
    stale = _place(update, context)
    _vegetation(update, context)
    _sensors(update, context)
    if not update.arrays and update.attrs == region.attrs:
        return

    staged.begin()
    folder = staged.folder / region.name
    out = GroupWriter(folder, provenance.as_attrs([provenance.record("ingest", {"part": "context"})]))
    for name, (values, attrs) in update.arrays.items():
        out.extend(**{name: values})
        out.arrays[name].attrs |= attrs
    out.close()
    metadata.write_group(folder, update.attrs)

    def prepare() -> None:
        require_unchanged(staged.root, region.name, region)
        remove_sheet(staged.root, region.name)

    staged.commit([f"{region.name}/{name}" for name in {*update.arrays, *stale}], prepare)


def _place(update: _Update, context: Context) -> list[str]:
    """Returns the variables that a new place makes wrong."""
    if context.place is None:
        return []
    region = update.region
    to_grid = region["to_reference"][
        placed_on(region, None if isinstance(context.place, Nadir) else context.place.moment)
    ]
    attrs = locate(context.place, tuple(region.attrs["camera_shape"]), to_grid).as_attrs(region.grid_shape)
    if region.attrs.get("crs") == attrs["crs"] and np.allclose(
        region.attrs["grid_to_map"], attrs["grid_to_map"], rtol=1e-10
    ):
        return []
    mapped = [name for name in region.arrays if name.startswith(LV_PREFIX)]
    # Surveyed points may improve on telemetry, as long as no map has been laid on the grid by it.
    if mapped or region.attrs.get("georeference_method", "telemetry") != "telemetry":
        update.guard("georeferencing")
    update.attrs = {key: value for key, value in update.attrs.items() if key not in _PLACE_KEYS} | attrs
    update.region = replace(region, arrays={name: each for name, each in region.arrays.items() if name not in mapped})
    return mapped


def _vegetation(update: _Update, context: Context) -> None:
    if not context.vegetation:
        return
    region = update.region
    if "crs" not in update.attrs:
        log.warning("Region %s has no place, so it gets no vegetation. Add one with --gcps or --center.", region.name)
        return
    from firesentry_data.align.vegetation.maps import on_grid

    missed = []
    for layer in context.vegetation:
        values = on_grid(layer, update.attrs["crs"], np.array(update.attrs["grid_to_map"]), region.grid_shape)
        if np.isnan(values).all():
            missed.append(layer.name)
        else:
            update.put(LV_PREFIX + layer.name, values, layer.attrs(values), guarded=f"map {layer.name!r}")
    if missed:
        log.warning("These maps cover none of region %s, and are left out: %s", region.name, ", ".join(missed))


def _sensors(update: _Update, context: Context) -> None:
    """Keep the raw series whole, and join it afresh, since the frames, the clock or the stations may be new."""
    region = update.region
    stations: dict[str, str] = json.loads(region.attrs.get("stations", "{}"))
    stored = {
        n.removeprefix(SENSOR_PREFIX): each.read() for n, each in region.arrays.items() if n.startswith(SENSOR_PREFIX)
    }
    parts = [stored] if stored else []
    for station in context.stations:
        if station.fingerprint in stations.values():
            continue
        name = station.name
        if name in stations and _overlaps(stored, list(stations).index(name), station):
            update.guard(f"log {name!r}")
            parts[0] = {
                key: column[parts[0]["station"] != list(stations).index(name)] for key, column in parts[0].items()
            }
        elif name in stations:
            name = f"{name} ({len(stations) + 1})"
        stations[name] = station.fingerprint
        parts.append(join.as_series(station, list(stations).index(name)))
    if not parts:
        return
    series = join.merged(parts)
    update.attrs["stations"] = json.dumps(stations)
    update.attrs["sensor_max_age_s"] = context.max_age_s or region.attrs.get("sensor_max_age_s", SENSOR_MAX_AGE_S)
    for name, values in series.items():
        update.put(SENSOR_PREFIX + name, values, {"units": QUANTITIES[name].units} if name in QUANTITIES else {})
    if (times := update.values("time")) is not None:
        for name, values in join.at_frames(series, times, update.attrs["sensor_max_age_s"]).items():
            joined = np.where(region["clock_known"].read(), values, np.nan)
            update.put(EM_PREFIX + name, joined, {"units": QUANTITIES[name].units})


def _overlaps(stored: join.Series, number: int, station: Station) -> bool:
    """Whether a log is another version of a stored one. Loggers also give different days' files the same name."""
    times = stored["time"][stored["station"] == number] if stored else np.zeros(0)
    first, last = station.stamps[[0, -1]].tolist()
    return bool(len(times)) and first <= times[-1] + _DAY / 2 and times[0] - _DAY / 2 <= last
