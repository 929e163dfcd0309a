"""Results that lie beside the store (models, forecasts, reports) appear whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from firesentry_data.spec.errors import InputError


def _beside(path: Path, suffix: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid4().hex[:8]}.{suffix}")


def foreign(path: Path, kind: str) -> InputError:
    """The refusal to replace what the same command did not make, which not even --overwrite lifts."""
    return InputError(f"{path} exists and is not {kind}, so it will not be replaced. Choose another --out.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` when the block ends without an error."""
    path = path.resolve()
    partial, old = _beside(path, "partial"), _beside(path, "old")
    partial.mkdir()
    try:
        yield partial
        if path.exists():
            path.rename(old)
        partial.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_file(path: Path, content: bytes) -> None:
    partial = _beside(path, "partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
