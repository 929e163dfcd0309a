"""What the history of two layers says against taking their scores at face value."""

from collections.abc import Iterator
from itertools import permutations

from firesentry_data.reports.tables.text import by_regions
from firesentry_data.spec.review import ReviewSummary
from firesentry_data.steps.reviewing.history import History
from firesentry_data.store import provenance
from firesentry_data.store.dataset import Region


def reviews(history: History, region: Region, layers: list[str]) -> dict[str, ReviewSummary]:
    """Of those layers that came through review."""
    return {layer: summary for layer in layers if (summary := history.summary(region, layer))}


def _sources(history: History, region: Region, layer: str) -> dict[str, str]:
    """The layers whose masks went straight into this one, and how."""
    if layer not in region.layers:
        return {}
    prompts = [each["settings"].get("prompt_layer") for each in provenance.records(region.layer(layer).attrs)]
    drafts = [draft for summary in reviews(history, region, [layer]).values() for draft in summary.started_from]
    return dict.fromkeys(filter(None, prompts), "was prompted with") | dict.fromkeys(drafts, "started from")


def _descent(history: History, region: Region, layer: str, ancestor: str) -> str | None:
    """In words, the shortest way from a layer back to another."""
    ways, queue = {layer: layer}, [layer]
    for child in queue:
        for source, how in _sources(history, region, child).items():
            if source not in ways:
                ways[source] = f"{ways[child]}{'' if child == layer else ', which'} {how} the masks of {source}"
                queue.append(source)
    return ways.get(ancestor)


def _in_region(history: History, region: Region, layers: list[str]) -> Iterator[str]:
    for layer, summary in reviews(history, region, layers).items():
        if "lowest-confidence" in summary.picked_by:
            yield (
                f"the frames of {layer} were picked by low confidence, which biases the scores downward. "
                "For a fair sample, review every Nth frame or random ones."
            )
    for layer, other in permutations(dict.fromkeys(layers), 2):
        if way := _descent(history, region, layer, other):
            yield f"{way}, which biases the scores upward. For a fair score, use a reference that was labelled blind."
    meanings = {layer: region.layer(layer).attrs["meaning"] for layer in layers}
    if len(set(meanings.values())) > 1:
        each = " and ".join(f"{layer} is {meaning} fire" for layer, meaning in meanings.items())
        yield f"the meanings differ: {each}, so ground that has cooled counts as an error."


def warnings(history: History, regions: list[Region], layers: list[str]) -> list[str]:
    """`layers` are the sides that are not folders."""
    return by_regions((region.name, warning) for region in regions for warning in _in_region(history, region, layers))
