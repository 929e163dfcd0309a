"""The rasters, features and table of an export."""

from pathlib import Path

import numpy as np
import shapely

from firesentry_data.align import clock
from firesentry_data.reports.tables.export import on_the_clock
from firesentry_data.reports.tables.text import as_csv
from firesentry_data.spec import export as names
from firesentry_data.spec.sensors import QUANTITIES
from firesentry_data.spec.store import EM_PREFIX
from firesentry_data.spread import vectors
from firesentry_data.spread.history import History
from firesentry_data.spread.rasters import Sheet
from firesentry_data.spread.timing import looks_every, round_interval
from firesentry_data.spread.vectors import Columns, Features
from firesentry_data.steps.exporting.sources import Source

_MOST_PERIMETERS, _ROWS_AT_ONCE = 60, 2048
_SIMPLIFIED_PX = 0.02
_IN_HEADERS = {"degC": "c", "%": "percent", "degree": "from_deg", "m s-1": "m_s", "ug m-3": "ug_m3", "mg m-3": "mg_m3"}


def _utc(source: Source, elapsed_s: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """NaT without a clock, and after a break of unknown length."""
    if "time" not in source.region.arrays:
        return np.full(len(looks), "NaT", "datetime64[ms]")
    known_s = np.where(source.values("clock_known")[looks], elapsed_s, np.nan)
    return (source.region["time"][0] / 1000 + 1000 * known_s).round().astype("datetime64[ms]")


def _named(source: Source, rows: int) -> Columns:
    return {"region": np.full(rows, source.region.name, object), "layer": np.full(rows, source.layer, object)}


def weather(source: Source) -> Columns:
    """The readings at each look, by quantity. A forecast's leads have none."""
    stored = [name for name in QUANTITIES if EM_PREFIX + name in source.region.arrays]
    return {name: np.where(source.foretold, np.nan, source.values(EM_PREFIX + name)) for name in stored}


def _growth(source: Source, history: History) -> Columns:
    growth, unit, times_s = history.growth, history.ground.unit, history.timing.times_s
    active = {f"active_area_{unit}2": history.seen.shown_area.round(3)} if source.meaning == "active" else {}
    return _named(source, len(times_s)) | {
        "forecast": source.foretold,
        "elapsed_s": times_s.round(3),
        "time": _utc(source, times_s, np.arange(len(times_s))),
        "stretch": history.timing.stretches,
        f"area_{unit}2": growth.area.round(3),
        **active,
        f"perimeter_{unit}": growth.perimeter.round(3),
        "fires": growth.fires,
        f"head_rate_{unit}_s": growth.head_rate.round(6),
        "head_toward_deg": growth.head_direction_deg.round(1),
    }


def write_table(folder: Path, source: Source, history: History) -> None:
    columns = {"frame": np.where(source.foretold, np.array(None), source.frames)} | _growth(source, history)
    readings = weather(source)
    for name, quantity in QUANTITIES.items():
        if name in readings:
            columns[f"{name}_{_IN_HEADERS.get(quantity.units, quantity.units)}"] = readings[name].round(3)
    with (folder / names.GROWTH).open("wb") as file:
        file.write(as_csv([list(columns)]))
        for start in range(0, len(source), _ROWS_AT_ONCE):
            block = (vectors.cells(column[start : start + _ROWS_AT_ONCE]) for column in columns.values())
            file.write(as_csv(zip(*block, strict=True)))


def _perimeters(source: Source, history: History, every_s: float | None) -> Features:
    times_s = history.timing.times_s
    looks = looks_every(times_s, every_s or round_interval(np.ptp(times_s), _MOST_PERIMETERS))
    looks = looks[history.growth.fires[looks] > 0]
    columns = {"name": np.array([on_the_clock(each) for each in times_s[looks]], object)}
    columns |= {name: column[looks] for name, column in _growth(source, history).items()}
    outlines = [history.perimeter(look).simplify(_SIMPLIFIED_PX) for look in looks]
    return Features(
        "perimeters", "MultiPolygon", [shapely.multipolygons(shapely.get_parts(o)) for o in outlines], columns
    )


def _ignitions(source: Source, history: History) -> Features:
    found = history.origins
    looks, time_s = np.array([each.look for each in found], int), np.array([each.time_s for each in found])
    columns = {"name": np.array([each.kind for each in found], object)} | _named(source, len(found))
    columns |= {
        "elapsed_s": time_s.round(3),
        "time": _utc(source, time_s, looks),
        "earliest_s": np.array([each.earliest_s for each in found]).round(3),
        "latest_s": history.timing.times_s[looks].round(3),
        f"first_area_{history.ground.unit}2": np.array([each.area for each in found]).round(3),
    }
    return Features("ignitions", "Point", [shapely.Point(each.point) for each in found], columns)


def write_features(folder: Path, source: Source, history: History, sheet: Sheet, every_s: float | None) -> None:
    perimeters, ignitions = layers = [_perimeters(source, history, every_s), _ignitions(source, history)]
    vectors.write_geopackage(folder / names.GEOPACKAGE, layers, history.ground, sheet.crs)
    if sheet.crs:
        vectors.write_geojson(folder / names.PERIMETERS, perimeters, history.ground)
        vectors.write_geojson(folder / names.IGNITIONS, ignitions, history.ground)
        vectors.write_kml(folder / names.KML, source.title, layers, history.ground)


def write_rasters(folder: Path, source: Source, history: History, sheet: Sheet) -> None:
    arrival, rates, tags = history.arrival, history.rates, {"source": source.title}
    if not sheet.crs:
        tags["georeferencing"] = "none: coordinates are x and -y on the region's grid"
    if "time" in source.region.arrays:
        tags["time_origin"] = clock.from_stored(int(source.region["time"][0])).isoformat()
    bounds = {"last seen unburned": arrival.earliest_s, "first seen burned": arrival.latest_s}
    toward = f"direction of spread, clockwise from {'true north' if sheet.crs else 'the top of the picture'}"
    for name, bands, unit in (
        (names.ARRIVAL, {"arrival time": sheet.blended(arrival.time_s, arrival.stretch)}, "s"),
        (names.BOUNDS, {band: sheet.nearest(values) for band, values in bounds.items()}, "s"),
        (names.RATE, {"rate of spread": sheet.nearest(rates.rate)}, f"{history.ground.unit}/s"),
        (names.DIRECTION, {toward: sheet.nearest(rates.direction_deg)}, "degree"),
    ):
        sheet.write(folder / name, bands, unit, tags)
