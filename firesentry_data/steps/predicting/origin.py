"""Tying a forecast back to the frames that it was made from."""

from contextlib import suppress

from firesentry_data.forecast.windows import Window, window_at
from firesentry_data.spec.errors import InputError
from firesentry_data.store import provenance
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Store, open_any
from firesentry_data.store.locations import Location

STEP = "firediff predict"


def open_predicted(path: Location) -> Store:
    """Raises InputError or StoreError unless `predict` wrote it."""
    forecast = open_any(path)
    if [each["step"] for each in provenance.records(forecast.attrs)] != [STEP]:
        raise InputError(f"{path} is not a forecast that `firesentry-data firediff predict` wrote. Name one that is.")
    return forecast


def window_of(forecast: Store, store: Store) -> Window:
    """The forecast's frames in a store. Raises InputError or StoreError unless it was made from those very pictures."""
    with suppress(InputError):
        region, lead_s = store.region(forecast.attrs["region"]), forecast["lead"].read()
        window = window_at(region, forecast.attrs["at"], float(lead_s[0]), leads=len(lead_s))
        # Another burn may well have a region of the same name, length and frame rate.
        [job] = provenance.records(forecast.attrs)
        if digest(region["ir"].take(window.past).tobytes()) in job["settings"]["data"]:
            return window
    raise InputError(f"{forecast.path} was not forecast from the frames of {store.path}. Forecast again from those.")
