"""Deadlines and retries under cvat-sdk, which sets no timeout and never repeats a POST, and plain errors."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import urllib3
from cvat_sdk.api_client.exceptions import ApiException, OpenApiException
from cvat_sdk.api_client.rest import RESTClientObject
from cvat_sdk.core.exceptions import CvatSdkException

from firesentry_data.spec.errors import FireSentryError
from firesentry_data.spec.review_options import TOKEN_VARIABLE

ATTEMPTS = 3
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 10.0
AGAIN = "Nothing is lost: run the command again."
_TURNED_AWAY, _GATEWAY = (429, 503), (502, 504)


class ServerError(FireSentryError):
    """The CVAT server cannot be reached, or refused."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ConnectionLostError(ServerError):
    """It is not known whether the server carried the request out."""


def pauses() -> Iterator[float]:
    return (min(FIRST_PAUSE_S * 2 ** min(step, 10), LONGEST_PAUSE_S) for step in count())


class PatientClient(RESTClientObject):  # type: ignore[misc]
    """Gives each request `timeout_s` in all. One that was turned away is repeated, and so is a lost read."""

    def __init__(self, configuration: Any, timeout_s: float) -> None:
        # This also stops redirects, which would carry a password to another host.
        configuration.retries = False
        super().__init__(configuration)
        self.timeout_s, self._server = timeout_s, urlsplit(configuration.host)

    def request(self, method: str, url: str, *, headers: dict[str, str] | None = None, **options: Any) -> Any:
        # An upload goes where the server says, which behind a proxy can be plain HTTP or another host.
        url = urlsplit(url)._replace(scheme=self._server.scheme, netloc=self._server.netloc).geturl()
        deadline, losses = time.monotonic() + self.timeout_s, 0
        for pause_s in pauses():
            options |= {"_parse_response": True, "_request_timeout": max(deadline - time.monotonic(), 0.01)}
            try:
                return super().request(method, url, headers=dict(headers or {}), **options)
            except (ApiException, urllib3.exceptions.HTTPError) as error:
                status = getattr(error, "status", None)
                if status == 0:  # the SDK's wrapping of a TLS error, which it then trips over itself
                    raise urllib3.exceptions.SSLError(" ".join(error.reason.split())) from None  # type: ignore[union-attr]
                losses += status not in _TURNED_AWAY
                lost = status in (None, *_GATEWAY) and method in ("GET", "HEAD") and losses < ATTEMPTS
                asked = str((getattr(error, "headers", None) or {}).get("Retry-After", ""))
                wait_s = max(pause_s, float(asked) if asked.isdecimal() else 0)
                if not (lost or status in _TURNED_AWAY) or time.monotonic() + wait_s >= deadline:
                    if isinstance(error, ApiException):  # the SDK decodes it, and fails on any other encoding
                        error.body = error.body.decode(errors="replace").encode()
                    raise
            time.sleep(wait_s)
        raise AssertionError


def _flattened(value: object) -> str:
    if isinstance(value, dict):
        plain = ("detail", "non_field_errors")
        return "; ".join(("" if key in plain else f"{key}: ") + _flattened(each) for key, each in value.items())
    return "; ".join(map(_flattened, value)) if isinstance(value, list) else str(value)


def _explanation(body: bytes | str | None) -> str:
    """CVAT's error bodies are a field map, a list, a bare string or plain text; a proxy's are pages."""
    text = body.decode(errors="replace") if isinstance(body, bytes) else body or ""
    try:
        return _flattened(json.loads(text))
    except ValueError:
        return "" if text.lstrip().startswith("<") else text


def _advice(status: int, headers: Any) -> str:
    if status in (*_TURNED_AWAY, *_GATEWAY):
        return f"It is busy or down; --timeout sets how long to wait. {AGAIN}"
    if 300 <= status < 400:
        return f"It redirects to {headers.get('Location')}. Give the server's own address."
    return {
        401: f"The token or password is wrong or has expired. See {TOKEN_VARIABLE}.",
        403: "Use the account that pushed, with a token that may write. In an organisation it must be a supervisor.",
        404: "Check --url and --org.",
    }.get(status, AGAIN if status >= 500 else "")


def one_line(text: str, secrets: Sequence[str]) -> str:
    """A server's words, made fit to print."""
    for secret in secrets:
        text = text.replace(secret, "***")
    return "".join(filter(str.isprintable, " ".join(text.split())))[:300].rstrip(".")


@contextmanager
def plain_errors(url: str, doing: str, secrets: Sequence[str]) -> Iterator[None]:
    """Raise ServerError in place of the SDK's and urllib3's errors, which may hold cookies."""
    try:
        yield
    except ApiException as error:
        said = one_line(_explanation(error.body), secrets)
        message = f"{url} answered {error.status} while {doing}{': ' if said else ''}{said}."
        kind = ConnectionLostError if error.status in _GATEWAY else ServerError
        raise kind(f"{message}\n{_advice(error.status, error.headers)}".strip(), error.status) from None
    except urllib3.exceptions.SSLError as error:
        raise ServerError(f"No secure connection to {url}: {error}. For plain HTTP, start it with http://.") from None
    except urllib3.exceptions.NewConnectionError:
        raise ServerError(f"{url} cannot be reached while {doing}. Check the address. {AGAIN}") from None
    except urllib3.exceptions.TimeoutError:
        raise ServerError(f"{url} did not answer in time while {doing}. See --timeout. {AGAIN}") from None
    except (urllib3.exceptions.HTTPError, CvatSdkException):
        raise ConnectionLostError(f"The connection to {url} was lost while {doing}. {AGAIN}") from None
    except (OpenApiException, UnicodeDecodeError, json.JSONDecodeError, TypeError) as error:
        # The SDK lets Python's own TypeError through when a reply lacks a field. Any other is a fault of ours.
        if type(error) is TypeError and "_from_openapi_data" not in str(error):
            raise
        said = one_line(str(error), secrets)
        raise ServerError(f"{url} did not answer as a supported CVAT server does while {doing}: {said}.") from None
