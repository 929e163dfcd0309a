"""Stations' readings as one series, and their values at each frame. Times are microseconds since 1970."""

from collections.abc import Sequence

import numpy as np

from firesentry_data.align.sensors.logs import Station
from firesentry_data.spec.sensors import QUANTITIES, QuantityName

Series = dict[str, np.ndarray]
"""The `sensor_` variables of the store, without that prefix."""

_SECOND, _MINUTE = 10**6, 60 * 10**6
_CALM_MS = 1e-9


def impossible(quantity: QuantityName, values: np.ndarray) -> np.ndarray:
    return (values < QUANTITIES[quantity].lowest) | (values > QUANTITIES[quantity].highest)


def known_at(stamps: np.ndarray) -> np.ndarray:
    """Rows that share a stamp were taken at some time during that minute or second, so they count from its end."""
    _, group, sizes = np.unique(stamps, return_inverse=True, return_counts=True)
    shared = sizes[group] > 1
    resolution = next((step for step in (_MINUTE, _SECOND) if not (stamps % step).any()), 0)
    return stamps + resolution * (shared | (shared.mean() > 0.5))


def as_series(station: Station, number: int) -> Series:
    stamps = station.stamps
    flags = np.zeros(len(stamps), np.uint16)
    for bit, quantity in enumerate(QUANTITIES):
        if quantity in station.readings:
            flags[impossible(quantity, station.readings[quantity])] |= 1 << bit
    fixed = {"time": stamps, "known_at": known_at(stamps), "station": np.full(len(stamps), number), "flags": flags}
    return fixed | {str(quantity): values for quantity, values in station.readings.items()}


def merged(parts: Sequence[Series]) -> Series:
    """In order of time, keeping the order of rows that share a stamp."""
    order = np.argsort(np.concatenate([part["time"] for part in parts]), kind="stable")
    return {
        name: np.concatenate([part.get(name, np.full(len(part["time"]), np.nan)) for part in parts])[order]
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def _latest(series: Series, quantity: QuantityName, frames: np.ndarray, max_age_s: float) -> np.ndarray:
    """(station, frame): each station's newest possible reading that is known by then, and not too old."""
    stations = np.unique(series["station"])
    found = np.full((len(stations), len(frames)), np.nan)
    values = series.get(quantity, np.full(len(series["time"]), np.nan))
    usable = np.isfinite(values) & ~impossible(quantity, values)
    for row, station in zip(found, stations, strict=True):
        own = np.flatnonzero(usable & (series["station"] == station))
        if len(own):
            own = own[np.argsort(series["known_at"][own], kind="stable")]
            newest = np.searchsorted(series["known_at"][own], frames, side="right") - 1
            fresh = (newest >= 0) & (frames - series["known_at"][own[newest]] <= max_age_s * _SECOND)
            row[fresh] = values[own[newest[fresh]]]
    return found


def _mean(values: np.ndarray) -> np.ndarray:
    counts = np.isfinite(values).sum(0)
    return np.where(counts, np.nansum(values, axis=0) / np.maximum(counts, 1), np.nan)


def mean_wind(speed: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vector mean over the first axis. Speeds alone are averaged plainly, and directions alone as unit vectors."""
    heading = np.exp(1j * np.radians(direction))
    vector = _mean(np.where(speed == 0, 0, speed * heading))
    whole = np.isfinite(speed * heading).any(0)
    pointing = np.where(whole, vector, _mean(np.where(speed == 0, np.nan, heading)))
    degrees = np.where(np.abs(pointing) > _CALM_MS, np.degrees(np.angle(pointing)).round(9) % 360, np.nan)
    return np.where(whole, np.abs(vector), _mean(speed)), degrees


def at_frames(series: Series, frames: np.ndarray, max_age_s: float) -> dict[QuantityName, np.ndarray]:
    """Each variable that the series has, at each frame's time, averaged over the stations."""
    wind: tuple[QuantityName, ...] = ("wind_speed", "wind_direction")
    others = (quantity for quantity in QUANTITIES if quantity in series and quantity not in wind)
    means = {quantity: _mean(_latest(series, quantity, frames, max_age_s)) for quantity in others}
    means |= zip(wind, mean_wind(*(_latest(series, quantity, frames, max_age_s) for quantity in wind)), strict=True)
    return {quantity: values for quantity, values in means.items() if quantity in series}
