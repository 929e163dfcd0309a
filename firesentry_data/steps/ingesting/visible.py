"""Adding a flight's visible pictures to a region whose infrared frames are staged."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from firesentry_data.align.visible import project, register
from firesentry_data.footage.flight import LazyPicture
from firesentry_data.footage.parallel import threaded_map
from firesentry_data.footage.sampling import nearest
from firesentry_data.footage.stills import read_picture
from firesentry_data.geometry import grid
from firesentry_data.spec.options import Progress
from firesentry_data.spec.store import Flag
from firesentry_data.steps.ingesting.regions import RegionWriter

# Early frames come first, when there is least smoke.
_TRIED_AT = (0.0, 0.02, 0.1, 0.3, 0.6, 1.0)


def _as_filmed(writer: RegionWriter, position: int) -> np.ndarray:
    """A staged frame moved back to where the camera saw it, with its hot end compressed so that the ground shows."""
    frame, arrays = writer.first_frame + position, writer.out.arrays
    heat = arrays["heat"][frame]
    level = heat if np.isfinite(heat).any() else np.where(arrays["in_view"][frame], arrays["ir"][frame].max(2), np.nan)
    level = np.sqrt(level - np.nanmin(level, initial=np.inf), dtype=np.float32)
    return grid.warp(level, np.linalg.inv(writer.motion(position)), cv2.INTER_LINEAR)


def _aspect(writer: RegionWriter) -> float:
    height, width = writer.setup.optics.camera_shape
    return writer.setup.flight.aspect or width / height


def _placed(picture: np.ndarray, to_grid: np.ndarray | None, shape: grid.Shape) -> tuple[np.ndarray, bool]:
    return (grid.resize(picture, shape), False) if to_grid is None else (project(picture, to_grid, shape), True)


def _timed(writer: RegionWriter) -> Iterator[tuple[float, np.ndarray, bool]]:
    """The two cameras are fixed to each other, so one fit serves the flight, and each frame's own motion follows it."""
    frames, shape, times_s = writer.setup.flight.frames, writer.setup.optics.grid_shape, np.array(writer.times_s)
    flags, rig = np.array(writer.flags), None
    on_station, sound = np.flatnonzero(flags & int(Flag.TRANSIT) == 0), np.flatnonzero(flags == 0)
    for position in np.unique([sound[round(share * (len(sound) - 1))] for share in _TRIED_AT if len(sound)]).tolist():
        for _, picture in frames.visible(times_s[position : position + 1]):
            rig = register(picture(), _as_filmed(writer, position), _aspect(writer))
        if rig is not None:
            break

    def place(timed: tuple[float, LazyPicture]) -> tuple[float, np.ndarray, bool]:
        position = int(nearest(times_s, np.array(timed[0])))
        known = rig is not None and not writer.flags[position] & (Flag.UNREGISTERED | Flag.ZOOMED | Flag.TRANSIT)
        return timed[0] + writer.offset_s, *_placed(timed[1](), writer.motion(position) @ rig if known else None, shape)

    return threaded_map(place, frames.visible(times_s[on_station]))


def _untimed(writer: RegionWriter) -> Iterator[tuple[float, np.ndarray, bool]]:
    """Stills of unknown time are fitted to the frame that is as far through the footage, or else to the first."""
    stills, shape = writer.setup.flight.untimed_visible, writer.setup.optics.grid_shape
    positions = np.linspace(0, len(writer.times_s) - 1, len(stills)).astype(int).tolist()

    first = 0, _as_filmed(writer, 0)
    # The search is most of the cost of a fit, and the first still's outcome usually saves it for the others.
    hint = register(read_picture(stills[0]), first[1], _aspect(writer))

    def place(still: tuple[Path, tuple[int, np.ndarray]]) -> tuple[float, np.ndarray, bool]:
        rgb = read_picture(still[0])
        fits = ((at, register(rgb, level, _aspect(writer), hint)) for at, level in (still[1], first))
        to_grid = next((writer.motion(at) @ fit for at, fit in fits if fit is not None), None)
        return np.nan, *_placed(rgb, to_grid, shape)

    return threaded_map(place, zip(stills, ((at, _as_filmed(writer, at)) for at in positions), strict=True))


def add_visible(writer: RegionWriter, progress: Progress) -> None:
    stills, task, done = writer.setup.flight.untimed_visible, f"Region {writer.name}, visible", 0
    for done, (elapsed_s, rgb, registered) in enumerate(_untimed(writer) if stills else _timed(writer), 1):
        writer.out.append(visible=rgb, visible_elapsed=elapsed_s, visible_registered=registered)
        progress(task, done, max(len(stills or writer.times_s), done + 1))
    if done:
        progress(task, done, done)
