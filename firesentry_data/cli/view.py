"""The command that opens the page."""

from contextlib import suppress
from typing import Annotated

from typer import Option, echo

import firesentry_data as api
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Device, Sam2, Store
from firesentry_data.spec import options


def view(
    store: Store,
    forecast: Annotated[
        list[str] | None, Option(metavar="PATH", help="A forecast from outside the store's folder. May be repeated.")
    ] = None,
    port: Annotated[
        int, Option(metavar="N", help="On 127.0.0.1. By default any that is free.", show_default=False)
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page, or only print its address.")] = True,
    sam2: Sam2 = options.SAM2_MODEL,
    device: Device = None,
) -> None:
    """Watch the fire in a browser, correct and review its masks, and place control points.

    \b
    firesentry-data view burn.zarr
    firesentry-data view burn.zarr --port 8000 --no-browser
    """
    with (
        reporting(),
        api.view(store, forecasts=forecast or (), port=port, browser=browser, sam2=sam2, device=device) as viewer,
        suppress(KeyboardInterrupt),
    ):
        echo(viewer.url)
        echo("That address works on this computer only. Press Ctrl+C to stop.", err=True)
        viewer.wait()
