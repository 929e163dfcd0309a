"""Requests through fsspec, and their failures as one line that holds no secret."""

import os
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from firesentry_data.spec.errors import InputError, RemoteError

if TYPE_CHECKING:
    from firesentry_data.store.locations import Url

T = TypeVar("T")

WEB, _S3 = ("http", "https"), ("s3", "s3a")
CONNECTIONS = 32
_CONNECT_S, _READ_S = 5, 15
_PAUSES_S = (0.25, 1.0, 4.0)
_CREDENTIALS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."


class DeniedError(RemoteError):
    """The server answered, and refused."""


@dataclass
class _Server:
    files: Any
    answered: bool = False


_servers: dict[tuple[object, ...], _Server] = {}
_connecting = threading.Lock()


def read(url: "Url", patient: bool = True) -> bytes:
    """Raises FileNotFoundError or RemoteError. A `patient` read tries again, if the server has answered before."""
    return _request(url, lambda files, address: files.cat_file(address), patient)


def listing(url: "Url") -> list[str]:
    try:
        return _request(url, lambda files, address: files.ls(address, detail=False), patient=True)
    except (FileNotFoundError, DeniedError):
        return []


def _request(url: "Url", send: Callable[[Any, str], T], patient: bool) -> T:
    settings = sorted((name, os.environ[name]) for name in os.environ if name.startswith("AWS_"))
    key = os.getpid(), url.scheme, url.login, url.place.partition("/")[0], *settings
    address, pauses = f"{url.scheme}://{url.login}{url.place}{url.query}", list(_PAUSES_S)
    with _connecting:
        server = _servers[key] = _servers.get(key) or _Server(_connect(url, address))
    while True:
        try:
            answer = send(server.files, address)
            server.answered = True
            return answer
        except Exception as error:  # Each protocol's library has errors of its own.
            failure = _explained(url, error)
            if type(error).__name__ == "NoCredentialsError" and not server.files.anon:
                server.files = _connect(url, address, anon=True)
            elif type(failure) is RemoteError and patient and server.answered and pauses:
                time.sleep(pauses.pop(0))
            else:
                if not server.answered:
                    _servers.pop(key, None)  # so that mended credentials are read
                raise failure from None


def _connect(url: "Url", address: str, **options: Any) -> Any:
    """A file system that gives up soon and never retries, whatever the user's fsspec settings leave open."""
    import fsspec

    if url.scheme in _S3 and (url.login or url.query):
        raise InputError(f"{url} cannot carry credentials or options. {_CREDENTIALS}")
    try:
        fsspec.get_filesystem_class(url.scheme)
    except ValueError:
        raise InputError(f"{url} is no kind of URL that can be read. Use s3://, https:// or a folder.") from None
    except ImportError as error:
        fix = "Install this package with its `cloud` extra." if url.scheme in (*_S3, *WEB) else f"{error}."
        raise InputError(f"Reading {url} needs a package that is not installed. {fix}") from None
    own = fsspec.config.conf.get(url.scheme, {})
    if url.scheme in _S3:
        client = {"max_pool_connections": CONNECTIONS, "retries": {"total_max_attempts": 1}}
        # With more concurrency than 1, s3fs asks for each file's size before it reads it.
        options |= {"config_kwargs": client | own.get("config_kwargs", {}), "max_concurrency": 1}
    elif url.scheme in WEB:
        from aiohttp import ClientTimeout

        client = {"timeout": ClientTimeout(sock_connect=_CONNECT_S, sock_read=_READ_S), "trust_env": True}
        options |= {"client_kwargs": client | own.get("client_kwargs", {})}
    try:
        files, _ = fsspec.url_to_fs(address, skip_instance_cache=True, use_listings_cache=False, **options)
    except Exception as error:
        raise _explained(url, error) from None
    if url.scheme in _S3:
        files.retries, files.connect_timeout, files.read_timeout = 1, _CONNECT_S, _READ_S
    return files


def _explained(url: "Url", error: Exception) -> Exception:
    if "NoSuchBucket" in str(error.__cause__):
        bucket = url.place.partition("/")[0]
        return RemoteError(f"{url} cannot be read: there is no bucket {bucket!r}. Check its name and AWS_ENDPOINT_URL.")
    if isinstance(error, FileNotFoundError):
        return FileNotFoundError(2, "No such file", str(url))
    status = getattr(error, "status", None)
    cause = f"HTTP {status}" if status else _without_secrets(url, str(error)) or type(error).__name__
    if isinstance(error, PermissionError) or status in (401, 403):
        fix = f"{_CREDENTIALS} For a public bucket, set FSSPEC_S3_ANON=true." if url.scheme in _S3 else ""
        return DeniedError(f"Access to {url} is denied ({cause}). {fix or 'Check the address and the credentials.'}")
    fix = "Check the network, AWS_ENDPOINT_URL and AWS_PROFILE" if url.scheme in _S3 else "Check it and the network"
    return RemoteError(f"{url} cannot be reached ({cause}). {fix}.")


def _without_secrets(url: "Url", message: str) -> str:
    """Libraries quote URLs in spellings of their own, so only the host of each is kept."""
    for secret in filter(None, (url.login, url.query)):
        message = message.replace(secret, "")
    return " ".join(re.sub(r"(\w+://)(?:\S*@)?([^/?\s\"']*)[^\s\"']*", r"\1\2", message).split()).rstrip(".")
