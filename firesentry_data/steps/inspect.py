"""`firesentry-data inspect`"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.align import clock
from firesentry_data.align.sensors import join, logs
from firesentry_data.align.tables import NoHeaderError
from firesentry_data.footage import names, recordings, stills, telemetry
from firesentry_data.footage.flight import Flight, Reading
from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import FPS, GRID_SIZE, PathLike
from firesentry_data.spec.pose import Pose
from firesentry_data.spec.sensors import QUANTITIES
from firesentry_data.spec.summaries import Inspection
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.ingesting.frames import Optics
from firesentry_data.thermal import palettes

_MAP_SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".fgb", ".zip", ".img", ".asc", ".lcp", ".jp2", ".vrt"}
_NO_ZONE = "The times state no zone, and are shown as they are. Pass it with --timezone."


@checked
def inspect_file(
    file: PathLike, *, timezone: str | None = None, sensor_mapping: PathLike | None = None, gcps_crs: str | None = None
) -> Inspection:
    """What `ingest` would understand of one video, sidecar, still, sensor log, control-point file or map.

    Raises:
        InputError
    """
    path, zone = Path(file), clock.parse_zone(timezone)
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".srt":
        return _telemetry(path, zone)
    if suffix in names.VIDEO_SUFFIXES:
        return _video(path, zone)
    if suffix in _MAP_SUFFIXES:
        return _map(path)
    if suffix in names.IMAGE_SUFFIXES:
        from firesentry_data.align.vegetation.rasters import is_georeferenced

        return _map(path) if is_georeferenced(path) else _still(path, zone)
    from firesentry_data.align.control_points import read_control_points

    with suppress(NoHeaderError):
        points = read_control_points(path, gcps_crs)
        first = dict(zip(("x", "y", "map_x", "map_y"), [*points.pixels[0], *points.places[0]], strict=True))
        return Inspection(
            kind="control points", records=len(points.pixels), first=first, details={"crs": points.crs.name}
        )
    return _log(path, zone, Path(sensor_mapping) if sensor_mapping else None)


def _shown(moment: datetime | None, zone: tzinfo | None = None) -> str | None:
    if moment is None:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()


def _read_cues(cues: Iterable[telemetry.Cue], zone: tzinfo | None) -> tuple[int, dict[str, Any]]:
    """How many there are, and the first that says anything."""
    count, pose = 0, Pose()
    for _, text in cues:
        count, pose = count + 1, telemetry.parse_cue(text) if pose == Pose() else pose
    return count, {} if pose == Pose() else asdict(pose) | {"time": _shown(pose.time, zone)}


def _telemetry(path: Path, zone: tzinfo | None) -> Inspection:
    for twin in names.files(path.parent, names.VIDEO_SUFFIXES):
        if twin.stem == path.stem:
            with suppress(InputError):
                zone = recordings.choose_zone([recordings.Take.read(twin, None)], zone)
    count, first = _read_cues(telemetry.sidecar_cues(path), zone)
    if not count:
        raise InputError(f"{path} is not a subtitle file: it has no line like 00:00:00,000 --> 00:00:00,033.")
    if not first:
        raise InputError(f"{path} holds subtitles, but no DJI telemetry.")
    return Inspection(kind="telemetry", records=count, first=first, notes=[] if zone else [_NO_ZONE])


def _video(path: Path, zone: tzinfo | None) -> Inspection:
    take = recordings.Take.read(path, None)
    zone = recordings.choose_zone([take], zone)
    recording = recordings.Recording([take], Reading(FPS), joins_measured=True)
    optics = Optics.of(Flight([path], recording, None, take.header.duration_s), GRID_SIZE, None)
    [index], (cues, pose) = recording.indices, _read_cues(telemetry.cues_of(path), zone)
    details = {
        "codec": take.header.codec,
        "width": optics.camera_shape[1],
        "height": optics.camera_shape[0],
        "duration_s": round(index.duration_s, 3),
        "keyframes": int(index.is_key.sum()),
        "palette": optics.palette,
        "telemetry_records": cues,
        "container_time": _shown(take.header.created),
    }
    first = pose | {"time": pose.get("time") or _shown(take.start(zone))}
    notes = recording.notes + ([_NO_ZONE] if take.local and not zone else [])
    return Inspection(kind="video", records=len(index.pts), first=first, details=details, notes=notes)


def _still(path: Path, zone: tzinfo | None) -> Inspection:
    picture = stills.read_picture(path)
    details: dict[str, Any] = {"width": picture.shape[1], "height": picture.shape[0]}
    if picture.ndim == 3:
        details["palette"] = palettes.recognize([picture])
    else:
        finite = picture[np.isfinite(picture)]
        details |= {
            "unit": stills.tiff_unit(picture, None),
            "range": [float(f(finite)) for f in (np.min, np.max) if len(finite)],
        }
    kind = "still" if picture.ndim == 3 else "radiometric still"
    return Inspection(kind=kind, records=1, first={"time": _shown(stills.taken_at(path), zone)}, details=details)


def _map(path: Path) -> Inspection:
    from firesentry_data.align.vegetation.maps import read_layers

    layers = read_layers([str(path)])
    details = {"crs": layers[0].crs.name} | {
        f"lv_{layer.name}": f"{'classes' if layer.is_classes else 'amounts'}, from {layer.origin}" for layer in layers
    }
    return Inspection(kind="vegetation", records=len(layers), first={}, details=details)


def _log(path: Path, zone: tzinfo | None, mapping: Path | None) -> Inspection:
    stations = logs.read_log(path, logs.read_mapping(mapping), zone)
    earliest = min(stations, key=lambda station: station.times[0])
    values = {name: earliest.readings.get(name, np.full(1, np.nan))[:1] for name in QUANTITIES}
    values = {name: np.where(join.impossible(name, each), np.nan, each) for name, each in values.items()}
    values["wind_direction"] = np.where(values["wind_speed"] == 0, np.nan, values["wind_direction"])
    first = {name: None if np.isnan(each[0]) else round(float(each[0]), 6) for name, each in values.items()}
    impossible = {
        name: sum(int(join.impossible(name, each.readings[name]).sum()) for each in stations if name in each.readings)
        for name in QUANTITIES
    }
    details = {
        "last_time": _shown(max(station.times[-1] for station in stations)),
        "stations": [station.name for station in stations],
        "columns": {name: header for station in stations for name, header in station.headers.items()},
        "impossible_readings": {name: count for name, count in impossible.items() if count},
    }
    return Inspection(
        kind="sensors",
        records=sum(len(station.times) for station in stations),
        first={"time": _shown(earliest.times[0])} | first,
        details=details,
        notes=[] if earliest.times[0].tzinfo else [_NO_ZONE],
    )
