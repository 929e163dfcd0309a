"""Work that goes on while the page does: one piece at a time, with its progress, and a way to stop it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Event, Lock, Thread
from typing import Literal

from firesentry_data.spec.errors import FireSentryError, InputError, explained
from firesentry_data.spec.options import Progress

log = logging.getLogger(__name__)


class _CancelledError(Exception):
    """Not a FireSentryError, after which a transaction would drop the work that it has staged."""


@dataclass(frozen=True)
class Status:
    number: int
    region: str
    layer: str
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    message: str = "Loading SAM2"
    """What it is doing, or why it failed."""
    share: float | None = None
    """Of that stage."""


class Jobs:
    def __init__(self) -> None:
        self.status: Status | None = None
        self._lock, self._cancelled = Lock(), Event()
        self._thread: Thread | None = None

    def require_idle(self) -> None:
        if (status := self.status) and status.state == "running":
            raise InputError(f"Layer {status.layer!r} of region {status.region} is being labelled. Wait, or cancel it.")

    def start(self, region: str, layer: str, work: Callable[[Progress], object]) -> Status:
        """Raises InputError while another is running."""
        with self._lock:
            self.require_idle()
            self._cancelled.clear()
            status = self.status = Status(self.status.number + 1 if self.status else 1, region, layer)
            self._thread = Thread(target=self._run, args=(status, work))
            self._thread.start()
        return status

    def _run(self, status: Status, work: Callable[[Progress], object]) -> None:
        def progress(task: str, done: float, total: float) -> None:
            if self._cancelled.is_set():
                raise _CancelledError
            self.status = replace(status, message=task, share=done / total)

        try:
            work(progress)
        except _CancelledError:
            self.status = replace(status, state="cancelled")
        except Exception as error:
            if not isinstance(error, FireSentryError | OSError):
                log.exception("Labelling failed")
            self.status = replace(status, state="failed", message=explained(error))
        else:
            self.status = replace(status, state="done")

    def cancel(self) -> None:
        """Returns once the work has stopped, which is at its next report of progress."""
        self._cancelled.set()
        if self._thread:
            self._thread.join()
