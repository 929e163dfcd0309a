"""`firesentry-data ingest`"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from firesentry_data.align import clock
from firesentry_data.align.sensors.logs import Station, read_log, read_mapping
from firesentry_data.footage import card
from firesentry_data.footage.flight import Footage, Reading
from firesentry_data.spec import options
from firesentry_data.spec.options import PaletteName, PathLike, Progress, TiffUnit, no_progress
from firesentry_data.spec.sensors import SensorMapping
from firesentry_data.spec.summaries import Ingested
from firesentry_data.steps.arguments import Finite, Positive, checked
from firesentry_data.steps.info import info
from firesentry_data.steps.ingesting import checks, sheets
from firesentry_data.steps.ingesting.choices import check_options, read_place, release_regions, set_clock
from firesentry_data.steps.ingesting.context import Context, add_context
from firesentry_data.steps.ingesting.flights import Settings, ingest_flight
from firesentry_data.steps.ingesting.planning import Plan, flights_in
from firesentry_data.steps.workers.regions import RegionWork
from firesentry_data.store import provenance
from firesentry_data.store.dataset import as_names, existing_regions
from firesentry_data.store.locations import local
from firesentry_data.store.transaction import transaction

log = logging.getLogger(__name__)

Paths = Sequence[PathLike] | PathLike | None


@checked
def ingest(
    source: PathLike,
    store: PathLike,
    *,
    regions: Sequence[str] | str | None = None,
    start: str | datetime | None = None,
    timezone: str | None = None,
    sensors: Paths = None,
    sensor_mapping: PathLike | None = None,
    sensor_max_age: Positive | None = None,
    vegetation: Paths = None,
    gcps: PathLike | None = None,
    gcps_crs: str | None = None,
    center: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None = None,
    pixel_size: Positive | tuple[Positive, Positive] | None = None,
    heading: Finite | None = None,
    fps: Annotated[Positive, Field(le=1000)] = options.FPS,
    size: Annotated[int, Field(ge=16, le=options.MAX_GRID_SIZE)] | Literal["native"] = options.GRID_SIZE,
    frame_interval: Positive | None = None,
    exact: bool = False,
    clip_minutes: Annotated[Positive, Field(ge=0.01)] = options.CLIP_MINUTES,
    clips: bool = True,
    stabilize: bool = True,
    reference_frame: Annotated[int, Field(ge=0)] | None = None,
    palette: PaletteName | None = None,
    infrared: str | None = None,
    visible: str | None = None,
    tiff_unit: TiffUnit | None = None,
    overwrite: bool | Mapping[str, Literal["context", "all"]] = False,
    progress: Progress = no_progress,
) -> Ingested:
    """Put footage, and the logs and maps that go with it, on one clock and one grid. Each flight is committed whole.

    Called again, it adds what is new: a later flight, or a clock, place, log or map for the flights that it has. When a
    region of the release cannot be read, the others are ingested before its error is raised.

    Args:
        source: A video, a camera's folder, a folder of stills, the public release, or one `Region X` of it.
        regions: Selects regions of the release. Otherwise names the hover positions, which are by default lettered,
            or selects one that this source has already made.
        start: When the first frame was captured, in ISO 8601. It overrides the camera's clock.
        timezone: The zone of every clock that does not state its own.
        sensors: Logs, as CSV, TSV, TOA5 or xlsx. `sensor_mapping` explains what they leave open.
        sensor_max_age: Seconds for which a reading stands; by default 120.
        vegetation: Rasters or stand polygons, each as `FILE` or `NAME=FILE:BAND_OR_FIELD`.
        gcps: Control points on the reference frame, in the camera's pixels.
        center, pixel_size, heading: Instead of `gcps`, for a view straight down: latitude and longitude, the metres
            that a camera pixel covers, and where the top of the picture points.
        fps: Frames kept per second. Footage that is slower keeps every frame.
        frame_interval: Seconds between the source's frames, for a time-lapse or for stills without times.
        exact: Take the frame nearest to each sampling time, even where a keyframe is near.
        reference_frame: Stabilise to this frame, in one region, instead of finding the hovers.
        infrared, visible: Patterns such as "*_IR.mp4", for a camera that does not name its files as DJI does.
        overwrite: Replace what differs. New frames replace a whole region, and with it its mask layers.
            A mapping allows it by region: "context" for the clock, place, logs and maps, "all" also for the frames.

    Raises:
        InputError, OutputExistsError, StoreError
    """
    root, names, zone = local(store), as_names(regions), clock.parse_zone(timezone)
    check_options(Path(source), names, timezone, start, gcps, center, pixel_size, heading)
    stored = existing_regions(root)
    reading = Reading(fps, frame_interval, exact, zone, infrared, visible, tiff_unit)
    ingested = {key for region in stored.values() for record in flights_in(region) for key in record["files"]}
    parts = release_regions(Path(source), names)
    found, work = [], RegionWork()
    for part in parts or [""]:
        with work.region(part):
            found += card.find(Path(source), [part], reading, ingested)
    if start and found:
        set_clock(found[0].flights, clock.parse_time(start, zone, "--start"))

    mapping = read_mapping(Path(sensor_mapping) if sensor_mapping else None)
    stations = [station for path in _listed(sensors) for station in read_log(Path(path), mapping, zone)]
    context = Context(None, read_place(gcps, gcps_crs, center, pixel_size, heading), stations, sensor_max_age)
    if vegetation:
        from firesentry_data.align.vegetation.maps import read_layers

        context = replace(context, vegetation=read_layers([str(each) for each in _listed(vegetation)]))

    settings = Settings(size, clip_minutes, stabilize, reference_frame, palette)
    job = provenance.record("ingest", asdict(settings) | {k: v for k, v in asdict(reading).items() if k != "zone"})
    roams = stabilize and reference_frame is None
    allowed = {} if isinstance(overwrite, bool) else overwrite
    replaceable = [name for name, what in allowed.items() if what == "all"]
    ready, sizes = {}, {}
    for footage in found:
        name = footage.region or ""
        plan = Plan(root, footage, [name] if name else names, job, roams, overwrite is True, replaceable).narrowed(
            stored
        )
        anew = plan.check(stored)
        with work.region(name):
            own = replace(context, stations=[*_own_logs(plan.footage), *stations])
            checks.check_context(plan, own, stations, stored)
            ready[name] = partial(_carry_out, plan, own, settings, clips, allowed)
            if name and (anew or name not in stored):
                sizes[name] = sum(len(flight.frames.selection.times_s) for flight in footage.flights)

    made = {name: sheet for each in work.carry_out(ready, sizes, progress).values() for name, sheet in each.items()}
    work.settle(len(parts) or 1)
    return Ingested(**dict(info(root)), ingested=list(made), contact_sheets=list(made.values()))


def _listed(paths: Paths) -> Sequence[PathLike]:
    return [paths] if isinstance(paths, str | Path) else paths or []


def _own_logs(footage: Footage) -> list[Station]:
    return [station for path in footage.logs for station in read_log(path, SensorMapping(), footage.logs_zone)]


def _carry_out(
    plan: Plan, context: Context, settings: Settings, clips: bool, new_context_in: Collection[str], progress: Progress
) -> dict[str, Path]:
    """Returns the contact sheet of each of the footage's regions."""
    with transaction(plan.root, f"region {plan.names[0] if plan.names else 'A'}") as staged:
        # Another process may have done some of the work while this one waited for the lock.
        stored = existing_regions(plan.root)
        replaced = plan.replaced(stored)
        for flight in plan.footage.flights:
            if destination := plan.destination(flight, stored, replaced):
                ingest_flight(staged, flight, destination, settings, plan.record(flight), clips, progress)
                stored, replaced = existing_regions(plan.root), []
            else:
                log.info("%s is already ingested", plan.footage.region or flight.sources[0].name)

        made = {}
        for index, (region, origin) in enumerate(plan.regions(stored)):
            own = replace(context, origin=origin, place=None if index else context.place)
            add_context(staged, region, own, plan.overwrite or region.name in new_context_in)
            made[region.name] = sheets.sheet_path(region)
            if not made[region.name].exists():  # Each commit deletes it.
                sheets.write_sheet(existing_regions(plan.root)[region.name])
        return made
