"""`annotate` beside stock SAM2: speed, agreement, and memory against length. About 25 minutes on 2 cores.

    python benchmarks/annotate.py RELEASE_FOLDER

Each side is timed as a whole process, imports and model loading included. Both get the same six clicks, placed inside
the largest fire of the release's mask. The stretches are not the ones on which the qualities' settings were chosen.
"""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measure import command, measure

import firesentry_data as fs
from firesentry_data.metrics.counts import Counts, count
from firesentry_data.segment.weights import locate
from firesentry_data.spec.options import SAM2_MODEL
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.synthetic.clicks import clicks

STRETCHES = [("A", 100), ("B", 280), ("D", 110)]


def write_prompts(region: Region, frame: int, path: Path) -> Path:
    _, patches, statistics, _ = cv2.connectedComponentsWithStats(region.layer("release")[frame])
    points = clicks(patches == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax(), 6)
    prompt = {"region": region.name, "frame": frame, "points": points, "labels": [1] * len(points)}
    path.write_text(json.dumps({"prompts": [prompt]}))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("--frames", type=int, default=30, help="the length of each stretch")
    parser.add_argument("--memory-frames", type=int, nargs="*", default=[100, 1000])
    arguments = parser.parse_args()
    locate(SAM2_MODEL)

    with tempfile.TemporaryDirectory() as scratch:
        store, pictures, stock_masks, prompts = (Path(scratch, n) for n in ("s.zarr", "in.npy", "out.npy", "p.json"))
        fs.ingest(arguments.release, store, regions=[name for name, _ in STRETCHES], stabilize=False)

        print("| Stretch | Run | Seconds | Frames/s | Speed-up | IoU with stock | Peak MB |\n" + "|---" * 7 + "|")
        for name, first in STRETCHES:
            region, frames = open_store(store).region(name), range(first, first + arguments.frames)
            span = f"{frames.start}:{frames.stop}"
            np.save(pictures, region["ir"].take(frames))
            write_prompts(region, first, prompts)
            stock = measure(Path(__file__).with_name("stock_sam2.py"), pictures, prompts, stock_masks)
            runs = {"stock": (stock, np.load(stock_masks))}
            for quality in ("balanced", "fast"):
                options = ["--frames", span, "--prompts", prompts, "--quality", quality, "--layer", quality]
                cost = command("annotate", store, *options)
                runs[quality] = cost, open_store(store).region(name).layer(quality).take(frames)
            for run, (cost, masks) in runs.items():
                agreement = sum(map(count, masks, runs["stock"][1]), Counts()).iou
                speed = f"{cost.seconds:.1f} | {len(frames) / cost.seconds:.2f} | {stock.seconds / cost.seconds:.1f}×"
                print(f"| {name} {span} | {run} | {speed} | {agreement:.3f} | {cost.peak_mb:.0f} |", flush=True)

        print("\n| Frames | Seconds | Frames/s | Peak MB |\n" + "|---" * 4 + "|")
        write_prompts(open_store(store).region("A"), 100, prompts)
        for length in arguments.memory_frames:
            options = ["--frames", f"100:{100 + length}", "--prompts", prompts, "--layer", f"long{length}"]
            cost = command("annotate", store, *options)
            print(f"| {length} | {cost.seconds:.1f} | {length / cost.seconds:.2f} | {cost.peak_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main()
