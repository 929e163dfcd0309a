"""Reading a sensor log of any make into stations, in the store's units."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from firesentry_data.align import clock
from firesentry_data.align.sensors import stamps
from firesentry_data.align.sensors.columns import COMPASS, STATION_NAMES, TIME_NAMES, conversion, identify, split_unit
from firesentry_data.align.tables import Table, read_tables, squash
from firesentry_data.spec.documents import parse_yaml, read_document
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import MAX_STATIONS, LimitError
from firesentry_data.spec.sensors import QUANTITIES, QuantityName, SensorMapping

_OUT_OF_RANGE_MARKS = (-9999, -7999, 7999, -6999, -999)
_OVERFLOW = 1e30  # instruments also mark a failure with the largest number that they have
_USE_MAPPING = "Pass --sensor-mapping with a file that says"


@dataclass(frozen=True)
class Station:
    """One station's readings in order of time. Times have no zone when that is not known."""

    name: str
    file: str
    times: list[datetime]
    readings: dict[QuantityName, np.ndarray]
    headers: dict[QuantityName, str]

    @cached_property
    def stamps(self) -> np.ndarray:
        """Microseconds since 1970, of times that have a zone."""
        return np.fromiter(map(clock.microseconds, self.times), np.int64)

    @cached_property
    def fingerprint(self) -> str:
        """Of the readings, however the file was named or saved."""
        digest = hashlib.sha256(self.stamps.tobytes())
        for name, values in sorted(self.readings.items()):
            digest.update(name.encode() + np.nan_to_num(values, nan=_OVERFLOW).tobytes())
        return digest.hexdigest()[:16]


def read_mapping(path: Path | None) -> SensorMapping:
    return read_document(path, SensorMapping, "a sensor mapping", parse_yaml) if path else SensorMapping()


def read_log(path: Path, mapping: SensorMapping, zone: tzinfo | None) -> list[Station]:
    """A file has a station for each sheet, or for each name in its station column. Raises InputError."""
    mapped = {squash(header) for name, header in mapping.columns.items() if header and name in QUANTITIES}

    def is_header(cells: list[str]) -> bool:
        named = sum(bool(identify(cell)) or squash(cell) in mapped for cell in cells)
        timed = not cells[0] or "time" in mapping.columns or any(TIME_NAMES.match(squash(cell)) for cell in cells)
        return named + timed >= 2

    wanted = (
        f"a time and a known variable.\n{_USE_MAPPING} which columns to use, as in `columns: {{humidity: Feuchte}}`."
    )
    zone = clock.parse_zone(mapping.timezone) or zone
    stations = [
        each for table in read_tables(path, is_header, wanted) for each in _stations(table, path, mapping, zone)
    ]
    if not stations:
        raise InputError(f"{path} has a header but no readings.")
    return stations


def _mapped(table: Table, mapping: SensorMapping) -> dict[str, int | None]:
    squashed = [squash(header) for header in table.header]
    return {
        name: None if header is None else squashed.index(squash(header))
        for name, header in mapping.columns.items()
        if header is None or squash(header) in squashed
    }


def _time_columns(table: Table, mapped: int | None) -> list[int]:
    """The column of times, or those of the date and of the time of day."""
    named = [at for at, header in enumerate(table.header) if TIME_NAMES.fullmatch(squash(split_unit(header)[0]))]
    samples = {at: table.body[:20, at].tolist() for at in ([*named, 0] if mapped is None else [mapped, *named])}
    dated = next((at for at, cells in samples.items() if any(map(stamps.looks_like_time, cells))), None)
    if dated is None:
        raise InputError(f"{table.name} has no column of dates and times.\n{_USE_MAPPING} `columns: {{time: HEADER}}`.")
    clocks = [at for at, cells in samples.items() if any(re.match(r"\d\d?:\d\d", cell) for cell in cells)]
    has_clock = any(":" in cell.removesuffix("T00:00:00") for cell in table.cells(dated))
    return [dated] if has_clock or not clocks else [dated, clocks[0]]


def _stations(table: Table, path: Path, mapping: SensorMapping, zone: tzinfo | None) -> list[Station]:
    mapped = _mapped(table, mapping)
    if not len(table.body):
        return []
    when = _time_columns(table, mapped.get("time"))
    # Units come before the first reading, and totals or remarks after the last.
    rows = range(len(table.body))
    first, last = (
        next(row for row in way if stamps.looks_like_time(table.body[row, when[0]])) for way in (rows, rows[::-1])
    )
    unit_row = table.body[0].tolist() if first else [""] * len(table.header)
    table = table.only(slice(first, last + 1))
    times = stamps.read_times(table, when, mapping.date_order, zone)
    if len({time.tzinfo is None for time in times}) > 1:
        raise InputError(f"{table.name}: only some of its times state their zone. Pass --timezone for the others.")

    columns = _quantity_columns(table, mapped, unit_row)
    decimal = mapping.decimal or table.decimal_mark(
        [at for at, _ in columns.values()], f"{_USE_MAPPING} `decimal: ','`."
    )
    readings = {name: _convert(table, name, at, unit, decimal, mapping) for name, (at, unit) in columns.items()}
    headers = {name: table.header[at] for name, (at, _) in columns.items()}

    stations = []
    for label, own in _rows_by_station(table, mapped) if readings else ():
        own.sort(key=times.__getitem__)
        name = ", ".join(filter(None, [path.name + table.name.removeprefix(str(path)), label]))
        order = np.array(own)
        stations.append(
            Station(name, path.name, [times[row] for row in own], {q: v[order] for q, v in readings.items()}, headers)
        )
    return stations


def _rows_by_station(table: Table, mapped: dict[str, int | None]) -> list[tuple[str, list[int]]]:
    named = (at for at, header in enumerate(table.header) if STATION_NAMES.fullmatch(squash(header)))
    if (at := mapped.get("station", next(named, None))) is None:
        return [("", [*range(len(table.body))])]
    found: dict[str, tuple[str, list[int]]] = {}
    plain = cache(squash)
    for row, label in enumerate(table.cells(at)):
        found.setdefault(plain(label), (label, []))[1].append(row)
        if len(found) > MAX_STATIONS:
            raise LimitError(
                f"{table.name}: column {table.header[at]!r} names more than {MAX_STATIONS} stations.\n"
                f"{_USE_MAPPING} `columns: {{station: null}}` if it holds something else."
            )
    return list(found.values())


def _quantity_columns(
    table: Table, mapped: dict[str, int | None], unit_row: list[str]
) -> dict[QuantityName, tuple[int, str]]:
    """Each variable's column and the unit that is stated for it. Of two columns, the first with a known unit wins."""
    found: dict[QuantityName, list[tuple[int, str]]] = {}
    for at, header in enumerate(table.header):
        known, unit = identify(header) or (None, split_unit(header)[1])
        chosen = [name for name in QUANTITIES if mapped.get(name) == at]
        quantity = chosen[0] if chosen else None if known in mapped else known
        if quantity and not table.is_empty(at):
            found.setdefault(quantity, []).append((at, unit or unit_row[at]))
    return {name: min(each, key=lambda column: not conversion(name, column[1])) for name, each in found.items()}


def _convert(
    table: Table, quantity: QuantityName, at: int, unit: str, decimal: str, mapping: SensorMapping
) -> np.ndarray:
    values = table.numbers(at, decimal, COMPASS if quantity == "wind_direction" else None)
    values[np.isin(values, _OUT_OF_RANGE_MARKS) | (np.abs(values) >= _OVERFLOW)] = np.nan
    # Some files give the unit in a column of its own, as in "Speed" and "Speed_Units".
    prefix = squash(table.header[at]) + "unit"
    beside = next((other for other, header in enumerate(table.header) if squash(header).startswith(prefix)), None)
    if quantity == "humidity" and not unit and 0 < np.nanmax(values, initial=0) <= 1:
        unit = "0 to 1"
    for each in [unit] if beside is None else dict.fromkeys(table.body[np.isfinite(values), beside].tolist()):
        given = mapping.units.get(quantity)
        factors = (conversion(quantity, each) if each else None) or conversion(quantity, given or each)
        if factors is None:
            problem = f"is in {given or each!r}, which is not a known unit" if given or each else "states no unit"
            example = {"temperature": "F", "wind_speed": "km/h", "humidity": "fraction"}.get(quantity, "UNIT")
            raise InputError(
                f"{table.name}: column {table.header[at]!r} {problem}.\n"
                f"{_USE_MAPPING} which it is, as in `units: {{{quantity}: {example}}}`."
            )
        rows = slice(None) if beside is None else table.body[:, beside] == each
        values[rows] = values[rows] * factors[0] + factors[1]
    return values
