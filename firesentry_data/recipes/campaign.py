"""Going through a recipe's stages, and doing in each what is not up to date."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from firesentry_data.recipes.items import WHOLE, Item, Survey, layer_item
from firesentry_data.recipes.jobs import Job, jobs_of, stages
from firesentry_data.recipes.journal import Entry, Journal, changes, states
from firesentry_data.recipes.reading import Recipe
from firesentry_data.recipes.steps import Step
from firesentry_data.spec.errors import FireSentryError, OutputExistsError
from firesentry_data.spec.options import Progress
from firesentry_data.spec.runs import JobReport, Status
from firesentry_data.steps.workers.jobs import Outcome
from firesentry_data.steps.workers.pool import Workers

log = logging.getLogger(__name__)


@dataclass
class _Turn:
    """A job, with what was found before it ran."""

    job: Job
    key: str
    entry: Entry
    last: Entry | None
    products: list[Item]
    own: set[Item] = field(default_factory=set)
    report: JobReport | None = None

    def end(self, status: Status, note: str = "", outcome: Outcome | None = None) -> None:
        job, ran = self.job, {"seconds": outcome.seconds, "result": outcome.value} if outcome else {}
        if job.left_out and status not in ("failed", "skipped"):
            note = f"without {', '.join(job.left_out)}"
        self.report = JobReport(
            step=job.step.number, name=job.step.kind.name, subject=job.subject, status=status, note=note, **ran
        )


class Campaign:
    """One pass through a recipe. Without `workers` it is a dry run, which writes nothing."""

    def __init__(self, recipe: Recipe, overwrite: bool, workers: Workers | None, progress: Progress) -> None:
        self.recipe, self.overwrite, self.workers, self.progress = recipe, overwrite, workers, progress
        self.journal, self.survey = Journal(recipe.run_folder), Survey(recipe.places)
        self._awaited: dict[Item, str] = {}
        self._broken: dict[Item, str] = {}
        self._written: dict[str, list[Entry]] = {}
        """For each product, the entries of this pass's jobs that write it."""

    def reports(self) -> Iterator[JobReport]:
        for stage in stages(self.recipe.steps):
            turns = [turn for step in stage for turn in self._turns(step)]
            if pending := [turn for turn in turns if not turn.report]:
                self._run(stage[0], pending)
            yield from (turn.report for turn in turns if turn.report)

    def _turns(self, step: Step) -> Iterator[_Turn]:
        for job in jobs_of(step, self.survey, self._awaited, self._broken):
            key = self.journal.key(job, self.survey)
            entry = self.journal.entry_for(key, job, self.survey)
            found = [Item(job.arguments["store"], name) for name in entry.regions]
            turn = _Turn(job, key, entry, self.journal.entries.get(key), found or job.products)
            self._judge(turn)
            yield turn

    def _judge(self, turn: _Turn) -> None:
        """End the turn, unless the job is to run now."""
        job, name = turn.job, turn.job.step.kind.name
        turn.entry.products = states(turn.products, self.survey)
        turn.own = {item for item in turn.products if self.journal.is_own(item, self.survey)}
        edited = len(turn.own) < len(turn.products)
        if needed := job.needs(self._broken):
            turn.end("skipped", self._broken[needed])
            self._broken |= dict.fromkeys(turn.products, self._broken[needed])
        elif not (reason := self._reason(turn, edited)):
            turn.end(*(("kept", _KEPT) if edited and job.step.kind.writes != "regions" else ("up to date", "")))
            self._note_writer(self.journal.entries[turn.key])
        elif not self.workers:
            turn.end("to do", reason)
            self._awaited |= dict.fromkeys(turn.products, name)

    def _reason(self, turn: _Turn, edited: bool) -> str | None:
        """Why the job may have something to do."""
        if not turn.last or not turn.products:
            return "new"
        if not all(turn.entry.products.values()):
            return "its result is gone"
        if changed := changes(turn.last, turn.entry):
            return f"changed: {', '.join(changed[:3])}{f' and {len(changed) - 3} more' * (len(changed) > 3)}"
        differs = turn.entry.products != turn.last.products or (edited and self.overwrite)
        if differs and all(path.exists() for _, path in turn.job.step.files(turn.job.subject)):
            return "its result was changed" if turn.last.products else "it did not finish"
        needed = turn.job.needs(self._awaited)
        return f"if {self._awaited[needed]} changes its input" if needed else None

    def _note_writer(self, entry: Entry) -> None:
        for name in entry.products:
            self._written.setdefault(name, []).append(entry)

    def _run(self, step: Step, turns: list[_Turn]) -> None:
        assert self.workers
        subjects = ", ".join(turn.job.subject for turn in turns[:8]) + ", ..." * (len(turns) > 8)
        log.info("%d/%d %s: %s", step.number, len(self.recipe.steps), step.kind.name, subjects)
        by_key = {turn.key: turn for turn in sorted(turns, key=lambda turn: -turn.job.size)}
        extra = {"scheduler": self.workers.scheduler} if step.kind.name == "benchmark" else {}
        works = {
            key: partial(_call, step.kind.function, turn.job.arguments | extra, self._overwrites(turn))
            for key, turn in by_key.items()
        }
        for turn in turns:
            if turn.last:  # Were this run killed, the product might be the new one, and the entry the old.
                self.journal.entries[turn.key] = turn.last.model_copy(update={"products": {}})
        self.journal.save()
        workers = self.workers if step.kind.spreads else Workers(self.workers.shared)
        for key, outcome in workers.run(works, self.progress):
            self.survey = Survey(self.recipe.places)
            self._record(by_key[key], outcome)
            self.journal.save()

    def _overwrites(self, turn: _Turn) -> list[Any]:
        """The values of `overwrite` to try, in order. The first lets the step find that nothing need be done."""
        if turn.job.step.kind.writes == "regions":
            return [self.journal.replaceable(turn.job.arguments["store"], self.survey), *[True] * self.overwrite]
        # Two steps of one recipe that clash are a mistake, and not a change.
        clashes = not turn.last and any(name in self._written for name in turn.entry.products)
        is_own = len(turn.own) == len(turn.products)
        return [False, True] if (self.overwrite or is_own) and not clashes else [False]

    def _record(self, turn: _Turn, outcome: Outcome) -> None:
        job, entry, before = turn.job, turn.entry, turn.entry.products
        if found := getattr(outcome.value, "ingested", None):
            entry.regions, turn.products = found, [Item(job.arguments["store"], name) for name in found]
        entry.products = states(turn.products, self.survey)
        error = outcome.error or _failures(outcome.value)
        for item in turn.products:
            replaced = self.overwrite and item.part == WHOLE
            if item in turn.own or (not error and (replaced or self.journal.can_adopt(item, self.survey))):
                self.journal.claim(item, self.survey)
        for name, state in entry.products.items():
            for earlier in self._written.get(name, ()):
                earlier.products[name] = state

        if isinstance(error, OutputExistsError) and turn.last and not changes(turn.last, entry):
            turn.end("kept", _KEPT, outcome)
        elif error:
            turn.end("failed", self._explain(turn, error), outcome)
            log.warning("%s failed for %s", job.step.kind.name, job.subject)
            self._broken |= dict.fromkeys([*turn.products, *_rejected(job, error)], f"{job.step.kind.name} failed")
            return
        else:
            turn.end("up to date" if entry.products and entry.products == before else "done", "", outcome)
        self.journal.entries[turn.key] = entry
        self._note_writer(entry)

    def _explain(self, turn: _Turn, error: FireSentryError) -> str:
        if isinstance(error, OutputExistsError) and turn.job.step.kind.writes == "regions":
            lost = [
                f"{name} of {item.region}"
                for item in turn.products
                for name in self.journal.foreign_layers(item, self.survey)
            ]
            return f"{error} New frames would delete these layers: {', '.join(lost)}." if lost else str(error)
        edited = isinstance(error, OutputExistsError) and turn.last and len(turn.own) < len(turn.products)
        return _EDITED if edited else str(error)


_KEPT = "changed outside the recipe"
_EDITED = "Its result was changed outside the recipe. Pass --overwrite to replace it, and lose that change."


def _call(
    function: Callable[..., Any], arguments: dict[str, Any], overwrites: Sequence[Any], progress: Progress
) -> Any:
    for overwrite in overwrites[:-1]:
        with suppress(OutputExistsError):
            return function(**arguments, overwrite=overwrite, progress=progress)
    return function(**arguments, overwrite=overwrites[-1], progress=progress)


def _failures(result: object) -> FireSentryError | None:
    """A benchmark goes on when a model fails, and says so in its result."""
    failures = getattr(result, "failures", {})
    return FireSentryError(" ".join(f"{name}: {why}" for name, why in failures.items())) if failures else None


def _rejected(job: Job, error: FireSentryError) -> list[Item]:
    """Masks that missed a quality threshold: in the regions that missed it, or else in all."""
    if not (report := getattr(error, "report", None)):
        return []
    missed = [check.region for check in report.checks if check.region and not check.passed]
    return [layer_item(job.arguments["store"], name, report.pred) for name in missed or report.regions]
