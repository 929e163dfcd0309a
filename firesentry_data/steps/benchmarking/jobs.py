"""Giving the models their turns."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from firesentry_data.spec.evaluation import Tuning
from firesentry_data.spec.options import Progress
from firesentry_data.steps.benchmarking.contest import Contest
from firesentry_data.steps.benchmarking.entries import CONTROLS, Entry
from firesentry_data.steps.benchmarking.running import enter
from firesentry_data.steps.workers.pool import Workers

log = logging.getLogger(__name__)


def run_all(
    contest: Contest, entries: Sequence[Entry], tuning: Tuning, workers: Workers, progress: Progress
) -> dict[str, str]:
    """Returns why each model failed that did, by its label."""
    controls = {each.label: partial(enter, contest, each, tuning) for each in entries if each in CONTROLS}
    # The learned models come last in the table and take longest. Begun first, they leave no core idle at the end.
    models = {each.label: partial(enter, contest, each, tuning) for each in reversed(entries) if each not in CONTROLS}
    turns = chain(replace(workers, count=1, scheduler=None).run(controls, progress), workers.run(models, progress))
    failures = {}
    for done, (label, outcome) in enumerate(turns, 1):
        if outcome.error:
            failures[label] = " ".join(str(outcome.error).split())
            log.warning("%d/%d %s failed: %s", done, len(entries), label, failures[label])
        else:
            log.info("%d/%d %s is scored", done, len(entries), label)
    return failures
