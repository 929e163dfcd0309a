"""The frames that the page shows side by side: each model's last lead, in a few windows."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from firesentry_data.forecast.evaluation.cases import read_case
from firesentry_data.forecast.forecaster import Forecast
from firesentry_data.forecast.windows import evenly
from firesentry_data.reports.benchmark_frames import Example, Still
from firesentry_data.steps.evaluating.plan import Plan
from firesentry_data.store import outputs
from firesentry_data.store.layers import to_stored

_WINDOWS = 2


def pictured(plan: Plan) -> list[int]:
    """The windows' numbers. They are evenly spaced, and not chosen by how any model does."""
    return evenly(range(len(plan.windows)), _WINDOWS)


def save_pictures(path: Path, forecasts: Sequence[Forecast]) -> None:
    arrays = {f"mask{n}": each.mask[-1] for n, each in enumerate(forecasts) if each.mask is not None}
    arrays |= {f"ir{n}": each.ir[0, -1] for n, each in enumerate(forecasts) if each.ir is not None}
    with outputs.new_file(path) as partial:
        np.savez_compressed(partial, **arrays)


def examples(plan: Plan, paths: Mapping[str, Path]) -> list[Example]:
    """`paths` are by the models' labels."""
    saved, found = {label: dict(np.load(path)) for label, path in paths.items() if path.exists()}, []
    for n, number in enumerate(pictured(plan)):
        case = read_case(window := plan.windows[number], plan.layers)
        truth = Still(case.ir[-1], to_stored(case.fire[-1], case.labelled[-1]))
        stills = {label: Still(arrays.get(f"ir{n}"), arrays.get(f"mask{n}")) for label, arrays in saved.items()}
        found.append(Example(window.region.name, window.now, truth, stills))
    return found
