"""Asking the viewer's server as its page does, and reading the answers."""

import json
import time
from datetime import datetime
from urllib.parse import urlencode

import numpy as np
import urllib3
from matplotlib.path import Path as Polygon

from firesentry_data.forecast.forecaster import observe
from firesentry_data.forecast.windows import window_at
from firesentry_data.steps.predict import _identity
from firesentry_data.store import provenance
from firesentry_data.store.dataset import open_store
from firesentry_data.store.forecasts import write_forecast

START, SPAN_S, SIDE = datetime.fromisoformat("2025-03-01T14:00:00+08:00"), (190, 214), 96
INGEST = {"timezone": "+08:00", "size": SIDE}
CLICKED = 20


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, viewer):
        self.viewer = viewer

    def __call__(self, method, route, body=None, **query):
        address = f"{self.viewer.url}api/{route}?{urlencode({'region': 'A', **query})}"
        response = urllib3.request(method, address, json=body, retries=False, timeout=120)
        if response.status == 400:
            raise RefusedError(response.json()["detail"])
        assert response.status == 200, response.data
        return response.json() if "json" in response.headers["content-type"] else response

    def get(self, route, **query):
        return self("GET", route, **query)

    def finished_job(self):
        while (job := self.get("pulse")["job"])["state"] == "running":
            time.sleep(0.2)
        return job


def filled(path, shape=(SIDE, SIDE)):
    """The pixels inside an SVG path of straight lines, by the even-odd rule."""
    centres, inside = np.argwhere(np.ones(shape))[:, ::-1], np.zeros(shape, bool)
    for ring in path.split("Z")[:-1]:
        inside ^= Polygon(np.array(ring[1:].split(), float).reshape(-1, 2)).contains_points(centres).reshape(shape)
    return inside


def fire(store, layer, frame):
    return open_store(store).region("A").layer(layer)[frame] == 1


def saved_prompts(store, layer="sam2"):
    """Without their anchors."""
    saved = json.loads((store.with_suffix(".prompts") / f"{layer}.json").read_text())["prompts"]
    return [{key: value for key, value in each.items() if key != "anchor"} for each in saved]


def write_perfect_forecast(store, path, at=12, leads=5):
    """What happened next, with the record of its inputs that `predict` makes."""
    window = window_at(open_store(store).region("A"), at, 1, leads=leads)
    masks = window.region.layer("truth").take(window.future)
    job = provenance.record("firediff predict", {"data": _identity(observe(window, "truth"))})
    arrays = {"lead": np.arange(leads) + 1.0, "ir": window.region["ir"].take(window.future), "mask": masks}
    attrs = {"region": "A", "at": at, "layer": "truth", "members": 1, "meaning": "affected"}
    write_forecast(path, arrays | {"fire_probability": 0.7 * (masks == 1)}, attrs, job)
    return path
