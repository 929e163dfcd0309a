"""The steps' results as rows of text, for a terminal or a page. The first row is the header."""

from functools import singledispatch

from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.qa import QaReport
from firesentry_data.spec.summaries import (
    Forecasted,
    Ingested,
    Inspection,
    Labelled,
    RegionInfo,
    StoreInfo,
    Verification,
)

Rows = list[list[str]]


def number(value: float | None, digits: int = 4) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def as_text(rows: Rows, words: tuple[int, ...] = (0,)) -> str:
    """Columns of `words` are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[i]) if i in words else cell.rjust(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in rows
    )


@singledispatch
def describe(result: object) -> str:
    """Any step's result, or a list of them, as text."""
    assert isinstance(result, list)
    return "\n".join(map(describe, result))


def qa_rows(report: QaReport) -> Rows:
    header = ["Region", "Frames", "Accuracy", "mIoU", "Fire IoU", "Commission", "Omission"]
    return [header] + [
        [name, f"{s.frames:,}", *map(number, (s.accuracy, s.miou, s.iou, s.commission, s.omission))]
        for name, s in [*report.regions.items(), ("Overall", report.overall)]
    ]


def count_rows(report: QaReport) -> Rows:
    header = ["Region", "True positive", "False positive", "False negative", "True negative", "False-positive rate"]
    return [header] + [
        [name, *(f"{count:,}" for count in (s.tp, s.fp, s.fn, s.tn)), number(s.false_positive_rate)]
        for name, s in [*report.regions.items(), ("Overall", report.overall)]
    ]


@describe.register
def _qa(report: QaReport) -> str:
    return "\n".join(
        [f"{report.pred} against {report.ref}, from pooled pixels", as_text(qa_rows(report)), *report.notes]
    )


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


@describe.register
def _info(info: StoreInfo) -> str:
    header = ["Region", "Frames", "Grid", "Step", "Length", "Breaks", "Start (UTC)", "Palette", "Layers"]
    rows = [header] + [_region_row(name, region) for name, region in info.regions.items()]
    # What several regions share is said once.
    regions_by_line: dict[str, list[str]] = {}
    for name, region in info.regions.items():
        for line in _region_lines(region):
            regions_by_line.setdefault(line, []).append(name)
    lines = [[", ".join(names), line] for line, names in regions_by_line.items()]
    lines.sort(key=lambda row: ("," in row[0], row[0]))
    return (
        f"{as_text(rows, words=(0, 6, 7, 8))}\n{info.frames:,} frames in all\n\n{as_text(lines, words=(0, 1))}".rstrip()
    )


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
def _model(card: ModelCard) -> str:
    validation = card.validation
    trained = f"Trained for {card.steps:,} steps on {card.training_windows:,} windows."
    if not validation.windows:
        length = card.architecture.observed + card.architecture.leads
        return f"{trained}\nNot validated: no region's validation part, a tenth of it, holds {length} unbroken steps."
    rows = [["Forecaster", "Infrared MSE", "Infrared PSNR", "Mask IoU", "Brier"]] + [
        [name, number(s.ir_mse, 5), number(s.ir_psnr, 2), number(s.iou), number(s.brier, 5)]
        for name, s in validation.scores.items()
    ]
    scored = (
        f"Validation windows: {validation.windows}, of which {validation.windows_with_masks} with masks in layer "
        f"{card.layer!r}. Lower MSE and Brier are better."
    )
    return "\n".join([trained, scored, as_text(rows)])


@describe.register
def _labelled(result: Labelled) -> str:
    verb = "were already" if result.already_done else "are now"
    return f"Region {result.region}: {result.frames:,} frames {verb} in layer {result.layer!r}."


@describe.register
def _verification(result: Verification) -> str:
    if result.ok:
        return f"The store is whole: {result.chunks:,} chunks match their checksums."
    return "\n".join(
        [*result.problems, f"Problems: {len(result.problems):,}. Remake what is damaged with --overwrite."]
    )


@describe.register
def _forecasted(result: Forecasted) -> str:
    return (
        f"Region {result.region}, from frame {result.at}: {result.fire_pixels[0]:,} pixels of fire after "
        f"{result.lead_s[0]:g} s and {result.fire_pixels[-1]:,} after {result.lead_s[-1]:g} s.\n"
        f"Forecast   {result.path}\nAnimation  {result.animation}"
    )
