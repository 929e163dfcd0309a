"""`export`: its errors against the simulator's truth, its time and memory, and how much of the release gets a rate.

Each burn is filmed, ingested and placed by its telemetry, so the errors include those of stabilising and placing.
No setting was chosen on these seeds.
"""

from pathlib import Path

import numpy as np
from inputs import START, Folders, import_truth, release_store
from measure import command
from printing import header, row

import firesentry_data as fs
from firesentry_data.synthetic import land
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera, Waypoint
from firesentry_data.synthetic.card import write_take
from firesentry_data.synthetic.stores import write_store
from firesentry_data.synthetic.truth import export_errors

SECONDS, SEED = 120, 801
VIEWS = {
    "Straight down": Waypoint(0),
    "Turned 70°": Waypoint(0, yaw=70),
    "Oblique, pitch -50°": Waypoint(0, x=60, y=400, height_m=150, yaw=30, pitch=-50),
}
LENGTHS = (500, 10_000)


def accuracy(folder: Path) -> None:
    header("View", "Pixel, m", "Masks", "Rate error", "Arrival error, s", "Direction error", "Ground with a rate")
    for number, (name, hover) in enumerate(VIEWS.items()):
        camera, own = Camera(simulate(SEED + number, SECONDS), route=[hover]), folder / str(number)
        store = own / "burn.zarr"
        write_take(own / "card", 1, camera, (0, SECONDS), 1, START, None)
        place = fs.ingest(own / "card", store, clips=False).regions["A"].place
        import_truth(store, camera, SECONDS)
        fs.annotate(store)
        for layer in ("truth", "sam2"):
            fs.export(store, own / layer, layer=layer, pictures=False)
            errors = export_errors(own / layer, camera.burn, SECONDS - 1)
            row(
                name,
                "{:.2f}×{:.2f}".format(*place.pixel_size_m),
                layer,
                "{:.1%} ({:.0%})".format(*np.nanpercentile(errors.rate_share, [50, 90])),
                "{:.2f} ({:.1f})".format(*np.nanpercentile(errors.arrival_s, [50, 90])),
                "{:.1f}° ({:.0f}°)".format(*np.nanpercentile(errors.direction_deg, [50, 90])),
                f"{np.isfinite(errors.rate_share).mean():.0%}",
            )
    print("\nErrors are medians, with the 90th percentile in brackets.")


def cost(folder: Path) -> None:
    """On an oval fire, whose masks need no filming."""
    (y, x), rng = np.indices((256, 256)) - np.array([128, 60])[:, None, None], np.random.default_rng(SEED)
    reached = (np.hypot(x, y) - 0.65 * x + land.smooth_noise(rng, 30, 256)) / 60
    grey = (100 + 15 * land.smooth_noise(rng, 90, 256)).astype(np.uint8)
    (west, north), cell = land.CORNER_M, land.CELL_M
    place = {"crs": land.CRS, "grid_to_map": [[cell, 0, west], [0, -cell, north], [0, 0, 1]]}
    header("Frames", "Seconds", "Peak MB")
    for length in LENGTHS:
        frames = ((grey, reached <= frame / length) for frame in range(length))
        spent = command("export", write_store(folder / f"{length}.zarr", frames, place), "--out", folder / str(length))
        row(f"{length:,}", f"{spent.seconds:.1f}", f"{spent.peak_mb:.0f}")


def simulated(folders: Folders) -> None:
    accuracy(folders.scratch)
    cost(folders.scratch)


def release(folders: Folders) -> None:
    store = release_store(folders)
    header("Region", "Newly burned ground with a rate")
    for name in fs.info(store).regions:
        found = fs.export(store, folders.scratch / name, region=name, layer="release", pictures=False)
        row(name, "none" if found.rate_share is None else f"{found.rate_share:.0%}")
