"""Add a question to the end of a question file, in the columns, the delimiter and the encoding that the file has."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...frozen import Frozen
from ..cases import Case
from .files import FileError, read_text
from .question_cells import JSON_LIST, is_check
from .question_rows import (
    QUESTION_FILE_LIMIT,
    Columns,
    Row,
    find_columns,
    find_delimiter,
    is_header,
    read_json_rows,
    split_csv,
)

HEADINGS = ("id", "question", "answer", "policies")
# A byte order mark is already at the start of a file, so these are the codecs that write none.
CODECS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")
FORMULA_PREFIXES = ("=", "+", "-", "@")
LINE_ENDING = re.compile(r"\r\n?|\n")


class QuestionFile(Frozen):
    """A question file, which need not exist yet. `text` is what the loader reads in it."""

    path: Path
    text: str = ""
    codec: str = "utf-8"
    line_ending: str = "\n"

    @classmethod
    def at(cls, path: Path) -> "QuestionFile":
        if not path.exists():
            return cls(path)
        text = read_text(path, QUESTION_FILE_LIMIT)
        content = path.read_bytes()
        for codec in CODECS:
            decoded = content.decode(codec, "replace").removeprefix("\ufeff")
            if LINE_ENDING.sub("\n", decoded) == text:
                first_ending = LINE_ENDING.search(decoded)
                return cls(path, text, codec, first_ending[0] if first_ending else "\n")
        raise FileError(f"{path} is in an encoding that cannot be added to. Save it as UTF-8.")

    @property
    def is_json(self) -> bool:
        return self.path.suffix.lower() == ".jsonl"

    @property
    def has_ids(self) -> bool:
        """Whether a new question can be given an id. In a CSV file with no such column, its position gives it one."""
        return self.is_json or find_columns(self.csv_layout()[0]).id is not None

    @contextmanager
    def adding(self, case: Case) -> Iterator[None]:
        """Add a case to the file. If the block raises, put the file back as it was."""
        addition = self.encode(self.json_line(case) if self.is_json else self.csv_lines(case))
        old_size = self.path.stat().st_size if self.path.exists() else None
        if old_size is None:
            self.path.touch(mode=0o600)  # It holds a customer's words.
        file = self.path.open("ab")
        try:
            with file:
                file.write(addition)
            yield
        except BaseException:
            if old_size is None:
                self.path.unlink()
            else:
                os.truncate(self.path, old_size)
            raise

    def encode(self, lines: str) -> bytes:
        """Return the bytes that add some lines to the file, whose own last line may not have been ended."""
        if self.text and not self.text.endswith("\n"):
            lines = f"\n{lines}"
        try:
            return lines.replace("\n", self.line_ending).encode(self.codec)
        except UnicodeEncodeError as error:
            cause = f"its encoding, {self.codec}, has no {error.object[error.start]!r}"
            raise FileError(f"{self.path} cannot hold the question: {cause}. Save the file as UTF-8.") from None

    def csv_layout(self) -> tuple[Sequence[str], str]:
        """Return the headings that the file's last rows are under, and its delimiter."""
        if not self.text.strip():
            return HEADINGS, ","
        delimiter = find_delimiter(self.path, self.text)
        rows = (cells for _, cells in split_csv(self.text, delimiter) if isinstance(cells, list))
        return list(filter(is_header, rows))[-1], delimiter

    def csv_lines(self, case: Case) -> str:
        """Return a case's row, after a header if the file has none yet."""
        headings, delimiter = self.csv_layout()
        cells = cells_of(case, find_columns(headings))
        output = io.StringIO()
        writer = csv.writer(output, delimiter=delimiter, lineterminator="\n")
        if not self.text.strip():
            writer.writerow(headings)
        writer.writerow(csv_cell(cells.get(heading, "")) for heading in headings)
        return output.getvalue()

    def json_line(self, case: Case) -> str:
        """Return a case as a line of JSON, with the keys of the file's last question."""
        rows = [row for row in read_json_rows(self.path, self.text) if isinstance(row, Row)]
        last = rows[-1].columns if rows else find_columns(HEADINGS)
        # promptfoo's `vars` and `assert` are read as columns, which are not keys to write.
        if last.answer.startswith("__"):
            last = find_columns(HEADINGS)
        columns = find_columns([last.id or "id", *last.messages, last.answer, last.policies or "policies"])
        cells = {key: cell for key, cell in cells_of(case, columns).items() if cell}
        return json.dumps(cells, ensure_ascii=self.codec == "cp1252") + "\n"


def cells_of(case: Case, columns: Columns) -> dict[str, str | list[str]]:
    """Return a case's cells by their headings. Messages share the first column unless each can have its own."""
    cells: dict[str, str | list[str]] = {columns.id: case.id or ""} if columns.id else {}
    if len(case.messages) <= len(columns.messages):
        cells |= zip(columns.messages, map(literal, case.messages), strict=False)
    else:
        cells[columns.messages[0]] = list(case.messages)
    cells[columns.answer] = f"equals: {case.answer}" if is_check(case.answer, columns.answer) else literal(case.answer)
    if columns.policies:
        cells[columns.policies] = "; ".join(case.needs)
    return cells


def literal(text: str) -> str | list[str]:
    """Return a text as a cell. One that would be taken for a JSON list is put in a list of its own."""
    return [text] if JSON_LIST.match(text) else text


def csv_cell(cell: str | list[str]) -> str:
    """Return a cell as text. One that a spreadsheet would run is put in a JSON list, which the loader takes off."""
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False)
    return csv_cell([cell]) if cell.startswith(FORMULA_PREFIXES) else cell
