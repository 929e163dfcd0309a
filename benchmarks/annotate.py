"""`annotate` beside stock SAM2: its speed, its accuracy, its confidence, and how well the two agree.

Each run is timed as a whole process. Stock SAM2 follows one object, and its start-up is left out of its rate by taking
off a run of one frame. No setting was chosen on these seeds or stretches, or on frames of region A from 600 on.
"""

import json
import shutil
from pathlib import Path

import numpy as np
from inputs import MASK_PAIRS, RELEASE, Folders, simulated_store
from measure import Cost, command, measure
from printing import header, row
from scipy.stats import spearmanr

import firesentry_data as fs
from firesentry_data.metrics.counts import Counts, count
from firesentry_data.segment.patches import numbered, spread_points
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.layers import labelled_frames
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.scenes import spot_fires

RUNS = {
    "fast": ["--quality", "fast"],
    "balanced": [],
    "reference": ["--quality", "reference"],
    "causal": ["--causal"],
    "threshold": ["--method", "threshold"],
}
CLIP, SHORT, SLOW = range(960), range(240), range(480, 492)
TUNED_BELOW = 600
STRETCHES = {"A": range(100, 130), "B": range(280, 310), "D": range(110, 140)}
MANUAL_EVERY_S = 49  # the annotators' masks of region A, of which the first shows the release's first frame


def write_clicks(region: Region, layer: str, frame: int, folder: Path) -> Path:
    """Six clicks inside the largest fire of a layer's mask."""
    points = spread_points(numbered(region.layer(layer)[frame] == 1) == 1, 6)
    prompt = {"region": region.name, "frame": frame, "points": points, "labels": [1] * len(points)}
    (path := folder / "clicks.json").write_text(json.dumps({"prompts": [prompt]}))
    return path


def run_stock(region: Region, frames: range, clicks: Path) -> tuple[Cost, np.ndarray]:
    """Stock SAM2's cost as a whole process, and its masks."""
    pictures, masks = clicks.with_name("pictures.npy"), clicks.with_name("stock.npy")
    np.save(pictures, region["ir"].take(frames))
    return measure(Path(__file__).with_name("stock_sam2.py"), pictures, clicks, masks), np.load(masks)


def begin_table(store: Path, layer: str) -> float:
    """Returns the seconds that stock SAM2 takes for a frame."""
    region = open_store(store).region("A")
    clicks = write_clicks(region, layer, SLOW[0], store.parent)
    many, one = (run_stock(region, frames, clicks)[0] for frames in (SLOW, SLOW[:1]))
    stock_s = (many.seconds - one.seconds) / (len(SLOW) - 1)
    print(f"\nStock SAM2: {stock_s:.2f} s a frame, and {many.peak_mb:,.0f} MB on {len(SLOW)} frames.")
    header("Footage", "Frames", "Run", "Seconds", "Speed-up", "Peak MB", "IoU (confidence's rank correlation)")
    return stock_s


def accuracy(region: Region, layer: str, truth: str, frames: range) -> str:
    """Pooled IoU, and in brackets the rank correlation between a frame's confidence and its own IoU."""
    scored = sorted(labelled_frames(region.layer(truth)) & labelled_frames(region.layer(layer)) & set(frames))
    counts = [count(region.layer(layer)[frame], region.layer(truth)[frame]) for frame in scored]
    ious = [1 if each.iou is None else each.iou for each in counts]
    tracks = spearmanr(region[f"confidence_{layer}"].read()[scored], ious).statistic
    return f"{sum(counts, Counts()).iou:.3f} ({tracks:.2f})"


def run(stock_s: float, title: str, store: Path, name: str, layer: str, frames: range, truth: str | None) -> None:
    span = f"{frames.start}:{frames.stop}"
    cost = command("annotate", store, "--region", name, "--frames", span, "--layer", layer, *RUNS[layer])
    parts = [frames, frames[:TUNED_BELOW], frames[TUNED_BELOW:]] if truth == "manual" else [frames]
    scores = ", ".join(accuracy(open_store(store).region(name), layer, truth, part) for part in parts) if truth else ""
    speed = f"{cost.seconds:.1f}", f"{stock_s * len(frames) / cost.seconds:.1f}×"
    row(title, len(frames), layer, *speed, f"{cost.peak_mb:,.0f}", scores)


def simulated(folders: Folders) -> None:
    clip = simulated_store(folders.scratch / "clip", simulate(101, len(CLIP)), len(CLIP))
    stock_s = begin_table(clip, "truth")
    for layer in RUNS:
        run(stock_s, "16 minutes", clip, "A", layer, SLOW if layer == "reference" else CLIP, "truth")
    for title, burn in {
        "4 minutes": simulate(102),
        "One spot fire": spot_fires(simulate(103), 1, 10),
        "Ten spot fires": spot_fires(simulate(103), 10, 10),
    }.items():
        store = simulated_store(folders.scratch / title, burn, len(SHORT))
        run(stock_s, title, store, "A", "balanced", SHORT, "truth")


def import_manual_masks(store: Path, folders: Folders) -> None:
    """As layer `manual` of region A, each on the frame nearest to it."""
    region = open_store(store).region("A")
    (renamed := folders.scratch / "manual").mkdir()
    for number, path in enumerate(sorted((folders.data / MASK_PAIRS / "A" / "manual").glob("*.png"))):
        if (frame := round(number * MANUAL_EVERY_S / region.interval_s)) < region.frames:
            shutil.copyfile(path, renamed / f"{frame:05}.png")
    fs.import_masks(store, renamed, region="A", layer="manual")


def release(folders: Folders) -> None:
    regions = fs.ingest(folders.data / RELEASE, store := folders.scratch / "fs.zarr").regions
    import_manual_masks(store, folders)
    theirs = fs.qa_report(store, pred="release", ref="manual", regions="A").overall
    print(f"\nAgainst {theirs.frames} manual masks of region A, the authors' SAM2 masks score {theirs.iou:.3f}.")
    stock_s = begin_table(store, "release")
    for layer in ("fast", "balanced", "threshold"):
        run(stock_s, "Region A: all, below 600, from 600", store, "A", layer, range(regions["A"].frames), "manual")
    for name in sorted(regions.keys() - {"A"}):
        run(stock_s, f"Region {name}", store, name, "balanced", range(regions[name].frames), None)


def agreement(folders: Folders) -> None:
    """Both sides get the same clicks. The slow quality runs on the first stretch only."""
    fs.ingest(folders.data / RELEASE, store := folders.scratch / "fs.zarr", regions=list(STRETCHES), stabilize=False)
    header("Stretch", "Run", "Seconds", "Speed-up", "IoU with stock", "Peak MB")
    for number, (name, frames) in enumerate(STRETCHES.items()):
        region, span = open_store(store).region(name), f"{frames.start}:{frames.stop}"
        clicks = write_clicks(region, "release", frames[0], folders.scratch)
        stock, theirs = run_stock(region, frames, clicks)
        row(f"{name} {span}", "stock", f"{stock.seconds:.1f}", "", "", f"{stock.peak_mb:,.0f}")
        for quality in ["fast", "balanced"] + ["reference"] * (number == 0):
            options = ["--frames", span, "--prompts", clicks, "--quality", quality, "--layer", quality]
            cost = command("annotate", store, "--no-accumulate", *options)
            ours = open_store(store).region(name).layer(quality).take(frames)
            iou = sum(map(count, ours, theirs), Counts()).iou
            speed = f"{cost.seconds:.1f}", f"{stock.seconds / cost.seconds:.1f}×"
            row(f"{name} {span}", quality, *speed, f"{iou:.3f}", f"{cost.peak_mb:,.0f}")
