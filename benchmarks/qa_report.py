"""`qa-report` on the dataset's pairs of SAM2 and manual masks, which pair in natural order."""

import json

from inputs import MASK_PAIRS, Folders
from measure import BenchmarkError, command, measure
from printing import header, row

import firesentry_data as fs

RUNS = 3
PEER = r"""
import json, re, sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import confusion_matrix

def masks(folder):
    for path in sorted(Path(folder).glob("*.png"), key=lambda path: [*map(int, re.findall(r"\d+", path.stem))]):
        yield (np.asarray(Image.open(path).convert("L")) > 0).view(np.uint8).ravel()

total = sum(confusion_matrix(true, ours, labels=[0, 1]) for ours, true in zip(masks(sys.argv[1]), masks(sys.argv[2])))
Path(sys.argv[3]).write_text(json.dumps(total.ravel().tolist()))
"""


def beside_scikit_learn(folders: Folders) -> None:
    """Each side is timed as a whole process, imports included, and the fastest of its runs counts."""
    pred, ref = (folders.data / MASK_PAIRS / "A" / side for side in ("sam2", "manual"))
    ours, counts = ["qa-report", "--pred", pred, "--ref", ref, "--pair-by", "order"], folders.scratch / "counts.json"
    everything = [*ours, "--pixel-size", 0.5, "--out", folders.scratch / "qa", "--overwrite"]
    jobs = {
        "Pillow and `confusion_matrix`": lambda: measure("-c", PEER, pred, ref, counts),
        "`qa-report --json`": lambda: command(*ours, "--json"),
        "`qa-report --pixel-size 0.5 --out qa`": lambda: command(*everything),
    }
    runs = [[job() for job in jobs.values()] for _ in range(RUNS)]
    found, theirs = fs.qa_report(pred=pred, ref=ref, pair_by="order").overall, json.loads(counts.read_text())
    if theirs != [found.tn, found.fp, found.fn, found.tp]:
        raise BenchmarkError(f"The counts differ from scikit-learn's, which are {theirs}.")
    best = [min(costs, key=lambda cost: cost.seconds) for costs in zip(*runs, strict=True)]
    print(f"\n{found.frames} pairs, with equal counts.")
    header("Run", "Seconds", "Peak MB", "Speed")
    for name, cost in zip(jobs, best, strict=True):
        row(name, f"{cost.seconds:.1f}", f"{cost.peak_mb:.0f}", f"{best[0].seconds / cost.seconds:.1f}×")


def omission(folders: Folders) -> None:
    """The paper's Table 4 prints the second figure under the name of the first."""
    header("Region", "Omission, by equation 8", "False-positive rate")
    for name in "ABC":
        pairs = folders.data / MASK_PAIRS / name
        found = fs.qa_report(pred=pairs / "sam2", ref=pairs / "manual", pair_by="order").overall
        row(name, f"{found.omission:.3f}", f"{found.fp / (found.fp + found.tn):.3f}")
