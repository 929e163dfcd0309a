"""Results that lie beside the store (models, forecasts, reports) appear whole or not at all.

A result `NAME` is built in `.NAME.partial`, under the lock `.NAME.lock`. If it takes several moves to put in place, it
first becomes `.NAME.ready`. Whoever claims it next deletes the one and completes the other. Files must be closed
before the block that writes them ends, since Windows cannot move an open one.
"""

import ctypes
import logging
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from firesentry_data.spec.errors import InputError

log = logging.getLogger(__name__)

_STALE = ".stale"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2

_claims: set[tuple[int, int, Path]] = set()
"""By process and thread."""


def beside(store: Path, suffix: str) -> Path:
    """A folder that goes with a store: `burn.clips` for `burn.zarr`."""
    named = store if store.name not in ("", "..") else store.resolve()
    return named.with_name(named.name.removesuffix(".zarr") + suffix)


def relative_to(store: Path, path: Path) -> str:
    """How a store remembers a path, so that the two can move together. `store / result` finds it again."""
    path, store = path.resolve(), store.resolve()
    return Path(os.path.relpath(path, store) if path.drive == store.drive else path).as_posix()


def foreign(path: Path, kind: str) -> InputError:
    """The refusal to replace what the same command did not make, which not even --overwrite lifts."""
    return InputError(f"{path} exists and is not {kind}, so it will not be replaced. Choose another --out.")


def require_writable(folder: Path) -> None:
    """Raise InputError unless files can be made in `folder`, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.resolve().parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed. Choose another name.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is read-only. Make it writable, or work in another folder.")


def require_own_folder(path: Path, *, replaced: bool) -> None:
    """Raise InputError unless work that is built beside `path` can be moved into it, or can take its place."""
    if path.is_dir() and os.path.ismount(path.resolve()):
        raise InputError(f"{path} is a disk of its own, and work cannot be moved onto it. Name a folder inside it.")
    if replaced and path.is_dir() and path.samefile(os.curdir):
        raise InputError(f"{path} is the current folder, which would be replaced. Name a new folder inside it.")


@contextmanager
def naming(path: Path, scratch: Path | None = None) -> Iterator[None]:
    """Make an OSError name `path` where it names no file, as on a full disk, or only one in the folder `scratch`."""
    try:
        yield
    except OSError as error:
        file = error.filename2 or error.filename
        if not error.errno or (file and not (scratch and Path(str(file)).is_relative_to(scratch))):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def sole_writer(lock_file: Path, subject: Path) -> Iterator[None]:
    """Wait for the lock, saying so if that takes time. The lock ends with its process, however that ends."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        log.info("Waiting for another process that is writing %s", subject)
        lock.acquire()
    try:
        yield
    finally:
        # filelock does not accept a file that was deleted while it waited. Windows refuses to delete an open one.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


@contextmanager
def claim(path: Path) -> Iterator[Path]:
    """The sole right to make or replace a result. Yields its absolute path. Raises InputError if it cannot be written.

    Hold it from before looking at what is there until the result is written, so that a second copy of a command waits
    and then finds the work done. For several files in one folder, claim the chief one. Claims may be nested.
    """
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if (holder := (os.getpid(), threading.get_ident(), path)) in _claims:
        yield path
        return
    require_own_folder(path, replaced=True)
    for folder in (path.parent, path) if path.is_dir() else (path.parent,):
        require_writable(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    with sole_writer(_hidden(path, "lock"), path):
        try:
            _claims.add(holder)
            _settle(path)
            yield path
        finally:
            _claims.discard(holder)
            _settle(path)


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")


def _settle(path: Path) -> None:
    """Put in place what is ready, and delete what is not. This may be killed anywhere and run again."""
    ready, partial = _hidden(path, "ready"), _hidden(path, "partial")
    if ready.exists():
        for marker in list(ready.glob(f"{_STALE}/*")):
            path.with_name(marker.name).unlink(missing_ok=True)
            marker.unlink()
        for new in [each for each in ready.iterdir() if each.name != _STALE]:
            if (place := path.with_name(new.name)).is_dir() and new.is_dir():
                partial.mkdir(exist_ok=True)
                place.rename(partial / new.name)
            new.replace(place)
        shutil.rmtree(ready)
    if partial.exists():
        shutil.rmtree(partial)


@contextmanager
def _scratch(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield the absolute path, claimed, and an empty folder beside it that lasts for the block."""
    with claim(path) as target, naming(path, partial := _hidden(target, "partial")):
        try:
            partial.mkdir()
            yield target, partial
        finally:
            _settle(target)


@contextmanager
def new_files(chief: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder. When the block ends without an error, all in it moves to the folder that `chief` is in.

    The files that `stale` names are replaced or deleted, and any others stay.
    """
    with _scratch(chief) as (target, partial):
        yield partial
        for name in (name for name in stale if target.with_name(name).is_file() and not (partial / name).exists()):
            (partial / _STALE).mkdir(exist_ok=True)
            (partial / _STALE / name).touch()
        partial.rename(_hidden(target, "ready"))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` when the block ends without an error."""
    with _scratch(path) as (target, partial):
        (folder := partial / target.name).mkdir()
        yield folder
        if not _exchange(folder, target):
            partial.rename(_hidden(target, "ready"))


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, so that neither name is ever empty. False where the system cannot."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return rename is not None and rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE) == 0


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path of the same name, whose file takes the place of `path` if the block ends without an error."""
    with _scratch(path) as (target, partial):
        yield partial / target.name
        (partial / target.name).replace(target)


def write_file(path: Path, content: bytes) -> None:
    with new_file(path) as partial:
        partial.write_bytes(content)
