"""The consolidated metadata, `.zmetadata`. What it lists is in the store, and nothing else is."""

import json
import os
from pathlib import Path
from typing import Any

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.store import FORMAT_KEY, FORMAT_VERSION, KIND_KEY

Metadata = dict[str, dict[str, Any]]
"""Maps a file such as `A/ir/.zattrs` to its contents."""

CONSOLIDATED = ".zmetadata"
_FILES = (".zgroup", ".zarray", ".zattrs")


def load(root: Path) -> Metadata:
    """Raises StoreError unless `root` is a store that this version can read."""
    if not root.exists():
        raise StoreError(f"There is no store at {root}. Make one with `firesentry-data ingest`.")
    try:
        metadata = json.loads((root / CONSOLIDATED).read_bytes())["metadata"]
        version = metadata[".zattrs"][FORMAT_KEY]
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError):
        raise StoreError(f"{root} is not a firesentry-data store.") from None
    except ValueError:
        raise StoreError(f"{root / CONSOLIDATED} is damaged: it is not JSON.") from None
    if version != FORMAT_VERSION:
        raise StoreError(f"{root} has format {version}, and this version reads {FORMAT_VERSION}. Upgrade the package.")
    return metadata


def publish(root: Path, metadata: Metadata, scratch: Path) -> None:
    """Replace the consolidated metadata in one step, by way of the folder `scratch` on the same file system."""
    partial = scratch / "metadata.partial"
    with partial.open("w") as file:
        file.write(json.dumps({"zarr_consolidated_format": 1, "metadata": dict(sorted(metadata.items()))}))
        file.flush()
        os.fsync(file.fileno())
    partial.replace(root / CONSOLIDATED)


def scan(folder: Path, prefix: str = "") -> Metadata:
    """The metadata of the group or array in `folder` and of all below it, keyed as if it lay at `prefix`."""
    found = {prefix + name: json.loads((folder / name).read_bytes()) for name in _FILES if (folder / name).exists()}
    if prefix + ".zarray" not in found:
        for child in folder.iterdir():
            if child.is_dir():
                found |= scan(child, f"{prefix}{child.name}/")
    return found


def write_group(folder: Path, attrs: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".zgroup").write_text(json.dumps({"zarr_format": 2}))
    (folder / ".zattrs").write_text(json.dumps(attrs))


def write_root(folder: Path, kind: str, attrs: dict[str, Any]) -> None:
    """Make `folder`, with the arrays already in it, a consolidated store of `kind` "dataset" or "forecast"."""
    write_group(folder, {FORMAT_KEY: FORMAT_VERSION, KIND_KEY: kind, "Conventions": "CF-1.11", **attrs})
    publish(folder, scan(folder), folder)
