"""What one launch keeps between requests, and the parameters by which routes ask for it."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Request

from firesentry_data.spec.errors import InputError
from firesentry_data.steps.annotating.preview import Previewer
from firesentry_data.steps.reviewing.frames import Located
from firesentry_data.store import metadata
from firesentry_data.store.dataset import Region, Store, open_store
from firesentry_data.store.locations import Location, Url
from firesentry_data.viewer.jobs import Jobs

Json = dict[str, Any]


class Site:
    def __init__(self, root: Location, forecasts: list[Location], sam2: str, device: str | None) -> None:
        """Raises StoreError."""
        self.root, self.forecasts, self.sam2, self.device = root, forecasts, sam2, device
        self.previewer, self.jobs = Previewer(sam2, device), Jobs()
        self.reviews: dict[str, Located] = {}
        """Each as it was last read."""
        self.layer_writer = ThreadPoolExecutor(1)
        self.layer_writes: dict[str, Future[None]] = {}
        """The latest for each review."""
        self.areas: dict[tuple[str, str], tuple[object, np.ndarray]] = {}
        """By region and layer: what its areas were last measured from, and those."""
        self._opened = "", open_store(root)

    @property
    def version(self) -> str:
        """Changes with each commit, whichever process made it. A store at a URL is shown as it was at the start."""
        if isinstance(self.root, Url):
            return ""
        found = (self.root / metadata.CONSOLIDATED).stat()
        return f"{found.st_ino}-{found.st_mtime_ns}-{found.st_size}"

    @property
    def store(self) -> Store:
        """As it is now."""
        if (version := self.version) != self._opened[0]:
            self._opened = version, open_store(self.root)
        return self._opened[1]

    def close(self) -> None:
        self.jobs.cancel()
        self.layer_writer.shutdown()


async def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]


def _region(site: TheSite, region: str) -> Region:
    return site.store.region(region)


TheRegion = Annotated[Region, Depends(_region)]


async def _frame(region: TheRegion, frame: int) -> int:
    if not 0 <= frame < region.frames:
        raise InputError(f"Region {region.name} has frames 0 to {region.frames - 1}, and no frame {frame}.")
    return frame


TheFrame = Annotated[int, Depends(_frame)]


def listed(values: np.ndarray) -> list[float | None]:
    """For JSON, which has no NaN."""
    return np.where(np.isfinite(values), values.astype(float).round(3), np.array(None)).tolist()
