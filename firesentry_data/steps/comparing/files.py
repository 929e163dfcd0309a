"""The files of a quality report."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from firesentry_data.metrics.counts import SCORES, defined, scores
from firesentry_data.reports import overlays
from firesentry_data.reports.qa_sheets import Cells, score_sheet, tolerance_sheet
from firesentry_data.reports.tables.text import as_csv
from firesentry_data.spec.errors import OutputExistsError
from firesentry_data.spec.qa import QaReport
from firesentry_data.steps.comparing.measuring import Measured
from firesentry_data.steps.comparing.summaries import worst_frames
from firesentry_data.store.outputs import new_files

REPORT, PAGE = "report.json", "report.html"
_SCORES, _TOLERANCES, _FRAMES = "scores.csv", "tolerances.csv", "frames.csv"
_FILES = (REPORT, PAGE, _SCORES, _TOLERANCES, _FRAMES)
_OVERLAY_PX = 512
_ROWS_AT_ONCE = 4096


def finished(folder: Path, job: str) -> QaReport | None:
    """The report, if that very job has written all of it. Raises OutputExistsError if another's files are there."""
    present = [folder / name for name in _FILES if (folder / name).exists()]
    with suppress(OSError, ValidationError):
        if (report := QaReport.model_validate_json((folder / REPORT).read_bytes())).job == job:
            return report if len(present) == len(_FILES) else None
    if present:
        raise OutputExistsError(present[0])
    return None


def _frame_sheet(regions: dict[str, Measured]) -> Iterator[list[Cells]]:
    """Some rows at a time."""
    yield [["region", "pred", "ref", "elapsed_s", "tp", "fp", "fn", "tn", *SCORES]]
    for name, region in regions.items():
        elapsed_s = region.elapsed_s
        for start in range(0, len(region.cells), _ROWS_AT_ONCE):
            cells, rows = region.cells[start : start + _ROWS_AT_ONCE], list[Cells]()
            for row, (counts, rates) in enumerate(zip(cells.tolist(), scores(cells).tolist(), strict=True), start):
                pair, time_s = region.pair(row), None if elapsed_s is None else float(elapsed_s[row])
                rows.append([name, pair.name, pair.ref_name, time_s, *counts, *map(defined, rates)])
            yield rows


def _page(report: QaReport, regions: dict[str, Measured]) -> str:
    from firesentry_data.reports.qa_page import Timeline, qa_page

    timelines = {}
    for name, region in regions.items():
        pairs = {row: region.pair(row) for row in worst_frames(region, len(report.regions[name].worst_frames))}
        shown = {row: overlays.disagreement(*pair.read(), pair.picture(), _OVERLAY_PX) for row, pair in pairs.items()}
        timelines[name] = Timeline(region.elapsed_s, region.cells, shown)
    return qa_page(report, {name: timeline for name, timeline in timelines.items() if len(timeline.cells)})


def write(folder: Path, report: QaReport, regions: dict[str, Measured], overwrite: bool) -> None:
    """Without `overwrite`, only the files that are missing."""
    with new_files(folder / REPORT) as partial:
        (partial / REPORT).write_bytes(report.model_dump_json(indent=2).encode())
        (partial / PAGE).write_bytes(_page(report, regions).encode())
        (partial / _SCORES).write_bytes(as_csv(score_sheet(report)))
        (partial / _TOLERANCES).write_bytes(as_csv(tolerance_sheet(report)))
        with (partial / _FRAMES).open("wb") as sheet:
            sheet.writelines(map(as_csv, _frame_sheet(regions)))
        for name in _FILES:
            if not overwrite and (folder / name).exists():
                (partial / name).unlink()
