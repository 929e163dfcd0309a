"""The things that jobs read and write."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from firesentry_data.spec.store import LAYER_PREFIX

ANY_REGION = "(new regions)"
"""Stands for those that an ingest has yet to find."""
WHOLE, FRAMES, CONTEXT, LAYERS = "", "frames", "context", "layers"


@dataclass(frozen=True)
class Item:
    """A file or a folder or, with `region`, a part of a store."""

    path: str
    region: str = ""
    part: str = WHOLE
    """In a store, one of the four above or a layer's variable. In a prompts file, the region whose prompts count."""


def layer_item(store: str, region: str, layer: str) -> Item:
    return Item(store, region, LAYER_PREFIX + layer)


class Marks:
    """Products, each with a remark, such as what is yet to make it. It is quick to find one that an input rests on."""

    def __init__(self) -> None:
        self.items: dict[Item, str] = {}
        self._holders: dict[Item, str] = {}
        """A marked layer's region, and a marked folder's parent."""

    def add(self, items: Iterable[Item], remark: str) -> None:
        for item in items:
            holder = Item(item.path, item.region, LAYERS) if item.region else Item(item.path.rpartition(os.sep)[0])
            self.items[item] = self._holders[holder] = remark

    def on(self, inputs: Iterable[Item]) -> str | None:
        """The remark on a product that is one of `inputs`, holds it, or lies in it."""
        for read in inputs if self.items else ():
            if remark := self._holders.get(read) or next(filter(None, map(self.items.get, _with_wholes(read))), None):
                return remark
        return None


def _with_wholes(item: Item) -> Iterator[Item]:
    """The item, and all that it is part of."""
    if item.region:
        yield from (item, Item(item.path, item.region))
        return
    path = item.path
    while path:
        yield Item(path)
        path = path.rpartition(os.sep)[0]
