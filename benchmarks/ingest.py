"""`ingest`, with default settings, beside FFmpeg's sampling and scaling alone.

The streams are 16 minutes of a simulated burn: 1280×1024, 30 FPS, H.264 at about 6 Mbit/s. To keep their making short,
one minute is encoded and its packets repeated. They are kept in the work folder, and with their clips need 16 GB.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from inputs import Folders, emptied
from measure import command, measure
from printing import header, row

from firesentry_data.footage import clips, video
from firesentry_data.store.outputs import new_file
from firesentry_data.store.videos import write_video
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera

FPS, MINUTES = 30, 16
PEER = """import sys, ffmpeg
sampled = ffmpeg.input(sys.argv[1]).filter("fps", 1).filter("scale", 256, 256, flags="area")
sampled.output(sys.argv[2], format="rawvideo", pix_fmt="rgb24").overwrite_output().run(quiet=True)"""


def minute() -> Iterator[np.ndarray]:
    """Time runs forward and then back, so that the minute ends where it began."""
    camera = Camera(simulate(seed=21))
    for frame in range(60 * FPS):
        yield cv2.resize(camera.picture(150 - abs(frame - 30 * FPS + 0.25) / FPS), (1280, 1024))


def stream(folder: Path, keyframe_every: int, minutes: int) -> Path:
    one, whole = folder / f"{keyframe_every}-minute.mp4", folder / f"{keyframe_every}-{minutes}.mp4"
    if not one.exists():
        with new_file(one) as partial:
            write_video(partial, minute(), FPS, b="6M", g=str(keyframe_every))
    if not whole.exists():
        index = video.read_index(one)
        with new_file(whole) as partial:
            clips.write([clips.Part(index, 60 * repeat, 0, 60 * FPS) for repeat in range(minutes)], partial)
    return whole


def beside_ffmpeg(folders: Folders) -> None:
    header("Keyframe every", "Minutes", "Mbit/s", "FFmpeg, s", "`ingest`, s", "Speed-up", "`ingest` peak MB")
    for keyframe_every, minutes in ((FPS, MINUTES), (250, MINUTES), (FPS, 10 * MINUTES)):
        path = stream(folders.work / "streams", keyframe_every, minutes)
        peer = measure("-c", PEER, path, folders.scratch / "frames.rgb") if minutes == MINUTES else None
        ours = command("ingest", path, folders.scratch / "s.zarr")
        emptied(folders.scratch)
        rate = path.stat().st_size * 8 / (minutes * 60e6)
        theirs, ratio = (f"{peer.seconds:.1f}", f"{peer.seconds / ours.seconds:.1f}×") if peer else ("not run", "")
        cells = f"{rate:.1f}", theirs, f"{ours.seconds:.1f}", ratio, f"{ours.peak_mb:.0f}"
        row(f"{keyframe_every} frames", minutes, *cells)
