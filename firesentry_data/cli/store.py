"""Commands that make and examine a store."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Json, Store
from firesentry_data.spec import options


def ingest(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A video, the public release, or one 'Region X' of it.")],
    store: Store,
    region: Annotated[
        list[str] | None, Option(metavar="NAME", help="Selects regions of the release, or names a video's (A).")
    ] = None,
    start: Annotated[str | None, Option(metavar="TIME", help="When the first frame was captured, in ISO 8601.")] = None,
    timezone: Annotated[str | None, Option(metavar="TZ", help="The zone of a --start that states none.")] = None,
    fps: Annotated[float, Option(help="Frames kept per second.")] = options.FPS,
    size: Annotated[int, Option(help="The grid's width and height in pixels.")] = options.GRID_SIZE,
    frame_interval: Annotated[
        float | None, Option(metavar="SECONDS", help="The time between the source's frames, for a time-lapse.")
    ] = None,
    clip_minutes: Annotated[float, Option(help="The length of a clip in `clip_index`.")] = options.CLIP_MINUTES,
    stabilize: Annotated[bool, Option(help="Undo the camera's drift.")] = True,
    palette: Annotated[options.PaletteName | None, Option(help="By default, recognised from the footage.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a region, and with it all its layers.")] = False,
    as_json: Json = False,
) -> None:
    """Add infrared footage to a store.

    \b
    firesentry-data ingest FireSentry-Benchmark-Dataset fs.zarr --no-stabilize
    firesentry-data ingest DJI_0001_T.MP4 burn.zarr --start 2025-03-01T14:00+08:00
    """
    with reporting() as progress:
        result = api.ingest(
            source,
            store,
            regions=region,
            start=start,
            timezone=timezone,
            fps=fps,
            size=size,
            frame_interval=frame_interval,
            clip_minutes=clip_minutes,
            stabilize=stabilize,
            palette=palette,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)


def info(store: Store, as_json: Json = False) -> None:
    """Show a store's regions and layers."""
    show(api.info(store), as_json)


def verify(store: Store, as_json: Json = False) -> None:
    """Check a store or a forecast for damage.

    Exits with 1 when a chunk is missing or changed, or a variable breaks the contract.
    """
    with reporting() as progress:
        result = api.verify(store, progress=progress)
    show(result, as_json)
    raise Exit(0 if result.ok else 1)
