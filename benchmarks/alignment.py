"""How well `ingest` stabilises, places and undoes the palette: against the simulator's truth, and on real data."""

import cv2
import numpy as np
from inputs import FLAME3, RELEASE, START, Folders
from PIL import Image
from printing import header, row
from scipy.stats import spearmanr

import firesentry_data as fs
from firesentry_data.geometry.grid import resize, scaling, transform
from firesentry_data.store.dataset import open_store
from firesentry_data.synthetic import land
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera, Waypoint
from firesentry_data.synthetic.card import write_take

SECONDS = 200
FLIGHTS = {
    "Straight down": (41, Waypoint(0)),
    "Turned 70°": (42, Waypoint(0, yaw=70)),
    "Pitch -50°": (43, Waypoint(0, y=440, height_m=150, pitch=-50)),
}
POINTS = np.array([[x, y] for x in np.linspace(10, 245, 5) for y in np.linspace(10, 245, 5)])
JUMPS_AFTER = {"A": [604], "B": [178], "D": [39, 40], "E": [179, 359, 530, 710, 890, 1070, 1250]}


def off_px(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(transform(homography, points) - POINTS, axis=1)


def simulated(folders: Folders) -> None:
    header("View", "Drift, px", "Stabilised, median", "Worst frame", "Place, worst", "Visible pictures registered")
    for name, (seed, hover) in FLIGHTS.items():
        camera, card = Camera(simulate(seed, SECONDS), route=[hover]), folders.scratch / str(seed)
        write_take(card, 1, camera, (0, SECONDS), 1, START, (480, 854))
        fs.ingest(card, store := card.with_suffix(".zarr"))
        region, to_grid = open_store(store).region("A"), scaling(camera.shape, (256, 256))
        cells = transform(np.linalg.inv(to_grid @ camera.to_picture(region.attrs["reference_frame"])), POINTS)
        drift = [off_px(to_grid @ camera.to_picture(time), cells).mean() for time in range(SECONDS)]
        left = [off_px(each @ camera.to_picture(at), cells).mean() for at, each in enumerate(region["to_reference"])]
        place = off_px(np.linalg.inv(region.attrs["grid_to_map"]), land.to_map(cells)).max()
        figures = (f"{figure:.2f}" for figure in (np.median(drift), np.median(left), max(left), place))
        row(name, *figures, f"{region['visible_registered'].read().mean():.0%}")


def jumps(folders: Folders) -> None:
    """What is left of each of the release's known jumps, by phase correlation of the frames around it."""
    fs.ingest(folders.data / RELEASE, store := folders.scratch / "fs.zarr", regions=list(JUMPS_AFTER))
    header("Region", "After frame", "Shift left, px", "Marked as a break")
    for name, frames in JUMPS_AFTER.items():
        region = open_store(store).region(name)
        for frame in frames:
            pair = np.nan_to_num(region["heat"].take([frame, frame + 1])[:, 80:-30, 30:-30]).clip(0) ** 0.5
            shift, _ = cv2.phaseCorrelate(*pair, cv2.createHanningWindow(pair.shape[:0:-1], cv2.CV_32F))
            marked = region["run_index"][frame + 1] > region["run_index"][frame]
            row(name, frame, f"{np.hypot(*shift):.2f}", "yes" if marked else "no")


def heat(folders: Folders) -> None:
    """FLAME 3 has the same frames in a palette and in °C. Pixels that the palette clipped are left out."""
    header("Grid", "Each frame's rank correlation of `heat` with the true temperature")
    for size in (256, "native"):
        source, store = folders.data / FLAME3, folders.scratch / f"{size}.zarr"
        fs.ingest(source / "palette", store, size=size, stabilize=False, frame_interval=3)
        found = []
        for ours, path in zip(open_store(store).region("A")["heat"], sorted(source.glob("celsius/*")), strict=True):
            true, unclipped = (
                resize(np.float32(Image.open(path)), ours.shape),
                (ours > ours.min()) & (ours < ours.max()),
            )
            found.append(spearmanr(ours[unclipped], true[unclipped]).statistic)
        row(size, ", ".join(f"{each:.3f}" for each in found))
