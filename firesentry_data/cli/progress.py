"""Progress and logs on standard error: bars on a terminal, and an occasional line anywhere else."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from firesentry_data.spec.options import Progress

_LINE_EVERY_S = 10.0


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up each time, since rich replaces it while a bar is showing.
        sys.stderr.write(f"{'Warning: ' if record.levelno >= logging.WARNING else ''}{record.getMessage()}\n")


@contextmanager
def reporting() -> Iterator[Progress]:
    logger, handler = logging.getLogger("firesentry_data"), _Handler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with _bars() if sys.stderr.isatty() else _lines() as progress:
            yield progress
    finally:
        logger.removeHandler(handler)


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    name = rich.TextColumn("{task.description}", markup=False)
    columns = name, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn()
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        bars: dict[str, rich.TaskID] = {}

        def update(task: str, done: float, total: float) -> None:
            if task not in bars:
                bars[task] = display.add_task(task)
            display.update(bars[task], completed=done, total=total)
            if done >= total:
                display.remove_task(bars.pop(task))

        yield update


@contextmanager
def _lines() -> Iterator[Progress]:
    last = time.monotonic()

    def update(task: str, done: float, total: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_EVERY_S:
            sys.stderr.write(f"{task}: {done / total:.0%}\n")
            last = time.monotonic()

    yield update
