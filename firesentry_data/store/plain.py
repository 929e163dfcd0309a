"""A Zarr store at a URL for zarr and xarray to read, with this package's settings and errors."""

import asyncio
from pathlib import Path
from typing import Any

from zarr.buffer import cpu
from zarr.storage import MemoryStore

from firesentry_data.store.locations import Location, Url, read_if_there


class _Downloading(MemoryStore):
    def __init__(self, root: Url) -> None:
        self._root, self._files = root, dict[str, Any]()
        super().__init__(self._files, read_only=True)

    async def get(self, key: str, prototype: Any = None, byte_range: Any = None) -> Any:
        if key not in self._files and (content := await asyncio.to_thread(read_if_there, self._root / key)) is not None:
            self._files[key] = cpu.Buffer.from_bytes(content)
        return await super().get(key, prototype, byte_range)


def for_zarr(root: Location) -> Path | MemoryStore:
    """For a small store, since what is read stays in memory. At a URL it must be opened as consolidated."""
    return _Downloading(root) if isinstance(root, Url) else root
