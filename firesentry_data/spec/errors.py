"""Errors that a user can act on. Each message names the cause and, where there is one, the fix."""

import copyreg
import errno
from pathlib import Path
from typing import Any


class FireSentryError(Exception):
    """The root of every error that this package raises on purpose."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Crosses between processes whole, whatever a subclass's `__init__` takes."""
        return copyreg.__newobj__, (type(self), *self.args), self.__dict__  # type: ignore[attr-defined]


class InputError(FireSentryError):
    """A file, name or setting cannot be used."""


class OutputExistsError(FireSentryError):
    """The output holds other work, and overwriting was not asked for."""

    def __init__(
        self,
        output: str | Path,
        cause: str = "already exists, made from other inputs or settings",
        fix: str = "Choose another name, or pass --overwrite to replace it.",
    ) -> None:
        super().__init__(f"{output} {cause}. {fix}")


class StoreError(FireSentryError):
    """A store is missing, damaged, or of a kind that this version cannot read."""


class RemoteError(FireSentryError):
    """A store at a URL cannot be reached, or may not be read. Unlike StoreError, it says nothing against the store."""


class ModelError(FireSentryError):
    """A model cannot be found or loaded, or does not fit the data."""


class DiskFullError(FireSentryError):
    """One of several jobs ran out of room, and so would the others."""


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explained(error: BaseException) -> str:
    """An error's message for a user. The system's own are put as a sentence."""
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
        return cause + " Free some space and run this again. What was finished is kept." * is_disk_full(error)
    return str(error) or type(error).__name__
