"""COCO's run lengths: down the columns of the whole picture, starting with background."""

import re
from collections.abc import Sequence

import numpy as np
from pycocotools import mask as coco

from firesentry_data.geometry.grid import Shape as Size


def encode(mask: np.ndarray) -> list[int]:
    flat = mask.ravel("F")
    return np.diff(np.flatnonzero(np.diff(flat, prepend=False)), prepend=0, append=flat.size).tolist()


def unrolled(runs: Sequence[float], pixels: int) -> np.ndarray:
    """The boolean pixels, of which there must be that many. Raises ValueError, where pycocotools would not check."""
    lengths = np.array(runs, float)
    if not ((lengths >= 0) & (lengths <= pixels) & (lengths == np.floor(lengths))).all() or lengths.sum() != pixels:
        raise ValueError("its runs do not fill it")
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths.astype(int))


def decode(counts: Sequence[float] | str, size: Size) -> np.ndarray:
    """From a list, or from COCO's compressed text. Raises ValueError."""
    return unrolled(_expand(counts) if isinstance(counts, str) else counts, size[0] * size[1]).reshape(size, order="F")


def _expand(text: str) -> list[int]:
    """Each character holds five bits and a flag for more. From the fourth on, a run is relative to the last but one."""
    if not re.fullmatch("[0-o]*[0-O]", text):
        raise ValueError("its compressed runs are damaged")
    runs: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - ord("0")
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32 or shift > 60:
            runs.append(value - (1 << shift if code & 16 else 0) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def fill_polygon(points: list[float], size: Size) -> np.ndarray:
    """With pycocotools, as CVAT does. Pillow's polygons come out 5% larger, and OpenCV's 7%."""
    return decode(coco.frPyObjects([points], *size)[0]["counts"].decode(), size)
