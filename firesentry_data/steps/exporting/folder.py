"""The folder that `--out` names. Files that people add to it, such as a GIS project, are left alone."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from firesentry_data.spec.documents import read_document
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.export import FILES, SUMMARY, SpreadExport
from firesentry_data.store import outputs

_SIDECARS = (".aux.xml", ".ovr", "-wal", "-shm")  # a GIS would take an old file's for the new one's


def _summary(folder: Path) -> SpreadExport | None:
    try:
        return read_document(folder / SUMMARY, SpreadExport, "an export", json.loads)
    except InputError:
        return None


def finished_export(folder: Path, job: str) -> SpreadExport | None:
    """This job's summary, if all its files are there. Raises OutputExistsError when other work is in the way."""
    if (found := _summary(folder)) and found.job == job:
        is_whole = all((folder / name).exists() for name in found.files)
        return found.model_copy(update={"folder": folder}) if is_whole else None
    if taken := next((folder / name for name in (*FILES, SUMMARY) if (folder / name).exists()), None):
        raise OutputExistsError(taken)
    return None


@contextlib.contextmanager
def staging(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a folder whose files move into `folder` when the block ends. Without `overwrite`, only the missing ones."""
    stale = FILES.keys() & earlier.files if overwrite and (earlier := _summary(folder)) else set()
    sidecars = [name + ending for name in FILES for ending in _SIDECARS] if overwrite else []
    with outputs.new_files(folder / SUMMARY, [*stale, *sidecars]) as staged:
        yield staged
        for file in list(staged.iterdir()):
            if not overwrite and (folder / file.name).exists():
                file.unlink()
