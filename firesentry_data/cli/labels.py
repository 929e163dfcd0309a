"""Commands that make and score masks."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import SAM2_HELP, Device, Json, Overwrite, Region, Regions, Store
from firesentry_data.spec import options

masks = Typer(no_args_is_help=True, help="Bring masks into a store.")

Layer = Annotated[str, Option(metavar="NAME", help="The layer to write.")]


def annotate(
    store: Store,
    prompts: Annotated[Path, Option(metavar="FILE", help="Clicks, boxes or masks, as JSON.")],
    region: Regions = None,
    frames: Annotated[str | None, Option(metavar="A:B", help="Only these frames, as a Python slice.")] = None,
    layer: Layer = options.SAM2_LAYER,
    quality: Annotated[options.Quality, Option(help="'reference' is stock SAM2, and slow.")] = "balanced",
    causal: Annotated[bool, Option("--causal", help="Track forward only, so no mask uses a later frame.")] = False,
    sam2: Annotated[str, Option("--sam2", "--model", metavar="NAME|DIR", help=SAM2_HELP)] = options.SAM2_MODEL,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Label the fire with SAM2, from a few prompts.

    \b
    firesentry-data annotate fs.zarr --region A --frames 100:200 --prompts prompts.json

    \b
    A prompts file gives [x, y] in the store's pixels, with label 1 on the fire and 0 off it:
    {"prompts": [{"region": "A", "frame": 100, "object": 1, "points": [[120, 140]], "labels": [1]}]}
    """
    with reporting() as progress:
        result = api.annotate(
            store,
            prompts=prompts,
            regions=region,
            frames=frames,
            layer=layer,
            quality=quality,
            causal=causal,
            sam2=sam2,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    show(result)


@masks.command("import")
def import_masks(
    store: Store,
    source: Annotated[Path, Argument(metavar="SOURCE", help="A folder of pictures named by frame, or a video.")],
    region: Region,
    layer: Layer,
    meaning: Annotated[options.Meaning, Option(help="On fire now, or burning plus burned.")] = "affected",
    numbering: Annotated[options.Numbering, Option(help="What the masks' numbers count.")] = "store",
    overwrite: Overwrite = False,
) -> None:
    """Add masks that were drawn on the camera's frames.

    \b
    firesentry-data masks import fs.zarr drawn/ --region A --layer drawn
    """
    with reporting() as progress:
        result = api.import_masks(
            store,
            source,
            region=region,
            layer=layer,
            meaning=meaning,
            numbering=numbering,
            overwrite=overwrite,
            progress=progress,
        )
    show(result)


def qa_report(
    pred: Annotated[str, Option(metavar="LAYER|DIR", help="The masks to score.")],
    ref: Annotated[str, Option(metavar="LAYER|DIR", help="The masks taken as true.")],
    store: Annotated[Path | None, Argument(metavar="[STORE]", help="Needed when either side is a layer.")] = None,
    region: Regions = None,
    pair_by: Annotated[options.PairBy, Option(help="How the files of two folders are matched.")] = "name",
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write report.json and report.html here.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Score masks against a reference.

    \b
    firesentry-data qa-report fs.zarr --pred sam2 --ref release --out qa
    firesentry-data qa-report --pred masks/sam2 --ref masks/manual --pair-by order
    """
    with reporting() as progress:
        result = api.qa_report(
            store, pred=pred, ref=ref, regions=region, pair_by=pair_by, out=out, overwrite=overwrite, progress=progress
        )
    show(result, as_json)
    if out:
        echo(f"The report is in {out}.", err=True)
