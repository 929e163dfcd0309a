"""`firesentry-data benchmark`"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from firesentry_data.spec import benchmark_options as defaults
from firesentry_data.spec.benchmark import Benchmark, Terms
from firesentry_data.spec.errors import InputError, OutputExistsError
from firesentry_data.spec.evaluation import Tuning
from firesentry_data.spec.forecast_options import Modality, PresetName
from firesentry_data.spec.model import Architecture
from firesentry_data.spec.options import SAM2_MODEL, Method, PathLike, Progress, Quality, no_progress
from firesentry_data.steps.arguments import Positive, Seed, checked
from firesentry_data.steps.benchmarking.contest import TERMS, Contest
from firesentry_data.steps.benchmarking.entries import CONTROLS, Entry, choose
from firesentry_data.steps.benchmarking.report import report_files, write_report
from firesentry_data.steps.evaluating import plan as planning
from firesentry_data.steps.evaluating.arguments import Count, Leads, Members, Step, Windows
from firesentry_data.steps.evaluating.perception import Perception
from firesentry_data.steps.input_masks import Labeller
from firesentry_data.steps.models import pick_device
from firesentry_data.steps.training.material import choose_material
from firesentry_data.steps.training.request import Request, usual_preset
from firesentry_data.steps.workers.pool import Workers
from firesentry_data.store import outputs
from firesentry_data.store.commit import is_vacant
from firesentry_data.store.dataset import as_names, open_store

log = logging.getLogger(__name__)


@checked
def benchmark(
    store: PathLike,
    out: PathLike,
    *,
    models: Sequence[str] | str | None = None,
    layer: str | None = None,
    regions: Sequence[str] | str | None = None,
    hold_out: Sequence[str] | str | None = None,
    minutes: Positive | None = None,
    steps: Count | None = None,
    step: Step | None = None,
    preset: PresetName | None = None,
    without: Sequence[Modality] = (),
    part: defaults.BenchmarkPart = "test",
    test_step: Step | None = None,
    leads: Leads | None = None,
    max_windows: Count = defaults.MAX_WINDOWS,
    members: Members = defaults.MEMBERS,
    quality: Quality = "fast",
    lpips_windows: Windows = defaults.LPIPS_WINDOWS,
    lpips_leads: Count = defaults.LPIPS_LEADS,
    vgg: PathLike | None = None,
    i3d: PathLike | None = None,
    jobs: Count = 1,
    scheduler: str | None = None,
    seed: Seed = 0,
    method: Method = "sam2",
    sam2: PathLike = SAM2_MODEL,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Benchmark:
    """Train models on one budget, score them on the same windows, and write `PART.json`, `.md` and `.html` in `out`.

    Trained models and finished scores are kept in `out`, so a repeated call does only what is lacking. A model that
    fails is named in the result's `failures`. Arguments that are not explained here are those of `train_firediff` and
    `evaluate_firediff`.

    Args:
        models: Names, or "FILE.py:NAME" or "module:NAME" for your own. By default all. The free controls always run.
        hold_out: Regions to keep from training. They are then the only ones that are tested on.
        minutes, steps: Each model's budget; 5 minutes unless `steps` is given.
        test_step: The seconds between the frames that are scored, if not `step`.
        quality: How hard SAM2 works, for the starred models and its control.
        jobs: How many models to train and score at once, each in a process with its share of the threads.
        scheduler: The address of a Dask scheduler, whose workers take the models in place of local processes.
        overwrite: Replace the models and scores that were made with other settings.

    Raises:
        InputError, ModelError, OutputExistsError, StoreError
    """
    if Path(out).is_file():
        raise InputError(f"--out {out} is a file. Name a folder for the models and the report.")
    outputs.require_writable(Path(out))
    material = choose_material(open_store(store), layer, regions, hold_out, step)
    entries, perception = choose(as_names(models)), Perception(vgg, i3d, lpips_windows, lpips_leads)
    labeller, task = Labeller(method, sam2, device, progress), material.task(Architecture())
    scored = (part == "test" and material.held_out) or [region.name for region in material.regions]
    minutes = minutes or (None if steps else defaults.MINUTES)
    request = Request(preset or usual_preset(device), without, minutes, steps, seed, device, overwrite)
    material = material.with_inputs(labeller, request.most_labelled)
    wanted = planning.Request([], scored, part, None, test_step, leads, max_windows, material.layer, None)
    plan = planning.make_plan(store, task, wanted, labeller)
    log.info(
        "Each model is scored on the same %d of the %s part's %d windows", len(plan.windows), part, plan.candidates
    )

    contest = Contest(Path(out), replace(material), request, labeller, plan, perception, members, quality)
    with outputs.claim(Path(out, "benchmark")):
        tuning, pending = _resumed(contest, entries, progress)
        failures = {}
        if pending:
            from firesentry_data.segment.weights import locate
            from firesentry_data.steps.benchmarking.jobs import run_all

            if any(entry.runs_sam2 for entry in pending):
                locate(str(sam2))
            if not scheduler:
                pick_device(device)
            if vgg or i3d:
                perception.load("cpu")  # so that a wrong file is refused before the training, and not after it
            failures = run_all(contest, pending, tuning, Workers(Path(out).resolve(), jobs, scheduler), progress)
        if reasons := [failures[entry.label] for entry in CONTROLS if entry.label in failures]:
            raise InputError(reasons[0])
        return write_report(contest, task, tuning, failures)


def _resumed(contest: Contest, entries: Sequence[Entry], progress: Progress) -> tuple[Tuning, list[Entry]]:
    """The controls' settings, and the models that have no scores yet. Raises OutputExistsError before any change."""
    terms, plan = contest.terms(), contest.plan
    if not terms and not is_vacant(contest.scores):
        raise outputs.foreign(contest.scores, "a benchmark's scores")
    if terms and terms.provenance["job"] != contest.job["job"]:
        terms = None
    results = {entry: terms and contest.result(entry) for entry in entries}
    pending = [entry for entry, result in results.items() if not result or result.code != entry.code]

    stale = [] if terms else [*report_files(contest.out / contest.name), contest.scores]
    stale += [contest.result_path(entry.name) for entry in pending]
    stale += [contest.model_path(entry) for entry in pending if contest.model(entry) and not contest.is_trained(entry)]
    if not contest.request.overwrite and (taken := next(filter(Path.exists, stale), None)):
        raise OutputExistsError(taken)
    if not terms:
        tuning = plan.tune(progress)
        terms = Terms(tuning=tuning, provenance=contest.job)
        with outputs.new_folder(contest.scores) as staged:
            (staged / TERMS).write_text(terms.model_dump_json(indent=2), encoding="utf-8")
    for entry in pending:
        contest.result_path(entry.name).unlink(missing_ok=True)
    return terms.tuning, pending
