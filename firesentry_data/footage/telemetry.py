"""DJI telemetry: subtitles, in a sidecar or inside the video, with a record in each cue."""

import bisect
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.pose import Pose

MAX_SIDECAR_BYTES = 2**29
_STALE_S = 2.0

# Cues are told apart by their timing lines, since their text may hold blank lines and bare numbers.
_TIMING = re.compile(r"\n(\d+):(\d\d):(\d\d[,.]\d+) *-->.*")
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_CLOCK = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T]+(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,6})(?:,(\d{3}))?)?")
_FIELD = re.compile(rf"([A-Za-z_]+) *: *{_NUMBER}")
_GPS = re.compile(rf"GPS *\( *{_NUMBER} *, *{_NUMBER} *(?:, *[-\d.]+ *(M)?)?")
_HEIGHT = re.compile(rf"(?:\bH[ =]|BAROMETER\() *{_NUMBER}")
_GIMBAL = re.compile(rf"G\.PRY *\( *{_NUMBER}\D*?, *{_NUMBER}\D*?, *{_NUMBER}")


def _clock(text: str) -> datetime | None:
    match = _CLOCK.search(text)
    if not match:
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    fraction = ((match[7] or "") + (match[8] or ""))[:6].ljust(6, "0")
    try:
        return datetime(year, month, day, hour, minute, second, int(fraction)) if year >= 2000 else None
    except ValueError:
        return None


def _position(text: str, fields: dict[str, float]) -> tuple[float | None, float | None]:
    latitude, longitude = fields.get("latitude"), fields.get("longitude", fields.get("longtitude"))
    if gps := _GPS.search(text):
        # The Matrice dialect, whose third value is in metres, puts latitude first. Mavics and Phantoms put it second.
        first, second = float(gps[1]), float(gps[2])
        latitude_first = abs(first) <= 90 and (bool(gps[3]) or abs(second) > 90)
        latitude, longitude = (first, second) if latitude_first else (second, first)
    if (
        latitude is None
        or longitude is None
        or latitude == longitude == 0
        or abs(latitude) > 90
        or abs(longitude) > 180
    ):
        return None, None
    return latitude, longitude


def parse_cue(text: str) -> Pose:
    written = {name.lower(): value for name, value in _FIELD.findall(text)}
    fields = {name: float(value) for name, value in written.items()}
    if gimbal := _GIMBAL.search(text):
        fields |= zip(("gb_pitch", "gb_roll", "gb_yaw"), map(float, gimbal.groups()), strict=True)
    height = _HEIGHT.search(text)
    focal, zoom = fields.get("focal_len"), fields.get("dzoom", fields.get("dzoom_ratio"))
    return Pose(
        _clock(text),
        *_position(text, fields),
        height=fields.get("rel_alt", fields.get("barometer", float(height[1]) if height else None)),
        gimbal_yaw=fields.get("gb_yaw"),
        gimbal_pitch=fields.get("gb_pitch"),
        gimbal_roll=fields.get("gb_roll"),
        # Older aircraft write whole numbers: tenths of a millimetre, and zoom in ten-thousandths.
        focal_length_35mm=focal / 10 if focal and focal >= 100 and "." not in written["focal_len"] else focal or None,
        digital_zoom=zoom / 10_000 if zoom and zoom >= 1000 else zoom or None,
    )


@dataclass(frozen=True)
class Telemetry:
    """Each cue's start in the video, and its text. A cue is parsed only when asked for: there are 30 a second."""

    cues: list[tuple[float, str]]

    def at(self, time_s: float) -> Pose | None:
        """The record that is showing at a time in the video."""
        index = max(0, bisect.bisect_right(self.cues, time_s + 2e-3, key=lambda cue: cue[0]) - 1)
        if not self.cues or abs(time_s - self.cues[index][0]) > _STALE_S:
            return None
        return parse_cue(self.cues[index][1])

    @property
    def start(self) -> datetime | None:
        """The aircraft's clock at the video's first frame."""
        clocks = ((start_s, _clock(text)) for start_s, text in self.cues)
        return next((clock - timedelta(seconds=start_s) for start_s, clock in clocks if clock), None)


def read_sidecar(path: Path, limit_bytes: int = -1) -> Telemetry:
    """All of an SRT file, or its first `limit_bytes`. Raises InputError."""
    require_file(path)
    if path.stat().st_size > MAX_SIDECAR_BYTES:
        raise InputError(f"{path} is larger than {MAX_SIDECAR_BYTES >> 20} MiB, which is over 8 hours of telemetry.")
    with path.open("rb") as file:
        parts = _TIMING.split("\n" + file.read(limit_bytes).decode("utf-8-sig", errors="replace"))
    timings = zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True)
    cues = [(int(h) * 3600 + int(m) * 60 + float(s.replace(",", ".")), text) for h, m, s, text in timings]
    if not cues:
        raise InputError(f"{path} is not a subtitle file: it has no line like 00:00:00,000 --> 00:00:00,033.")
    return Telemetry(cues)


def sidecar_of(video: Path) -> Path | None:
    found = (video.with_suffix(suffix) for suffix in (".SRT", ".srt"))
    return next((path for path in found if path.is_file() and path.stat().st_size), None)
