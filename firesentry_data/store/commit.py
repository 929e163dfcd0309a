"""Swapping a finished region or variable into the store, whole or not at all.

Work is staged beside the store. One rename moves it inside, to `.commit`, and from then on it is never lost: whoever
opens the store next completes the swap. While folders change places the node is left out of the consolidated
metadata, so that no reader can see old and new chunks together.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from firesentry_data.store import metadata

PENDING = ".commit"
STAGED = "new"
_PLAN = "plan.json"


def work_folder(root: Path) -> Path:
    """Where a store's locks and unfinished work lie. Inside the store they would show up as variables."""
    root = root.resolve()
    return root.with_name(f".{root.name}.work")


def _store_lock(root: Path) -> FileLock:
    return FileLock(work_folder(root) / "store.lock")


def commit(root: Path, staging: Path, node: str, check: Callable[[metadata.Metadata], None]) -> None:
    """Make `staging/new` the store's `node`, such as "A" or "A/mask_sam2", creating the store if need be.

    `check` sees the store's metadata under the lock, and raises to call the commit off.
    """
    plan = {"node": node, "metadata": metadata.scan(staging / STAGED, f"{node}/")}
    (staging / _PLAN).write_text(json.dumps(plan))
    with _store_lock(root):
        if is_vacant(root):
            _create(root)
        _finish(root)
        check(metadata.load(root))
        staging.rename(root / PENDING)
        _finish(root)


def recover(root: Path) -> None:
    """Wait for a commit that is under way, or complete one whose process died."""
    with _store_lock(root):
        _finish(root)


def is_vacant(root: Path) -> bool:
    return not root.exists() or (root.is_dir() and not any(root.iterdir()))


def _create(root: Path) -> None:
    empty = work_folder(root) / "empty"
    metadata.write_root(empty, "dataset", {})
    root = root.resolve()
    if root.exists():
        root.rmdir()
    empty.rename(root)


def _finish(root: Path) -> None:
    """Each step can be repeated, so this may be killed anywhere and run again."""
    pending = root / PENDING
    if not pending.exists():
        return
    if (pending / _PLAN).exists():
        plan = json.loads((pending / _PLAN).read_bytes())
        target = root / plan["node"]
        others = {key: value for key, value in metadata.load(root).items() if not key.startswith(f"{plan['node']}/")}
        if (pending / STAGED).exists():
            if target.exists():
                metadata.publish(root, others, pending)
                target.rename(pending / "old")
            (pending / STAGED).rename(target)
        metadata.publish(root, others | plan["metadata"], pending)
        (pending / _PLAN).unlink()
    shutil.rmtree(pending)
