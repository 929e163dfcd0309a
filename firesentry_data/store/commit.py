"""Moving finished work into the store, whole or not at all.

Work is staged beside the store. One rename moves it inside, to `.commit`, and from then on it is never lost: whoever
opens the store next completes the move. A node that is being replaced is left out of the consolidated metadata
meanwhile, so that no reader can see old and new chunks together. Nothing is written after that first rename, so a full
disk cannot hold a commit up halfway.
"""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from firesentry_data.store import metadata
from firesentry_data.store.outputs import require_writable

PENDING = ".commit"
STAGED = "new"
_REPLACES, _MEANWHILE, _AFTER = "replaces.json", "meanwhile", "after"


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
        _plan(root, staging, replaces)
        try:
            staging.rename(root / PENDING)
            _finish(root)
        except KeyboardInterrupt:  # Other programs cannot complete a commit, and would find a variable missing.
            _finish(root)
            raise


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


def _plan(root: Path, staging: Path, replaces: list[str]) -> None:
    """Write all that `_finish` needs. Raises InputError where it would be refused."""
    gone, staged = tuple(f"{node}/" for node in replaces), metadata.scan(staging / STAGED)
    kept = {key: value for key, value in metadata.load(root).items() if not key.startswith(gone)}
    for node in {parent for key in staged for parent in Path(key).parents}.union(map(Path, replaces)):
        require_writable(root / node)
    for name, entries in {_AFTER: kept | staged, **({_MEANWHILE: kept} if replaces else {})}.items():
        (staging / name).mkdir(exist_ok=True)
        metadata.publish(staging / name, entries, staging)
    (staging / _REPLACES).write_text(json.dumps(replaces))


def _finish(root: Path) -> None:
    """Each step can be repeated, so this may be killed anywhere and run again."""
    pending = root / PENDING
    if not pending.exists():
        return
    if (pending / _REPLACES).exists():
        if (meanwhile := pending / _MEANWHILE / metadata.CONSOLIDATED).exists():
            _show(meanwhile, root)
        for index, node in enumerate(json.loads((pending / _REPLACES).read_bytes())):
            if (root / node).exists():
                (root / node).rename(pending / f"old{index}")
        (pending / _REPLACES).unlink()
    if (after := pending / _AFTER / metadata.CONSOLIDATED).exists():
        _merge(pending / STAGED, root)
        _show(after, root)
    shutil.rmtree(pending)


def _show(consolidated: Path, root: Path) -> None:
    """Windows refuses to replace a file for as long as a reader has it open."""
    for _ in range(20):
        with suppress(PermissionError):
            consolidated.replace(root / metadata.CONSOLIDATED)
            return
        time.sleep(0.05)
    consolidated.replace(root / metadata.CONSOLIDATED)


def _merge(source: Path, target: Path) -> None:
    for path in list(source.iterdir()):
        if path.is_dir() and (target / path.name).exists():
            _merge(path, target / path.name)
        else:
            path.replace(target / path.name)
