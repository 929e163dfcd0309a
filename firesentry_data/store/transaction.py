"""Writing one region or one layer: stage it, then commit it."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from firesentry_data.spec.errors import FireSentryError, StoreError
from firesentry_data.store import commit
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Region, open_store

log = logging.getLogger(__name__)


class Transaction:
    """The sole right to write one node of a store, and a `folder`, laid out like the store, to build it in."""

    def __init__(self, root: Path, staging: Path) -> None:
        self.root, self._staging = root, staging
        self.folder = staging / commit.STAGED

    def begin(self, job: str | None = None) -> Path:
        """Clear away what an interrupted run left, unless it was the same `job`.

        Returns the path of a file in which the caller may keep its place, and which lasts as long as the staged work.
        """
        marker = self._staging / f"job-{job}"
        if job is None or not marker.exists():
            self.discard()
            self.folder.mkdir(parents=True)
            marker.touch()
        return self._staging / "checkpoint"

    def discard(self) -> None:
        # The marker goes first, so that half-deleted work is never resumed.
        for marker in self._staging.glob("job-*"):
            marker.unlink()
        shutil.rmtree(self._staging, ignore_errors=True)

    def commit(self, replaces: list[str], prepare: Callable[[], object]) -> None:
        """See `commit.commit`."""
        commit.commit(self.root, self._staging, replaces, prepare)


@contextmanager
def transaction(root: Path, node: str) -> Iterator[Transaction]:
    """Wait for any other writer of `node`. Writers of other nodes are not held up.

    Staged work is kept when the process is interrupted, and dropped when the input is at fault.
    """
    staging = commit.work_folder(root) / digest(node.encode())
    staging.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(staging.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another process that is writing %s", root / node)
        lock.acquire()
    opened = Transaction(root, staging)
    try:
        yield opened
    except FireSentryError:
        opened.discard()
        raise
    finally:
        lock.release()


def require_unchanged(root: Path, name: str, before: Region | None) -> Region | None:
    """For `prepare`: the region as it is now. Raises StoreError if its frames are not those that the work began on."""
    now = open_store(root).regions.get(name)
    if (now and now["ir"].checksum) != (before and before["ir"].checksum):
        raise StoreError(f"Region {name} was ingested anew by another process while this one worked. Run this again.")
    return now
