"""Adding a flight's visible pictures to a region whose infrared frames are staged."""

from collections.abc import Iterator
from functools import partial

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


def _staged_level(writer: RegionWriter, position: int) -> np.ndarray:
    """A staged frame with its hot end compressed, so that the fire's edge counts for no more than a road's."""
    frame, arrays = writer.first_frame + position, writer.out.arrays
    heat = arrays["heat"][frame]
    level = heat if np.isfinite(heat).any() else np.where(arrays["in_view"][frame], arrays["ir"][frame].max(2), np.nan)
    return np.sqrt(level - np.nanmin(level, initial=np.inf))


def _aspect(writer: RegionWriter) -> float:
    height, width = writer.setup.optics.camera_shape
    return writer.setup.flight.aspect or width / height


def _placed(picture: LazyPicture, to_grid: np.ndarray | None, shape: grid.Shape) -> tuple[np.ndarray, bool]:
    return (grid.resize(picture(), shape), False) if to_grid is None else (project(picture(), to_grid, shape), True)


def _timed(writer: RegionWriter) -> Iterator[tuple[float, np.ndarray, bool]]:
    """The two cameras are fixed to each other, so one fit serves the flight, and each frame's own motion follows it."""
    frames, shape, times_s = writer.setup.flight.frames, writer.setup.optics.grid_shape, np.array(writer.times_s)
    on_station = np.flatnonzero([Flag.TRANSIT not in flags for flags in writer.flags])
    sound, rig = np.flatnonzero([not flags for flags in writer.flags]), None
    for position in np.unique([sound[round(share * (len(sound) - 1))] for share in _TRIED_AT if len(sound)]).tolist():
        for _, picture in frames.visible(times_s[position : position + 1]):
            fit = register(picture(), _staged_level(writer, position), _aspect(writer))
            rig = None if fit is None else np.linalg.inv(writer.motions[position]) @ fit
        if rig is not None:
            break

    def place(timed: tuple[float, LazyPicture]) -> tuple[float, np.ndarray, bool]:
        position = int(nearest(times_s, np.array(timed[0])))
        known = rig is not None and not writer.flags[position] & (Flag.UNREGISTERED | Flag.ZOOMED | Flag.TRANSIT)
        return timed[0] + writer.offset_s, *_placed(timed[1], writer.motions[position] @ rig if known else None, shape)

    return threaded_map(place, frames.visible(times_s[on_station]))


def _untimed(writer: RegionWriter) -> Iterator[tuple[float, np.ndarray, bool]]:
    """Stills of unknown time are each fitted to the frame that is as far through the footage as they are."""
    stills, shape = writer.setup.flight.untimed_visible, writer.setup.optics.grid_shape
    positions = np.linspace(0, len(writer.times_s) - 1, len(stills)).astype(int).tolist()

    def place(pair: tuple[LazyPicture, np.ndarray]) -> tuple[float, np.ndarray, bool]:
        rgb = pair[0]()
        return np.nan, *_placed(lambda: rgb, register(rgb, pair[1], _aspect(writer)), shape)

    pictures = (partial(read_picture, path) for path in stills)
    return threaded_map(place, zip(pictures, (_staged_level(writer, at) for at in positions), strict=True))


def add_visible(writer: RegionWriter, progress: Progress) -> None:
    stills, task, done = writer.setup.flight.untimed_visible, f"Region {writer.name}, visible", 0
    for done, (elapsed_s, rgb, registered) in enumerate(_untimed(writer) if stills else _timed(writer), 1):
        writer.out.append(visible=rgb, visible_elapsed=elapsed_s, visible_registered=registered)
        progress(task, done, max(len(stills or writer.times_s), done + 1))
    if done:
        progress(task, done, done)
