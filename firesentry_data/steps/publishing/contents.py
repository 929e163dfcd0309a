"""What a store holds: its variables, how its frames were made, and a row for each frame."""

from collections.abc import Iterator
from typing import Any

from firesentry_data.align import clock
from firesentry_data.reports.croissant import COLUMNS
from firesentry_data.spec.model import Part
from firesentry_data.spec.publication import Card
from firesentry_data.store import provenance
from firesentry_data.store.dataset import Region, Store


def variables(store: Store) -> dict[str, tuple[str, str, str]]:
    """Units that differ between regions are all named."""
    found: dict[str, list[dict[str, Any]]] = {}
    for region in store.regions.values():
        for name, array in region.arrays.items():
            found.setdefault(name, []).append(array.attrs)
    return {
        name: (
            ", ".join(attrs[0]["_ARRAY_DIMENSIONS"]),
            attrs[0]["long_name"],
            " or ".join(sorted({each["units"] for each in attrs if "units" in each})),
        )
        for name, attrs in sorted(found.items())
    }


def footage(region: Region) -> str:
    records, (height, width) = provenance.records(region["ir"].attrs), region.attrs["camera_shape"]
    steps = ", ".join(dict.fromkeys(f"'{each['step']}' of firesentry-data {each['version']}" for each in records))
    drift = "stabilised" if region.attrs["stabilized"] else "not stabilised"
    return f"{width}×{height} pictures in the palette '{region.attrs['palette']}', {drift}, by the step {steps}"


def frame_rows(store: Store, card: Card, part: Part) -> Iterator[list[Any]]:
    yield list(COLUMNS)
    for name, region in store.regions.items():
        start, stop = getattr(card.splits[name], part)
        columns = [region[each].read()[start:stop].tolist() for each in ("elapsed", "run_index", "flags")]
        times: list[str | None] = [None] * (stop - start)
        if "time" in region.arrays:
            known = zip(region["time"].read()[start:stop], region["clock_known"].read()[start:stop], strict=True)
            times = [clock.from_stored(time).isoformat() if is_sure else None for time, is_sure in known]
        for row in zip(range(start, stop), times, *columns, strict=True):
            yield [name, part, *row]
