"""A fire's perimeter, and those before it, drawn over infrared frames."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from PIL import Image, ImageDraw

from firesentry_data.geometry import grid
from firesentry_data.reports.fonts import font_for
from firesentry_data.reports.overlays import FAINT, INK, OUTLINE, PAPER

_SIDE_PX, _BAR_PX = 720, 36
_FRACTION_BITS = 4


class Overlay:
    def __init__(self, grid_shape: grid.Shape, camera_shape: Sequence[int]) -> None:
        """Frames get the camera's proportions back, and the even sides that H.264 needs."""
        height, width = (2 * max(1, round(side / max(camera_shape) * _SIDE_PX / 2)) for side in camera_shape)
        self._size, self._scaling = (width, height), grid.scaling(grid_shape, (height, width))
        self._font = font_for("m²", 17)

    def lines(self, perimeter: shapely.MultiPolygon) -> list[np.ndarray]:
        """From the grid to what `frame` draws."""
        rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(perimeter)))
        return [(grid.transform(self._scaling, ring) * 2**_FRACTION_BITS).round().astype(np.int32) for ring in rings]

    def frame(
        self, rgb: np.ndarray, now: list[np.ndarray], passed: list[np.ndarray], time: str, area: str
    ) -> np.ndarray:
        picture = cv2.resize(rgb, self._size, interpolation=cv2.INTER_LINEAR)
        # A dark edge keeps the line in sight on white-hot flames.
        for lines, colour, width in ((passed, FAINT, 1), (now, PAPER, 3), (now, OUTLINE, 1)):
            cv2.polylines(picture, lines, True, colour, width, cv2.LINE_AA, _FRACTION_BITS)
        bar = Image.new("RGB", (self._size[0], _BAR_PX), PAPER)
        draw = ImageDraw.Draw(bar)
        draw.text((10, _BAR_PX / 2), time, INK, self._font, anchor="lm")
        draw.text((bar.width - 10, _BAR_PX / 2), f"burned {area}", INK, self._font, anchor="rm")
        return np.vstack([picture, np.asarray(bar)])
