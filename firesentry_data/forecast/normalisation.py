"""The scales of weather and land, from the training windows alone."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from firesentry_data.forecast import context
from firesentry_data.forecast.windows import Window, Windows
from firesentry_data.spec.forecast_options import Modality
from firesentry_data.spec.model import Normalisation, Scale
from firesentry_data.spec.store import EM_PREFIX


def _scale(values: np.ndarray) -> Scale | None:
    """None for a variable that is never known or never varies, from which nothing can be learned."""
    known = values[np.isfinite(values)].astype(np.float64)
    return Scale(mean=known.mean(), spread=known.std()) if len(known) and np.ptp(known) else None


def measure(training: Sequence[Window], without: Collection[Modality] = ()) -> Normalisation:
    series, maps = [np.empty((0, len(context.WEATHER)))], defaultdict(list)
    for each in Windows.of(training).series:
        region = each.region
        if Modality.EM not in without and any(name.startswith(EM_PREFIX) for name in region.arrays):
            observed = np.zeros(region.frames, bool)
            for frames in each.past():
                observed[frames] = True
            series.append(context.weather(region)[observed])
        for name, values in ({} if Modality.LV in without else context.land(region)).items():
            maps[name].append(values.ravel())
    *columns, wind_x, wind_y = np.concatenate(series).T
    speeds = np.hypot(wind_x, wind_y)
    weather = {name: _scale(column) for name, column in zip(context.WEATHER, columns, strict=False)}
    # A class keeps its 0 and 1: scaled by its spread, a rare one would drown the other inputs.
    land = {name: Scale(mean=0, spread=1) if "=" in name else _scale(np.concatenate(maps[name])) for name in maps}
    return Normalisation(
        weather={name: scale for name, scale in weather.items() if scale},
        wind_speed=float(np.sqrt(np.nanmean(speeds**2))) if (speeds > 0).any() else None,
        land={name: scale for name, scale in land.items() if scale},
    )
