"""Choosing where jobs run."""

import logging
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from multiprocessing import current_process
from pathlib import Path

from firesentry_data.spec.errors import DiskFullError
from firesentry_data.spec.options import Progress
from firesentry_data.steps.workers.jobs import Outcome, Work, attempt

log = logging.getLogger(__name__)

_USUAL_MOST = 4  # SAM2 takes 1.3 GB in each, and a laptop has other things to do.


@dataclass(frozen=True)
class Workers:
    shared: Path
    """An absolute folder that every worker must see."""
    count: int | None = 1
    """How many processes at most. None is one for each core, up to four."""
    scheduler: str | None = None

    def run(self, works: Mapping[str, Work], progress: Progress) -> Iterator[tuple[str, Outcome]]:
        """Yield each label with its outcome as it ends. Raises DiskFullError, or InputError if the scheduler fails."""
        with closing(self._outcomes(works, progress)) as outcomes:
            for label, outcome in outcomes:
                for line in outcome.warnings:
                    log.warning("%s", line)
                if isinstance(outcome.error, DiskFullError):
                    raise outcome.error
                yield label, outcome

    def _outcomes(self, works: Mapping[str, Work], progress: Progress) -> Generator[tuple[str, Outcome]]:
        if works and self.scheduler:
            from firesentry_data.steps.workers.cluster import on_cluster

            yield from on_cluster(works, self.scheduler, self.shared)
            return
        # A daemon, such as a worker of the user's own pool, may not start processes.
        if len(works) > 1 and self.count != 1 and not current_process().daemon:
            from firesentry_data.steps.workers.processes import cores, in_processes

            if (count := min(len(works), self.count or min(cores(), _USUAL_MOST))) > 1:
                yield from in_processes(works, count, progress)
                return
        yield from ((label, attempt(work, progress)) for label, work in works.items())
