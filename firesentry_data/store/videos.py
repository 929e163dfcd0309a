"""Writing pictures as a video."""

from collections.abc import Iterable
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np


def write_video(
    path: Path, pictures: Iterable[np.ndarray], fps: int, created: datetime | None = None, **options: str
) -> None:
    """H.264 with a keyframe each second, as drones record, unless `options` for x264 say otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.resolve()), "w") as container:
        if created:
            container.metadata["creation_time"] = f"{created.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        chosen = {"preset": "veryfast", "g": str(fps), "sc_threshold": "0"} | (options or {"crf": "18"})
        stream = container.add_stream("libx264", fps, options=chosen)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.cctx.height, stream.cctx.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
