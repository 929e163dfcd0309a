"""Arrays kept on disk under a key, so that what SAM2 has worked out once is never worked out again."""

import errno
import io
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from firesentry_data.spec.errors import StoreError

Arrays = dict[str, np.ndarray]

_OS_ERRORS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_CANTOPEN: errno.EIO,
    sqlite3.SQLITE_READONLY: errno.EACCES,
}


class Memo:
    """Each entry belongs to a frame. A killed process loses at most the entry that it was writing."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, frame INTEGER, arrays BLOB)")
        database.execute("CREATE TEMP TABLE used (key TEXT PRIMARY KEY)")

    def get(self, key: str) -> Arrays | None:
        self._database.execute("INSERT OR IGNORE INTO used VALUES (?)", (key,))
        row = self._database.execute("SELECT arrays FROM memo WHERE key = ?", (key,)).fetchone()
        return row and dict(np.load(io.BytesIO(row[0])))

    def put(self, key: str, frame: int, arrays: Arrays) -> None:
        packed = io.BytesIO()
        np.savez_compressed(packed, allow_pickle=False, **arrays)
        self._database.execute("INSERT OR REPLACE INTO memo VALUES (?, ?, ?)", (key, frame, packed.getvalue()))

    def forget_unused(self, first: int, last: int) -> None:
        """Drop those entries of a range of frames that nothing has asked for since the memo was opened."""
        self._database.execute("DELETE FROM memo WHERE frame BETWEEN ? AND ? AND key NOT IN used", (first, last))


@contextmanager
def open_memo(path: Path) -> Iterator[Memo]:
    """Raises StoreError, or OSError when the disk is at fault, which must not make the caller drop its work."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            yield Memo(database)
    except sqlite3.DatabaseError as error:
        if code := _OS_ERRORS.get(error.sqlite_errorcode & 0xFF):
            raise OSError(code, os.strerror(code), str(path)) from None
        raise StoreError(f"{path}: {error}. The file only saves time, and is safe to delete.") from None
