"""Commands that train and run the forecaster."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Device, Json, Overwrite, Region, Regions, Sam2, Seed, Store
from firesentry_data.spec import options

app = Typer(no_args_is_help=True, help="Forecast the fire's spread.")


@app.command()
def train(
    store: Store,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to write the model to.")],
    layer: Annotated[
        str | None, Option(metavar="NAME", help="The masks that prompt and score. By default sam2, or the only layer.")
    ] = None,
    region: Regions = None,
    minutes: Annotated[float, Option(help="How long to train. Validation follows.")] = options.TRAIN_MINUTES,
    steps: Annotated[int | None, Option(help="Stop after this many steps instead, for a repeatable result.")] = None,
    step: Annotated[float | None, Option(metavar="SECONDS", help="The time between the model's frames.")] = None,
    seed: Seed = 0,
    sam2: Sam2 = options.SAM2_MODEL,
    device: Device = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train a model, and score it beside persistence.

    \b
    firesentry-data firediff train fs.zarr --layer release --minutes 10 --out model
    """
    with reporting() as progress:
        result = api.train_firediff(
            store,
            out,
            layer=layer,
            regions=region,
            minutes=minutes,
            steps=steps,
            step=step,
            seed=seed,
            sam2=sam2,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)


@app.command()
def predict(
    store: Store,
    model: Annotated[Path, Option(metavar="DIR", help="A folder from `firediff train`.")],
    region: Region,
    out: Annotated[Path, Option(metavar="FORECAST", help="The Zarr store to write. A GIF goes beside it.")],
    at: Annotated[str | None, Option(metavar="FRAME|TIME", help="The last observed frame, or the newest.")] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="The masks that prompt SAM2, or the model's.")] = None,
    members: Annotated[int, Option(help="The size of the ensemble.")] = options.MEMBERS,
    seed: Seed = 0,
    sam2: Sam2 = options.SAM2_MODEL,
    device: Device = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Forecast the next 10 frames and their fire masks.

    \b
    firesentry-data firediff predict fs.zarr --model model --region A --at 1100 --out forecast.zarr
    """
    with reporting() as progress:
        result = api.predict_firediff(
            store,
            model,
            out,
            region=region,
            at=at,
            layer=layer,
            members=members,
            seed=seed,
            sam2=sam2,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)
