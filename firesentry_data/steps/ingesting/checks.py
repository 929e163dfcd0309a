"""Faults in the logs, points and maps that can be found before any frame is decoded."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from firesentry_data.align.sensors.logs import Station
from firesentry_data.footage import telemetry
from firesentry_data.footage.recordings import Recording
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import GRID_SIZE, SENSOR_MAX_AGE_S
from firesentry_data.steps.ingesting.context import Context, locate
from firesentry_data.steps.ingesting.frames import Optics
from firesentry_data.steps.ingesting.planning import Plan
from firesentry_data.steps.ingesting.regions import origin_of
from firesentry_data.store.dataset import Region

_Span = tuple[datetime, datetime]


def check_context(plan: Plan, context: Context, given: Sequence[Station], stored: dict[str, Region]) -> None:
    """`given` are the stations that the user named, as against those that came with the release. Raises InputError."""
    flights, known = plan.footage.flights, [region for region, _ in plan.regions(stored)]
    spans = [(flight.start, flight.duration_s) for flight in flights]
    if not any(start and start.tzinfo for start, _ in spans):
        spans += [(origin_of(region), float(region["elapsed"][-1])) for region in known]
    timed = [(start, start + timedelta(seconds=length_s)) for start, length_s in spans if start and start.tzinfo]
    for station in given:
        if station.times[0].tzinfo is None:
            raise InputError(f"The times in {station.name} state no zone. Pass it with --timezone.")
        if not timed:
            fix = (
                "its zone with --timezone" if flights[0].lacks_only_zone else "the time of its first frame with --start"
            )
            raise InputError(f"{station.name} cannot be joined to footage whose clock is not known. Pass {fix}.")
    files: dict[str, list[Station]] = {}
    for station in context.stations if timed else ():
        files.setdefault(station.file, []).append(station)
    for name, stations in files.items():
        _check_overlap(name, stations, (timed[0][0], timed[-1][1]), context.max_age_s or SENSOR_MAX_AGE_S)

    if context.place is not None:
        # To open the footage is to index it, which a run with nothing to do should not wait for.
        shape = tuple(known[0].attrs["camera_shape"]) if known else Optics.of(flights[0], GRID_SIZE, None).camera_shape
        locate(context.place, shape, np.eye(3))
    elif context.vegetation and not any("crs" in region.attrs for region in known):
        takes = (take for flight in flights if isinstance(flight.frames, Recording) for take in flight.frames.takes)
        poses = (telemetry.parse_cue(text) for take in takes for _, text in telemetry.first_cues(take.path))
        if not any(pose.gimbal_pitch is not None for pose in poses):
            raise InputError(
                "Vegetation maps cannot be laid on footage that has no place, and its telemetry gives none.\n"
                "Pass --gcps, or --center with --pixel-size and --heading."
            )


def _check_overlap(name: str, stations: list[Station], footage: _Span, max_age_s: float) -> None:
    logged = min(station.times[0] for station in stations), max(station.times[-1] for station in stations)
    if logged[0] <= footage[1] and footage[0] - timedelta(seconds=max_age_s) <= logged[1]:
        return

    def shown(span: _Span) -> str:
        return " to ".join(f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}" for moment in span)

    hours = ((logged[0] - footage[0]) + (logged[1] - footage[1])).total_seconds() / 2 / 3600
    apart = f"about {abs(hours):.0f} h {'ahead' if hours > 0 else 'behind'}" if abs(hours) < 27 else "days away"
    raise InputError(
        f"{name} runs from {shown(logged)} UTC, and misses the footage, which runs from {shown(footage)} UTC.\n"
        f"The log is {apart}. Check its time zone: --timezone, or for logs alone `timezone:` in --sensor-mapping."
    )
