"""A simulated burn as the files that come back from the field."""

import csv
from collections.abc import Iterable
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from firesentry_data.synthetic.burn import AIR_C, Burn
from firesentry_data.synthetic.camera import Camera


def write_video(path: Path, pictures: Iterable[np.ndarray], fps: int) -> None:
    """H.264 with a keyframe each second, as drones record."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, options={"preset": "veryfast", "crf": "18", "g": str(fps)})
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_true_masks(folder: Path, camera: Camera, times_s: Iterable[float]) -> None:
    """The active fire in the camera's pixels, numbered from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, time_s in enumerate(times_s):
        Image.fromarray(camera.mask(camera.burn.active(time_s), time_s)).save(folder / f"{index:05}.png")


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
            means = [AIR_C + 10 * burned, 35 - 15 * burned, burn.wind_speed_ms, burn.wind_from_deg, 12 + 900 * burned]
            readings = rng.normal(means, [0.1, 0.3, 0.3, 6, 2]).round(1)
            log.writerow([f"{start + timedelta(seconds=time_s):%Y-%m-%d %H:%M:%S}", *readings])
            time_s += int(rng.integers(3, 31))
