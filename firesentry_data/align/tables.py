"""Tables as people and loggers save them: any separator, a title above the header, empty rows, or a spreadsheet."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from firesentry_data.align.rows import BrokenQuoteError, Row, sheet_rows, text_rows
from firesentry_data.spec import limits
from firesentry_data.spec.documents import require_file
from firesentry_data.spec.errors import InputError

_HEADER_WITHIN = 200  # rows
_BLOCK_ROWS = 2048
_SHOWN_CHARACTERS = 60
_CUT_DOWN = "Cut it down to the day of the burn."
# "°C", "°F" and "µg" in Windows-1252 are also valid Chinese, and "Â" is left over when a sign is encoded twice.
_GARBLED_SIGNS = str.maketrans({"癈": "c", "癋": "f", "礸": "ug", "â": ""})
_MISSING = re.compile(r"|-+|\*+|\?|nan|na|n/a|#[a-z/0]+[!?]?|null|none|missing|err(or)?|[-+]?inf", re.IGNORECASE)
_PLAIN = re.compile(r"[-.0-9]*")
_COMMENT = re.compile("#+( |$)")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark} '\u2019]\d{{3}})+") for mark in ".,"}
_NUMBER = re.compile(r"[-+]?\d*+\.?\d*+(e[-+]?\d+)?", re.IGNORECASE)


class NoHeaderError(InputError):
    """The file is not the kind of table that was looked for."""


def squash(text: str) -> str:
    """A header or unit without case, spaces and punctuation. A decimal point becomes "d", as in "pm2d5"."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    return re.sub(r"[^\w%]|_", "", re.sub(r"(?<=\d)[._,](?=\d)", "d", plain.translate(_GARBLED_SIGNS)))


def _tidy(cell: str) -> str:
    plain = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").rstrip("%° ").lstrip("' ")
    return re.sub(r"^([-+]) +", r"\1", plain)


def _number(cell: str, decimal: str) -> float:
    """NaN where missing. A point is a decimal point wherever it cannot separate thousands. Raises ValueError."""
    if _MISSING.fullmatch(text := _tidy(cell)):
        return math.nan
    whole, mark, fraction = text.partition(decimal)
    if _GROUPED["." if decimal == "," else ","].fullmatch(whole):
        whole = re.sub(r"[^-+\d]", "", whole)
    if not _NUMBER.fullmatch(text := whole + "." * len(mark) + fraction):
        raise ValueError(cell)
    return float(text)


@dataclass(frozen=True)
class Table:
    name: str
    """The file, and the sheet if there are several."""
    preamble: list[str]
    header: list[str]
    lines: np.ndarray
    """Each row's line in the file."""
    body: np.ndarray
    """(row, column) text, which takes a fifth of the memory that lists would."""

    def cells(self, column: int) -> list[str]:
        return self.body[:, column].tolist()

    def is_empty(self, column: int) -> bool:
        return all(map(_MISSING.fullmatch, self.body[:, column]))

    def only(self, rows: slice | np.ndarray) -> "Table":
        return replace(self, lines=self.lines[rows], body=self.body[rows])

    def error(self, row: int, column: int, problem: str) -> InputError:
        cell, header = (text[:_SHOWN_CHARACTERS] for text in (self.body[row, column], self.header[column]))
        return InputError(f"{self.name}, line {self.lines[row]}: {cell!r} in column {header!r} {problem}")

    def _holding(self, mark: str, columns: list[int]) -> Iterator[tuple[int, int, bool]]:
        """The row and column of each cell with this mark, and whether it could separate thousands there."""
        for column in columns:
            for row in np.flatnonzero(np.strings.find(self.body[:, column], mark) >= 0).tolist():
                whole = _tidy(self.body[row, column]).partition("." if mark == "," else ",")[0]
                yield row, column, mark in whole and bool(_GROUPED[mark].fullmatch(whole))

    def decimal_mark(self, columns: list[int], fix: str) -> str:
        """The point or the comma, whichever the numbers in these columns use. Raises InputError if it is unsure."""
        if (comma := next(self._holding(",", columns), None)) is None:
            return "."
        if all(grouped for _, _, grouped in self._holding(",", columns)):
            if not any(self._holding(".", columns)):
                raise self.error(*comma[:2], f"could have a decimal comma or a thousands separator. {fix}")
            return "."
        points = [(row, column) for row, column, grouped in self._holding(".", columns) if grouped]
        if points and not any("," in self.body[cell] for cell in points):
            raise self.error(*points[0], f"could have a decimal point or a thousands separator. {fix}")
        return ","

    def numbers(self, column: int, decimal: str, words: dict[str, float] | None = None) -> np.ndarray:
        """A column as floats, NaN where missing. `words` gives the values of cells like "NNE". Raises InputError."""
        cells, words = self.cells(column), words or {}
        if decimal == "." and _PLAIN.fullmatch("".join(cells)):
            with suppress(ValueError):
                return np.array([float(cell or "nan") for cell in cells])

        @cache
        def value(cell: str) -> float:
            try:
                return words[cell.casefold()] if cell.casefold() in words else _number(cell, decimal)
            except ValueError:
                raise self.error(cells.index(cell), column, "is not a number.") from None

        return np.array([*map(value, cells)])


def read_tables(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> list[Table]:
    """A text file's table, or one for each sheet with such a header, which `wanted` describes. Raises InputError."""
    require_file(path)
    limits.check_file_size(path, limits.MAX_TABLE_BYTES, _CUT_DOWN)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        with closing(sheet_rows(path, _CUT_DOWN)) as sheets:
            found = [_table(f"{path}, sheet {title}", rows, is_header, may_overrun=True) for title, rows in sheets]
    else:
        found = [next(filter(None, (_table(str(path), rows, is_header) for rows in text_rows(path))), None)]
    if not any(found):
        raise NoHeaderError(f"{path} has no header row with {wanted}")
    return list(filter(None, found))


def _table(
    name: str, rows: Iterator[Row], is_header: Callable[[list[str]], bool], may_overrun: bool = False
) -> Table | None:
    """A sheet's rows `may_overrun` its header. In text, that shows that a cell was split and the rest have shifted."""
    preamble: list[str] = []
    header = None
    try:
        for _, raw in islice(rows, _HEADER_WITHIN):
            cells = [cell.strip() for cell in raw]
            width = next((at + 1 for at in reversed(range(len(cells))) if cells[at]), 0)
            if width > limits.MAX_TABLE_COLUMNS:
                raise limits.LimitError(f"{name} has more than {limits.MAX_TABLE_COLUMNS:,} columns.")
            if width > 1 and is_header(cells[:width]):
                header = cells[:width]
                return Table(name, preamble, header, *_body(name, rows, header, None if may_overrun else len(cells)))
            preamble.append(",".join(raw))
    except BrokenQuoteError as error:
        if header:
            raise InputError(f"{name}, line {error}: a quotation mark is not closed on this line. Remove it.") from None
    return None


def _body(name: str, rows: Iterator[Row], header: list[str], longest: int | None) -> tuple[np.ndarray, np.ndarray]:
    width, count = len(header), 0
    lines: list[np.ndarray] = []
    texts: list[np.ndarray] = []
    while True:
        block, line = {}, None
        for line, raw in islice(rows, _BLOCK_ROWS):
            count += max(len(raw), width) if raw else 0
            if line > limits.MAX_TABLE_ROWS or count > limits.MAX_TABLE_CELLS:
                most = f"{limits.MAX_TABLE_ROWS:,} rows or {limits.MAX_TABLE_CELLS:,} cells"
                raise limits.LimitError(f"{name} has more than {most}. {_CUT_DOWN}")
            cells = [*map(str.strip, raw[:width])]
            if cells == header or (cells and _COMMENT.match(cells[0])):
                continue
            if longest and any(map(str.strip, raw[longest:])):
                raise InputError(f"{name}, line {line}: the row has more cells than the header's {longest}.")
            if any(cells):
                block[line] = cells + [""] * (width - len(cells))
        lines.append(np.array([*block], int))
        texts.append(np.array([*block.values()], np.dtypes.StringDType()).reshape(-1, width))
        if line is None:
            return np.concatenate(lines), np.concatenate(texts)
