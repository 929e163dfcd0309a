"""A piece of work, and what came of it."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from firesentry_data.spec.errors import DiskFullError, FireSentryError, explained, is_disk_full
from firesentry_data.spec.options import Progress

log = logging.getLogger(__name__)

Work = Callable[[Progress], Any]
"""Must pickle, name its files by absolute paths, and be safe to run again after being killed."""


@dataclass
class Outcome:
    value: Any = None
    error: FireSentryError | None = None
    seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    """What the work logged in another process, and that is yet to be shown."""


def attempt(work: Work, progress: Progress) -> Outcome:
    """Whatever goes wrong is returned, so that it does not cost other jobs their turn."""
    began, outcome = time.monotonic(), Outcome()
    try:
        outcome.value = work(progress)
    except FireSentryError as error:
        outcome.error = error
    except OSError as error:
        outcome.error = (DiskFullError if is_disk_full(error) else FireSentryError)(explained(error))
    except Exception as error:
        log.warning("A job raised an exception", exc_info=error)
        outcome.error = FireSentryError(f"{type(error).__name__}: {error}")
    outcome.seconds = time.monotonic() - began
    return outcome


class _Kept(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(self.format(record))


def attempt_apart(work: Work, progress: Progress) -> Outcome:
    """`attempt` for a worker, whose log nobody watches."""
    logger, kept = logging.getLogger("firesentry_data"), _Kept()
    logger.addHandler(kept)
    try:
        outcome = attempt(work, progress)
    finally:
        logger.removeHandler(kept)
    outcome.warnings = kept.lines
    return outcome
