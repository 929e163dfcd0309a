"""One look for every plot. Without pyplot, so no window opens and the caller's matplotlib settings are untouched."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from firesentry_data.reports import fonts

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#27272a", "#999933")
FAINT = "#71717a"

_STYLE: dict[str, Any] = {
    "axes.edgecolor": "#a1a1aa",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.family": [*fonts.families(), "sans-serif"],
    "font.size": 9,
    "grid.color": "#ececef",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",  # the browser draws the letters, and has fonts for every script
    "svg.hashsalt": "firesentry",  # the same plot gives the same bytes
    "text.parse_math": False,  # a name with `$` in it stays a name
    "xtick.color": FAINT,
    "ytick.color": FAINT,
}


@contextmanager
def figure(width: float = 9.6, height: float = 3.2) -> Iterator[Figure]:
    """An empty figure, sized in inches. Draw on it inside the block; the default width fills a page."""
    with style.context(_STYLE, after_reset=True):
        yield Figure((width, height))


def _saved(plot: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # one for each letter, where the system has no font
        plot.savefig(buffer, **options)
    return buffer.getvalue()


def svg(plot: Figure) -> bytes:
    """For a page's `figure` macro."""
    return _saved(plot, format="svg", metadata={"Date": None})


def png(plot: Figure) -> bytes:
    return _saved(plot, format="png", dpi=150)
