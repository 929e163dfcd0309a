"""The steps' results as text, for a terminal or a page. Each module teaches `describe` its own results."""

from firesentry_data.reports.tables import (
    benchmark,
    evaluation,
    experiment,
    export,
    firediff,
    layers,
    qa,
    review,
    runs,
    store,
)
from firesentry_data.reports.tables.text import describe

__all__ = [
    "benchmark",
    "describe",
    "evaluation",
    "experiment",
    "export",
    "firediff",
    "layers",
    "qa",
    "review",
    "runs",
    "store",
]
