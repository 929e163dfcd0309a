"""The command that turns masks into maps."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Json, Overwrite, numbers


def export(
    store: Annotated[str, Argument(metavar="STORE", help="The Zarr store, or a forecast.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    region: Annotated[str | None, Option(metavar="NAME", help="The region. By default the only one.")] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="The masks. By default sam2, or the only layer.")] = None,
    forecast: Annotated[
        str | None, Option("--forecast", metavar="FORECAST", help="A forecast of STORE, in place of a layer.")
    ] = None,
    frames: Annotated[str | None, Option(metavar="A:B", help="Only these frames, as a Python slice.")] = None,
    every: Annotated[
        float | None, Option(metavar="SECONDS", help="Between perimeters. By default there are up to about 60.")
    ] = None,
    crs: Annotated[
        str | None, Option(metavar="EPSG:N", help="Of the rasters, GeoPackage and map. By default the region's.")
    ] = None,
    pixel_size: Annotated[
        str | None, Option(metavar="M[,M]", help="Metres a pixel of the store's grid, for a region with no place.")
    ] = None,
    max_gap: Annotated[
        float | None, Option(metavar="SECONDS", help="The longest time between masks that a rate may span.")
    ] = None,
    keep_flagged: Annotated[bool, Option("--keep-flagged", help="Use the masks of flagged frames too.")] = False,
    stabilize: Annotated[bool, Option(help="Take the camera's drift out, if ingest did not.")] = True,
    pictures: Annotated[bool, Option(help="Make the map, the plot and the video.")] = True,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write arrival times, rates of spread, perimeters, a map and a video.

    \b
    firesentry-data export burn.zarr --region A --layer sam2 --out spread
    firesentry-data export forecast.zarr --out forecast-spread
    """
    with reporting() as progress:
        result = api.export(
            store,
            out,
            region=region,
            layer=layer,
            forecast=forecast,
            frames=frames,
            every=every,
            crs=crs,
            pixel_size=numbers(pixel_size),
            max_gap=max_gap,
            keep_flagged=keep_flagged,
            stabilize=stabilize,
            pictures=pictures,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)
