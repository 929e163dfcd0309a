"""The consolidated metadata, `.zmetadata`. What it lists is in the store, and nothing else is."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from firesentry_data.spec.errors import StoreError
from firesentry_data.spec.store import FORMAT_KEY, FORMAT_VERSION, KIND_KEY
from firesentry_data.store.locations import Location

Metadata = dict[str, dict[str, Any]]
"""Maps a file such as `A/ir/.zattrs` to its contents."""
Arrays = dict[str, tuple[dict[str, Any], dict[str, Any]]]
"""Each array's `.zarray` and `.zattrs`, by its name."""
Nodes = dict[str, tuple[dict[str, Any], Arrays]]
"""Each group's `.zattrs` and arrays, by its name. The root's is empty."""

CONSOLIDATED = ".zmetadata"
_FILES = (".zgroup", ".zarray", ".zattrs")


def load(root: Location) -> Metadata:
    """Raises StoreError unless `root` is a store that this version can read. The result is shared: do not change it."""
    return _read(root)[0]


def load_nodes(root: Location) -> Nodes:
    """As `load`, by group."""
    return _read(root)[1]


def _read(root: Location) -> tuple[Metadata, Nodes]:
    if isinstance(root, Path) and not root.exists():
        raise StoreError(f"There is no store at {root}. Make one with `firesentry-data ingest`.")
    try:
        metadata, nodes = _parsed((root / CONSOLIDATED).read_bytes())
        version = metadata[".zattrs"][FORMAT_KEY]
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, AttributeError):
        hint = "" if isinstance(root, Path) else f" Check the URL, and that {CONSOLIDATED} was uploaded with the rest."
        raise StoreError(f"{root} is not a firesentry-data store.{hint}") from None
    except ValueError:
        raise StoreError(f"{root / CONSOLIDATED} is damaged: it is not JSON.") from None
    if version != FORMAT_VERSION:
        raise StoreError(f"{root} has format {version}, and this version reads {FORMAT_VERSION}. Upgrade the package.")
    return metadata, nodes


@lru_cache(maxsize=2)
def _parsed(content: bytes) -> tuple[Metadata, Nodes]:
    """Steps open a store again for each region, and with hundreds of them the parsing is most of that."""
    metadata = json.loads(content)["metadata"]
    arrays: dict[str, Arrays] = {"": {}}
    for key, value in metadata.items():
        node, _, file = key.rpartition("/")
        if file == ".zgroup":
            arrays.setdefault(node, {})
        elif file == ".zarray":
            group, _, name = node.rpartition("/")
            arrays.setdefault(group, {})[name] = value, metadata.get(f"{node}/.zattrs", {})
    return metadata, {name: (metadata.get(f"{name}/.zattrs".lstrip("/"), {}), arrays[name]) for name in arrays}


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
