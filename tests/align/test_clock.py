from datetime import UTC, datetime

import pytest

import firesentry_data as fs
from firesentry_data.align.clock import parse_time, parse_zone


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("2025-02-19T12:22+08:00", None),
        ("2025-02-19 04:22:00Z", "Europe/Paris"),
        ("2025-02-19T12:22", "Asia/Shanghai"),
        ("2025-02-19T12:22", "+08:00"),
        ("2025-02-19T12:22", "UTC+8"),
    ],
)
def test_one_moment_in_several_spellings(text, zone):
    assert parse_time(text, parse_zone(zone), "--start") == datetime(2025, 2, 19, 4, 22, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "zone", "cause"),
    [
        ("2025-02-19T12:22", None, "no time zone"),
        ("02/03/2025 12:22", "UTC", "ISO 8601"),
        ("2025-02-19T12:22", "Mars/Olympus", "not a zone"),
        ("2025-10-26T02:30", "Europe/Paris", "change of clocks"),
    ],
)
def test_a_time_is_never_guessed(text, zone, cause):
    with pytest.raises(fs.InputError, match=cause):
        parse_time(text, parse_zone(zone), "--start")
