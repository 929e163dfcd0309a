"""A fire's growth over time, beside the weather."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from firesentry_data.reports import plots
from firesentry_data.spec.qa import Unit

_WEATHER = {
    "temperature": "Air temperature (°C)",
    "humidity": "Relative humidity (%)",
    "wind_speed": "Wind speed (m/s)",
    "wind_direction": "Wind blows toward (°)",
    "pm25": "PM2.5 (µg/m³)",
    "co": "CO (mg/m³)",
}
"""The first four that were measured are shown."""
_MINUTES_FROM_S = 600
_FEW = 50  # frames, which then each get a dot


def _panel(axes: Axes, times: np.ndarray, starts: np.ndarray, values: np.ndarray, title: str, colour: str) -> None:
    """`starts` are the looks that follow a break. No line crosses one."""
    is_bearing = title.endswith("(°)")  # drawn as dots, since a line would cross the plot from 359° to 1°
    dot_size = 5 if len(times) <= _FEW else 2.5 * is_bearing
    gapped = (np.insert(each.astype(float), starts, np.nan) for each in (times, values))
    axes.plot(*gapped, color=colour, linestyle="" if is_bearing else "-", marker=".", markersize=dot_size)
    # As one artist, since a long recording may have thousands.
    gaps = [[(times[at - 1], 0), (times[at], 0), (times[at], 1), (times[at - 1], 1)] for at in starts]
    bands = PolyCollection(gaps, color="#d4d4d8", linewidth=0.8, zorder=0, transform=axes.get_xaxis_transform())
    axes.add_collection(bands, autolim=False)
    axes.set_title(title)
    if is_bearing:
        axes.set(ylim=(0, 360), yticks=range(0, 361, 90))


def growth_plot(
    times_s: np.ndarray,
    stretches: np.ndarray,
    fire: Sequence[np.ndarray],
    weather: Mapping[str, np.ndarray],
    unit: Unit,
    caption: str,
) -> Figure:
    """`fire` holds the area, the perimeter, and the head's rate and direction. The wind stands beside the last two."""
    titles = [f"Burned area ({unit}²)", f"Perimeter ({unit})", f"Head-fire rate ({unit}/s)", "Head moves toward (°)"]
    measured = [name for name in _WEATHER if name in weather and np.isfinite(weather[name]).sum() > 1][: len(titles)]
    in_minutes, starts = times_s[-1] >= _MINUTES_FROM_S, np.flatnonzero(np.diff(stretches)) + 1
    times = times_s / 60 if in_minutes else times_s
    with plots.figure(9.6 if measured else 6, 7.2) as figure:
        columns = figure.subplots(len(titles), 2 if measured else 1, sharex=True, squeeze=False).T
        for axes, title, values in zip(columns[0], titles, fire, strict=True):
            _panel(axes, times, starts, values, title, plots.COLOURS[1])
            axes.set_ylim(0, 360 if title.endswith("(°)") else 1.08 * np.nanmax(values, initial=0) or 1)
        for column in columns[1:]:
            for axes in column[: -len(measured)]:
                axes.set_visible(False)
            for axes, name in zip(column[-len(measured) :], measured, strict=True):
                values = (weather[name] + 180) % 360 if name == "wind_direction" else weather[name]
                _panel(axes, times, starts, values, _WEATHER[name], plots.COLOURS[0])
        for column in columns:
            column[-1].set_xlabel("minutes" if in_minutes else "seconds")
        breaks = " Grey marks a break or a gap." * bool(len(starts))
        figure.supxlabel(caption + breaks, x=0.01, ha="left", size=8, color=plots.FAINT, wrap=True)
    return figure
