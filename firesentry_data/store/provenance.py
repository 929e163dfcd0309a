"""How a variable was made. The same record tells a repeated command that its work is done."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firesentry_data.spec import __version__
from firesentry_data.store.chunks import digest

KEY = "provenance"
_SAMPLED_BYTES = 2**20

Record = dict[str, Any]


def fingerprint(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return digest(json.dumps(value, sort_keys=True).encode())


def files_fingerprint(paths: Iterable[Path]) -> str:
    """Tells sets of files apart by name, size and first MiB, so that a card can be copied or moved between runs."""

    def summary(path: Path) -> tuple[str, int, str]:
        with path.open("rb") as file:
            return path.name, path.stat().st_size, digest(file.read(_SAMPLED_BYTES))

    return fingerprint([summary(path) for path in paths])


def record(step: str, settings: dict[str, Any], **facts: Any) -> Record:
    """`settings` holds all that decides the result, and is hashed into `job`. `facts` are only noted."""
    return {"step": step, "version": __version__, "job": fingerprint([step, settings]), "settings": settings, **facts}


def as_attrs(records: list[Record]) -> dict[str, str]:
    """As JSON text, because CF attributes cannot nest."""
    return {KEY: json.dumps(records)}


def records(attrs: dict[str, Any]) -> list[Record]:
    return json.loads(attrs.get(KEY, "[]"))


def made_by(attrs: dict[str, Any], job: Record) -> bool:
    return any(each["job"] == job["job"] for each in records(attrs))
