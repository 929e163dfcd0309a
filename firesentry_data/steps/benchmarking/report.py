"""From the results in a run's folder to its report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from firesentry_data.forecast import normalisation
from firesentry_data.forecast.evaluation.scoring import scoreboard
from firesentry_data.spec.benchmark import Benchmark, Result
from firesentry_data.spec.benchmark_options import GENERATIVE
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.evaluation import BASELINES, Tuning
from firesentry_data.spec.model import Task
from firesentry_data.steps.benchmarking.contest import Contest, kept
from firesentry_data.steps.benchmarking.entries import BUILT_IN
from firesentry_data.steps.benchmarking.pictures import examples
from firesentry_data.steps.evaluating.report import evaluation
from firesentry_data.steps.forecasters import DEFAULT
from firesentry_data.store import outputs, provenance
from firesentry_data.synthetic import stores

SUFFIXES = ".json", ".md", ".html"


def write_report(contest: Contest, task: Task, tuning: Tuning, failures: Mapping[str, str]) -> Benchmark:
    """Of every model that has been scored on these terms, in this call or an earlier one."""
    plan, own = contest.plan, sorted(contest.scores.glob("own-*.json"))
    results = [each for path in [*map(contest.result_path, BUILT_IN), *own] if (each := kept(path, Result))]
    costs, files = {each.label: each.cost for each in results}, report_files(contest.out / contest.name)
    with suppress(InputError), outputs.claim(files[0]):
        # A cost holds a measured time, so it tells one scoring of a model from another.
        found = kept(files[0], Benchmark) if all(map(Path.exists, files)) else None
        if found and (found.provenance["job"], found.costs, found.failures) == (contest.job["job"], costs, failures):
            return found

    from firesentry_data.reports.benchmark_page import benchmark_page
    from firesentry_data.reports.tables.benchmark import as_markdown

    measured = {each.label: each.measurement for each in results}
    pairs = [(BUILT_IN[f"firediff-{name}"].label, BUILT_IN[name].label) for name in GENERATIVE]
    starred = {f"{star} over {plain}": (star, plain) for star, plain in pairs if {star, plain} <= set(measured)}
    opponents = [name for name in (*BASELINES, DEFAULT) if name in measured]
    board = scoreboard(measured, plan.windows, plan.step_s, tuning, starred, opponents)
    makers = {
        each["step"] for region in plan.store.select(list(board.at)) for each in provenance.records(region["ir"].attrs)
    }
    scored = evaluation(plan, task, board, contest.job)
    report = Benchmark(
        **dict(scored) | {"notes": [*_on_the_training(contest, results), *scored.notes]},
        simulated=stores.STEP in makers,
        families={each.label: each.family for each in results},
        costs=costs,
        failures=dict(failures),
    )
    page = benchmark_page(report, examples(plan, {each.label: contest.pictures_path(each.name) for each in results}))
    write_all(contest.out / contest.name, report.model_dump_json(indent=2), as_markdown(report), page)
    return report


def report_files(stem: Path) -> list[Path]:
    return [stem.with_name(stem.name + suffix) for suffix in SUFFIXES]


def write_all(stem: Path, *texts: str) -> None:
    files = report_files(stem)
    with outputs.new_files(files[0]) as staged:
        for file, text in zip(files, texts, strict=True):
            (staged / file.name).write_text(text, encoding="utf-8")


def _on_the_training(contest: Contest, results: Sequence[Result]) -> Iterator[str]:
    request, used = contest.request, normalisation.measure(contest.material.training, contest.request.without)
    limits = [request.minutes and f"{request.minutes:g} minutes", request.steps and f"{request.steps:,} steps"]
    yield (
        f"Each model had {' or '.join(each for each in limits if each)} of training, with the {request.preset} preset. "
        "These are small rewritings of the published models, and their scores do not rank the originals."
    )
    yield used.summary
    if request.minutes and len({each.cost.training_threads for each in results} - {None}) > 1:
        yield "The models were not all trained on as many threads, so their minutes were not worth the same."
    if any(each.name in BUILT_IN and BUILT_IN[each.name].runs_sam2 for each in results):
        yield (
            f"A model with a star generates infrared, and SAM2 (quality {contest.quality}) follows the last observed "
            "mask through the mean of its members."
        )
