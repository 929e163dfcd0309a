"""Placing a picture on flat ground: from the camera's pose, from control points, or from a centre and a scale."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from firesentry_data.geometry.grid import Shape, transform
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.pose import Pose

_FULL_FRAME_DIAGONAL_MM = 43.267
_MIN_DEPRESSION = 0.1  # the sine of a ray's angle below the horizon; flatter rays land too far off to trust
_GLOBE = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Georeference:
    crs: str
    to_map: np.ndarray
    """Homography from the grid's pixel centres to eastings and northings."""
    method: str
    residual_m: float | None
    """Root-mean-square misfit of the evidence; None when there is no more evidence than the fit needs."""

    def as_attrs(self, shape: Shape) -> dict[str, Any]:
        centre = transform(self.to_map, (np.array(shape[::-1]) - 1) / 2 + [[0, 0], [1, 0], [0, 1]])
        return {
            "crs": self.crs,
            "grid_to_map": self.to_map.tolist(),
            "pixel_size_m": np.linalg.norm(centre[1:] - centre[0], axis=1).tolist(),
            "georeference_method": self.method,
        } | ({} if self.residual_m is None else {"georeference_residual_m": self.residual_m})


def earthly_system(stated: object, source: object) -> CRS:
    """The coordinate system that the file `source` states, if places on Earth can be found in it. Raises InputError."""
    with suppress(ProjError, ValueError):
        if (crs := CRS.from_user_input(stated)).is_projected or crs.is_geographic:
            Transformer.from_crs(crs, 4326)
            return crs
    raise InputError(f"{source}: {str(stated)[:60]!r} is not a known coordinate system, such as EPSG:32647.")


def _fit(pixels: np.ndarray, lon_lat: np.ndarray, method: str, measured: bool) -> Georeference | None:
    """From grid pixels to the UTM zone that they lie in. Three points allow an affine map, and more a perspective."""
    lon, lat = lon_lat[0]
    crs = f"EPSG:{(32600 if lat >= 0 else 32700) + int((lon + 180) // 6) % 60 + 1}"
    metres = np.column_stack(Transformer.from_crs(4326, crs, always_xy=True).transform(*lon_lat.T))
    if not np.isfinite(metres).all():
        return None
    origin = metres.mean(0)  # OpenCV fits in single precision
    if len(pixels) == 3:
        local = np.vstack([cv2.getAffineTransform(pixels.astype("f4"), (metres - origin).astype("f4")), [0, 0, 1]])
    else:
        local, _ = cv2.findHomography(pixels, metres - origin)
    if local is None or not np.isfinite(local).all():
        return None
    to_map = np.array([[1, 0, origin[0]], [0, 1, origin[1]], [0, 0, 1]]) @ local
    residual_m = float(np.sqrt(((transform(to_map, pixels) - metres) ** 2).sum(1).mean()))
    return Georeference(crs, to_map, method, residual_m if measured else None)


def _offset(latitude: float, longitude: float, north_m: np.ndarray, east_m: np.ndarray) -> np.ndarray:
    """Longitudes and latitudes. Going by the globe keeps true north, which the map's north is not."""
    ones = np.ones(len(north_m))
    bearing, reach = np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m)
    return np.column_stack(_GLOBE.fwd(longitude * ones, latitude * ones, bearing, reach)[:2])


def _lattice(shape: Shape) -> np.ndarray:
    return np.array([[x, y] for x in np.linspace(0, shape[1] - 1, 5) for y in np.linspace(0, shape[0] - 1, 5)])


def footprint(pose: Pose, camera_shape: Shape, pixels: np.ndarray) -> np.ndarray | None:
    """Longitude and latitude of camera pixels: NaN near or above the horizon, and None if the pose lacks a part."""
    if pose.latitude is None or pose.longitude is None or pose.gimbal_yaw is None or pose.gimbal_pitch is None:
        return None
    if not pose.focal_length_35mm or not pose.height or pose.height < 0:
        return None
    focal_px = pose.magnification / _FULL_FRAME_DIAGONAL_MM * np.hypot(*camera_shape)
    ahead_right_down = np.column_stack(
        [np.full(len(pixels), focal_px), pixels - (np.array(camera_shape[::-1]) - 1) / 2]
    )
    yaw, pitch, roll = (
        cv2.Rodrigues(np.radians(angle) * axis)[0]
        for angle, axis in zip(
            (pose.gimbal_yaw, pose.gimbal_pitch, pose.gimbal_roll or 0), np.eye(3)[::-1], strict=True
        )
    )
    north, east, down = yaw @ pitch @ roll @ ahead_right_down.T
    steep = down > _MIN_DEPRESSION * np.linalg.norm(ahead_right_down, axis=1)
    reach = pose.height / np.where(steep, down, np.nan)
    return _offset(pose.latitude, pose.longitude, north * reach, east * reach)


def typical_pose(poses: Sequence[Pose]) -> Pose:
    """The pose that is nearest to the median in position, height and aim."""
    values = np.array([[p.latitude, p.longitude, p.height, p.gimbal_yaw, p.gimbal_pitch] for p in poses], float)
    whole = np.flatnonzero(np.isfinite(values).all(1))
    if not len(whole):
        return poses[0]
    # Roughly in metres on the ground.
    off = np.abs(values[whole] - np.median(values[whole], 0)) @ np.array([1e5, 1e5, 1, 2, 2])
    return poses[whole[off.argmin()]]


def from_poses(frames: Sequence[tuple[Pose, np.ndarray]], camera_shape: Shape) -> Georeference | None:
    """From frames' poses, each with its `to_reference`. The residual is how far the frames disagree."""
    lattice = _lattice(camera_shape)
    seen = [
        np.hstack([transform(to_reference, lattice), ground])
        for pose, to_reference in frames
        if (ground := footprint(pose, camera_shape, lattice)) is not None
    ]
    points = np.concatenate([np.zeros((0, 4)), *seen])
    points = points[np.isfinite(points).all(1)]
    return (
        _fit(points[:, :2], points[:, 2:], "telemetry", len(seen) > 1)
        if len(points) >= 10 * max(1, len(seen))
        else None
    )


def from_centre(
    centre: tuple[float, float], pixel_size_m: tuple[float, float], heading: float, shape: Shape, to_grid: np.ndarray
) -> Georeference:
    """For a camera of `shape` that looks straight down at (latitude, longitude), its top towards `heading`."""
    lattice = _lattice(shape)
    right, down = ((lattice - (np.array(shape[::-1]) - 1) / 2) * pixel_size_m).T
    north_east = (-down + 1j * right) * np.exp(1j * np.radians(heading))
    fitted = _fit(transform(to_grid, lattice), _offset(*centre, north_east.real, north_east.imag), "centre", False)
    assert fitted is not None
    return fitted


def from_control_points(pixels: np.ndarray, places: np.ndarray, crs: CRS, source: str) -> Georeference:
    """From grid pixels and their (x, y) in `crs`. Raises InputError."""
    lon_lat = np.column_stack(Transformer.from_crs(crs, 4326, always_xy=True).transform(*places.T))
    if not np.isfinite(lon_lat).all() or (np.abs(lon_lat) > [180, 90]).any():
        raise InputError(f"The places in {source} are not on the globe in {crs.name}. Check their columns and CRS.")
    spreads = [np.linalg.svd(each - each.mean(0), compute_uv=False) for each in (pixels, places)]
    in_line = any(narrow <= 0.01 * wide for wide, narrow in spreads)
    fitted = None if in_line else _fit(pixels, lon_lat, "control points", len(pixels) > 4)
    if fitted is None:
        raise InputError(f"The points in {source} lie on one line, or one is far from the rest. Spread and check them.")
    # A picture's y runs down and a map's up, so a true view from above reverses the sense of turning.
    (a, b), (c, d) = np.diff(transform(fitted.to_map, pixels.mean(0) + np.array([[0, 0], [1, 0], [1, 1]])), axis=0)
    if a * d - b * c > 0:
        raise InputError(f"The points in {source} give a mirror image. Check that x and y are not swapped on one side.")
    return fitted
