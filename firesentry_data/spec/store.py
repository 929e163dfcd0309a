"""The store contract: every variable's dimensions, type and attributes. Writing, `verify` and the schema share it."""

import enum
import math
import re
from dataclasses import dataclass, field
from typing import Any

from firesentry_data.spec.errors import InputError
from firesentry_data.spec.sensors import QUANTITIES

FORMAT_KEY = "firesentry_format_version"
FORMAT_VERSION = 1
KIND_KEY = "firesentry_kind"

# Folders beside the store, named after it.
CLIPS_SUFFIX, SHEETS_SUFFIX, PROMPTS_SUFFIX = ".clips", ".contact-sheets", ".prompts"

# In place of a palette's name.
RADIOMETRIC, UNKNOWN_PALETTE = "radiometric", "unknown"

LAYER_PREFIX = "mask_"
CONFIDENCE_PREFIX = "confidence_"
NO_FIRE, FIRE, UNLABELLED = 0, 1, 255
SENSOR_PREFIX, EM_PREFIX, LV_PREFIX = "sensor_", "em_", "lv_"
KNOWN_KEY = "known_values"
"""On `em_` and `lv_` variables, how many values are not NaN, so that `info` need not read them."""


class Flag(enum.IntFlag):
    """Why a frame should not be trusted."""

    BLANK = 1
    FROZEN = 2
    UNREGISTERED = 4
    BLURRED = 8
    ZOOMED = 16
    TRANSIT = 32


@dataclass(frozen=True)
class Variable:
    """`dtype` is in Zarr's spelling. xarray shows `fill` as NaN, so it is never a value that real data takes."""

    dims: tuple[str, ...]
    dtype: str
    long_name: str
    attrs: dict[str, Any] = field(default_factory=dict)
    fill: int | float | None = None
    coordinate: bool = False
    required: bool = False


_TIME, _FRAMES, _LEADS = ("time",), ("time", "y", "x"), ("lead", "y", "x")
_READINGS = ("sensor_time",)
_MASK_FLAGS = {"flag_values": [NO_FIRE, FIRE], "flag_meanings": "no_fire fire"}
_CLOCK = {"units": "microseconds since 1970-01-01", "calendar": "proleptic_gregorian", "standard_name": "time"}

# A name that ends in "_" is a family: `mask_` stands for `mask_release`, `mask_sam2` and so on.
REGION_VARIABLES = {
    "elapsed": Variable(
        _TIME, "<f8", "capture time since the region's first frame", {"units": "s"}, coordinate=True, required=True
    ),
    "time": Variable(_TIME, "<i8", "capture time, UTC", _CLOCK, coordinate=True),
    "clip_index": Variable(_TIME, "<i4", "number of the clip", coordinate=True, required=True),
    "run_index": Variable(_TIME, "<i4", "rises at each break in the recording", coordinate=True, required=True),
    "clock_known": Variable(_TIME, "|b1", "false after a break of unknown length", required=True),
    "camera_frame": Variable(_TIME, "<i8", "number of the frame, counting through the sources", required=True),
    "source_index": Variable(_TIME, "<i4", "position of the frame's file in the region's sources", required=True),
    "source_time": Variable(_TIME, "<f8", "time of the frame within its file", {"units": "s"}, required=True),
    "ir": Variable((*_FRAMES, "band"), "|u1", "infrared picture in its recorded colours, RGB", required=True),
    "in_view": Variable(_FRAMES, "|b1", "whether the camera saw the pixel", required=True),
    "heat": Variable(_FRAMES, "<f4", "rises with temperature", fill=math.nan, required=True),
    "flags": Variable(
        _TIME,
        "<u2",
        "anomalies of the frame, 0 when good",
        {"flag_masks": [int(flag) for flag in Flag], "flag_meanings": " ".join(str(f.name).lower() for f in Flag)},
        required=True,
    ),
    "to_reference": Variable(
        ("time", "row", "col"), "<f8", "homography from the camera's pixel centres to the grid's", required=True
    ),
    LAYER_PREFIX: Variable(_FRAMES, "|u1", "fire mask", _MASK_FLAGS, fill=UNLABELLED),
    CONFIDENCE_PREFIX: Variable(_TIME, "<f4", "trust in the mask of the same name, 0 to 1", {"units": "1"}, math.nan),
    "visible": Variable(("visible_time", "y", "x", "band"), "|u1", "visible light, RGB"),
    "visible_elapsed": Variable(
        ("visible_time",), "<f8", "capture time, as `elapsed`", {"units": "s"}, fill=math.nan, coordinate=True
    ),
    "visible_registered": Variable(("visible_time",), "|b1", "whether the picture is on the grid, not merely resized"),
    EM_PREFIX: Variable(_TIME, "<f8", "the stations' latest readings, averaged", fill=math.nan),
    "sensor_time": Variable(_READINGS, "<i8", "the logger's time stamp, UTC", _CLOCK),
    "sensor_known_at": Variable(_READINGS, "<i8", "by when the reading must have been taken, UTC", _CLOCK),
    "sensor_station": Variable(_READINGS, "<i4", "position of the station in the region's stations"),
    "sensor_flags": Variable(
        _READINGS,
        "<u2",
        "which of the readings are impossible",
        {
            "flag_masks": [1 << bit for bit in range(len(QUANTITIES))],
            "flag_meanings": " ".join(f"impossible_{name}" for name in QUANTITIES),
        },
    ),
    SENSOR_PREFIX: Variable(_READINGS, "<f8", "reading as logged, in the store's units", fill=math.nan),
    LV_PREFIX: Variable(("y", "x"), "<f4", "land and vegetation", fill=math.nan),
}

FORECAST_VARIABLES = {
    "lead": Variable(("lead",), "<f8", "time after the last observed frame", {"units": "s"}, required=True),
    "ir": Variable((*_LEADS, "band"), "<f4", "infrared picture, ensemble mean, 0 to 255", required=True),
    "fire_probability": Variable(_LEADS, "<f4", "probability of fire", {"units": "1"}, fill=math.nan, required=True),
    "mask": Variable(_LEADS, "|u1", "fire mask", _MASK_FLAGS, fill=UNLABELLED, required=True),
    "ir_members": Variable(("member", *_LEADS, "band"), "|u1", "infrared picture of each member", required=True),
    "mask_members": Variable(
        ("member", *_LEADS), "|u1", "fire mask of each member", _MASK_FLAGS, fill=UNLABELLED, required=True
    ),
}


def variable(name: str, contract: dict[str, Variable]) -> Variable | None:
    """The contract's entry for a name, or for the family that it belongs to."""
    return contract.get(name) or contract.get(name.partition("_")[0] + "_")


def check_name(name: str, kind: str, taken: list[str]) -> None:
    """Raise InputError unless `name` can name a region or layer, and so a folder, on every file system."""
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name):
        raise InputError(
            f"{name!r} cannot name a {kind}. Use up to 64 letters, digits and '_', with spaces, '.' or '-' inside."
        )
    if kind == "region" and re.fullmatch(r"(?i)(con|prn|aux|nul|(com|lpt)\d)(\..*)?", name):
        raise InputError(f"{name!r} cannot name a region, because Windows reserves that name. Choose another.")
    for other in taken:
        if other != name and other.casefold() == name.casefold():
            raise InputError(f"The {kind} {name!r} differs from {other!r} only in case. Use that name, or a new one.")
