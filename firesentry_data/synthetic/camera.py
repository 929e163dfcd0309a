"""A drone over a simulated burn. It drifts, its thermal camera sets its own gain, and its wide camera sees smoke."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from firesentry_data.geometry.grid import Shape
from firesentry_data.synthetic.burn import Burn, blowing_to
from firesentry_data.synthetic.land import CELL_M, CELLS, MARGIN, PLOT
from firesentry_data.thermal.palettes import to_colour

THERMAL_FOCAL_MM, WIDE_FOCAL_MM = 40.0, 26.0  # 35 mm equivalents
_WIDE_OFF_AXIS = (0.012, -0.008)  # of the picture: the two cameras never point quite the same way
_NOISE_C = 0.15
_FROM_LAND = np.array([[1, 0, -MARGIN], [0, 1, -MARGIN], [0, 0, 1.0]])


class Waypoint(NamedTuple):
    """`x` and `y` are in cells. `yaw` is clockwise from map north, and a `pitch` of -90 is straight down."""

    time_s: float
    x: float = (CELLS - 1) / 2
    y: float = (CELLS - 1) / 2
    height_m: float = 190.0
    yaw: float = 0.0
    pitch: float = -90.0


@dataclass(frozen=True)
class Camera:
    burn: Burn
    shape: Shape = (512, 640)
    palette: str = "firesentry"
    route: Sequence[Waypoint] = (Waypoint(0),)
    drift_cells: float = 5.0

    def position(self, time_s: float) -> Waypoint:
        """Where the drone really is: on its route, and swaying."""
        route = np.array(self.route)
        planned = np.array([np.interp(time_s, route[:, 0], column) for column in route.T])
        phases = np.random.default_rng([self.burn.seed, 1]).uniform(0, 2 * math.pi, (2, 3))
        periods_s = np.array([[170, 230, 290], [23, 31, 37]])
        sway = (np.sin(2 * math.pi * time_s / periods_s + phases) * [[1], [0.15]]).sum(0) * self.drift_cells
        return Waypoint(time_s, *(planned[1:] + min(1, planned[3] / 100) * np.array([*sway[:2], 0, 0.15 * sway[2], 0])))

    def to_picture(self, time_s: float, wide: Shape | None = None) -> np.ndarray:
        """The homography from the plot's cells to the thermal camera's pixels, or to a `wide` picture's."""
        at, (height, width) = self.position(time_s), wide or self.shape
        yaw, pitch = math.radians(at.yaw), math.radians(at.pitch)
        # Axes run east, south and down.
        ahead = np.array([math.sin(yaw) * math.cos(pitch), -math.cos(yaw) * math.cos(pitch), -math.sin(pitch)])
        right = np.array([math.cos(yaw), math.sin(yaw), 0])
        from_drone = np.array([[1, 0, -at.x], [0, 1, -at.y], [0, 0, (at.height_m + 0.3) / CELL_M]])
        focal_px = (WIDE_FOCAL_MM if wide else THERMAL_FOCAL_MM) * math.hypot(height, width) / math.hypot(24, 36)
        x, y = (np.array([width, height]) * (0.5 + np.array(_WIDE_OFF_AXIS) * bool(wide)) - 0.5).tolist()
        lens = np.array([[focal_px, 0, x], [0, focal_px, y], [0, 0, 1]])
        return lens @ np.array([right, np.cross(ahead, right), ahead]) @ from_drone

    def view(self, plot: np.ndarray, time_s: float) -> np.ndarray:
        """A map of the plot as the thermal camera sees it, in float32."""
        return cv2.warpPerspective(plot.astype(np.float32), self.to_picture(time_s), self.shape[::-1])

    def temperature_c(self, time_s: float) -> np.ndarray:
        """What a radiometric camera would record."""
        land_c = self.burn.land.temperature_c.copy()
        land_c[PLOT] += self.burn.fire_c(time_s)
        seen_c = self._film(land_c, time_s, None)
        rng = np.random.default_rng([self.burn.seed, 2, round(abs(time_s) * 1000)])
        return seen_c + _NOISE_C * rng.standard_normal(self.shape, np.float32)

    def picture(self, time_s: float) -> np.ndarray:
        """False colour, uint8 (y, x, 3). Automatic gain spans the scene's range, and compresses its hot end."""
        seen_c = self.temperature_c(time_s)
        coldest, hottest = np.percentile(seen_c[::4, ::4], [0.5, 99.95])
        return to_colour(np.clip((seen_c - coldest) / (hottest - coldest), 0, 1) ** 0.55, self.palette)

    def visible(self, time_s: float, shape: Shape) -> np.ndarray:
        """The wide camera's picture, with burned ground, flames, and smoke downwind of them."""
        rgb, burn = self.burn.land.rgb.copy(), self.burn
        plot, flames = rgb[PLOT], burn.affected(time_s) & ~burn.affected(time_s - 5)
        plot[burn.affected(time_s)] //= 4
        plot[flames] = 255, 140, 30
        east, south = 30 * blowing_to(burn.wind_from_deg)
        blown = cv2.warpAffine(flames.astype(np.float32), np.array([[1, 0, east], [0, 1, south]]), flames.shape)
        smoke = np.clip(9 * cv2.blur(cv2.blur(blown, (35, 35)), (25, 25)), 0, 0.7)[..., None]
        plot[:] = plot * (1 - smoke) + 205 * smoke
        return self._film(rgb, time_s, shape)

    def _film(self, land: np.ndarray, time_s: float, wide: Shape | None) -> np.ndarray:
        homography = self.to_picture(time_s, wide) @ _FROM_LAND
        return cv2.warpPerspective(land, homography, (wide or self.shape)[::-1], borderMode=cv2.BORDER_REFLECT)

    def mask(self, plot: np.ndarray, time_s: float) -> np.ndarray:
        return self.view(plot, time_s) >= 0.5
