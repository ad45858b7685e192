"""Split CSV, or text with another delimiter, into a header and rows. Title rows may stand above the header."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from ...frozen import Frozen
from .errors import FormatError
from .input_file import MAX_BYTES

DELIMITERS = ",;\t|"
ROWS_TO_RECOGNISE = 50
CHARACTERS_TO_RECOGNISE = 100_000
MIN_WIDTH = 3  # With fewer columns than this, and none that is known, lines of prose would pass for a table.
MAX_BROKEN_ROWS = 100


@dataclass(frozen=True, slots=True)
class Row:
    """A row that starts on `line`. If it has a `fault`, its cells may be in the wrong columns."""

    line: int
    cells: Sequence[str]
    fault: str = ""

    def cell(self, column: int | None) -> str:
        """Return the cell in a column, or "" if there is no such cell or column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def error(self, cause: str) -> FormatError:
        return FormatError(f"line {self.line}: {cause}")


class Header(Frozen):
    row: Row
    delimiter: str


def find_header(text: str, count_known: Callable[[Sequence[str]], int]) -> Header | None:
    """Return the header of the table in a text, or None if there is no table.

    It is the first row with the most known headings. If no row has two, it is the first that is as wide as most are.
    """
    start = text[:CHARACTERS_TO_RECOGNISE]
    tables = {delimiter: list(islice(split_rows(start, delimiter), ROWS_TO_RECOGNISE)) for delimiter in DELIMITERS}
    candidates = [Header(row, delimiter) for delimiter, rows in tables.items() for row in rows]
    best = max(candidates, key=lambda header: count_known(header.row.cells), default=None)
    if best and count_known(best.row.cells) > 1:
        return best
    for delimiter, rows in tables.items():
        for width, times in Counter(len(row.cells) for row in rows).most_common(1):
            if width >= MIN_WIDTH and times > max(1, len(rows) / 2):
                full_rows = (row for row in rows if len(row.cells) == width and sum(map(bool, row.cells)) > 1)
                return next((Header(row, delimiter) for row in full_rows), None)
    return None


def read_rows(text: str, header: Header) -> list[Row]:
    """Return the rows below a header, without any repeat of it. Raise FormatError if very many are broken."""
    headings = header.row.cells
    rows: list[Row] = []
    broken_count = 0
    with long_cells():
        for row in split_rows(text, header.delimiter):
            if row.line <= header.row.line or row.cells == headings:
                continue
            broken_count += bool(row.fault)
            if broken_count > MAX_BROKEN_ROWS:
                raise next(row for row in rows if row.fault).error(f"{row.fault}, like those of many later rows")
            if any(row.cells[len(headings) :]) and not row.fault:
                advice = f"so put quotes around any cell with a {header.delimiter!r}"
                row = Row(row.line, row.cells, f"it has more cells than the header, {advice}")
            rows.append(row)
    return rows


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield each row that is not blank. One whose quotes do not match is taken to end with its first line."""
    lines = text.split("\n")
    index = 0
    while index < len(lines):
        start = index
        remaining = (lines[number] + "\n" for number in range(start, len(lines)))
        reader = csv.reader(remaining, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield Row(index + 1, [cell.strip() for cell in cells])
                index = start + reader.line_num
        except csv.Error:
            if delimiter == "\t" and not lines[index].count('"') % 2:
                yield from split_unquoted(lines, index)
                return
            cells = next(csv.reader([lines[index]], delimiter=delimiter))
            yield Row(index + 1, [cell.strip() for cell in cells], "its quotes do not match")
            index += 1


def split_unquoted(lines: list[str], start: int) -> Iterator[Row]:
    """Yield the remaining rows of a file with tabs that quotes nothing, in which a quotation mark is only text."""
    for number, line in enumerate(lines[start:], start + 1):
        if line.strip():
            yield Row(number, [cell.strip() for cell in line.split("\t")])


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit of 128 KB on a cell, which a long email passes."""
    usual_limit = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual_limit)
