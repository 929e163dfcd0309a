"""Writing one region or one layer: stage it, then commit it."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from firesentry_data.spec.errors import FireSentryError
from firesentry_data.spec.store import REGION_VARIABLES, Variable, variable
from firesentry_data.store import commit, metadata
from firesentry_data.store.chunks import ArrayWriter, digest

log = logging.getLogger(__name__)


class Transaction:
    """The sole right to write one node of a store, and a folder in which to build it."""

    def __init__(self, root: Path, node: str, staging: Path) -> None:
        self.root, self.node, self._staging = root, node, staging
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

    def commit(self, check: Callable[[metadata.Metadata], None] = lambda _: None) -> None:
        commit.commit(self.root, self._staging, self.node, check)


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
    opened = Transaction(root, node, staging)
    try:
        yield opened
    except FireSentryError:
        opened.discard()
        raise
    finally:
        lock.release()


class GroupWriter:
    """Fills a new group's variables together, a row of each at a time."""

    def __init__(self, folder: Path, attrs: dict[str, Any], contract: dict[str, Variable] = REGION_VARIABLES) -> None:
        """`attrs` go on every variable."""
        self.folder, self.attrs, self.contract = folder, attrs, contract
        self.arrays: dict[str, ArrayWriter] = {}

    def append(self, **rows: Any) -> None:
        for name, row in rows.items():
            if name not in self.arrays:
                spec = variable(name, self.contract)
                assert spec, f"{name} is not in the contract"
                shape = (0, *getattr(row, "shape", ()))
                self.arrays[name] = ArrayWriter(self.folder / name, spec, shape, dict(self.attrs))
            self.arrays[name].append(row)

    def extend(self, **columns: Any) -> None:
        for name, column in columns.items():
            for row in column:
                self.append(**{name: row})

    def close(self) -> None:
        for array in self.arrays.values():
            if not array.spec.coordinate:
                array.attrs |= coordinates(array.spec, self.contract)
            array.close()


def coordinates(spec: Variable, contract: dict[str, Variable]) -> dict[str, str]:
    """The CF attribute that makes xarray attach `elapsed` and its like to a variable."""
    names = [n for n, each in contract.items() if each.coordinate and n not in each.dims and each.dims[0] in spec.dims]
    return {"coordinates": " ".join(names)} if names else {}
