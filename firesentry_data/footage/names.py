"""File names as people and cameras give them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from firesentry_data.spec.limits import MAX_FOLDER_DEPTH, MAX_FOLDER_ENTRIES, LimitError
from firesentry_data.spec.store import CLIPS_SUFFIX, SHEETS_SUFFIX

IMAGE_SUFFIXES = {".png", ".bmp", ".tif", ".tiff", ".jpg", ".jpeg"}
VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".avi"}


_DIGITS = re.compile(r"\d+")


def _natural(name: str) -> tuple[str, str]:
    """Sorts `frame_2` before `frame_10`: each number is led by its length, so that text compares as numbers do."""
    return _DIGITS.sub(lambda run: f"\0{chr(len(digits := str(int(run[0]))))}{digits}", name.casefold()), name


def last_number(path: Path) -> int | None:
    numbers = _DIGITS.findall(path.stem)
    return int(numbers[-1]) if numbers else None


def _too_full(folder: Path) -> LimitError:
    return LimitError(f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} files. Name a folder inside it, or split it.")


def children(folder: Path) -> list[Path]:
    """In natural order, without hidden entries such as the `._` twins that macOS leaves. Raises LimitError."""
    with os.scandir(folder) as entries:
        found = [entry.name for entry in islice(entries, MAX_FOLDER_ENTRIES + 1)]
    if len(found) > MAX_FOLDER_ENTRIES:
        raise _too_full(folder)
    visible = (name for name in found if not name.startswith((".", "$RECYCLE")) and name != "__MACOSX")
    return [folder / name for name in sorted(visible, key=_natural)]


def files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in children(folder) if path.suffix.lower() in suffixes and path.is_file()]


def below(top: Path) -> Iterator[Path]:
    """Every file in a folder and its sub-folders, except stores and what lies beside them.

    Links are followed, but no folder is read twice, and none above `top`. Raises LimitError past the limits.
    """
    seen, count = {top.resolve(), *top.resolve().parents}, 0

    def walk(folder: Path, depth: int) -> Iterator[Path]:
        nonlocal count
        if depth > MAX_FOLDER_DEPTH:
            raise LimitError(f"{top} has folders more than {MAX_FOLDER_DEPTH} levels deep. Name a folder inside it.")
        paths = children(folder)
        if (count := count + len(paths)) > MAX_FOLDER_ENTRIES:
            raise _too_full(top)
        for path in paths:
            with suppress(PermissionError):  # a card's root has folders that only the system may read
                if path.is_file():
                    yield path
                elif path.is_dir() and not _is_output(path) and (place := path.resolve()) not in seen:
                    seen.add(place)
                    yield from walk(path, depth + 1)

    return walk(top, 0)


def _is_output(folder: Path) -> bool:
    return folder.suffix in (CLIPS_SUFFIX, SHEETS_SUFFIX) or (folder / ".zgroup").exists()


def clock_in_name(path: Path) -> datetime | None:
    """The local time in a name like `DJI_20240423140407_0001_T`."""
    match = re.match(r"DJI_(20\d{6})(\d{6})_", path.name, re.IGNORECASE)
    try:
        return datetime.fromisoformat(f"{match[1]}T{match[2]}") if match else None
    except ValueError:
        return None
