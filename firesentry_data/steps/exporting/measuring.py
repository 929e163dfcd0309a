"""From a source's masks to the history of its fire."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from firesentry_data.spec.options import Progress
from firesentry_data.spread.ground import Ground
from firesentry_data.spread.history import History, measure
from firesentry_data.spread.timing import Timing
from firesentry_data.steps.exporting.sources import Source


def history_of(source: Source, ground: Ground, max_gap_s: float | None, progress: Progress) -> History:
    read, place = count(1), f"Region {source.region.name}"

    def report(task: str, done: float, total: float) -> None:
        progress(f"{place}: {task}", done, total)

    def masks() -> Iterator[np.ndarray]:
        for look in range(len(source)):
            yield source.mask(look)
            report("reading masks", next(read), 2 * len(source))

    timing = Timing.of(source.elapsed_s, source.values("run_index"), max_gap_s)
    return measure(masks, source.meaning, timing, ground, report)
