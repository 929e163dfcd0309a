"""Stores written straight from masks, with no footage to film and ingest."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from firesentry_data.spec.options import Meaning
from firesentry_data.spec.store import LAYER_PREFIX
from firesentry_data.store import layers, metadata, outputs, provenance
from firesentry_data.store.groups import GroupWriter

LAYER, STEP = "truth", "simulate"
"""Such a store's one layer, and what its provenance names as its maker."""


def finish_region(
    out: GroupWriter, attrs: dict[str, Any], meaning: Meaning, job: provenance.Record, **series: np.ndarray
) -> None:
    """Complete a region that has its pictures and `LAYER`: a fixed camera, with frames 1 s apart but for `series`."""
    numbers = np.arange(out.arrays["ir"].length)
    usual = dict.fromkeys(("elapsed", "source_time", "camera_frame"), numbers)
    usual |= dict.fromkeys(("clip_index", "run_index", "source_index", "flags"), 0 * numbers)
    usual |= {"clock_known": numbers >= 0, "to_reference": np.broadcast_to(np.eye(3), (len(numbers), 3, 3))}
    out.extend(**usual | series)
    out.arrays[LAYER_PREFIX + LAYER].attrs |= layers.layer_attrs(meaning, [job])
    out.close()
    metadata.write_group(out.folder, {"stabilized": True} | attrs)


def write_store(
    path: Path,
    frames: Iterable[tuple[np.ndarray, np.ndarray]],
    attrs: dict[str, Any],
    meaning: Meaning = "affected",
    causal: bool = False,
    **series: np.ndarray,
) -> Path:
    """Region A, from each frame's grey picture and mask."""
    with outputs.new_folder(path) as staged:
        out = GroupWriter(staged / "A", provenance.as_attrs([provenance.record(STEP, {})]))
        for grey, mask in frames:
            seen = {"ir": np.dstack([grey] * 3), "heat": grey / np.float32(255), "in_view": np.ones(grey.shape, bool)}
            out.append(**seen, **{LAYER_PREFIX + LAYER: mask})
        job = provenance.record(STEP, {}, frames=[[0, out.arrays["ir"].length]], causal=causal)
        finish_region(out, {"palette": "white-hot"} | attrs, meaning, job, **series)
        metadata.write_root(staged, "dataset", {})
    return path
