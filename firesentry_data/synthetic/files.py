"""What comes back from a simulated burn besides its footage: a weather log, maps, and the true masks."""

import csv
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from firesentry_data.synthetic import land
from firesentry_data.synthetic.burn import Burn
from firesentry_data.synthetic.camera import Camera


def write_true_masks(folder: Path, camera: Camera, times_s: Iterable[float]) -> None:
    """Burning plus burned ground in the camera's pixels, numbered from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, time_s in enumerate(times_s):
        Image.fromarray(camera.mask(camera.burn.affected(time_s), time_s)).save(folder / f"{index:05}.png")


def write_weather_log(path: Path, burn: Burn, start: datetime, duration_s: float) -> None:
    """A station downwind that logs in local time, every 3 to 30 s, from a minute before the footage starts."""
    rng = np.random.default_rng([burn.seed, 3])
    with path.open("w", newline="", encoding="utf-8") as file:
        log = csv.writer(file)
        log.writerow(
            ["Time", "Temperature (°C)", "Humidity (%)", "Wind speed (m/s)", "Wind direction (°)", "PM2.5 (µg/m³)"]
        )
        time_s = -60
        while time_s < duration_s:
            burned = float(burn.affected(time_s).mean())
            means = [
                land.AIR_C + 10 * burned,
                35 - 15 * burned,
                burn.wind_speed_ms,
                burn.wind_from_deg,
                12 + 900 * burned,
            ]
            readings = rng.normal(means, [0.1, 0.3, 0.3, 6, 2]).round(1)
            log.writerow([f"{start + timedelta(seconds=time_s):%Y-%m-%d %H:%M:%S}", *readings])
            time_s += int(rng.integers(3, 31))


def write_maps(folder: Path, burn: Burn) -> list[Path]:
    """GeoTIFFs of the land type, and of the canopy cover in percent."""
    import rasterio

    west, north = np.array(land.CORNER_M) + np.array([-1, 1]) * land.MARGIN * land.CELL_M
    cover = cv2.blur(burn.land.bushes * np.uint8(90), (5, 5))
    legend = {"flag_values": " ".join(map(str, land.COVERS)), "flag_meanings": " ".join(land.COVERS.values())}
    maps = {folder / "land_type.tif": (burn.land.cover, legend), folder / "canopy_cover.tif": (cover, {})}
    for path, (values, tags) in maps.items():
        placed = {"crs": land.CRS, "transform": rasterio.Affine(land.CELL_M, 0, west, 0, -land.CELL_M, north)}
        with rasterio.open(path, "w", "GTiff", *values.shape, 1, dtype="uint8", compress="deflate", **placed) as raster:
            raster.write(values, 1)
            raster.update_tags(1, **tags)
    return list(maps)
