"""A region's time axis: its clock, its clips and the breaks in it."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from firesentry_data.spec.errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_GAP_INTERVALS = 2.5  # jitter, or one dropped sample, is no break


def parse_time(text: str | datetime, timezone: str | None, option: str) -> datetime:
    """An ISO 8601 time as UTC. Raises InputError rather than guess a zone."""
    try:
        moment = datetime.fromisoformat(text) if isinstance(text, str) else text
    except ValueError:
        raise InputError(f"{option} {text!r} is not an ISO 8601 time such as 2025-02-19T12:22:00+08:00.") from None
    if moment.tzinfo is None:
        if timezone is None:
            raise InputError(f"{option} {text} has no time zone. Add its offset from UTC, as in +08:00, or Z for UTC.")
        moment = moment.replace(tzinfo=_zone(timezone))
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(f"{option} {text} falls in a change of clocks in {timezone}. Add its offset from UTC.")
    return moment.astimezone(UTC)


def _zone(name: str) -> tzinfo | None:
    try:
        if name.startswith(("+", "-")):
            return datetime.fromisoformat(f"2000-01-01T00:00{name}").tzinfo
        return ZoneInfo(name)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise InputError(f"--timezone {name!r} is not a zone like Asia/Shanghai or an offset like +08:00.") from None


def to_stored(start: datetime, elapsed_s: np.ndarray) -> np.ndarray:
    """Microseconds since 1970."""
    return (start - _EPOCH) // timedelta(microseconds=1) + np.round(elapsed_s * 1e6).astype(np.int64)


def from_stored(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def run_index(elapsed_s: np.ndarray, interval_s: float, jumped: np.ndarray) -> np.ndarray:
    """Number the unbroken runs. A run ends at a gap in time, and before each frame in which the view `jumped`."""
    steps = np.diff(elapsed_s)
    usual = max(interval_s, float(np.median(steps))) if len(steps) else interval_s
    return np.concatenate([[0], np.cumsum((steps > _GAP_INTERVALS * usual) | jumped[1:])])
