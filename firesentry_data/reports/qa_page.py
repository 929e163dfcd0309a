"""The quality report as one self-contained HTML page."""

import math
from dataclasses import dataclass

import numpy as np

from firesentry_data.metrics.counts import SCORES, scores
from firesentry_data.reports import overlays, page, plots
from firesentry_data.reports.tables import qa as tables
from firesentry_data.reports.tables.text import between, number
from firesentry_data.spec.qa import QaReport

_MOST_MARKERS, _MOST_POINTS = 60, 1000
_GAP = 5
"""A step this many times the usual one breaks the line, so that it shows no scores where there are none."""


@dataclass(frozen=True)
class Timeline:
    """One region, with a row for each scored frame."""

    elapsed_s: np.ndarray | None
    cells: np.ndarray
    worst: dict[int, np.ndarray]
    """Overlays by row, in the order of the report's `worst_frames`."""

    @property
    def frames_per_point(self) -> int:
        """A long region's frames are pooled, since the plot has no room for each and the page would grow with them."""
        return math.ceil(len(self.cells) / _MOST_POINTS)


def _over_time(timeline: Timeline) -> bytes:
    timed, rows = timeline.elapsed_s is not None, np.arange(len(timeline.cells))
    row_times = rows.astype(float) if timeline.elapsed_s is None else timeline.elapsed_s / 60
    firsts = rows[:: timeline.frames_per_point]
    times, cells = row_times[firsts], np.add.reduceat(timeline.cells, firsts)
    steps, each = np.diff(times), dict(zip(SCORES, scores(cells).T, strict=True))
    gaps = 1 + np.flatnonzero(steps > _GAP * np.median(steps)) if len(steps) else np.array([], int)
    colours = {"iou": plots.COLOURS[6], "commission": plots.COLOURS[4], "omission": plots.COLOURS[5]}
    with plots.figure(height=2.6) as figure:
        axes = figure.subplots()
        for name, colour in colours.items():
            values = np.insert(each[name], gaps, np.nan)
            # A frame between two undefined ones has no line to lie on.
            alone = np.isnan(np.r_[np.nan, values[:-1]]) & np.isnan(np.r_[values[1:], np.nan])
            marked = alone | (len(times) <= _MOST_MARKERS)
            style = {"color": colour, "markersize": 4, "markevery": marked, "label": tables.TITLES[name]}
            axes.plot(np.insert(times, gaps, np.nan), values, ".-", **style)
        for place, row in enumerate(timeline.worst, 1):
            axes.axvline(row_times[row], color=plots.FAINT, linewidth=0.7, linestyle=":")
            axes.text(row_times[row], 1.01, str(place), transform=axes.get_xaxis_transform(), ha="center", va="bottom")
        axes.set(ylim=(-0.03, 1.03), xlabel="Minutes" if timed else "Mask, in natural order")
        axes.locator_params("x", integer=not timed)
        figure.legend(loc="outside upper right", ncols=3)
    return plots.svg(figure)


def qa_page(report: QaReport, timelines: dict[str, Timeline]) -> str:
    def headline(name: str) -> tuple[str, str, str]:
        interval = report.overall.intervals[name]
        remark = f"95% interval {between(interval, 2)}" if interval else ""
        return f"{tables.TITLES[name]}, pooled", number(getattr(report.overall, name), 3), remark

    return page.render(
        "qa_page.html",
        report=report,
        tables=tables,
        number=number,
        headlines=map(headline, ("miou", "iou", "commission", "omission")),
        plots={name: _over_time(timeline) for name, timeline in timelines.items()},
        timelines=timelines,
        legend=[
            (overlays.COMMISSION, "Commission: only in the scored masks"),
            (overlays.OMISSION, "Omission: only in the reference"),
            (overlays.AGREED, "In both"),
            (overlays.NOT_SCORED, "Unlabelled or out of view"),
        ],
    )
