"""Picture files, measured by their headers first: a small file can unpack to more pixels than memory holds."""

import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from firesentry_data.spec import limits
from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError

BAD_HEADER = (SyntaxError, ValueError, LookupError, TypeError, OverflowError, OSError, struct.error)
_BIG_TIFF = 43

# Cameras' own EXIF is often a little faulty. This is set once, since pictures are read on many threads.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def _stated_size(file: BinaryIO) -> tuple[int, int] | None:
    """Width and height. `Image.open` would refuse some radiometric TIFFs."""
    for kind in (JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile, BmpImagePlugin.BmpImageFile):
        with suppress(*BAD_HEADER):
            file.seek(0)
            return kind(file).size
    with suppress(*BAD_HEADER):
        file.seek(0)
        header = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == _BIG_TIFF else header[:8])
        file.seek(tags.next)
        tags.load(file)
        return int(tags[TiffImagePlugin.IMAGEWIDTH]), int(tags[TiffImagePlugin.IMAGELENGTH])
    return None


def _unreadable(path: Path) -> InputError:
    return InputError(f"{path} is not a readable PNG, BMP, TIFF or JPEG picture.")


def read_bytes(path: Path) -> np.ndarray:
    """A picture file's bytes, if it is within the limits. Raises InputError."""
    require_file(path)
    limits.check_file_size(path, limits.MAX_PICTURE_BYTES, "Save each frame as a file of its own.")
    with path.open("rb") as file:
        try:
            size = _stated_size(file)
        except Image.DecompressionBombError:
            raise limits.LimitError(f"{path} has far too many pixels. The limit is as many as 8192×8192.") from None
        if size is None:
            raise _unreadable(path)
        limits.check_frame_size(path, *size)
        file.seek(0)
        return np.frombuffer(file.read(), np.uint8)


def decode(data: np.ndarray, flags: int, path: Path) -> np.ndarray:
    """What `read_bytes` gave, as OpenCV decodes it under `flags`. Raises InputError."""
    with suppress(cv2.error):
        if (picture := cv2.imdecode(data, flags)) is not None:
            return picture
    raise _unreadable(path)
