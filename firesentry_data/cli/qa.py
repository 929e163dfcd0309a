"""The command that scores masks."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, echo

import firesentry_data as api
from firesentry_data.cli.printing import show
from firesentry_data.cli.progress import reporting
from firesentry_data.cli.shared import Json, Overwrite, Regions, numbers
from firesentry_data.spec import options

BELOW_THRESHOLD = 3
"""The exit status; 1 and 2 mean that nothing was scored."""

_AtLeast = Annotated[float | None, Option(metavar="0..1", help="Exit with status 3 if the pooled score is lower.")]
_AtMost = Annotated[float | None, Option(metavar="0..1", help="Exit with status 3 if the pooled score is higher.")]


def qa_report(
    pred: Annotated[str, Option(metavar="LAYER|DIR", help="The masks to score.")],
    ref: Annotated[str, Option(metavar="LAYER|DIR", help="The masks taken as true.")],
    store: Annotated[str | None, Argument(metavar="[STORE]", help="Needed when either side is a layer.")] = None,
    region: Regions = None,
    pair_by: Annotated[options.PairBy, Option(help="How a folder's files are matched.")] = "name",
    pixel_size: Annotated[
        str | None,
        Option(
            metavar="M[,M]", help="Metres a pixel of the store's grid, or of two folders. By default the store's own."
        ),
    ] = None,
    tolerance: Annotated[
        list[float] | None,
        Option(
            metavar="DISTANCE", help="For fire lines and points. May be repeated. By default 1.5 to 3 m, or 3 to 6 px."
        ),
    ] = None,
    tolerance_unit: Annotated[Literal["m", "px"], Option(help="Pixels need no --pixel-size.")] = "m",
    min_accuracy: _AtLeast = None,
    min_miou: _AtLeast = None,
    min_iou: _AtLeast = None,
    max_commission: _AtMost = None,
    max_omission: _AtMost = None,
    max_false_positive_rate: _AtMost = None,
    each_region: Annotated[bool, Option("--each-region", help="Hold each region to the thresholds too.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write JSON, CSV and an HTML page here.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Score masks against a reference.

    \b
    firesentry-data qa-report fs.zarr --pred sam2 --ref approved --out qa --min-miou 0.7
    firesentry-data qa-report --pred masks/sam2 --ref masks/manual --pair-by order --pixel-size 0.5
    """
    from firesentry_data.spec.qa import ThresholdError

    try:
        with reporting() as progress:
            report = api.qa_report(
                store,
                pred=pred,
                ref=ref,
                regions=region,
                pair_by=pair_by,
                pixel_size=numbers(pixel_size),
                tolerances=tolerance or (),
                tolerance_unit=tolerance_unit,
                min_accuracy=min_accuracy,
                min_miou=min_miou,
                min_iou=min_iou,
                max_commission=max_commission,
                max_omission=max_omission,
                max_false_positive_rate=max_false_positive_rate,
                each_region=each_region,
                out=out,
                overwrite=overwrite,
                progress=progress,
            )
        failure = None
    except ThresholdError as error:
        report, failure = error.report, str(error)
    show(report, as_json)
    for warning in report.warnings if as_json else ():
        echo(f"Warning: {warning}", err=True)
    if out:
        echo(f"The report is in {out}.", err=True)
    if failure:
        echo(f"Failed: {failure}", err=True)
        raise Exit(BELOW_THRESHOLD)
