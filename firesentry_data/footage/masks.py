"""Reading fire masks from pictures and videos, however they were coloured."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from firesentry_data.footage import names, pictures, video
from firesentry_data.footage.decoding import Decoded, decode_all
from firesentry_data.spec.errors import InputError

LazyMask = Callable[[], np.ndarray]
"""Gives a boolean (y, x) mask, so that the work can be done on another thread."""

_NOISE_LEVEL = 8  # a lossy picture no brighter than this is empty; navy, the darkest usual label, has grey level 15


def _from_lossless(picture: np.ndarray) -> np.ndarray:
    if picture.ndim == 2:
        return picture > 0
    coloured = cv2.inRange(picture[..., :3], (0, 0, 0), (0, 0, 0)) == 0
    if picture.shape[2] < 4:
        return coloured
    opaque = picture[..., 3] > 0
    # Black paint on a transparent sheet is a mask too.
    return opaque & coloured if opaque.all() or (opaque & coloured).any() else opaque


def _from_lossy(grey: np.ndarray) -> np.ndarray:
    """Cut at half the label's grey level, taken as the median of the bright pixels because edges overshoot."""
    peak = int(grey.max())
    if peak <= _NOISE_LEVEL:
        return np.zeros(grey.shape, bool)
    bright = np.cumsum(cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()[peak // 2 :])
    return grey > (peak // 2 + int(np.searchsorted(bright, bright[-1] / 2))) // 2


def read_mask(path: Path) -> np.ndarray:
    """A boolean (y, x) mask: any colour but black, or for a JPEG, over half its label colour. Raises InputError."""
    data, lossy = pictures.read_bytes(path), False
    with suppress(*pictures.BAD_HEADER), Image.open(io.BytesIO(data.data), formats=["PNG", "JPEG", "TIFF"]) as image:
        lossy = image.format in ("JPEG", "MPO") or image.info.get("compression") == "jpeg"
        # Pillow reads the usual 8-bit PNG twice as fast as OpenCV, but has no 16-bit colour and no 64-bit TIFF.
        if image.format == "PNG" and image.tile[0].args in ("L", "RGB") and not image.has_transparency_data:
            image.verify()  # decoding does not test the checksums
            return _from_lossless(np.asarray(Image.open(io.BytesIO(data.data))))
    picture = pictures.decode(data, cv2.IMREAD_GRAYSCALE if lossy else cv2.IMREAD_UNCHANGED, path)
    if picture.dtype.kind == "f":
        picture = (picture > 0).astype(np.uint8)
    return _from_lossy(picture) if lossy else _from_lossless(picture)


def mask_files(folder: Path) -> list[Path]:
    """The pictures in a folder, in natural order. Raises InputError when there is none."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = names.files(folder, names.IMAGE_SUFFIXES)
    if not found:
        raise InputError(f"{folder} holds no masks (PNG, BMP, TIFF or JPEG).")
    return found


def fingerprint(paths: Iterable[Path]) -> str:
    """Of the files' names and all their bytes, since an edit to an uncompressed mask changes neither size nor start."""
    found = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            found.update(os.fsencode(path.name) + b"/")
            while chunk := file.read(2**20):
                found.update(chunk)
    return found.hexdigest()[:16]


def video_masks(path: Path) -> Iterator[tuple[int, LazyMask]]:
    """Each frame's number and mask."""
    lossless = video.probe(path).lossless

    def threshold(frame: Decoded) -> np.ndarray:
        return _from_lossless(frame.rgb()) if lossless else _from_lossy(frame.grey())

    return ((frame.number, partial(threshold, frame)) for frame in decode_all(path))


def numbered_files(folder: Path) -> dict[int, Path]:
    """A folder's masks by the last number in their names. Raises InputError."""
    found: dict[int, Path] = {}
    for path in mask_files(folder):
        frame = names.last_number(path)
        if frame is None:
            raise InputError(f"{path} has no frame number in its name. Name masks like 00042.png.")
        if found.setdefault(frame, path) != path:
            raise InputError(f"{found[frame]} and {path.name} are both numbered {frame}. Remove or rename one.")
    return dict(sorted(found.items()))


def pair_files(predictions: Path, references: Path, by_name: bool) -> tuple[list[Path], list[Path]]:
    """Match two folders' masks by name (whatever its case and extension) or in natural order. Raises InputError."""
    ours, theirs = mask_files(predictions), mask_files(references)
    if not by_name:
        if len(ours) != len(theirs):
            raise InputError(
                f"{predictions} has {len(ours)} masks and {references} has {len(theirs)}, so they do not pair in order."
            )
        return ours, theirs
    left, right = _by_stem(ours), _by_stem(theirs)
    if alone := [path for stem, path in (left | right).items() if stem not in left or stem not in right]:
        raise InputError(
            f"The names in {predictions} and {references} differ: {len(alone)} masks, such as {alone[0]}, have no "
            "partner.\nIf the folders show the same frames in the same order, pass --pair-by order."
        )
    return ours, [right[stem] for stem in left]


def _by_stem(paths: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if (other := found.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"{other} and {path.name} name the same frame. Remove one.")
    return found
