"""Where a store lies: in a folder, or at a URL that can only be read."""

import posixpath
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import PathLike
from firesentry_data.store import remote

# One slash will do, because `Path` makes one of the two. A password may hold slashes, which a port does not.
_URL = re.compile(
    r"(?P<scheme>[a-z][\w+.:-]+):/+(?P<login>[^/?]*@|[^/:]*:(?!\d+/)[^?]*@|)(?P<place>[^?]*)(?P<query>.*)", re.I | re.S
)


@dataclass(frozen=True)
class Url:
    """A file or folder in object storage or on the web. It prints without its secrets."""

    scheme: str
    place: str
    """The bucket or host, and the path."""
    login: str = field(default="", repr=False)
    query: str = field(default="", repr=False)
    """Sent with the request for each file, as a signed folder needs."""

    def __str__(self) -> str:
        return f"{self.scheme}://{self.place}"

    def __fspath__(self) -> str:
        """Whatever takes this for a local path is refused."""
        return str(local(self))

    def __truediv__(self, name: str) -> "Url":
        return replace(self, place=f"{self.place}/{name}")

    @property
    def name(self) -> str:
        return self.place.rpartition("/")[2]

    @property
    def parent(self) -> "Url":
        return replace(self, place=self.place.rpartition("/")[0])

    def absolute(self) -> "Url":
        return self

    def read_bytes(self) -> bytes:
        """Raises FileNotFoundError when the server says that there is no such file, and else RemoteError."""
        return remote.read(self)


Location = Path | Url


def locate(given: PathLike | Url) -> Location:
    """A store as a user names it. `str` of the result is safe to print and to keep."""
    if isinstance(given, Url):
        return given
    text = given.as_posix() if isinstance(given, Path) else given
    if not (url := _URL.fullmatch(text)):
        return Path(given)
    if url["scheme"].lower() == "file":
        from urllib.request import url2pathname

        return Path(url2pathname("/" + url["place"]))
    return Url(url["scheme"].lower(), url["place"].rstrip("/"), url["login"], url["query"])


def local(given: PathLike | Url, purpose: str = "") -> Path:
    """The path of something that is to be written. Raises InputError for a URL, starting with `purpose` if given."""
    if isinstance(found := locate(given), Url):
        refusal = f"{found} is a URL, which cannot be written to. Work on a local disk, and upload the result."
        raise InputError(f"{purpose} {refusal}".lstrip())
    return found


def follow(start: Location, kept: str) -> Location:
    """What a store at `start` remembers as `kept`: a URL, or a path relative to itself."""
    if isinstance(found := locate(kept), Url):
        return found
    if isinstance(start, Url):
        return replace(start, place=posixpath.normpath(f"{start.place}/{kept}"))
    return (start / found).resolve()


def read_if_there(file: Location) -> bytes | None:
    """For a file that need not exist. A bucket that may not be listed answers "forbidden" for one that does not."""
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError, remote.DeniedError):
        return None


def names_in(folder: Location) -> list[str]:
    """Sorted. Empty when there is no such folder, or its server gives no listings."""
    if isinstance(folder, Path):
        return sorted(each.name for each in folder.iterdir()) if folder.is_dir() else []
    names = {each.rstrip("/").rpartition("/")[2] for each in remote.listing(folder)}
    return sorted(map(unquote, names) if folder.scheme in remote.WEB else names)
