"""`firesentry-data qa-report`"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from firesentry_data.metrics.tolerance import Pixel
from firesentry_data.reports.tables.qa import verdict
from firesentry_data.spec.errors import InputError
from firesentry_data.spec.options import PairBy, PathLike, Progress, no_progress
from firesentry_data.spec.qa import Check, QaReport, RegionScores, Scores, ThresholdError, Unit
from firesentry_data.steps.arguments import Positive, checked
from firesentry_data.steps.comparing import files, summaries
from firesentry_data.steps.comparing.measuring import Measured, measure
from firesentry_data.steps.comparing.notes import notes
from firesentry_data.steps.comparing.pairs import Comparison, of_folders
from firesentry_data.store import provenance
from firesentry_data.store.dataset import as_names, open_store
from firesentry_data.store.outputs import claim

PAGE_FILE = files.PAGE

_TOLERANCES: dict[Unit, list[float]] = {"m": [1.5, 2.0, 2.5, 3.0], "px": [3.0, 4.0, 5.0, 6.0]}
"""The columns of the paper's Table 6."""

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class _Request:
    """All that decides a report, apart from the masks."""

    pred: str
    ref: str
    pixel_sizes_m: dict[str, Pixel | None]
    tolerances: list[float]
    unit: Unit
    thresholds: list[tuple[Literal["min", "max"], str, float | None]]
    each_region: bool


@checked
def qa_report(
    store: PathLike | None = None,
    *,
    pred: PathLike,
    ref: PathLike,
    regions: Sequence[str] | str | None = None,
    pair_by: PairBy = "name",
    pixel_size: Positive | tuple[Positive, Positive] | None = None,
    tolerances: Annotated[Sequence[Positive], Field(max_length=20)] = (),
    tolerance_unit: Unit = "m",
    min_accuracy: Share | None = None,
    min_miou: Share | None = None,
    min_iou: Share | None = None,
    max_commission: Share | None = None,
    max_omission: Share | None = None,
    max_false_positive_rate: Share | None = None,
    each_region: bool = False,
    out: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> QaReport:
    """Score masks against a reference, per region and overall. Only what is labelled on both sides counts.

    Args:
        store: Needed when either side is a layer.
        pred, ref: A layer, or a folder of masks. Beside a layer, a folder's masks are named by their frame.
        pair_by: With "order", a folder's files match the other side's masks in natural order, whatever their names.
        pixel_size: The metres that a pixel of the grid, or of two folders, spans: one number, or x and y.
            By default the store's georeferencing gives it.
        tolerances: For fire lines and points. By default 1.5 to 3 m, or 3 to 6 px.
        min_accuracy, min_miou, min_iou, max_commission, max_omission, max_false_positive_rate: Thresholds for the
            overall pooled scores, and with `each_region` for each region's as well.
        out: A folder in which to write the report as JSON, CSV and HTML. If it holds the report of these very
            masks and settings, that is returned at once.

    Raises:
        ThresholdError: A score missed its threshold. The error's `report` is the whole report.
        InputError, OutputExistsError, StoreError
    """
    if out is not None and Path(out).is_file():
        raise InputError(f"--out {out} is a file. Name a folder for the report.")
    comparison = _compare(store, pred, ref, as_names(regions), pair_by)
    given = pixel_size if pixel_size is None or isinstance(pixel_size, tuple) else (pixel_size, pixel_size)
    request = _Request(
        str(pred),
        str(ref),
        {name: given or region.pixel_size_m for name, region in comparison.regions.items()},
        sorted(set(tolerances)) or _TOLERANCES[tolerance_unit],
        tolerance_unit,
        [
            ("min", "accuracy", min_accuracy),
            ("min", "miou", min_miou),
            ("min", "iou", min_iou),
            ("max", "commission", max_commission),
            ("max", "omission", max_omission),
            ("max", "false_positive_rate", max_false_positive_rate),
        ],
        each_region,
    )
    if out is None:
        report = _report(comparison, request, _measure(comparison, request, progress), None)
    else:
        report = _written(Path(out), comparison, request, overwrite, progress)
    if missed := [check for check in report.checks if not check.passed]:
        raise ThresholdError(" ".join(map(verdict, missed)), report)
    return report


def _compare(store: PathLike | None, pred: PathLike, ref: PathLike, regions: list[str], pair_by: PairBy) -> Comparison:
    if store is None:
        return of_folders(Path(pred), Path(ref), regions, by_name=pair_by == "name")
    from firesentry_data.steps.comparing.layers import in_store

    return in_store(open_store(store), str(pred), str(ref), regions, by_name=pair_by == "name")


def _written(folder: Path, comparison: Comparison, request: _Request, overwrite: bool, progress: Progress) -> QaReport:
    job = provenance.fingerprint([astuple(request), comparison.made_from()])
    with claim(folder / files.REPORT):
        if overwrite or (report := files.finished(folder, job)) is None:
            measured = _measure(comparison, request, progress)
            report = _report(comparison, request, measured, job)
            files.write(folder, report, measured, overwrite)
    return report


def _measure(comparison: Comparison, request: _Request, progress: Progress) -> dict[str, Measured]:
    done, frames = count(1), sum(region.count for region in comparison.regions.values())
    measured = {
        name: measure(
            region,
            request.tolerances,
            request.pixel_sizes_m[name] if request.unit == "m" else (1, 1),
            lambda: progress("Comparing", next(done), frames),
        )
        for name, region in comparison.regions.items()
    }
    if not any(region.total.frames for region in measured.values()):
        raise InputError(
            f"No frame is labelled in both {request.pred} and {request.ref}, so there is nothing to score."
        )
    return measured


def _report(comparison: Comparison, request: _Request, measured: dict[str, Measured], job: str | None) -> QaReport:
    unpaired, tolerances, unit = comparison.unpaired_frames, request.tolerances, request.unit
    overall = summaries.pooled([*measured.values()], sum(unpaired.values()), tolerances, unit)
    by_region = {
        name: RegionScores(
            **dict(summaries.pooled([region], unpaired.get(name, 0), tolerances, unit)),
            pixel_size_m=request.pixel_sizes_m[name],
            over_time=summaries.over_time(region),
            worst_frames=[*summaries.worst_frames(region, 6 if len(measured) == 1 else 3).values()],
            reviews=region.paired.reviews,
            checksums=region.paired.checksums,
        )
        for name, region in measured.items()
    }
    return QaReport(
        pred=request.pred,
        ref=request.ref,
        job=job,
        regions=by_region,
        overall=overall,
        mean_of_regions=summaries.mean_of([*measured.values()]),
        checks=[*_checks([(None, overall), *(by_region.items() if request.each_region else ())], request)],
        warnings=comparison.warnings,
        notes=[*comparison.notes, *notes(overall, by_region, measured)],
    )


def _checks(scored: list[tuple[str | None, Scores]], request: _Request) -> Iterator[Check]:
    for region, scores in scored:
        for bound, score, threshold in request.thresholds:
            if threshold is not None:
                value = getattr(scores, score)
                passed = value is not None and (value >= threshold if bound == "min" else value <= threshold)
                yield Check(region=region, score=score, bound=bound, threshold=threshold, value=value, passed=passed)
