"""A log's column of times, however it is spelt. What the whole column cannot settle is never guessed."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache, partial

from dateutil import parser

from firesentry_data.align.tables import Table

_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})([-/.年])(\d\d?)[-/.月](\d{1,4})(?![\d:])日?")
_NAMED_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_COUNT = re.compile(r"\d{5,14}([.,]\d+)?")
_COMPACT = re.compile(r"\d{8}T\d{4}")
_ZONE = re.compile(r"(?<![a-z])(?:GMT|UTC)(?: *([-+])(\d\d?)(?::?(\d\d))?)?(?![a-z])", re.IGNORECASE)
_TIME_OF_DAY = re.compile(
    r"(?:(\d\d?)(?:(?:[:h时]|\.?(?=\d\d))(\d\d?)分?(?:(?::|\.?(?=\d\d))(\d\d?)秒?(?:[.,](\d{1,9}))?)?)?)?"
    r"\s?(?:([ap])\.?\s?m\.?)?\s?(z|[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_LONGEST = 100  # characters
_YEARS = range(1970, 2200)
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
    unsure, month_first = None, False
    for row, cell in enumerate(table.cells(column)):
        if (match := _NUMERIC_DATE.search(cell)) and len(match[1]) < 4:
            if int(match[1]) > 12 or match[2] == ".":
                return "dmy"
            month_first |= int(match[3]) > 12
            unsure = row if unsure is None and int(match[1]) != int(match[3]) else unsure
    if unsure is None or month_first:
        return "mdy"
    fix = "Pass --sensor-mapping with a file that says `date_order: dmy` or `date_order: mdy`."
    raise table.error(unsure, column, f"could have its day or its month first.\n{fix}")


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


def _from_numbers(date: re.Match[str], order: str) -> datetime:
    """A date in numbers, and the time of day that stands after or before it. A weekday is passed over."""
    parts = dict(zip("ymd" if len(date[1]) == 4 else order, map(int, date.group(1, 3, 4)), strict=True))
    before, after = date.string[: date.start()], date.string[date.end() :].lstrip("T_")
    rest = f"{before} {after}" if any(map(str.isdigit, before)) else after
    if not (clock := _TIME_OF_DAY.fullmatch(" ".join(rest.strip(", ").split()))):
        raise ValueError(rest)
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    if half := (clock[5] or "").lower():
        if hour > 12 and half == "a":
            raise ValueError(rest)
        hour = hour if hour > 12 else hour % 12 + 12 * (half == "p")
    zone = time.fromisoformat(f"00:00{clock[6].upper()}").tzinfo if clock[6] else None
    year, microsecond = parts["y"] + 2000 * (parts["y"] < 100), int((clock[4] or "")[:6].ljust(6, "0"))
    return datetime(year, parts["m"], parts["d"], hour, minute, second, microsecond, zone)


def _from_words(text: str) -> datetime:
    moment = parser.parse(text, default=datetime(1, 1, 1), tzinfos=_offset_only)
    # dateutil makes up whatever is missing.
    if moment.day == 1 and moment != parser.parse(text, default=datetime(1, 2, 2), tzinfos=_offset_only):
        raise ValueError(text)
    return moment


def _parse(text: str, order: str) -> datetime:
    if len(text) > _LONGEST or not looks_like_time(text):
        raise ValueError(text)
    # dateutil would take "UTC+8" in the POSIX sense, as eight hours behind.
    if zone := stated_zone(text):
        text = _ZONE.sub("", text, 1).replace("()", "").strip()
    if _COUNT.fullmatch(text):
        moment = _from_count(text)
    else:
        moment = _from_numbers(date, order) if (date := _NUMERIC_DATE.search(text)) else _from_words(text)
    if moment.year not in _YEARS:
        raise ValueError(text)
    moment = moment.replace(tzinfo=moment.tzinfo or zone) if zone else moment
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _offset_only(name: str | None, offset_s: int | None) -> int | None:
    if name and offset_s is None:
        raise ValueError(name)  # abbreviations such as CST stand for several zones
    return offset_s


def read_times(table: Table, columns: list[int], order: str | None, zone: tzinfo | None) -> list[datetime]:
    """From one column, or a date's and a time's. A time gets `zone` if it states none. Raises InputError."""
    parse = lru_cache(64)(partial(_parse, order=order or _date_order(table, columns[0])))
    zone = stated_zone(table.header[columns[-1]].replace("_", " ")) or zone
    times: list[datetime] = []
    for row, (first, *clock) in enumerate(zip(*map(table.cells, columns), strict=True)):
        try:
            moment = parse(" ".join([first.removesuffix("T00:00:00"), *clock]) if clock else first)
        except (ValueError, ArithmeticError, OSError):
            raise table.error(row, columns[0], "is not a date and time such as 2025-02-19 12:22:05.") from None
        if moment.tzinfo is None and zone:
            moment = moment.replace(tzinfo=zone)
            # When the clocks go back an hour comes twice, and only the order of the rows tells the two apart.
            if times and moment.astimezone(UTC) < times[-1]:
                moment = moment.replace(fold=1)
        times.append(moment.astimezone(UTC) if moment.tzinfo else moment)
    return times
