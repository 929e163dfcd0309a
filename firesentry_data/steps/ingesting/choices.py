"""What `ingest`'s options say of the regions, the clock and the place."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from firesentry_data.align import clock
from firesentry_data.footage import release
from firesentry_data.footage.flight import Flight
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import PathLike
from firesentry_data.spec.store import check_name
from firesentry_data.steps.ingesting.context import Nadir
from firesentry_data.store.dataset import listing

if TYPE_CHECKING:
    from firesentry_data.align.control_points import ControlPoints


def check_options(
    source: Path,
    names: Sequence[str],
    timezone: str | None,
    start: str | datetime | None,
    gcps: PathLike | None,
    center: tuple[float, float] | None,
    pixel_size: float | tuple[float, float] | None,
    heading: float | None,
) -> None:
    """Raises InputError for those that are malformed or conflict, without reading any footage."""
    zone = clock.parse_zone(timezone)
    if start:
        clock.parse_time(start, zone, "--start")
    for name in names:
        check_name(name, "region", [])
    if (start or gcps or center) and len(release_regions(source, names)) > 1:
        raise InputError("--start, --gcps and --center each describe one region. Choose it with --region.")
    given = [each is not None for each in (center, pixel_size, heading)]
    if any(given) and (gcps or not all(given)):
        raise InputError("Place the footage either with --gcps, or with all of --center, --pixel-size and --heading.")


def release_regions(source: Path, names: Sequence[str]) -> dict[str, Path]:
    """The folders of the named regions of the release, or of all; none for another source. Raises InputError."""
    folders = release.find_regions(source) if source.is_dir() else {}
    if folders and (unknown := [name for name in names if name not in folders]):
        raise InputError(f"{source} has no region {unknown[0]!r}. {listing('regions', list(folders))}")
    return {name: folders[name] for name in names or folders if folders}


def set_clock(flights: list[Flight], start: datetime) -> None:
    """The camera's clock may be wrong, but it still measures the gaps between flights."""
    gaps_s = [0.0] + [clock.seconds_between(flights[0].start, flight.start) for flight in flights[1:]]
    for flight, gap_s in zip(flights, gaps_s, strict=True):
        flight.start = None if gap_s is None else start + timedelta(seconds=gap_s)


def read_place(
    gcps: PathLike | None,
    crs: str | None,
    center: tuple[float, float] | None,
    pixel_size: float | tuple[float, float] | None,
    heading: float | None,
) -> "ControlPoints | Nadir | None":
    if gcps:
        from firesentry_data.align.control_points import read_control_points

        return read_control_points(Path(gcps), crs)
    if center is None or pixel_size is None or heading is None:
        return None
    return Nadir(center, pixel_size if isinstance(pixel_size, tuple) else (pixel_size, pixel_size), heading)
