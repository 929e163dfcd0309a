"""From maps on the grid to north-up GeoTIFFs."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from scipy import ndimage

from firesentry_data.geometry.grid import Shape, transform
from firesentry_data.spread.ground import Ground, metres_per_unit, points_of, reproject

_MOST_CELLS, _MOST_CELLS_A_PIXEL = 2**22, 4  # whichever allows more; an oblique view covers much ground coarsely


@dataclass(frozen=True)
class Sheet:
    """A north-up raster of all the ground in view. It does not depend on the fire, so a region's exports line up."""

    ground: Ground
    crs: CRS | None
    transform: rasterio.Affine
    shape: Shape
    covered: np.ndarray
    """Which cells the grid covers."""
    points: np.ndarray
    """Where on the grid those lie."""

    @classmethod
    def of(cls, ground: Ground, crs: CRS | None) -> "Sheet":
        """Without a place, the cells are the grid's own pixels."""
        if crs is None:
            across, down, _ = ground.to_map.diagonal()
            placed, shape = rasterio.Affine(across, 0, -across / 2, 0, down, -down / 2), ground.shape
        else:
            placed, shape = _layout(ground, crs)
        centres = transform(np.reshape(tuple(placed), (3, 3)), points_of(np.ones(shape, bool)) + 0.5)
        points = transform(np.linalg.inv(ground.to_map), reproject(centres, crs, ground.crs))
        covered = ndimage.map_coordinates(ground.usable, points.T[::-1], order=0, mode="grid-constant")
        return cls(ground, crs, placed, shape, covered.reshape(shape), points[covered])

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """West, east, south and north."""
        across, _, west, _, down, north = self.transform[:6]
        return west, west + across * self.shape[1], north + down * self.shape[0], north

    def _at(self, values: np.ndarray, points: np.ndarray) -> np.ndarray:
        return ndimage.map_coordinates(values, points.T[::-1], order=0, mode="nearest")

    def _laid_out(self, values: np.ndarray) -> np.ndarray:
        cells = np.full(self.shape, np.nan, np.float32)
        cells[self.covered] = values
        return cells

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Each cell takes the value of the pixel that it lies in."""
        return self._laid_out(self._at(values, self.points))

    def blended(self, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Bilinear, among the pixels of the same group as the one that a cell lies in."""
        own, (total, weights) = self._at(groups, self.points), np.zeros((2, len(self.points)))
        for step in np.ndindex(2, 2):
            corner = np.floor(self.points) + step
            weight = (1 - np.abs(self.points - corner)).prod(1) * (self._at(groups, corner) == own)
            total += np.where(weight > 0, weight * self._at(values, corner), 0)
            weights += weight
        return self._laid_out(total / weights)

    def write(self, path: Path, bands: dict[str, np.ndarray], unit: str, tags: dict[str, str]) -> None:
        """`bands` are by their descriptions."""
        layout = {"height": self.shape[0], "width": self.shape[1], "count": len(bands), "transform": self.transform}
        crs = self.crs and self.crs.to_wkt()
        # GDAL only logs a full disk, and would leave a file cut short.
        with rasterio.MemoryFile() as memory:
            with memory.open("GTiff", crs=crs, dtype="float32", nodata=math.nan, compress="deflate", **layout) as tiff:
                tiff.write(np.stack(list(bands.values())))
                tiff.descriptions, tiff.units = tuple(bands), (unit,) * len(bands)
                tiff.update_tags(units=unit, **tags)
            path.write_bytes(memory.read())


def _layout(ground: Ground, crs: CRS) -> tuple[rasterio.Affine, Shape]:
    """Cells that are about square on the ground, and as fine as the shorter side of a typical pixel."""
    rim = points_of(ground.usable & ~ndimage.binary_erosion(ground.usable))
    corners = ground.on_map(np.vstack([rim + step - 0.5 for step in np.ndindex(2, 2)]), crs)
    low, high = corners.min(0), corners.max(0)
    metres = np.linalg.norm(metres_per_unit(crs, (low + high) / 2), axis=0)
    typical = np.median(points_of(ground.usable), 0, keepdims=True)
    finest_m = np.linalg.norm(ground.jacobians(typical)[0], axis=0).min()
    most = max(_MOST_CELLS, _MOST_CELLS_A_PIXEL * ground.usable.size)
    side_m = max(finest_m, math.sqrt(((high - low) * metres).prod() / most))
    cell = np.array([float(f"{side_m / each:.2g}") for each in (metres if crs.is_geographic else metres[[0, 0]])])
    first, last = np.floor(low / cell), np.ceil(high / cell)
    width, height = (last - first).astype(int).tolist()
    return rasterio.Affine(cell[0], 0, first[0] * cell[0], 0, -cell[1], last[1] * cell[1]), (height, width)
