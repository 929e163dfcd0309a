"""Working through a command's regions: side by side where that is quicker, and going on when one fails."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from firesentry_data.spec.errors import FireSentryError
from firesentry_data.spec.options import Progress
from firesentry_data.steps.workers.jobs import Work
from firesentry_data.steps.workers.pool import Workers

WORTH_PROCESSES = 1000
"""Frames. Fewer are done before the processes would have started."""
_LARGEST_SHARE = 0.6  # A region that is most of the work does better with all the threads of one process.


class RegionWork:
    def __init__(self) -> None:
        self._errors: dict[str, FireSentryError] = {}

    @contextmanager
    def region(self, name: str) -> Iterator[None]:
        """An error in the block is kept for `settle`."""
        try:
            yield
        except FireSentryError as error:
            self._errors.setdefault(name, error)

    def carry_out(self, works: Mapping[str, Work], frames: Mapping[str, int], progress: Progress) -> dict[str, Any]:
        """What each region's work returned. `frames` says how much there is of those that may go to other processes."""
        done, total = {}, sum(frames.values())
        if total >= WORTH_PROCESSES and max(frames.values()) <= _LARGEST_SHARE * total:
            largest_first = {name: works[name] for name in sorted(works, key=lambda name: -frames.get(name, 0))}
            outcomes = dict(Workers(Path.cwd(), None).run(largest_first, progress))
            self._errors |= {name: error for name in works if (error := outcomes[name].error)}
            return {name: outcomes[name].value for name in works if name not in self._errors}
        for name, work in works.items():
            with self.region(name):
                done[name] = work(progress)
        return done

    def settle(self, regions: int) -> None:
        """Raise the first error, if there was one, with a message that covers all of so many regions."""
        if not self._errors:
            return
        first, others = next(iter(self._errors.values())), regions - len(self._errors)
        if others or len({*map(str, self._errors.values())}) > 1:
            lines = [f"Region {name} failed. {error}" for name, error in self._errors.items()]
            done = f"The other {f'{others} regions are' if others > 1 else 'region is'} done."
            first.args = ("\n".join([*lines, done] if others else lines),)
        raise first
