"""Plans that name their store, and so can be sent to another process or machine."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from firesentry_data.store.dataset import Store, open_store
from firesentry_data.store.locations import Location


class Portable:
    """A dataclass that is pickled without what its cached properties have loaded."""

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True)
class OnStore(Portable):
    """The store is opened when it is first needed: once in each process, and again in a copy made by `replace`."""

    path: Location
    """Absolute."""

    @cached_property
    def store(self) -> Store:
        return open_store(self.path)
