"""How well `ingest` stabilises and places simulated flights, against their truth. About a minute.

python benchmarks/alignment.py
"""

import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np

import firesentry_data as fs
from firesentry_data.geometry.grid import scaling, transform
from firesentry_data.store.dataset import open_store
from firesentry_data.synthetic import land
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera, Waypoint
from firesentry_data.synthetic.card import write_take

SECONDS = 200
FLIGHTS = {
    "straight down": (41, Waypoint(0)),
    "turned 70°": (42, Waypoint(0, yaw=70)),
    "pitch -50°": (43, Waypoint(0, y=440, height_m=150, pitch=-50)),
}
POINTS = np.array([[x, y] for x in np.linspace(10, 245, 5) for y in np.linspace(10, 245, 5)])

print("| View | Drift px | Stabilised, median px | Worst frame px | Place, worst px | Visible |\n" + "|---" * 6 + "|")
for name, (seed, hover) in FLIGHTS.items():
    camera = Camera(simulate(seed, SECONDS), route=[hover])
    with tempfile.TemporaryDirectory() as scratch:
        card, store = Path(scratch, "card"), Path(scratch, "s.zarr")
        write_take(card, 1, camera, (0, SECONDS), 1, datetime.fromisoformat("2025-03-01T14:00+08:00"), (480, 854))
        fs.ingest(card, store)
        region, to_grid = open_store(store).region("A"), scaling(camera.shape, (256, 256))
        cells = transform(np.linalg.inv(to_grid @ camera.to_picture(region.attrs["reference_frame"])), POINTS)

        def off_px(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
            return np.linalg.norm(transform(homography, points) - POINTS, axis=1)

        drift = [off_px(to_grid @ camera.to_picture(time), cells).mean() for time in range(SECONDS)]
        left = [
            off_px(each @ camera.to_picture(time), cells).mean() for time, each in enumerate(region["to_reference"])
        ]
        place = off_px(np.linalg.inv(region.attrs["grid_to_map"]), land.to_map(cells)).max()
        figures = " | ".join(f"{figure:.2f}" for figure in (np.median(drift), np.median(left), max(left), place))
        print(f"| {name} | {figures} | {region['visible_registered'].read().mean():.0%} registered |")
