"""The rows of a text file or of a workbook, read as they are asked for."""

import csv
import io
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import date, time
from pathlib import Path
from typing import Any

import charset_normalizer

from firesentry_data.spec.errors import InputError
from firesentry_data.spec.limits import check_archive

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


class BrokenQuoteError(Exception):
    """A quotation has swallowed the rows after it. The argument is the line on which it opens."""


def text_rows(path: Path) -> Iterator[Iterator[Row]]:
    """The rows, once for each separator that the file might use. They raise BrokenQuoteError."""
    readings = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1)
    # They are ranked by how much they look like prose, which a table does not. Valid UTF-8 is seldom anything else.
    content = str(max(readings, key=lambda each: each.encoding == "utf_8", default="")).lstrip("\ufeff").encode()
    return (_split(content, separator) for separator in "\t;,|")


def _split(content: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            # A remark may run over several lines, but they do not look like whole rows.
            inner = (text for cell in cells for text in cell.splitlines()[1:]) if reader.line_num > line else ()
            if any(text.count(separator) >= len(cells) - 1 > 0 for text in inner):
                raise BrokenQuoteError(line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise BrokenQuoteError(line) from None


@contextmanager
def _reading_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception:  # openpyxl passes on whatever the zip, XML and number parsers raise
        raise InputError(f"{path} is not a readable Excel workbook.") from None


def sheet_rows(path: Path, fix: str) -> Generator[tuple[str, Iterator[Row]], None, None]:
    """Each sheet's title and rows. Raises InputError, which for too large a file ends with the sentence `fix`."""
    import openpyxl

    def text(cell: object) -> str:
        return "" if cell is None else cell.isoformat() if isinstance(cell, date | time) else str(cell)

    def rows(sheet: Any) -> Iterator[Row]:
        with _reading_workbook(path):
            # Some programs state too small a size, which would lose rows, and some one of billions of cells.
            sheet.reset_dimensions()
            yield from ((line, [*map(text, row)]) for line, row in enumerate(sheet.values, 1))

    # Its warnings are of styles and extensions that would be lost on saving.
    with _reading_workbook(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        check_archive(path, fix)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield from ((sheet.title, rows(sheet)) for sheet in book.worksheets)
