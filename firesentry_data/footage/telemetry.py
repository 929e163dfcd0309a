"""DJI telemetry: subtitles, in a sidecar or inside the video, with a record in each cue."""

import bisect
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, islice
from pathlib import Path

from firesentry_data.footage import video
from firesentry_data.spec.pose import Pose

Cue = tuple[float, str]
"""Its start in the video, and its text. A cue is parsed only when it is wanted: there are 30 a second."""

_STALE_S, _ROUNDING_S = 2.0, 2e-3
_CUE_CHARACTERS = 8192  # the longest dialect has about 900
_FIRST_CUES = 30
_YEARS = range(2000, 2100)

# Cues are told apart by their timing lines, since their text may hold blank lines and bare numbers.
_TIMING = re.compile(r"\s*(\d{1,3}):(\d\d):(\d\d[,.]\d{1,6}) *-->")
_NUMBER = r"([-+]?\d{1,9}(?:\.\d{1,20})?)(?!\.?\d)"
_CLOCK = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T]+(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,6})(?:,(\d{3}))?)?")
_FIELD = re.compile(rf"(?<![A-Za-z_])([A-Za-z_]++) *+: *+{_NUMBER}")
_GPS = re.compile(rf"GPS *\( *{_NUMBER} *, *{_NUMBER} *(?:, *[-\d.]+ *(M)?)?")
_HEIGHT = re.compile(rf"(?:\bH[ =]|BAROMETER\() *{_NUMBER}")
_GIMBAL = re.compile(rf"G\.PRY *\( *{_NUMBER}[^\d,]{{0,4}}, *{_NUMBER}[^\d,]{{0,4}}, *{_NUMBER}")


def _possible(value: float | None, lowest: float, highest: float) -> float | None:
    return value if value is not None and lowest <= value <= highest else None


def _clock(text: str) -> datetime | None:
    match = _CLOCK.search(text)
    if not match:
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    fraction = ((match[7] or "") + (match[8] or ""))[:6].ljust(6, "0")
    try:
        return datetime(year, month, day, hour, minute, second, int(fraction)) if year in _YEARS else None
    except ValueError:
        return None


def _position(text: str, fields: dict[str, float]) -> tuple[float | None, float | None]:
    latitude, longitude = fields.get("latitude"), fields.get("longitude", fields.get("longtitude"))
    if gps := _GPS.search(text):
        # The Matrice dialect, whose third value is in metres, puts latitude first. Mavics and Phantoms put it second.
        first, second = float(gps[1]), float(gps[2])
        latitude_first = abs(first) <= 90 and (bool(gps[3]) or abs(second) > 90)
        latitude, longitude = (first, second) if latitude_first else (second, first)
    position = _possible(latitude, -90, 90), _possible(longitude, -180, 180)
    return (None, None) if None in position or position == (0, 0) else position


def parse_cue(text: str) -> Pose:
    """A value that no aircraft could have is left out."""
    written = {name.lower(): value for name, value in _FIELD.findall(text)}
    fields = {name: float(value) for name, value in written.items()}
    if gimbal := _GIMBAL.search(text):
        fields |= zip(("gb_pitch", "gb_roll", "gb_yaw"), map(float, gimbal.groups()), strict=True)
    bare = _HEIGHT.search(text)
    height = fields.get("rel_alt", fields.get("barometer", float(bare[1]) if bare else None))
    focal, zoom = fields.get("focal_len", 0), fields.get("dzoom", fields.get("dzoom_ratio", 0))
    return Pose(
        _clock(text),
        *_position(text, fields),
        height=_possible(height, -9000, 20_000),
        gimbal_yaw=_possible(fields.get("gb_yaw"), -360, 360),
        gimbal_pitch=_possible(fields.get("gb_pitch"), -180, 180),
        gimbal_roll=_possible(fields.get("gb_roll"), -360, 360),
        # Older aircraft write whole numbers: tenths of a millimetre, and zoom in ten-thousandths.
        focal_length_35mm=_possible(
            focal / 10 if focal >= 100 and "." not in written["focal_len"] else focal, 1, 20_000
        ),
        digital_zoom=_possible(zoom / 10_000 if zoom >= 1000 else zoom, 0.1, 1000),
    )


def sidecar_cues(path: Path) -> Iterator[Cue]:
    """An SRT file's cues, read as they are asked for. There are none unless the first is near the file's start."""
    start_s, text = None, ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in iter(partial(file.readline, _CUE_CHARACTERS), ""):
            if "-->" in line and (timing := _TIMING.match(line)):
                if start_s is not None:
                    yield start_s, text
                start_s, text = int(timing[1]) * 3600 + int(timing[2]) * 60 + float(timing[3].replace(",", ".")), ""
            elif len(text) < _CUE_CHARACTERS:
                text += line
            elif start_s is None:
                return
    if start_s is not None:
        yield start_s, text


def cues_of(path: Path) -> Iterator[Cue]:
    """A video's cues: from its sidecar if that has any, or else from its own subtitles."""
    for sidecar in filter(Path.is_file, map(path.with_suffix, (".SRT", ".srt"))):
        cues = sidecar_cues(sidecar)
        if first := next(cues, None):
            return chain([first], cues)
    return video.subtitles(path)


def first_cues(path: Path) -> list[Cue]:
    return list(islice(cues_of(path), _FIRST_CUES))


def start_of(cues: Iterable[Cue]) -> datetime | None:
    """The aircraft's clock at the video's first frame."""
    clocks = ((start_s, _clock(text)) for start_s, text in cues)
    return next((clock - timedelta(seconds=start_s) for start_s, clock in clocks if clock), None)


def poses_at(cues: Iterable[Cue], times_s: Sequence[float]) -> Iterator[Pose | None]:
    """The record that is showing at each of these rising times in the video. No other cue is kept."""
    latest: dict[int, Cue] = {}  # by the first of the times at which it may be showing
    showing = None
    for cue in cues:
        position = bisect.bisect_left(times_s, cue[0] - _ROUNDING_S)
        if cue[0] >= latest.get(position, cue)[0]:
            latest[position] = cue
        # Some aircraft begin a second late, so the earliest cue stands for the time before it.
        showing = min(showing or cue, cue)
    for position, time_s in enumerate(times_s):
        showing = latest.pop(position, showing)
        yield parse_cue(showing[1]) if showing and abs(time_s - showing[0]) <= _STALE_S else None
