"""What a store or an input file holds, as text."""

from firesentry_data.reports.tables.text import as_text, describe
from firesentry_data.spec.publication import README, Published
from firesentry_data.spec.summaries import (
    Ingested,
    Inspection,
    RegionInfo,
    StoreInfo,
    Verification,
)

_MOST_NAMES, _MOST_PROBLEMS = 6, 50


def _region_row(name: str, region: RegionInfo) -> list[str]:
    layers = (f"{layer} ({each.meaning}, {each.labelled_frames:,} frames)" for layer, each in region.layers.items())
    return [
        name,
        f"{region.frames:,}",
        f"{region.width}×{region.height}",
        "n/a" if region.interval_s is None else f"{region.interval_s:.3g} s",
        f"{region.duration_s / 60:.1f} min",
        str(region.runs - 1),
        f"{region.start:%Y-%m-%d %H:%M:%S}" if region.start else "unknown",
        region.palette,
        ", ".join(layers) or "none",
    ]


def _region_lines(region: RegionInfo) -> list[str]:
    def shares(coverage: dict[str, float]) -> str:
        return ", ".join(name if share == 1 else f"{name} ({share:.0%})" for name, share in coverage.items())

    place = region.place
    facts = {
        "Flagged": ", ".join(f"{count:,} {flag}" for flag, count in region.flagged_frames.items() if count),
        "Place": place
        and f"{place.crs} from {place.method}, {place.pixel_size_m[0]:.3g}×{place.pixel_size_m[1]:.3g} m a pixel, "
        + ("residual unknown" if place.residual_m is None else f"residual {place.residual_m:.2f} m"),
        "Visible": region.visible_frames and f"{region.visible_frames:,} pictures",
        "Sensors": shares(region.sensor_coverage),
        "Vegetation": shares(region.vegetation_coverage),
        "Clips": region.clips,
    }
    return [f"{label}: {fact}" for label, fact in facts.items() if fact] + region.notes


def _several(names: list[str]) -> str:
    """Short, since every line is padded to the longest."""
    return ", ".join(names if len(names) <= _MOST_NAMES else [*names[:2], f"and {len(names) - 2:,} more"])


@describe.register
def _info(info: StoreInfo) -> str:
    header = ["Region", "Frames", "Grid", "Step", "Length", "Breaks", "Start (UTC)", "Palette", "Layers"]
    rows = [header] + [_region_row(name, region) for name, region in info.regions.items()]
    # What several regions share is said once.
    regions_by_line: dict[str, list[str]] = {}
    for name, region in info.regions.items():
        for line in _region_lines(region):
            regions_by_line.setdefault(line, []).append(name)
    lines = [[_several(names), line] for line, names in regions_by_line.items()]
    lines.sort(key=lambda row: ("," in row[0], row[0]))
    table = f"{as_text(rows, words=(0, 6, 7, 8))}\n{info.frames:,} frames in all"
    damage = "\n".join(f"Region {name} cannot be read: {cause}" for name, cause in info.damaged.items())
    return "\n\n".join(filter(None, [table, as_text(lines, words=(0, 1)), damage]))


@describe.register
def _ingested(result: Ingested) -> str:
    sheets = result.contact_sheets
    return f"{_info(result)}\n\nCheck the alignment by eye in {sheets[0] if len(sheets) == 1 else sheets[0].parent}"


@describe.register
def _inspection(result: Inspection) -> str:
    def shown(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key}: {each}" for key, each in value.items()) or "none"
        return ", ".join(map(str, value)) if isinstance(value, list) else "not given" if value is None else str(value)

    rows = [["kind", result.kind], ["records", f"{result.records:,}"]]
    rows += [[key, shown(value)] for key, value in result.details.items()]
    rows += [[f"first {key}", shown(value)] for key, value in result.first.items()]
    return "\n".join([as_text(rows, words=(0, 1)), *result.notes])


@describe.register
def _verification(result: Verification) -> str:
    if result.ok:
        return f"The store is whole: {result.chunks:,} chunks match their checksums."
    rest = " --json lists them all." if len(result.problems) > _MOST_PROBLEMS else ""
    total = f"Problems: {len(result.problems):,}.{rest} Remake what is damaged with --overwrite, or restore a copy."
    return "\n".join([*result.problems[:_MOST_PROBLEMS], total])


@describe.register
def _published(result: Published) -> str:
    frames, verb = sum(result.card.split_frames.values()), "already holds" if result.already_done else "holds"
    ready = f"{result.folder} {verb} {frames:,} frames. Read its {README}, then upload the whole folder."
    return "\n".join([ready, *result.notes])
