"""The command that compares models."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, echo

import firesentry_data as api
from firesentry_data.cli.evaluate import I3d, Leads, LpipsLeads, LpipsWindows, Vgg
from firesentry_data.cli.firediff import ForecastLayer, HoldOut, Members, Method, Preset, Step, Steps, Without
from firesentry_data.cli.pipeline import Scheduler
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Device, Json, Overwrite, Regions, Sam2, Seed, Store
from firesentry_data.spec import benchmark_options as defaults
from firesentry_data.spec import options

_MODEL = f"Only this model: {', '.join(defaults.MODELS)}, all, or your own as FILE.py:NAME. May be repeated."


def benchmark(
    store: Store,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the models and the report.")],
    model: Annotated[list[str] | None, Option(metavar="NAME", help=_MODEL)] = None,
    layer: ForecastLayer = None,
    region: Regions = None,
    hold_out: HoldOut = None,
    minutes: Annotated[
        float | None, Option(metavar="PER_MODEL", help=f"How long to train. By default {defaults.MINUTES:g}.")
    ] = None,
    steps: Steps = None,
    step: Step = None,
    preset: Preset = None,
    without: Without = None,
    part: Annotated[defaults.BenchmarkPart, Option(help="The part to score. Both use the same models.")] = "test",
    test_step: Annotated[float | None, Option(metavar="SECONDS", help="Score at this step, and not --step.")] = None,
    leads: Leads = None,
    max_windows: Annotated[int, Option(metavar="N", help="Score so many, evenly spaced.")] = defaults.MAX_WINDOWS,
    members: Members = defaults.MEMBERS,
    quality: Annotated[options.Quality, Option(help="How hard SAM2 works on generated frames.")] = "fast",
    lpips_windows: LpipsWindows = defaults.LPIPS_WINDOWS,
    lpips_leads: LpipsLeads = defaults.LPIPS_LEADS,
    vgg: Vgg = None,
    i3d: I3d = None,
    jobs: Annotated[int, Option(metavar="N", help="Run so many models at once, sharing out the threads.")] = 1,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    method: Method = "sam2",
    sam2: Sam2 = options.SAM2_MODEL,
    device: Device = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train the paper's baselines and FiReDiff alike, and compare them. Repeat the command to resume it.

    \b
    firesentry-data benchmark fs.zarr --layer release --out bench --jobs 2
    firesentry-data benchmark fs.zarr --layer release --out bench --model examples/own_model.py:EdgeNet
    """
    with reporting() as progress:
        result = api.benchmark(
            store,
            out,
            models=model,
            layer=layer,
            regions=region,
            hold_out=hold_out,
            minutes=minutes,
            steps=steps,
            step=step,
            preset=preset,
            without=without or (),
            part=part,
            test_step=test_step,
            leads=leads,
            max_windows=max_windows,
            members=members,
            quality=quality,
            lpips_windows=lpips_windows,
            lpips_leads=lpips_leads,
            vgg=vgg,
            i3d=i3d,
            jobs=jobs,
            scheduler=scheduler,
            seed=seed,
            method=method,
            sam2=sam2,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    show(result, as_json)
    echo(f"The report is in {out}.", err=True)
    if result.failures:
        raise Exit(1)
