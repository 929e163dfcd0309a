"""Writing one region or one layer: stage it, then commit it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from firesentry_data.spec.errors import FireSentryError, StoreError
from firesentry_data.store import commit
from firesentry_data.store.chunks import digest
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.outputs import naming, require_own_folder, require_writable, sole_writer


class Transaction:
    """The sole right to write one node of a store, and a `folder`, laid out like the store, to build it in."""

    def __init__(self, root: Path, staging: Path) -> None:
        self.root, self._staging = root, staging
        self.folder = staging / commit.STAGED
        self.has_begun = self.can_resume = False

    def begin(self, job: str | None = None) -> Path:
        """Clear away what an interrupted run left, unless it was the same `job`.

        Returns the path of a file in which the caller may keep its place, and which lasts as long as the staged work.
        Raises InputError if the work could not be committed, as to a read-only store.
        """
        require_writable(self.root)
        require_own_folder(self.root, replaced=commit.is_vacant(self.root))
        self.has_begun, self.can_resume = True, job is not None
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
    """Wait for any other writer of `node`. Writers of other nodes are not held up. Raises InputError.

    Work that can be resumed is kept through an interruption or a full disk, and dropped when the input is at fault.
    """
    work = commit.work_folder(root)
    require_writable(work)
    work.mkdir(parents=True, exist_ok=True)
    staging = work / digest(node.encode())
    with naming(root, work), sole_writer(staging.with_suffix(".lock"), root / node):
        opened = Transaction(root, staging)
        try:
            yield opened
        except BaseException as error:
            if opened.has_begun and (isinstance(error, FireSentryError) or not opened.can_resume):
                opened.discard()
            raise


def require_unchanged(root: Path, name: str, before: Region | None) -> Region | None:
    """For `prepare`: the region as it is now. Raises StoreError if its frames are not those that the work began on."""
    now = open_store(root).regions.get(name)
    if (now and now["ir"].checksum) != (before and before["ir"].checksum):
        raise StoreError(f"Region {name} was ingested anew by another process while this one worked. Run this again.")
    return now
