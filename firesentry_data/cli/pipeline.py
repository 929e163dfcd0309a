"""Commands that run several steps."""

from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Exit, Option, echo

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Device, Json, Sam2
from firesentry_data.spec import options

_SCORING = ("qa_report", "train_firediff", "evaluate_firediff", "benchmark", "compare_benchmarks")

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers, which share the disk.")
]


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put the results.")] = Path("demo"),
    sam2: Sam2 = options.SAM2_MODEL,
    device: Device = None,
) -> None:
    """Run the whole pipeline on a simulated burn."""
    with reporting() as progress:
        result = api.demo(folder, sam2=sam2, device=device, progress=progress)
    for each in (result.qa, result.model, result.forecast, result.spread):
        echo()
        show(each)
    echo(f"\nQA report  {result.qa_page}\nAlignment  {result.contact_sheet}\nStore      {result.store}")
    echo(f"\nTo watch it, and to correct its masks: firesentry-data view {quote(result.store.as_posix())}")
    echo("The burn is simulated, so these scores say nothing about real fires.")


def run(
    recipe: Annotated[Path, Argument(metavar="RECIPE.yaml", help="The steps and their arguments.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Put the results here, not where the recipe says.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the recipe and show what would be done.")] = False,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Work on so many regions at once. By default one a core, up to 4.")
    ] = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Also replace what was made or changed outside the recipe.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a recipe's steps on all its regions.

    Run again, it redoes only what a change affects. A region that fails does not stop the others; the exit code is 1.

    \b
    firesentry-data run pipelines/demo.yaml --dry-run
    firesentry-data run burns.yaml --scheduler tcp://head:8786
    """
    with reporting() as progress:
        report = api.run_recipe(
            recipe, out=out, dry_run=dry_run, jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=progress
        )
    for job in report.jobs if not as_json else ():
        if job.status == "done" and job.name in _SCORING:
            show(job.result)
            echo()
    show(report, as_json)
    raise Exit(0 if report.ok else 1)
