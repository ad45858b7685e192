"""Write rows as CSV in which every text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable

from ..display import text

FORMULA_PREFIXES = ("=", "+", "-", "@")


def write_csv(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerows(map(escape_csv_cell, row) for row in (columns, *rows))
    return output.getvalue()


def escape_csv_cell(cell: object) -> object:
    """Put a cell's text on one line, with an apostrophe before it if a spreadsheet would run it as a formula."""
    if not isinstance(cell, str):
        return cell
    line = text.safe(" ".join(cell.split()))
    return f"'{line}" if line.startswith(FORMULA_PREFIXES) else line
