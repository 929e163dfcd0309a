"""The format "Segmentation mask 1.1": pictures in the colours of `labelmap.txt`."""

import io
from collections.abc import Callable, Collection
from functools import partial

import cv2
import numpy as np
from PIL import Image

from firesentry_data.geometry.grid import Shape as Size
from firesentry_data.review.formats.export import Export, Spool
from firesentry_data.review.shapes import Shape

LABEL_MAP = "labelmap.txt"
_LISTS, _PICTURES = "ImageSets/Segmentation/", "SegmentationClass/"
_BLACK = (0, 0, 0)
_MAX_LABELS = 1000

Colour = tuple[int, ...]


def _lines(content: bytes) -> list[str]:
    return [line.strip() for line in content.decode("utf-8-sig").splitlines() if line.strip()]


def _colours(content: bytes) -> dict[str, Colour]:
    rows = [line.rsplit(":", 3) for line in _lines(content) if not line.startswith("#")]
    if not 0 < len(rows) <= _MAX_LABELS or any(len(row) < 2 for row in rows):
        raise ValueError(f"{LABEL_MAP} must have 1 to {_MAX_LABELS} lines such as fire:250,50,83::")
    colours = {name: tuple(map(int, colour.split(","))) for name, colour, *_ in rows}
    if len(colours) < len(rows) or any(len(rgb) != 3 or min(rgb) < 0 or max(rgb) > 255 for rgb in colours.values()):
        raise ValueError(f"{LABEL_MAP} must give each label once, with three numbers from 0 to 255")
    return colours


def _size(name: str, content: bytes) -> Size:
    """The checksums are tested too, which decoding does not do."""
    try:
        with Image.open(io.BytesIO(content), formats=["PNG"]) as picture:
            picture.verify()
            return picture.height, picture.width
    except (OSError, SyntaxError, IndexError):
        raise ValueError(f"{name} is damaged") from None


def _pixels(content: bytes, colour: Colour, known: set[Colour], _: Size) -> np.ndarray:
    try:
        with Image.open(io.BytesIO(content), formats=["PNG"]) as picture:
            rgb = picture.convert("RGB")
    except (OSError, SyntaxError):
        raise ValueError("its picture is damaged") from None
    if not (found := rgb.getcolors(len(known))) or any(each not in known for _, each in found):
        raise ValueError(f"its picture has a colour that {LABEL_MAP} does not list")
    return cv2.inRange(np.asarray(rgb), np.array(colour), np.array(colour)) > 0


def read(files: Collection[str], content: Callable[[str], bytes], label: str) -> Export:
    """Only `label` is read. `files` are relative to the label map's folder. Raises ValueError."""
    spool, colours = Spool(), _colours(content(LABEL_MAP))
    spool.labels.update(colours)
    if (wanted := next((name for name in colours if name.casefold() == label.casefold()), None)) is None:
        return spool.export()
    if [*colours.values()].count(colours[wanted]) > 1 or colours[wanted] == _BLACK:
        raise ValueError(f"{wanted!r} has the colour of another label, or of the background")
    pngs = [name for name in sorted(files) if name.lower().endswith(".png")]
    pictures = {name[len(_PICTURES) : -len(".png")]: name for name in pngs if name.startswith(_PICTURES)}
    if pngs and not pictures:
        raise ValueError(f"it has no folder {_PICTURES}")

    # A frame without shapes is listed, and may have no picture.
    listed = dict.fromkeys(stem for name in sorted(files) if name.startswith(_LISTS) for stem in _lines(content(name)))
    known = {_BLACK, *colours.values()}
    for stem in listed | pictures:
        if stem in pictures:
            picture = content(pictures[stem])
            shape = Shape("mask", wanted, pixels=partial(_pixels, picture, colours[wanted], known))
            spool.add(f"{stem}.png", _size(pictures[stem], picture), [spool.keep([shape])])
        else:
            spool.add(f"{stem}.png", None, [])
    return spool.export()
