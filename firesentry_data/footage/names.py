"""File names as people and cameras give them."""

import re
from collections.abc import Collection
from pathlib import Path

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".avi"}


def natural_key(path: Path) -> list[str | int]:
    """Sorts `frame_2` before `frame_10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def last_number(path: Path) -> int | None:
    numbers = re.findall(r"\d+", path.stem)
    return int(numbers[-1]) if numbers else None


def children(folder: Path) -> list[Path]:
    """In natural order, without hidden entries such as the `._` twins that macOS leaves on a card."""
    visible = (path for path in folder.iterdir() if not path.name.startswith(".") and path.name != "__MACOSX")
    return sorted(visible, key=natural_key)


def files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in children(folder) if path.suffix.lower() in suffixes and path.is_file()]
