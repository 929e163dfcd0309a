"""`firesentry-data view`"""

import os
import socket
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import uvicorn
from pydantic import Field

from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import SAM2_MODEL, PathLike
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.predicting.origin import open_predicted, window_of
from firesentry_data.store.locations import locate
from firesentry_data.viewer.app import application
from firesentry_data.viewer.guard import Guard
from firesentry_data.viewer.site import Site

_LOOPBACK = "127.0.0.1"


class Viewer:
    """A running page, served by a thread of this process until `close`, or the end of a `with` block."""

    def __init__(self, site: Site, port: int) -> None:
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise InputError(f"Port {port} cannot be used: {cause}. Leave out --port, or name another.") from None
        # Without this, a reply's body waits 40 ms for the acknowledgement of its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._site, self._guard = site, Guard(application(site))
        self._origin = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        self.url = f"{self._origin}/{self._guard.token}/"
        """Whoever has it, on this computer, can read and change the store."""
        config = uvicorn.Config(self._guard, log_config=None, access_log=False, lifespan="off", ws="none")
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def open(self) -> None:
        """Show the page in the default browser."""
        # A browser in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=(f"{self._origin}/{self._guard.ticket()}",), daemon=True).start()

    def wait(self) -> None:
        """Block until it is closed, or Ctrl+C raises KeyboardInterrupt."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # Windows does not interrupt an endless wait

    def close(self) -> None:
        """Stop serving, cancel a propagation, and finish writing a review's layer."""
        self._server.should_exit = True
        self.wait()
        self._site.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


@checked
def view(
    store: PathLike,
    *,
    forecasts: Sequence[PathLike] | PathLike = (),
    port: Annotated[int, Field(ge=0, le=65535)] = 0,
    browser: bool = True,
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
) -> Viewer:
    """Serve a page on which to watch, correct, review and place a store's regions. It returns at once.

    Args:
        forecasts: Forecasts to show, besides those that lie in the store's folder.
        port: On 127.0.0.1. By default any that is free.
        browser: Open the page in the default browser.
        sam2: The model that answers clicks. It is loaded when it is first needed.

    Raises:
        InputError, StoreError
    """
    named = [locate(each) for each in ([forecasts] if isinstance(forecasts, str | Path) else forecasts)]
    site = Site(locate(store), named, str(sam2), device)
    if not site.store.regions:
        raise InputError(f"{site.root} has no region yet. Add one with `firesentry-data ingest`.")
    for path in named:
        window_of(open_predicted(path), site.store)
    viewer = Viewer(site, port)
    if browser:
        viewer.open()
    return viewer
