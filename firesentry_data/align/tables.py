"""Tables as people and loggers save them: any separator, a title above the header, empty rows, or a spreadsheet."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, time
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

import charset_normalizer
import numpy as np

from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError

MAX_TABLE_BYTES = 2**28
_HEADER_WITHIN = 200  # rows
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
# "°C", "°F" and "µg" in Windows-1252 are also valid Chinese, and "Â" is left over when a sign is encoded twice.
_GARBLED_SIGNS = str.maketrans({"癈": "c", "癋": "f", "礸": "ug", "â": ""})
_MISSING = re.compile(r"|-+|\*+|\?|nan|na|n/a|#[a-z/0]+[!?]?|null|none|missing|err(or)?|[-+]?inf", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


class NoHeaderError(InputError):
    """The file is not the kind of table that was looked for."""


def squash(text: str) -> str:
    """A header or unit without case, spaces and punctuation. A decimal point becomes "d", as in "pm2d5"."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    return re.sub(r"[^\w%]|_", "", re.sub(r"(?<=\d)[._,](?=\d)", "d", plain.translate(_GARBLED_SIGNS)))


@dataclass(frozen=True)
class Table:
    name: str
    """The file, and the sheet if there are several."""
    preamble: list[str]
    header: list[str]
    rows: list[Row]
    """Each is as long as the header."""

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    def is_empty(self, column: int) -> bool:
        return all(_MISSING.fullmatch(cell) for cell in self.cells(column))

    def without(self, unwanted: Callable[[list[str]], object]) -> "Table":
        return replace(self, rows=[row for row in self.rows if not unwanted(row[1])])

    def error(self, row: int, column: int, problem: str) -> InputError:
        line, cells = self.rows[row]
        return InputError(f"{self.name}, line {line}: {cells[column]!r} in column {self.header[column]!r} {problem}")

    def decimal_mark(self, columns: list[int], fix: str) -> str:
        """ "." or ",", whichever the numbers in these columns use. Raises InputError if they could mean either."""
        with_comma = [(r, c) for c in columns for r, cell in enumerate(self.cells(c)) if "," in cell]
        if any(not _GROUPED.fullmatch(self.rows[r][1][c]) for r, c in with_comma):
            return ","
        if with_comma and not any("." in cell for column in columns for cell in self.cells(column)):
            raise self.error(*with_comma[0], f"could have a decimal comma or a thousands separator. {fix}")
        return "."

    def numbers(self, column: int, decimal: str, words: dict[str, float] | None = None) -> np.ndarray:
        """A column as floats, NaN where missing. `words` gives the values of cells like "NNE". Raises InputError."""
        values = np.full(len(self.rows), math.nan)
        for row, cell in enumerate(self.cells(column)):
            text = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", cell)).replace("\N{MINUS SIGN}", "-").rstrip("%°")
            if decimal == "," and "," in text:
                text = text.replace(".", "").replace(",", ".")
            try:
                values[row] = math.nan if _MISSING.fullmatch(text) else float(text.replace(",", ""))
            except ValueError:
                if text.casefold() not in (words or {}):
                    raise self.error(row, column, "is not a number.") from None
                values[row] = (words or {})[text.casefold()]
        return values


def read_tables(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> list[Table]:
    """A text file's table, or one for each sheet with such a header, which `wanted` describes. Raises InputError."""
    require_file(path)
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is larger than {MAX_TABLE_BYTES >> 20} MiB. Cut it down to the day of the burn.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        found = [_table(f"{path}, sheet {title}", iter(rows), is_header) for title, rows in _sheets(path)]
    else:
        decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
        text = str(decoded or "").lstrip("\ufeff")
        found = [next(filter(None, (_table(str(path), _split(text, mark), is_header) for mark in "\t;,|")), None)]
    if not any(found):
        raise NoHeaderError(f"{path} has no header row with {wanted}")
    return list(filter(None, found))


def _split(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader)
    except csv.Error:
        # A quote that is never closed. The row is passed on as one that is too long, to be refused by its line.
        yield reader.line_num, ['"'] * 10_000


def _sheets(path: Path) -> list[tuple[str, list[Row]]]:
    import openpyxl

    def text(cell: object) -> str:
        return "" if cell is None else cell.isoformat() if isinstance(cell, date | time) else str(cell)

    try:
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return [
                (sheet.title, [(line, [*map(text, row)]) for line, row in enumerate(sheet.values, 1)])
                for sheet in book.worksheets
            ]
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path} is not a readable Excel workbook.") from None


def _table(name: str, rows: Iterator[Row], is_header: Callable[[list[str]], bool]) -> Table | None:
    preamble = []
    for _, cells in islice(rows, _HEADER_WITHIN):
        header = [cell.strip() for cell in cells]
        if len(header) > 1 and is_header(header):
            break
        preamble.append(",".join(cells))
    else:
        return None
    body = []
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or cells == header or re.match("#+( |$)", cells[0]):
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{name}, line {line}: the row has more cells than the header's {len(header)}.")
        body.append((line, (cells + [""] * len(header))[: len(header)]))
    return Table(name, preamble, header, body)
