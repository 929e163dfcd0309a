"""An export's files, whether it is still zipped, unpacked, or just one file. Nothing is ever unpacked to disk."""

import io
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from firesentry_data.review.formats.export import MAX_ITEM_BYTES
from firesentry_data.spec.documents import require_file
from firesentry_data.spec.limits import MAX_ARCHIVE_FILES

MAX_BYTES = 2**34
"""Of all that is read. It is read as a stream, and the frames' own pictures are not read at all."""
MAX_RATIO = 500
"""Of that to its archive, once it is over `MAX_ITEM_BYTES`. Deflate reaches 1,032 only on one byte repeated."""

Walk = Callable[[Path], Iterable[Path]]
"""Gives every file below a folder."""

_LEAVES = re.compile(r"^/.|^[A-Za-z]:|(^|/)\.\.(/|$)")
_LIST_ENTRY = b"PK\x01\x02"
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/)")


@dataclass
class Bundle:
    sizes: dict[str, int]
    """By each file's path within it."""
    _open: Callable[[str], IO[bytes]]
    _allowance: int = MAX_BYTES

    def open(self, name: str) -> IO[bytes]:
        self._allowance -= self.sizes[name]
        if self._allowance < 0:
            raise ValueError(f"its annotations are over {MAX_BYTES >> 30} GiB, or {MAX_RATIO} times their archive")
        return self._open(name)

    def read(self, name: str) -> bytes:
        if self.sizes[name] > MAX_ITEM_BYTES:
            raise ValueError(f"{name} is larger than {MAX_ITEM_BYTES >> 20} MiB")
        with self.open(name) as file:
            # With a length, zipfile inflates no more than that, whatever size the archive claims.
            return file.read(self.sizes[name] + 1)


class _ArchiveFile(io.FileIO):
    """zipfile takes in the whole list of members with one read, and ten times that in memory before it can be asked."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_ITEM_BYTES + 1:
            raise ValueError(f"its list of files is larger than {MAX_ITEM_BYTES >> 20} MiB")
        return super().read(size)


def _members(archive: ZipFile) -> dict[str, ZipInfo]:
    if len(archive.infolist()) > MAX_ARCHIVE_FILES:
        raise ValueError(f"it has more than {MAX_ARCHIVE_FILES:,} files")
    members: dict[str, ZipInfo] = {}
    for member in archive.infolist():
        name = member.filename.replace("\\", "/").removeprefix("./")  # some Windows programs write backslashes
        if _LEAVES.search(name) or stat.S_ISLNK(member.external_attr >> 16):
            raise ValueError(f"{name[:200]!r} is a link, or lies outside the archive")
        # zipfile unpacks bzip2 and LZMA in pieces of any size.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            raise ValueError("it has a password or an unusual compression; unpack it first")
        # The list has no checksum, and a picture that it lost would read as "no fire". Opening compares the names.
        archive.open(member).close()
        if _LIST_ENTRY in member.extra + member.comment:
            raise ValueError("its list of files is damaged")
        if not name.endswith("/") and not _HIDDEN.search(name) and members.setdefault(name, member) is not member:
            raise ValueError(f"it holds {name[:200]!r} twice")
    return members


@contextmanager
def opened(path: Path, walk: Walk) -> Iterator[Bundle]:
    """Raises InputError, BadZipFile or ValueError."""
    if path.is_dir():
        sizes = {each.relative_to(path).as_posix(): each.stat().st_size for each in walk(path)}
        yield Bundle(sizes, lambda name: (path / name).open("rb"))
        return
    require_file(path)
    if path.suffix.lower() != ".zip":
        yield Bundle({path.name: path.stat().st_size}, lambda _: path.open("rb"))
        return
    with _ArchiveFile(path) as file, ZipFile(file) as archive:
        members = _members(archive)
        allowance = min(MAX_BYTES, max(MAX_ITEM_BYTES, MAX_RATIO * path.stat().st_size))
        sizes = {name: member.file_size for name, member in members.items()}
        yield Bundle(sizes, lambda name: archive.open(members[name]), allowance)
