"""Between a region's grid and a picture of one of its frames, at any resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from firesentry_data.geometry import grid
from firesentry_data.spec.store import FIRE
from firesentry_data.store import layers
from firesentry_data.store.dataset import Region


@dataclass(frozen=True)
class View:
    region: Region
    frame: int
    size: grid.Shape
    to_camera: np.ndarray
    """The homography from the picture's pixel centres to the camera's."""

    @classmethod
    def of_camera(cls, region: Region, frame: int, size: grid.Shape) -> "View":
        """All that the camera saw, stretched to `size`."""
        return cls(region, frame, size, grid.scaling(size, region.attrs["camera_shape"]))

    @classmethod
    def of_grid(cls, region: Region, frame: int) -> "View":
        return cls(region, frame, region.grid_shape, np.linalg.inv(region["to_reference"][frame]))

    @property
    def is_camera(self) -> bool:
        return bool(np.abs(self.to_camera - grid.scaling(self.size, self.region.attrs["camera_shape"])).max() < 1e-8)

    @property
    def to_grid(self) -> np.ndarray:
        return self.region["to_reference"][self.frame] @ self.to_camera

    @property
    def _motion(self) -> np.ndarray:
        return self.to_grid @ grid.scaling(self.region.grid_shape, self.size)

    def stored(self, mask: np.ndarray) -> np.ndarray:
        """A boolean mask on the picture as a layer would store it."""
        shape, motion, seen = self.region.grid_shape, self._motion, self.region["in_view"][self.frame]
        fire = grid.warp_mask(grid.coverage(mask, shape), motion)
        return layers.to_stored(fire, seen if self.is_camera else seen & grid.in_view(motion, shape))

    def touched(self, mask: np.ndarray) -> np.ndarray:
        """The grid's pixels that any of a boolean mask's falls on."""
        return grid.warp(grid.coverage(mask, self.region.grid_shape), self._motion, cv2.INTER_LINEAR) > 0

    def _from_grid(self, image: np.ndarray, interpolation: int, border: int) -> np.ndarray:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(image, self.to_grid, self.size[::-1], flags=flags, borderMode=border)

    def mask(self, stored: np.ndarray) -> np.ndarray:
        """A layer's frame on the picture, as a boolean mask. What lies beyond the grid is not fire."""
        return self._from_grid((stored == FIRE).view(np.uint8), cv2.INTER_NEAREST, cv2.BORDER_CONSTANT).view(bool)

    def picture(self, rgb: np.ndarray) -> np.ndarray:
        """A picture on the grid, in this view. What lies beyond the grid is black."""
        covered = self.mask(np.full(rgb.shape[:2], FIRE))
        return self._from_grid(rgb, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE) * covered[..., None]


def onto_grid(region: Region, frame: int, mask: np.ndarray) -> np.ndarray:
    """A boolean mask of the camera's whole view, at any resolution, as a layer would store it."""
    return View.of_camera(region, frame, (mask.shape[0], mask.shape[1])).stored(mask)
