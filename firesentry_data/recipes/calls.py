"""What a worker runs for a job. A step is first called so that it replaces nothing, as it may find its work done."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from firesentry_data.recipes.items import Item
from firesentry_data.recipes.survey import maker_of
from firesentry_data.spec.errors import OutputExistsError
from firesentry_data.spec.options import Progress
from firesentry_data.spec.store import CONFIDENCE_PREFIX, LAYER_PREFIX
from firesentry_data.store import layers
from firesentry_data.store.chunks import Array
from firesentry_data.store.dataset import open_store
from firesentry_data.store.transaction import transaction

Bound = Callable[..., Any]
"""A step's function, with all its arguments but `overwrite` and `progress`."""


def call(step: Bound, overwrites: Sequence[Any], progress: Progress) -> Any:
    """Try each value of `overwrite`, until one lets the step do its work."""
    for overwrite in overwrites[:-1]:
        with suppress(OutputExistsError):
            return step(overwrite=overwrite, progress=progress)
    return step(overwrite=overwrites[-1], progress=progress)


def relabel(step: Bound, layer: Item, maker: str, alone: bool, progress: Progress) -> Any:
    """Bring a layer of the recipe's own up to date.

    Args:
        maker: As the recipe left it. Someone may have corrected it since, while the job waited for its turn.
        alone: Whether no other job writes it, so that it should hold this job's frames and no others.
    """
    calling = partial(call, step, progress=progress)
    if (found := _stored(layer)) is not None and maker_of(found) != maker:
        return calling([False])
    result = calling([False, True])
    if alone and (found := _stored(layer)) is not None and layers.count_labelled(found) > frames_in(result):
        _delete(layer)
        return calling([False])
    return result


def frames_in(result: Any) -> int:
    """How many frames `annotate` or `import_masks` says that it labelled."""
    return sum(getattr(each, "frames", 0) for each in (result if isinstance(result, list) else [result]))


def _stored(layer: Item) -> Array | None:
    return open_store(layer.path).region(layer.region).arrays.get(layer.part)


def _delete(layer: Item) -> None:
    names = layer.part, CONFIDENCE_PREFIX + layer.part.removeprefix(LAYER_PREFIX)
    with transaction(Path(layer.path), f"{layer.region}/{layer.part}") as staged:
        staged.begin()
        staged.commit([f"{layer.region}/{name}" for name in names], lambda: None)
