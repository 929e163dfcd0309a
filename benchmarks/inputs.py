"""Where a benchmark works, and the inputs that several of them share."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import firesentry_data as fs
from firesentry_data.store.videos import write_video
from firesentry_data.synthetic import files
from firesentry_data.synthetic.burn import Burn
from firesentry_data.synthetic.camera import Camera

START = datetime.fromisoformat("2025-03-01T14:00+08:00")

# The folders of real data. README.md says where each comes from.
RELEASE, MASK_PAIRS, FLAME3 = "firesentry", "mask-pairs", "flame3"


@dataclass(frozen=True)
class Folders:
    work: Path
    """Holds what is slow to make, and is kept from run to run."""
    scratch: Path
    """One benchmark's own, and empty when it starts: a command would skip the work that it found done."""
    data: Path | None


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def release_store(folders: Folders) -> Path:
    """The public release, unstabilised, as the forecasts' figures use it."""
    fs.ingest(folders.data / RELEASE, store := folders.work / "fs.zarr", stabilize=False)
    return store


def import_truth(store: Path, camera: Camera, frames: int) -> None:
    """Give region A, filmed at one frame a second, the true masks as layer `truth`."""
    files.write_true_masks(masks := store.with_name("masks"), camera, range(frames))
    fs.import_masks(store, masks, region="A", layer="truth")


def simulated_store(folder: Path, burn: Burn, frames: int) -> Path:
    """Region A with layer `truth`, from a video without telemetry."""
    camera, store = Camera(burn), folder / "burn.zarr"
    write_video(folder / "burn.mp4", map(camera.picture, range(frames)), 1)
    fs.ingest(folder / "burn.mp4", store)
    import_truth(store, camera, frames)
    return store
