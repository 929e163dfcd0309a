"""Going through a recipe's stages, and doing in each what is not up to date."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from firesentry_data.recipes import calls
from firesentry_data.recipes.items import WHOLE, Item, layer_item
from firesentry_data.recipes.jobs import Job, Outlook, jobs_of, stages
from firesentry_data.recipes.journal import Entry, Journal
from firesentry_data.recipes.ownership import Ownership
from firesentry_data.recipes.reading import Recipe
from firesentry_data.recipes.survey import State, Survey
from firesentry_data.recipes.turns import Turn
from firesentry_data.spec.errors import FireSentryError, OutputExistsError
from firesentry_data.spec.options import Progress
from firesentry_data.spec.runs import JobReport
from firesentry_data.steps.workers.jobs import Outcome, Work
from firesentry_data.steps.workers.pool import Workers

log = logging.getLogger(__name__)

_EDITED = "Its result was changed outside the recipe. Pass --overwrite to replace it, and lose that change."


class Campaign:
    """One pass through a recipe: call either `plan` or `run`."""

    def __init__(self, recipe: Recipe, overwrite: bool) -> None:
        self.recipe, self.overwrite, self.survey = recipe, overwrite, Survey(recipe.places)
        self.journal = Journal(recipe.run_folder, self.survey)
        self._outlook, self._ownership = Outlook(self.survey), Ownership(self.journal.makers, self.survey)
        self._written: defaultdict[str, list[Entry]] = defaultdict(list)
        """For each product, the entries of this pass's jobs that write it."""

    def plan(self) -> list[JobReport]:
        """Writes nothing."""
        return self._go_through(self._leave)

    def run(self, workers: Workers, progress: Progress) -> list[JobReport]:
        return self._go_through(partial(self._run, workers, progress))

    def _go_through(self, handle: Callable[[dict[str, Turn]], None]) -> list[JobReport]:
        """`handle` is given each stage's turns that may have something to do, and ends them."""
        reports, ingested = list[JobReport](), set[Item]()
        for stage in stages(self.recipe.steps):
            turns = [self._turn(job) for step in stage for job in jobs_of(step, self._outlook)]
            if pending := {turn.key: turn for turn in turns if not turn.report}:
                handle(pending)
            reports += [turn.report for turn in turns if turn.report]
            if stage[0].kind.writes == "regions":
                ingested.update(item for turn in turns for item in turn.products)
                stores = {item.path for item in ingested}
                others = {Item(store, name) for store in stores for name in self.survey.regions(store)} - ingested
                self._outlook.dropped = set(filter(self._ownership.was_own, others))
        return reports

    def _turn(self, job: Job) -> Turn:
        """Ended already, unless the job may have something to do."""
        last = self.journal.entries.get(key := self.journal.key(job))
        entry, broken = self.journal.entry_for(job, last), self._outlook.broken
        products = [Item(job.arguments["store"], name) for name in entry.regions] or job.products
        entry.products = self._states(products)
        turn = Turn(job, key, entry, last, products, set(filter(self._ownership.is_own, products)))
        if cause := broken.on(job.inputs):
            turn.end("skipped", cause)
            broken.add(products, cause)
        elif last and not turn.reason(self._outlook.awaited, self.overwrite):
            turn.end("kept" if turn.edited and job.step.kind.writes != "regions" else "up to date")
            self._note(turn.key, last)
        return turn

    def _states(self, items: list[Item]) -> dict[str, State | None]:
        return {self.survey.name(item): self.survey.state(item) for item in items}

    def _note(self, key: str, entry: Entry) -> None:
        self.journal.entries[key] = entry
        for name in entry.products:
            self._written[name].append(entry)

    def _leave(self, turns: dict[str, Turn]) -> None:
        for turn in turns.values():
            turn.end("to do", turn.reason(self._outlook.awaited, self.overwrite) or "")
            self._outlook.awaited.add(turn.products, turn.name)

    def _run(self, workers: Workers, progress: Progress, turns: dict[str, Turn]) -> None:
        jobs = [turn.job for turn in turns.values()]
        step, subjects = jobs[0].step, ", ".join(job.subject for job in jobs[:8]) + ", ..." * (len(jobs) > 8)
        log.info("%d/%d %s: %s", step.number, len(self.recipe.steps), step.kind.name, subjects)
        replaceable = cache(self._replaceable)
        largest_first = sorted(turns.values(), key=lambda turn: -turn.job.size)
        works = {turn.key: self._work(turn, workers.scheduler, replaceable) for turn in largest_first}
        for turn in turns.values():
            # Were this run killed, the product might be the new one, and the entry the old.
            if turn.last and (self.overwrite or not turn.edited):
                self.journal.entries[turn.key] = turn.last.model_copy(update={"products": {}})
        self.journal.save()
        for key, outcome in (workers if step.kind.spreads else Workers(workers.shared)).run(works, progress):
            self.survey.refresh()
            self._record(turns[key], outcome)
            self.journal.save()

    def _replaceable(self, store: str) -> dict[str, str]:
        """An ingest may add to the frames of an earlier step, but not take their place."""
        return {
            name: "context" if self.survey.name(Item(store, name)) in self._written else allowed
            for name, allowed in self._ownership.replaceable(store).items()
        }

    def _work(self, turn: Turn, scheduler: str | None, replaceable: Callable[[str], dict[str, str]]) -> Work:
        job, kind = turn.job, turn.job.step.kind
        step = partial(kind.function, **job.arguments, **({"scheduler": scheduler} if kind.name == "benchmark" else {}))
        if kind.writes == "regions":
            return partial(calls.call, step, [replaceable(job.arguments["store"]), *[True] * self.overwrite])
        # Two steps of one recipe that clash are a mistake, and not a change.
        clashes = not turn.last and any(name in self._written for name in turn.entry.products)
        if clashes or (turn.edited and not self.overwrite):
            return partial(calls.call, step, [False])
        if kind.writes == "layer" and not turn.edited:
            state = self.survey.state(layer := turn.products[0])
            return partial(calls.relabel, step, layer, state.maker if state else "", self.recipe.has_one_writer(layer))
        return partial(calls.call, step, [False, True])

    def _record(self, turn: Turn, outcome: Outcome) -> None:
        job, entry, last, before = turn.job, turn.entry, turn.last, turn.entry.products
        if found := getattr(outcome.value, "ingested", None):
            # Today's card may be in the slot that held yesterday's.
            stored = self.survey.regions(store := job.arguments["store"])
            entry.regions = [name for name in dict.fromkeys([*entry.regions, *found]) if name in stored]
            turn.products = [Item(store, name) for name in entry.regions]
        entry.products, error = self._states(turn.products), outcome.error or _failures(outcome.value)
        for item in turn.products:
            if self._has_made(turn, item, error, outcome):
                self._ownership.claim(item)
        for name, state in entry.products.items():
            for earlier in self._written.get(name, ()):
                earlier.products[name] = state

        if isinstance(error, OutputExistsError) and last and last.products and not turn.changes:
            turn.end("kept", outcome=outcome)
        elif error:
            turn.end("failed", self._explain(turn, error), outcome)
            log.warning("%s failed for %s", turn.name, job.subject)
            self._outlook.broken.add([*turn.products, *_rejected(job, error)], f"{turn.name} failed")
            if last and entry.products == before:
                self.journal.entries[turn.key] = last
            return
        else:
            turn.end("up to date" if entry.products and entry.products == before else "done", outcome=outcome)
            _warn_of_leftovers(turn)
        self._note(turn.key, entry)

    def _has_made(self, turn: Turn, item: Item, error: FireSentryError | None, outcome: Outcome) -> bool:
        """Whether a product counts as the recipe's own, now that its job has run."""
        if item in turn.own:
            return not error or item.part == WHOLE  # A job that fails leaves a layer as it was.
        if error:
            return False
        # A region that was edited stays so, although `ingest` finds no fault with it.
        interrupted = turn.last and not turn.last.products
        if item.region and item.part == WHOLE and self._ownership.was_own(item) and not (interrupted or self.overwrite):
            return False
        return self._ownership.holds_only(item, turn.job, calls.frames_in(outcome.value) if item.part else 0)

    def _explain(self, turn: Turn, error: FireSentryError) -> str:
        if not isinstance(error, OutputExistsError):
            return str(error)
        if turn.job.step.kind.writes != "regions":
            return _EDITED if turn.last and turn.edited else str(error)
        lost = [f"{name} of {item.region}" for item in turn.products for name in self._ownership.foreign_layers(item)]
        return f"{error} New frames would delete these layers: {', '.join(lost)}." if lost else str(error)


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


def _warn_of_leftovers(turn: Turn) -> None:
    """`ingest` only adds, so a log, a map or control points outlast their place in the recipe."""
    if turn.last and turn.name == "ingest":
        _, *others = turn.last.inputs.items()
        now = turn.entry.inputs
        if gone := [name for name, version in others if name not in now and version not in now.values()]:
            fix = "To be sure of doing without it, choose a new `out:`."
            log.warning("%s may still hold what came from %s. %s", turn.job.subject, ", ".join(gone), fix)
