"""Routes for ground control points. The page works in the grid's pixels, and the file is in the camera's."""

from pathlib import Path
from threading import Lock
from typing import Annotated

import numpy as np
from fastapi import APIRouter
from pydantic import Field
from pyproj import CRS

from firesentry_data.align import control_points
from firesentry_data.align.control_points import Draft
from firesentry_data.geometry import grid
from firesentry_data.spec.documents import Document
from firesentry_data.spec.errors import InputError
from firesentry_data.spread.ground import reproject
from firesentry_data.steps.ingesting.context import locate, placed_on
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Region
from firesentry_data.store.locations import local
from firesentry_data.store.outputs import beside, write_file
from firesentry_data.store.sources import moments_of
from firesentry_data.viewer import coordinates
from firesentry_data.viewer.site import Json, TheRegion, listed

router = APIRouter()

_SUFFIX = ".gcps"
_MAX_POINTS = 200
_NO_POINTS = Draft(np.zeros((0, 2)), np.zeros((0, 2)), [], None)
_files = Lock()

Typed = Annotated[str, Field(max_length=60)]


class Point(Document):
    pixel: tuple[float, float]
    place: tuple[Typed, Typed]
    """Longitude and latitude, or easting and northing. Empty until they are known."""
    enabled: bool = True


class Points(Document):
    crs: Typed | None
    """None for degrees in WGS 84."""
    points: list[Point] = Field(max_length=_MAX_POINTS)
    version: str | None = None
    """Of the file that the page last read or wrote. None when there was no file."""


def _file(region: Region) -> Path:
    return beside(local(region.path.parent, "Points are saved beside the store."), _SUFFIX) / f"{region.name}.csv"


def _version(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.exists() else None


def _placed_on(region: Region, draft: Draft) -> tuple[int, np.ndarray]:
    """The frame that `ingest` takes the points to be on, and its homography onto the grid. Raises InputError."""
    frame = placed_on(region, draft.moment)
    return frame, region["to_reference"][frame]


@router.get("/points")
def saved(region: TheRegion) -> Json:
    path = _file(region)
    with _files:
        draft = control_points.read_draft(path) if path.exists() else _NO_POINTS
        frame, to_grid = _placed_on(region, draft)
        outcome = {"version": _version(path), **_fit(region, draft)}
    points = [
        {"pixel": pixel, "place": [*map(control_points.as_cell, place)], "enabled": enabled}
        for pixel, place, enabled in zip(
            grid.transform(to_grid, draft.pixels).tolist(), draft.places.tolist(), draft.enabled, strict=True
        )
    ]
    return {"file": path, "frame": frame, "crs": draft.crs, "points": points, **outcome}


@router.put("/points")
def save(region: TheRegion, given: Points) -> Json:
    """A coordinate that cannot be read is saved as unknown, and named among the `mistakes`, by point."""
    path, crs = _file(region), None if given.crs is None else control_points.projected_system(given.crs)
    axes: tuple[coordinates.Axis, ...] = ("easting", "northing") if crs else ("longitude", "latitude")
    places, mistakes = np.full((len(given.points), 2), np.nan), {}
    for row, point in enumerate(given.points):
        for column, (typed, axis) in enumerate(zip(point.place, axes, strict=True)):
            try:
                places[row, column] = coordinates.parse(typed, axis) if typed.strip() else np.nan
            except InputError as error:
                mistakes[row] = str(error)
    on_grid = np.array([point.pixel for point in given.points]).reshape(-1, 2)
    with _files:
        # Reading refuses a file that holds more than would be written back.
        old = control_points.read_draft(path) if path.exists() else _NO_POINTS
        if given.version != _version(path):
            raise InputError(f"{path} was changed in another tab or program. Reload the page to see its points.")
        if mistakes and (old.crs is None) != (crs is None) and np.isfinite(old.places).any():
            raise InputError(f"Point {min(mistakes) + 1} is not in this system. Retype the points, or switch back.")
        (frame, to_grid), moments = _placed_on(region, old), moments_of(region)
        pixels, enabled = grid.transform(np.linalg.inv(to_grid), on_grid), [point.enabled for point in given.points]
        draft = Draft(pixels, places, enabled, crs, moments[frame] if moments else None)
        if given.points:
            write_file(path, draft.as_csv().encode())
        else:
            path.unlink(missing_ok=True)
        return {"mistakes": mistakes, "version": _version(path), **_fit(region, draft)}


def _fit(region: Region, draft: Draft) -> Json:
    """What `ingest` will make of the file as it lies on disk."""
    result: Json = {"used": int(draft.used.sum()), "fit": None, "problem": None}
    if result["used"] < control_points.FEWEST:
        return result
    to_grid = _placed_on(region, draft)[1]
    try:
        points = control_points.read_control_points(_file(region), None)
        found = locate(points, tuple(region.attrs["camera_shape"]), to_grid)
    except InputError as error:
        return result | {"problem": str(error)}
    typed = reproject(points.places, points.crs, CRS(found.crs))
    misfits_m = np.full(len(draft.used), np.nan)
    if found.residual_m is not None:
        misfits_m[draft.used] = np.linalg.norm(grid.transform(found.to_map @ to_grid, points.pixels) - typed, axis=1)
    return result | {"fit": found.as_attrs(region.grid_shape) | {"misfits_m": listed(misfits_m)}}
