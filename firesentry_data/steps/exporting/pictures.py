"""The map, the plot and the video of an export."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import shapely

from firesentry_data.align import clock
from firesentry_data.reports import plots
from firesentry_data.reports.growth_plot import growth_plot
from firesentry_data.reports.spread_map import Chart, Spread, spread_map
from firesentry_data.reports.spread_video import Overlay
from firesentry_data.reports.tables.export import area_text, on_the_clock
from firesentry_data.spec import export as names
from firesentry_data.spec.options import Progress
from firesentry_data.spec.store import UNLABELLED
from firesentry_data.spread.ground import metres_per_unit
from firesentry_data.spread.history import History
from firesentry_data.spread.rasters import Sheet
from firesentry_data.spread.timing import looks_every, round_interval
from firesentry_data.steps.exporting.files import weather
from firesentry_data.steps.exporting.sources import Source
from firesentry_data.store.videos import write_video

_MOST_ISOCHRONES = 10
_MOST_VIDEO_FRAMES, _VIDEO_S, _VIDEO_FPS = 480, 12, (2, 24)
_NO_NORTH = " Not georeferenced: the head's direction is from the top of the picture, and not from north as a wind's."


def _isochrones(history: History) -> list[int]:
    """Looks at round times, from just before the first fire to the last growth."""
    changes = history.seen.first_fire[history.seen.burned]
    if not len(changes):
        return []
    first = max(0, int(changes.min()) - 1)
    times_s = history.timing.times_s[first : changes.max() + 1]
    return (first + looks_every(times_s, round_interval(np.ptp(times_s), _MOST_ISOCHRONES))).tolist()


def _caption(source: Source) -> str:
    if "time" not in source.region.arrays:
        return f"{source.title}. Times are from the region's first frame."
    return f"{source.title}. Times are from {clock.from_stored(int(source.region['time'][0])):%Y-%m-%d %H:%M:%S} UTC."


def _draw_map(folder: Path, source: Source, history: History, sheet: Sheet, isochrones: list[int]) -> None:
    ground, arrival, times_s = history.ground, history.arrival, history.timing.times_s

    def placed(geometry: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(geometry, lambda points: ground.on_map(points, sheet.crs))

    grey = np.where(source.mask(0) != UNLABELLED, cv2.cvtColor(source.picture(0), cv2.COLOR_RGB2GRAY), np.nan)
    chart = Chart(
        sheet.extent,
        metres_per_unit(sheet.crs, np.reshape(sheet.extent, (2, 2)).mean(1)),
        ground.unit,
        sheet.crs,
        sheet.blended(grey, np.isfinite(grey)),
    )
    spread = Spread(
        {times_s[look]: placed(history.perimeter(look)) for look in isochrones},
        sheet.nearest(np.isnan(arrival.time_s) & (arrival.latest_s > times_s[0])) == 1,
        placed(shapely.MultiPoint([each.point for each in history.origins if each.kind == "ignition"])),
        sheet.nearest(history.rates.rate),
        sheet.nearest(history.rates.direction_deg),
    )
    figure = spread_map(chart, spread, _caption(source))
    (folder / names.MAP).write_bytes(plots.png(figure))
    (folder / names.MAP_SVG).write_bytes(plots.svg(figure))


def _video_frames(
    source: Source, history: History, looks: np.ndarray, isochrones: list[int], progress: Progress
) -> Iterator[np.ndarray]:
    region, ground = source.region, history.ground
    overlay = Overlay(ground.shape, region.attrs.get("camera_shape", ground.shape))
    earlier = {look: overlay.lines(history.perimeter(look)) for look in isochrones}
    foretold = source.foretold
    for done, index in enumerate(looks, 1):
        time = on_the_clock(source.elapsed_s[index]) + ("  forecast" if foretold[index] else "")
        passed = [line for each, lines in earlier.items() if each < index for line in lines]
        area = area_text(history.growth.area[index], ground.unit)
        yield overlay.frame(source.picture(index), overlay.lines(history.perimeter(index)), passed, time, area)
        progress(f"Region {region.name}: video", done, len(looks))


def draw(folder: Path, source: Source, history: History, sheet: Sheet, progress: Progress) -> None:
    growth, timing, isochrones = history.growth, history.timing, _isochrones(history)
    _draw_map(folder, source, history, sheet, isochrones)
    fire = growth.area, growth.perimeter, growth.head_rate, growth.head_direction_deg
    caption = _caption(source) + _NO_NORTH * (sheet.crs is None)
    plot = growth_plot(timing.times_s, timing.stretches, fire, weather(source), history.ground.unit, caption)
    (folder / names.GROWTH_PLOT).write_bytes(plots.png(plot))
    looks = np.unique(np.linspace(0, len(timing) - 1, _MOST_VIDEO_FRAMES).round().astype(int))
    fps = int(np.clip(len(looks) / _VIDEO_S, *_VIDEO_FPS))
    write_video(folder / names.VIDEO, _video_frames(source, history, looks, isochrones, progress), fps, crf="21")
