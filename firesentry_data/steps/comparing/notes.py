"""Why a quality report leaves something out, and how to get it."""

from collections.abc import Iterator

from firesentry_data.metrics.intervals import MIN_BLOCKS, SHORTEST_BLOCK_S
from firesentry_data.reports.tables.text import by_regions
from firesentry_data.spec.qa import RegionScores, Scores
from firesentry_data.steps.comparing.measuring import SHORTEST_BLOCK_FILES, Measured


def _on_tolerances(scores: RegionScores, region: Measured, in_store: bool) -> str:
    if region.finest is None:
        return (
            "fire lines and points are not scored, since the size of a pixel is unknown. "
            "Pass --pixel-size in metres, or --tolerance-unit px."
        )
    unit = scores.tolerances[0].unit
    pixel = f"{region.finest[0]:.3g}×{region.finest[1]:.3g} {unit}"
    if not (too_fine := [f"{each.tolerance:g}" for each in scores.tolerances if each.area is None]):
        return f"distances were measured on pixels of {pixel}."
    fix = " A finer reference, as a folder or a reviewed layer, would give one." if in_store else ""
    return f"there is no score at {', '.join(too_fine)} {unit}, which is under one pixel ({pixel}).{fix}"


def notes(overall: Scores, scores: dict[str, RegionScores], regions: dict[str, Measured]) -> Iterator[str]:
    in_store = any(region.paired.grid_shape for region in regions.values())
    if overall.frames_left_out or overall.pixels_left_out:
        yield (
            f"Left out for not being labelled on both sides: {overall.frames_left_out:,} frames, "
            f"and {overall.pixels_left_out:,} pixels of the {overall.frames:,} frames scored."
        )
    scored = [name for name, region in regions.items() if region.total.frames]
    block = f"{SHORTEST_BLOCK_S:g} s" if in_store else f"{SHORTEST_BLOCK_FILES} masks"
    too_short = f"there are no confidence intervals, which need {MIN_BLOCKS} blocks of {block} or more."
    yield from by_regions(
        [(name, too_short) for name in scored if scores[name].intervals["accuracy"] is None]
        + [(name, _on_tolerances(scores[name], regions[name], in_store)) for name in scored]
    )
