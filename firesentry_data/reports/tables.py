"""The steps' results as rows of text, for a terminal or a page. The first row is the header."""

from functools import singledispatch

from firesentry_data.spec.model import ModelCard
from firesentry_data.spec.qa import QaReport
from firesentry_data.spec.summaries import Forecasted, Labelled, RegionInfo, StoreInfo, Verification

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
    flagged = ", ".join(f"{count} {flag}" for flag, count in region.flagged_frames.items() if count)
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
        flagged or "none",
        ", ".join(layers) or "none",
    ]


@describe.register
def _info(info: StoreInfo) -> str:
    header = ["Region", "Frames", "Grid", "Step", "Length", "Breaks", "Start (UTC)", "Palette", "Flagged", "Layers"]
    rows = [header] + [_region_row(name, region) for name, region in info.regions.items()]
    return f"{as_text(rows, words=(0, 6, 7, 8, 9))}\n{info.frames:,} frames in all"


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
