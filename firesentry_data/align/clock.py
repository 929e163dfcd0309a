"""Times and zones, as users give them and as the store keeps them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from firesentry_data.spec.errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def parse_zone(name: str | None) -> tzinfo | None:
    """From a name like Asia/Shanghai or an offset like +08:00 or UTC+8. Raises InputError."""
    if name is None:
        return None
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?", name, re.IGNORECASE):
            return datetime.fromisoformat(f"2000-01-01T00:00{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}").tzinfo
        return UTC if name.upper() in ("Z", "UTC") else ZoneInfo(name)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise InputError(
            f"The time zone {name[:60]!r} is not a zone like Asia/Shanghai or an offset like +08:00."
        ) from None


def parse_time(text: str | datetime, zone: tzinfo | None, option: str) -> datetime:
    """An ISO 8601 time as UTC. Raises InputError rather than guess a zone."""
    try:
        moment = datetime.fromisoformat(text) if isinstance(text, str) else text
    except ValueError:
        raise InputError(f"{option} {text!r} is not an ISO 8601 time such as 2025-02-19T12:22:00+08:00.") from None
    if moment.tzinfo is None:
        if zone is None:
            raise InputError(f"{option} {text} has no time zone. Add its offset from UTC, as in +08:00, or Z for UTC.")
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(f"{option} {text} falls in a change of clocks in {zone}. Add its offset from UTC.")
    return moment.astimezone(UTC)


def microseconds(moment: datetime) -> int:
    """Since 1970."""
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_stored(start: datetime, elapsed_s: np.ndarray) -> np.ndarray:
    return microseconds(start) + np.round(elapsed_s * 1e6).astype(np.int64)


def from_stored(stored: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(stored))


def seconds_between(earlier: datetime | None, later: datetime | None) -> float | None:
    """None unless both are known, and both state their zone or neither does."""
    if earlier is None or later is None or (earlier.tzinfo is None) != (later.tzinfo is None):
        return None
    return (later - earlier).total_seconds()
