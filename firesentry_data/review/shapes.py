"""CVAT's shapes as the pixels that its own "Segmentation mask" export gives.

Coordinates are CVAT's: (0, 0) is the top-left corner of the top-left pixel.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from firesentry_data.geometry.grid import Shape as Size
from firesentry_data.review import rle
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import check_frame_size

MAX_COORDINATE, _MAX_PERIMETER = 2**16, 2**20
_MAX_PAINTED = 2**34
"""A frame's shapes times its pixels, which is what painting it costs."""


@dataclass(frozen=True)
class Shape:
    """As in CVAT's API."""

    type: str
    label: str
    points: Sequence[float] = ()
    z_order: int = 0
    rotation: float = 0.0
    """Degrees, clockwise about the centre."""
    group: int = 0
    outside: bool = False
    pixels: Callable[[Size], np.ndarray] | None = None
    """In place of `points`, for a shape that a file holds as a picture. Raises ValueError unless it is of that size."""

    def is_labelled(self, label: str) -> bool:
        return self.label.casefold() == label.casefold()


@dataclass
class Drawing:
    """All that is on one frame. `size` is None when the file does not give it."""

    name: str
    size: Size | None
    shapes: list[Shape] = field(default_factory=list)


def mask_points(mask: np.ndarray) -> list[float] | None:
    """The points of one lossless mask shape. An empty mask has none, because CVAT refuses it."""
    from cvat_sdk.masks import encode_mask

    return encode_mask(mask) if mask.any() else None


def _mask(shape: Shape, size: Size) -> np.ndarray:
    *runs, left, top, right, bottom = shape.points
    if not (0 <= left <= right < size[1] and 0 <= top <= bottom < size[0]) or any(
        each % 1 for each in shape.points[-4:]
    ):
        raise ValueError("its bounding box is not within the picture's pixels")
    canvas = np.zeros(size, bool)
    box = canvas[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
    box[:] = rle.unrolled(runs, box.size).reshape(box.shape)
    return canvas


def _filled(corners: np.ndarray, size: Size) -> np.ndarray:
    if len(corners) < 3:
        raise ValueError("it has fewer than three corners")
    if np.abs(corners - np.roll(corners, 1, axis=0)).sum() > _MAX_PERIMETER:
        raise ValueError("its outline is too long")
    return rle.fill_polygon(np.round(corners, 2).ravel().tolist(), size)


def _polygon(shape: Shape, size: Size) -> np.ndarray:
    return _filled(np.reshape(shape.points, (-1, 2)).astype(float), size)


def _rectangle(shape: Shape, size: Size) -> np.ndarray:
    left, top, right, bottom = np.round(shape.points, 2)
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
    centre, angle = corners.mean(0), np.radians(shape.rotation)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return _filled((corners - centre) @ turn + centre, size)


def _ellipse(shape: Shape, size: Size) -> np.ndarray:
    x, y, right, top = shape.points
    canvas, radii = np.zeros(size, np.uint8), (round(abs(right - x)), round(abs(y - top)))
    return cv2.ellipse(canvas, (round(x), round(y)), radii, shape.rotation, 0, 360, [1], -1).view(bool)


_FILLERS = {"mask": _mask, "polygon": _polygon, "rectangle": _rectangle, "ellipse": _ellipse}


def _cover(shape: Shape, size: Size, name: str) -> np.ndarray:
    place = f"{name}: the {shape.type[:60]} labelled {shape.label[:60]!r}"
    if shape.type not in _FILLERS:
        raise InputError(f"{place} covers no pixels. Remove it, or draw a mask, polygon, rectangle or ellipse.")
    try:
        numbers = np.abs([shape.rotation, *(shape.points[-4:] if shape.type == "mask" else shape.points)])
        if not (numbers <= MAX_COORDINATE).all():
            raise ValueError("it lies far outside the picture")
        return shape.pixels(size) if shape.pixels else _FILLERS[shape.type](shape, size)
    except ValueError as error:
        raise InputError(f"{place} cannot be converted: {error}.") from None


def paint(shapes: Sequence[Shape], size: Size, label: str, name: str) -> np.ndarray:
    """Where `label` is on top, as a boolean mask. Raises InputError, naming the frame `name` and the shape."""
    if min(size) < 1:
        raise InputError(f"{name} is {size[1]}×{size[0]}, so it has no pixels.")
    check_frame_size(name, size[1], size[0])
    if len(shapes) > (most := _MAX_PAINTED // (size[0] * size[1])):
        raise InputError(f"{name} has {len(shapes):,} shapes; the limit at its size is {most:,}. Join them into masks.")
    # The export turns rotated rectangles into polygons and merges groups, each of which moves them last in a tie.
    ordered = sorted(shapes, key=lambda shape: shape.type == "rectangle" and bool(shape.rotation))
    parts, groups = [(shape, [shape]) for shape in ordered if not shape.group], defaultdict(list)
    for shape in ordered:
        if shape.group:
            groups[shape.group].append(shape)
    for _, members in sorted(groups.items()):
        parts.append((max(members, key=lambda shape: int(_cover(shape, size, name).sum())), members))

    canvas = np.zeros(size, bool)
    for leader, members in sorted(parts, key=lambda part: part[0].z_order):
        for shape in members:
            np.copyto(canvas, leader.is_labelled(label), where=_cover(shape, size, name))
    return canvas
