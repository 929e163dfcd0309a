"""The command that scores forecasts."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

import firesentry_data as api
from firesentry_data.cli.firediff import Members, Method
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Device, Json, Overwrite, Regions, Sam2, Seed, Store
from firesentry_data.spec import evaluation_options as defaults
from firesentry_data.spec import options

_FORECAST = "A forecast store from any model, or a folder of them. May be repeated."
_PART = "The part of each region. By default test, which is all of a held-out region."
_WINDOWS = f"Evenly spaced. By default {defaults.MAX_WINDOWS}, or {defaults.MAX_SLOW_WINDOWS} with --ablations."
_VGG = f"VGG-16's weights, for LPIPS. By default {defaults.LPIPS_BACKBONE} is downloaded (553 MB)."
_I3D = "A state dict of the Kinetics-400 I3D network, such as i3d_pretrained_400.pt. FVD needs it."

Leads = Annotated[int | None, Option(metavar="N", help="How many steps to forecast, or the model's.")]
LpipsWindows = Annotated[int, Option(metavar="N", help="How many windows of each region LPIPS sees. 0 skips it.")]
LpipsLeads = Annotated[int, Option(metavar="N", help="How many leads LPIPS sees.")]
Vgg = Annotated[Path | None, Option(metavar="FILE", help=_VGG)]
I3d = Annotated[Path | None, Option("--i3d", metavar="FILE", help=_I3D)]


def evaluate(
    store: Store,
    model: Annotated[Path | None, Option(metavar="DIR", help="A folder from `firediff train`.")] = None,
    forecast: Annotated[list[str] | None, Option(metavar="PATH", help=_FORECAST)] = None,
    region: Regions = None,
    part: Annotated[defaults.ScoredPart | None, Option(help=_PART)] = None,
    at: Annotated[
        int | None, Option(metavar="FRAME", help="Where a forecast starts, if its store does not say.")
    ] = None,
    step: Annotated[float | None, Option(metavar="SECONDS", help="The time between frames, or the model's.")] = None,
    leads: Leads = None,
    max_windows: Annotated[int | None, Option(metavar="N", help=_WINDOWS)] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="The masks to start from, or the model's.")] = None,
    truth: Annotated[str | None, Option(metavar="NAME", help="The masks taken as true, or --layer.")] = None,
    ablations: Annotated[bool, Option("--ablations", help="Also measure what SAM2 adds, which is slow.")] = False,
    members: Members = options.MEMBERS,
    seed: Seed = 0,
    lpips_windows: LpipsWindows = defaults.LPIPS_WINDOWS,
    lpips_leads: LpipsLeads = defaults.LPIPS_LEADS,
    vgg: Vgg = None,
    i3d: I3d = None,
    method: Method = "sam2",
    sam2: Sam2 = options.SAM2_MODEL,
    device: Device = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write evaluation.json and evaluation.html here.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Score forecasts beside persistence and other baselines.

    \b
    firesentry-data firediff evaluate fs.zarr --model model --out scores
    firesentry-data firediff evaluate fs.zarr --model model --part validation --lpips-windows 0
    firesentry-data firediff evaluate fs.zarr --forecast theirs.zarr --layer release
    """
    with reporting() as progress:
        result = api.evaluate_firediff(
            store,
            model,
            forecasts=forecast,
            regions=region,
            part=part,
            at=at,
            step=step,
            leads=leads,
            max_windows=max_windows,
            layer=layer,
            truth=truth,
            ablations=ablations,
            members=members,
            seed=seed,
            lpips_windows=lpips_windows,
            lpips_leads=lpips_leads,
            vgg=vgg,
            i3d=i3d,
            method=method,
            sam2=sam2,
            device=device,
            out=out,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)
    if out:
        echo(f"The report is in {out}.", err=True)
