"""A log's column of times, however it is spelt. What the whole column cannot settle is never guessed."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, partial

from dateutil import parser

from firesentry_data.align.tables import Table

_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/.年])(\d\d?)[-/.月](\d{1,4})(?![\d:])日?")
_NAMED_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_COUNT = re.compile(r"\d{5,14}([.,]\d+)?")
_COMPACT = re.compile(r"\d{8}T\d{4}")
_ZONE = re.compile(r"(?<![a-z])(?:GMT|UTC)(?: *([-+])(\d\d?)(?::?(\d\d))?)?(?![a-z])", re.IGNORECASE)
_EXCEL_EPOCH = datetime(1899, 12, 30)


def looks_like_time(text: str) -> bool:
    has_date = _NUMERIC_DATE.search(text) or _COMPACT.match(text) or _COUNT.fullmatch(text)
    return bool(has_date or (_NAMED_MONTH.search(text) and re.search(r"\d\d", text)))


def stated_zone(text: str) -> tzinfo | None:
    """The zone in words like "Time, GMT+01:00"."""
    match = _ZONE.search(text)
    if not match or int(match[2] or 0) > 14:
        return None
    offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
    return timezone(-offset if match[1] == "-" else offset)


def _date_order(table: Table, column: int) -> str:
    dates = [(row, match) for row, cell in enumerate(table.cells(column)) if (match := _NUMERIC_DATE.search(cell))]
    unsure = [(row, match) for row, match in dates if len(match[1]) < 4]
    if not unsure or any(int(match[1]) > 12 or match[2] == "." for _, match in unsure):
        return "dmy"
    if any(int(match[3]) > 12 for _, match in unsure) or all(int(m[1]) == int(m[3]) for _, m in unsure):
        return "mdy"
    fix = "Pass --sensor-mapping with a file that says `date_order: dmy` or `date_order: mdy`."
    raise table.error(unsure[0][0], column, f"could have its day or its month first.\n{fix}")


def _from_count(text: str) -> datetime:
    """Digits alone: a compact date, days as a spreadsheet counts them, or seconds or milliseconds since 1970."""
    count = float(text.replace(",", "."))
    if re.fullmatch(r"20\d{10}(\d\d)?", text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 30_000 < count < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(count * 86_400, 2))
    if count < 5e8:
        raise ValueError(text)
    return datetime.fromtimestamp(count / 1000 if count > 1e11 else count, UTC)


def _parse(text: str, order: str) -> datetime:
    if _COUNT.fullmatch(text):
        return _from_count(text)
    if not looks_like_time(text):
        raise ValueError(text)
    # dateutil would take "UTC+8" in the POSIX sense, as eight hours behind.
    zone, text = stated_zone(text), _ZONE.sub("", text).strip()
    if match := _NUMERIC_DATE.search(text):
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, map(int, match.group(1, 3, 4)), strict=True))
        day = datetime(parts["y"] + 2000 * (parts["y"] < 100), parts["m"], parts["d"])
        text = f"{day:%Y-%m-%d} {text[match.end() :].lstrip('T_, ')}".strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = parser.parse(text, default=datetime(1, 1, 1), tzinfos=_offset_only)
    if moment.year < 1970:
        raise ValueError(text)
    return moment.replace(tzinfo=zone) if zone else moment


def _offset_only(name: str | None, offset_s: int | None) -> int | None:
    if name and offset_s is None:
        raise ValueError(name)  # abbreviations such as CST stand for several zones
    return offset_s


def read_times(table: Table, columns: list[int], order: str | None, zone: tzinfo | None) -> list[datetime]:
    """From one column, or a date's and a time's. A time gets `zone` if it states none. Raises InputError."""
    parse = cache(partial(_parse, order=order or _date_order(table, columns[0])))
    zone = stated_zone(table.header[columns[-1]].replace("_", " ")) or zone
    times: list[datetime] = []
    for row, (_, cells) in enumerate(table.rows):
        first, *clock = (cells[column] for column in columns)
        try:
            moment = parse(" ".join([first.removesuffix("T00:00:00"), *clock]) if clock else first)
        except (ValueError, OverflowError, OSError):
            raise table.error(row, columns[0], "is not a date and time such as 2025-02-19 12:22:05.") from None
        if moment.tzinfo is None and zone:
            moment = moment.replace(tzinfo=zone)
            # When the clocks go back an hour comes twice, and only the order of the rows tells the two apart.
            if times and moment.astimezone(UTC) < times[-1]:
                moment = moment.replace(fold=1)
        times.append(moment.astimezone(UTC) if moment.tzinfo else moment)
    return times
