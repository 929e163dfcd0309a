"""How large an input may be. Each limit lies above what users bring, and is checked before the costly work."""

from pathlib import Path
from zipfile import ZipFile

from firesentry_data.spec.errors import InputError

MAX_FRAME_PIXELS = 8192 * 8192
MAX_FRAME_SIDE = 16_384

MAX_FOLDER_DEPTH = 32
MAX_FOLDER_ENTRIES = 1_000_000

MAX_ARCHIVE_BYTES = 2**30
"""Unpacked."""
MAX_ARCHIVE_FILES = 1_000_000

MAX_PICTURE_BYTES = 2**30
MAX_TABLE_BYTES = 2**28
MAX_TABLE_ROWS = 2**21
MAX_TABLE_COLUMNS = 2**12
MAX_TABLE_CELLS = 2**25
MAX_STATIONS = 256
MAX_MAP_BYTES = 2**30
"""For polygons, which are read whole. A raster may be of any size, since only the part in view is read."""
MAX_MAP_LAYERS = 256


class LimitError(InputError):
    """An input is sound, as far as is known, but too large."""


def check_frame_size(what: object, width: int, height: int) -> None:
    """Raise LimitError if the frames of `what`, such as a file, are too large to work on."""
    if width * height > MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE:
        raise LimitError(
            f"{what} is {width}×{height} pixels. The limit is as many as 8192×8192, and {MAX_FRAME_SIDE:,} on a side."
        )


def check_file_size(path: Path, limit_bytes: int, fix: str) -> None:
    """Raises LimitError, which ends with the sentence `fix`."""
    if path.stat().st_size > limit_bytes:
        raise LimitError(f"{path} is larger than {limit_bytes >> 20:,} MiB. {fix}")


def check_archive(path: Path, fix: str) -> None:
    """For a zip file that will be read whole. Raises LimitError, which ends with the sentence `fix`, or BadZipFile."""
    with ZipFile(path) as archive:
        sizes = [member.file_size for member in archive.infolist()]
    if len(sizes) > MAX_ARCHIVE_FILES or sum(sizes) > MAX_ARCHIVE_BYTES:
        raise LimitError(
            f"{path} unpacks to more than {MAX_ARCHIVE_BYTES >> 20:,} MiB or {MAX_ARCHIVE_FILES:,} files. {fix}"
        )
