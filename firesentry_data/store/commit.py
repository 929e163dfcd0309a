"""Moving finished work into the store, whole or not at all.

Work is staged beside the store. One rename moves it inside, to `.commit`, and from then on it is never lost: whoever
opens the store next completes the move. A node that is being replaced is left out of the consolidated metadata
meanwhile, so that no reader can see old and new chunks together.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from firesentry_data.store import metadata

PENDING = ".commit"
STAGED = "new"
_PLAN, _CLEARED = "plan.json", "cleared"


def work_folder(root: Path) -> Path:
    """Where a store's locks and unfinished work lie. Inside the store they would show up as variables."""
    root = root.resolve()
    return root.with_name(f".{root.name}.work")


def _store_lock(root: Path) -> FileLock:
    return FileLock(work_folder(root) / "store.lock")


def commit(root: Path, staging: Path, replaces: list[str], prepare: Callable[[], object]) -> None:
    """Lay the tree `staging/new` over the store, creating the store if need be.

    `replaces` names the nodes, such as "A" or "A/mask_sam2", that go first. Any other array in the tree only extends
    the one in the store. `prepare` runs under the lock, and may stage more, or raise to call the commit off.
    """
    with _store_lock(root):
        if is_vacant(root):
            _create(root)
        _finish(root)
        prepare()
        (staging / _PLAN).write_text(json.dumps({"replaces": replaces, "metadata": metadata.scan(staging / STAGED)}))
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
        gone = tuple(f"{node}/" for node in plan["replaces"])
        kept = {key: value for key, value in metadata.load(root).items() if not key.startswith(gone)}
        if not (pending / _CLEARED).exists():
            if old := [(index, root / node) for index, node in enumerate(plan["replaces"]) if (root / node).exists()]:
                metadata.publish(root, kept, pending)
            for index, path in old:
                path.rename(pending / f"old{index}")
            (pending / _CLEARED).touch()
        _merge(pending / STAGED, root)
        metadata.publish(root, kept | plan["metadata"], pending)
        (pending / _PLAN).unlink()
    shutil.rmtree(pending)


def _merge(source: Path, target: Path) -> None:
    for path in list(source.iterdir()):
        if path.is_dir() and (target / path.name).exists():
            _merge(path, target / path.name)
        else:
            path.replace(target / path.name)
