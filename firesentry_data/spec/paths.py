"""Paths as users write them."""

import re
from pathlib import Path


def split_reference(text: str, base: Path = Path()) -> tuple[str | None, Path, str | None]:
    """The three parts of `[NAME=]FILE[:PART]`, where FILE is relative to `base`. A file that exists is never split."""
    name = part = None
    if not (base / text).exists() and (match := re.fullmatch(r"(\w+)=(.+)", text)):
        name, text = match.groups()
    if not (base / text).exists() and (match := re.fullmatch(r"(.+\.\w+):([^:/\\]+)", text)):
        text, part = match.groups()
    return name, Path(text), part
