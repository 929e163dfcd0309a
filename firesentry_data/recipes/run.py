"""`firesentry-data run`"""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from firesentry_data.recipes import checks
from firesentry_data.recipes.campaign import Campaign
from firesentry_data.recipes.journal import JOURNAL
from firesentry_data.recipes.reading import read_recipe
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.spec.runs import RunReport
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.workers.pool import Workers
from firesentry_data.store import outputs
from firesentry_data.store.locations import local


@checked
def run_recipe(
    recipe: PathLike,
    *,
    out: PathLike | None = None,
    dry_run: bool = False,
    jobs: Annotated[int, Field(ge=1)] | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> RunReport:
    """Check a whole recipe, then do those of its jobs that are new or that a changed input or setting affects.

    A job that fails does not raise. The jobs that need it are skipped, the others run, and the report is not `ok`.

    Args:
        out: The folder for the results, in place of the recipe's.
        dry_run: Only say what would be done.
        jobs: How many regions to work on at once. By default one for each core, up to four.
        scheduler: The address of a Dask scheduler, whose workers take the jobs in place of local processes.
        overwrite: Also replace what the recipe did not make, or what has been changed since it did.

    Raises:
        InputError, ModelError, StoreError
    """
    read = read_recipe(Path(recipe), None if out is None else local(out))
    trial = Campaign(read, overwrite)
    checks.check(read, trial.journal, trial.survey)
    reports = trial.plan()
    to_do = {each.step for each in reports if each.status == "to do"}
    checks.check_settings(read, to_do, runs_here=not dry_run, has_cluster=bool(scheduler))
    if not dry_run:
        read.save()
    if not dry_run and to_do:
        with outputs.claim(read.run_folder / JOURNAL):
            reports = Campaign(read, overwrite).run(Workers(read.run_folder, jobs, scheduler), progress)
    return RunReport(out=read.places.out, dry_run=dry_run, jobs=reports)
