"""File names as people and cameras give them."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from firesentry_data.spec.store import CLIPS_SUFFIX, SHEETS_SUFFIX

MAX_DEPTH = 6
IMAGE_SUFFIXES = {".png", ".bmp", ".tif", ".tiff", ".jpg", ".jpeg"}
VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".avi"}


def natural_key(path: Path) -> list[str | int]:
    """Sorts `frame_2` before `frame_10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def last_number(path: Path) -> int | None:
    numbers = re.findall(r"\d+", path.stem)
    return int(numbers[-1]) if numbers else None


def children(folder: Path) -> list[Path]:
    """In natural order, without hidden entries such as the `._` twins that macOS leaves on a card."""
    visible = (
        path for path in folder.iterdir() if not path.name.startswith((".", "$RECYCLE")) and path.name != "__MACOSX"
    )
    return sorted(visible, key=natural_key)


def files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in children(folder) if path.suffix.lower() in suffixes and path.is_file()]


def below(folder: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    """Every file in a folder and its sub-folders, except what ingest itself wrote."""
    for path in children(folder):
        if path.is_file():
            yield path
        elif depth and path.is_dir() and path.suffix not in (CLIPS_SUFFIX, SHEETS_SUFFIX):
            with suppress(PermissionError):  # a card's root has folders that only the system may read
                yield from () if (path / ".zgroup").exists() else below(path, depth - 1)


def clock_in_name(path: Path) -> datetime | None:
    """The local time in a name like `DJI_20240423140407_0001_T`."""
    match = re.match(r"DJI_(20\d{12})_", path.name, re.IGNORECASE)
    try:
        return datetime.strptime(match[1], "%Y%m%d%H%M%S") if match else None
    except ValueError:
        return None
