"""Ground control points, from a table or from the file that QGIS's georeferencer saves."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from firesentry_data.align.georeference import earthly_system
from firesentry_data.align.tables import Table, read_tables, squash
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import MAX_FRAME_SIDE
from firesentry_data.store.sources import Moment

FEWEST = 3

_MAP_REACH = 10**9  # metres or feet

_NAMES = {
    "x": "(pixel|px|image|img|im|source)x|xpx|xpixel|col|column|u|px|x",
    "y": "(pixel|px|image|img|im|source)y|ypx|ypixel|row|line|v|py|y",
    "longitude": "(lon|long|lng|longitude)(deg)?",
    "latitude": "(lat|latitude)(deg)?",
    "easting": "(east|easting|mapx|geox)m?|x",
    "northing": "(north|northing|mapy|geoy)m?|y",
    "crs": "crs|epsg|srs",
    "enable": "enabled?",
}
_DRAFT_HEADERS = ["x", "y", "longitude", "latitude", "enable"], ["x", "y", "easting", "northing", "enable", "crs"]
_MOMENT = re.compile(r'"?#Frame: (\d{1,15}) ms into file (\w+)\W*')


@dataclass(frozen=True)
class ControlPoints:
    source: str
    pixels: np.ndarray
    """(n, 2) pixel centres in the camera's reference frame, or in that of the `moment`."""
    places: np.ndarray
    """(n, 2) x and y in `crs`: longitude first."""
    crs: CRS
    moment: Moment | None = None


def _columns(header: list[str]) -> dict[str, int]:
    """A bare x and y are pixels, unless the pixels have a name of their own."""
    found: dict[str, int] = {}
    ranked = sorted(enumerate(map(squash, header)), key=lambda each: each[1] in ("x", "y"))
    for role, pattern in _NAMES.items():
        free = (at for at, name in ranked if at not in found.values() and re.fullmatch(pattern, name))
        if (at := next(free, None)) is not None:
            found[role] = at
    return found


def _is_header(header: list[str]) -> bool:
    roles = _columns(header).keys()
    return {"x", "y"} <= roles and ({"longitude", "latitude"} <= roles or {"easting", "northing"} <= roles)


def _table(path: Path) -> Table:
    return read_tables(path, _is_header, "x, y, and either longitude, latitude or easting, northing.")[0]


def _numbers(table: Table, columns: list[int]) -> np.ndarray:
    decimal = table.decimal_mark(columns, "Write it with a decimal point.")
    return np.column_stack([table.numbers(column, decimal) for column in columns])


def _moment(table: Table) -> Moment | None:
    """The frame that the viewer's points were placed on. A new `ingest` may choose another as its reference."""
    return next(((match[2], int(match[1])) for match in map(_MOMENT.fullmatch, table.preamble) if match), None)


def _is_off(cell: str) -> bool:
    return cell.lower() in ("0", "false", "no")


def read_control_points(path: Path, crs: str | None) -> ControlPoints:
    """`crs` is for eastings and northings whose file does not give one. Raises InputError."""
    table = _table(path)
    at = _columns(table.header)
    if "enable" in at:
        table = table.only(np.array([not _is_off(cell) for cell in table.cells(at["enable"])], bool))
    in_degrees = {"longitude", "latitude"} <= at.keys()
    columns = [at[role] for role in ("x", "y", *(("longitude", "latitude") if in_degrees else ("easting", "northing")))]
    values = _numbers(table, columns)
    for row, column in np.argwhere(np.isnan(values))[:1]:
        raise table.error(row, columns[column], "is missing.")
    reach = [MAX_FRAME_SIDE, MAX_FRAME_SIDE, *((180, 90) if in_degrees else (_MAP_REACH, _MAP_REACH))]
    for row, column in np.argwhere(np.abs(values) > reach)[:1]:
        raise table.error(row, columns[column], f"lies beyond ±{reach[column]:,}. Check the order of the columns.")
    if len(values) < FEWEST:
        raise InputError(f"{path} has {len(values)} control points. It takes 3, and 5 or more to show their error.")
    if squash(table.header[columns[2]]) == "mapx" and (values[:, 1] <= 0).all():
        # QGIS counts from the picture's top-left corner, with y upward.
        values[:, :2] = values[:, :2] * [1, -1] - 0.5

    stated = [line[5:].strip() for line in table.preamble if line.upper().startswith("#CRS:")]
    stated = list(dict.fromkeys(filter(None, stated + (table.cells(at["crs"]) if "crs" in at else []))))
    if len(stated) > 1:
        raise InputError(f"{path} mixes coordinate systems. Give all its points in one.")
    if not (in_degrees or stated or crs):
        raise InputError(f"{path} does not say which coordinate system it is in. Pass it, as in --gcps-crs EPSG:32647.")
    name = "EPSG:4326" if in_degrees else stated[0] if stated else str(crs)
    return ControlPoints(path.name, values[:, :2], values[:, 2:], earthly_system(name, path), _moment(table))


def projected_system(typed: str) -> str:
    """The name of a system of eastings and northings, from its EPSG code. Raises InputError."""
    if match := re.fullmatch(r"\s*(?:EPSG\s*:?\s*)?([0-9]{4,6})\s*", typed, re.IGNORECASE):
        with suppress(CRSError):
            if CRS.from_epsg(match[1]).is_projected:
                return f"EPSG:{match[1]}"
    raise InputError(f"{typed!r} is not the code of a system of eastings and northings, such as EPSG:32647.")


def as_cell(number: float) -> str:
    return "" if np.isnan(number) else np.format_float_positional(number, trim="-")


@dataclass(frozen=True)
class Draft:
    """Points that are still being placed. As a file, those that lack a coordinate are not enabled."""

    pixels: np.ndarray
    places: np.ndarray
    """As in `ControlPoints`, but NaN where unknown."""
    enabled: list[bool]
    crs: str | None
    """None for longitudes and latitudes."""
    moment: Moment | None = None

    @property
    def used(self) -> np.ndarray:
        return np.array(self.enabled, bool) & np.isfinite(self.places).all(1)

    def as_csv(self) -> str:
        lines = [[f"#Frame: {self.moment[1]} ms into file {self.moment[0]}"]] if self.moment else []
        lines.append(_DRAFT_HEADERS[bool(self.crs)])
        for values, used in zip(np.hstack([self.pixels.round(2), self.places.round(9)]), self.used, strict=True):
            lines.append([*map(as_cell, values), str(int(used)), *([self.crs] if self.crs else [])])
        return "".join(",".join(line) + "\n" for line in lines)


def read_draft(path: Path) -> Draft:
    """Raises InputError if the file holds anything that `as_csv` would lose."""
    table = _table(path)
    systems = set(table.cells(5)) if table.header == _DRAFT_HEADERS[1] else set()
    if table.header in _DRAFT_HEADERS and all(map(_MOMENT.fullmatch, table.preamble)) and len(systems) <= 1:
        pixels, places = np.hsplit(_numbers(table, [0, 1, 2, 3]), 2)
        unfinished = np.isnan(places).any(1)
        enabled = [bool(waits or not _is_off(cell)) for cell, waits in zip(table.cells(4), unfinished, strict=True)]
        if np.isfinite(pixels).all():
            return Draft(pixels, places, enabled, next(map(projected_system, systems), None), _moment(table))
    raise InputError(f"{path} has been given another layout, which saving would destroy. Move it elsewhere.")
