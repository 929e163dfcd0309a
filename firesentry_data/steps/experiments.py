"""Putting runs of `benchmark` side by side."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field

from firesentry_data.spec.benchmark import Benchmark, Experiment, Standing
from firesentry_data.spec.documents import read_document
from firesentry_data.spec.errors import OutputExistsError
from firesentry_data.spec.evaluation import BASELINES
from firesentry_data.spec.options import PathLike, Progress, no_progress
from firesentry_data.steps.arguments import checked
from firesentry_data.steps.benchmarking.contest import kept
from firesentry_data.steps.benchmarking.report import report_files, write_all
from firesentry_data.store import provenance


@checked
def compare_benchmarks(
    reports: Annotated[Mapping[str, PathLike], Field(min_length=2)],
    out: PathLike,
    *,
    title: str = "Runs compared",
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Experiment:
    """Put runs of `benchmark` side by side, as `comparison.json`, `.md` and `.html` in the folder `out`.

    Args:
        reports: Each run's JSON file, by the label of its column. Changes are given from the first.

    Raises:
        InputError, OutputExistsError
    """
    from firesentry_data.reports.benchmark_page import experiment_page
    from firesentry_data.reports.tables.evaluation import summary
    from firesentry_data.reports.tables.experiment import as_markdown

    runs = {
        run: read_document(Path(file), Benchmark, "a benchmark's report", json.loads) for run, file in reports.items()
    }
    job = provenance.record("compare benchmarks", {"runs": {run: each.provenance["job"] for run, each in runs.items()}})
    files = report_files(Path(out) / "comparison")
    if not overwrite and (taken := next(filter(Path.exists, files), None)):
        earlier = kept(files[0], Experiment)
        if not earlier or earlier.provenance["job"] != job["job"]:
            raise OutputExistsError(taken)

    models: dict[str, dict[str, Standing]] = {}
    for run, report in runs.items():
        for label, scores in report.forecasters.items():
            skill = {name: each.overall for name, each in report.skill.get(label, {}).items() if name in BASELINES}
            models.setdefault(label, {})[run] = Standing(scores=scores.overall, skill=skill)
    first, *others = runs.values()
    notes = [note for note in first.notes if all(note in other.notes for other in others)]
    notes += [f"{run}: {note}" for run, each in runs.items() for note in each.notes if note not in notes]
    notes += [f"{run}: {name} failed. {why}" for run, each in runs.items() for name, why in each.failures.items()]
    experiment = Experiment(
        title=title,
        simulated=any(each.simulated for each in runs.values()),
        runs={run: summary(each) for run, each in runs.items()},
        models=models,
        notes=notes,
        provenance=job,
    )
    texts = experiment.model_dump_json(indent=2), as_markdown(experiment), experiment_page(experiment)
    write_all(Path(out) / "comparison", *texts)
    return experiment
