"""Commands that examine a store, or publish it."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Json, Overwrite, Store


def info(store: Store, as_json: Json = False) -> None:
    """Show a store's regions and layers.

    Exits with 1 when a region cannot be read.
    """
    result = api.info(store)
    show(result, as_json)
    raise Exit(1 if result.damaged else 0)


def verify(store: Store, as_json: Json = False) -> None:
    """Check a store or a forecast for damage.

    Exits with 1 when a chunk is missing or changed, or a variable breaks the contract.
    """
    with reporting() as progress:
        result = api.verify(store, progress=progress)
    show(result, as_json)
    raise Exit(0 if result.ok else 1)


def publish(
    store: Store,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default burn.published beside burn.zarr.")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="By default the store's name.")] = None,
    description: Annotated[str | None, Option(metavar="TEXT", help="What was filmed, where and why.")] = None,
    license: Annotated[str | None, Option(metavar="NAME", help="Such as CC-BY-4.0, or a URL.")] = None,
    creators: Annotated[
        list[str] | None, Option("--creator", metavar="NAME", help="A person. May be repeated.")
    ] = None,
    organizations: Annotated[
        list[str] | None, Option("--organization", metavar="NAME", help="As --creator, for an organisation.")
    ] = None,
    citation: Annotated[str | None, Option(metavar="TEXT", help="How to cite it, best as BibTeX.")] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="The page where it will be found.")] = None,
    version: Annotated[str | None, Option(metavar="X.Y.Z", help="The dataset's version.")] = None,
    date: Annotated[
        datetime | None, Option(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"], help="The day of publication.")
    ] = None,
    qa: Annotated[
        list[Path] | None, Option(metavar="REPORT", help="A qa-report's folder or JSON file. May be repeated.")
    ] = None,
    hold_out: Annotated[
        list[str] | None, Option(metavar="NAME", help="A region that is all test. May be repeated.")
    ] = None,
    coordinates: Annotated[bool, Option("--coordinates", help="Keep where on Earth each region lies.")] = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a folder to upload: the store, a dataset card, Croissant metadata and checksums.

    The copy of the store holds no local path and no reviewer's name. Nothing is uploaded.

    \b
    firesentry-data publish burn.zarr --license CC-BY-4.0 --creator NAME --qa qa
    """
    with reporting() as progress:
        result = api.publish(
            store,
            out,
            title=title,
            description=description,
            license=license,
            creators=creators,
            organizations=organizations,
            citation=citation,
            url=url,
            version=version,
            date=date and date.date(),
            qa=qa or (),
            hold_out=hold_out,
            coordinates=coordinates,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)
