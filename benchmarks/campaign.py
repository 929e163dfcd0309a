"""The field data of a long simulated campaign: a card with one flight over each of five burns, and a weather log.

Filming every frame would take longer than ingesting it. So each fire is filmed at `STAGES` moments of its growth, each
held for one sway of the view, and a longer campaign repeats each sway's packets. All lengths show the same fires.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from inputs import START

from firesentry_data.geometry.grid import resize
from firesentry_data.store.outputs import new_folder
from firesentry_data.store.videos import write_video
from firesentry_data.synthetic.burn import simulate
from firesentry_data.synthetic.camera import Camera
from firesentry_data.synthetic.card import telemetry
from firesentry_data.synthetic.files import write_weather_log

REGIONS, STAGES, BURN_S = 5, 200, 240
SHAPE = (128, 160)
FILE_S, SWAY_S, SWAY_PX = 3600, 20, 1.0


def pictures(camera: Camera, stages: int) -> Iterator[np.ndarray]:
    for stage in range(stages):
        still = resize(camera.picture(stage * BURN_S / stages), SHAPE)
        for turn in np.arange(SWAY_S) * 2 * np.pi / SWAY_S:
            swayed = np.array([[1, 0, SWAY_PX * np.sin(turn)], [0, 1, SWAY_PX * np.cos(turn)]])
            yield cv2.warpAffine(still, swayed, SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)


def write_packets(path: Path, source: Path, numbers: np.ndarray) -> None:
    """Those packets of `source`, a second apart."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as given, av.open(str(path), "w") as output:
        packets = [(bytes(each), each.is_keyframe) for each in given.demux() if each.size]
        stream = output.add_stream_from_template(given.streams.video[0])
        for second, number in enumerate(numbers):
            packet = av.Packet(packets[number][0])
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1), packets[number][1]
            packet.pts, packet.dts, packet.duration = second, second, 1
            output.mux(packet)


def field_data(work: Path, frames: int) -> Path:
    """A folder with `card` and `weather.csv`, which is made unless it is there. The flights are an hour apart."""
    folder, duration_s = work / f"campaign-{frames}", frames // REGIONS
    if folder.exists():
        return folder
    stages, seconds = min(STAGES, duration_s // SWAY_S), np.arange(duration_s)
    numbers = seconds // SWAY_S * SWAY_S * stages // duration_s * SWAY_S + seconds % SWAY_S
    with new_folder(folder) as staged:
        for region in range(REGIONS):
            camera = Camera(simulate(900 + region, BURN_S), (2 * SHAPE[0], 2 * SHAPE[1]), drift_cells=0)
            write_video(sways := staged / "sways.mp4", pictures(camera, stages), 1, bf="0", g=str(SWAY_S), crf="20")
            start = START + timedelta(seconds=region * (duration_s + 3600))
            for first in range(0, duration_s, FILE_S):
                name = f"DJI_{start + timedelta(seconds=first):%Y%m%d%H%M%S}_{first // FILE_S + 1:04}_T.MP4"
                path, own = staged / "card" / "DCIM" / f"DJI_{region + 1:03}" / name, slice(first, first + FILE_S)
                write_packets(path, sways, numbers[own])
                path.with_suffix(".SRT").write_text(telemetry(camera, seconds[own].astype(float), 1, start))
        sways.unlink()
        whole_s = REGIONS * (duration_s + 3600)
        slowed = replace(camera.burn, arrival_s=camera.burn.arrival_s * whole_s / BURN_S)
        write_weather_log(staged / "weather.csv", slowed, START, whole_s)
    return folder
