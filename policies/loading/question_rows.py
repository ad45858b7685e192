"""Read the rows of a question file in CSV or JSON Lines, and say what each column is for."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...frozen import Frozen
from .files import FileError, read_text
from .json_files import parse_json

QUESTION_FILE_LIMIT = 10 * 10**6
DELIMITERS = ",;\t|"
# The names of each column in Kestrel, promptfoo, Inspect and OpenAI's evals. The first that a file has is its question.
QUESTION_COLUMNS = ("question", "questions", "input", "messages", "turns", "message", "prompt", "query")
ANSWER_COLUMN = re.compile(r"answers?|expected(_answer|_output)?|target|ideal|__expected\d*")
POLICY_COLUMNS = ("policies", "policy", "needs")
# One message of several, such as `question_2`, `turn1` or `follow_up`.
TURN_COLUMN = re.compile(r"(?:question|turn|message)_?(?P<turn>\d{1,3})|follow_?up_?(?P<follow_up>\d{0,3})")
# Other tools' columns that have no bearing on a question or its answer.
NOTE_COLUMN = re.compile(r"__description|__metadata.*|__metric|__threshold|metadata|description")
# An amount such as $1,250 or 1,250.00 or 1,250 points, with a line break in place of its comma.
SPLIT_AMOUNT = re.compile(r"[$£€¥] ?\d{1,3}\n\d{3}\b|(?<![\d.])\d{1,3}\n\d{3}[. ]")


class Columns(Frozen):
    """A file's headings, as they are written, by what their columns hold."""

    messages: tuple[str, ...]
    answer: str
    id: str | None
    policies: str | None
    choices: str | None
    unknown: tuple[str, ...]


class Row(Frozen):
    """A question as it is written, and the line on which it starts. Its cells are text, or any JSON value."""

    line: int
    columns: Columns
    cells: dict[str, object]

    def cell(self, heading: str | None) -> object:
        """Return the cell under a heading, or None if there is no such cell or column."""
        return None if heading is None else self.cells.get(heading)


def read_rows(path: Path) -> Iterator[Row | FileError]:
    """Yield each row of a question file, or the error in it. Raise FileError if no more of the file can be read."""
    text = read_text(path, QUESTION_FILE_LIMIT)
    return read_json_rows(path, text) if path.suffix.lower() == ".jsonl" else read_csv_rows(path, text)


def column_name(heading: str) -> str:
    """Return a heading in the form that it is compared in, such as `expected_answer` for "Expected answer"."""
    return "_".join(heading.lower().replace("-", " ").split())


def find_columns(headings: Sequence[str]) -> Columns:
    """Work out what each heading's column holds. Raise ValueError unless there is a question and just one answer."""
    answers = [heading for heading in headings if ANSWER_COLUMN.fullmatch(column_name(heading))]
    if len(answers) > 1:
        raise ValueError(f"it has more than one answer column: {', '.join(answers)}. Keep one")
    by_name = {column_name(heading): heading for heading in headings}
    messages = message_columns(by_name)
    if not (answers and messages):
        raise ValueError(f"it has no {'answer' if messages else 'question'}")

    policies = next((by_name[name] for name in POLICY_COLUMNS if name in by_name), None)
    known = {*messages, *answers, by_name.get("id"), policies, by_name.get("choices")}
    names = [column_name(heading) for heading in headings]
    for heading in headings:
        if heading in known and names.count(column_name(heading)) > 1:
            raise ValueError(f"it has two columns named {heading}. Rename one")
    unknown = (heading for name, heading in by_name.items() if heading not in known and not NOTE_COLUMN.fullmatch(name))
    return Columns(messages, answers[0], by_name.get("id"), policies, by_name.get("choices"), tuple(unknown))


def message_columns(by_name: dict[str, str]) -> tuple[str, ...]:
    """Return the headings of the columns that hold the customer's messages, in the order that they are sent."""
    first = [by_name[name] for name in QUESTION_COLUMNS if name in by_name][:1]
    turns = [
        (turn_order(match), heading) for name, heading in by_name.items() if (match := TURN_COLUMN.fullmatch(name))
    ]
    if first or turns:
        return (*first, *(heading for _, heading in sorted(turns)))
    # promptfoo lets a file name its own variables. If there is only one, that is the question.
    variables = [
        heading
        for name, heading in by_name.items()
        if not name.startswith("__") and not NOTE_COLUMN.fullmatch(name) and name not in ("", "id", *POLICY_COLUMNS)
    ]
    is_promptfoo = any(name.startswith("__expected") for name in by_name)
    return tuple(variables) if is_promptfoo and len(variables) == 1 else ()


def turn_order(column: re.Match[str]) -> tuple[bool, int]:
    """Return what a match of `TURN_COLUMN` is sorted by: numbered messages come first, and then follow-ups."""
    return column["turn"] is None, int(column["turn"] or column["follow_up"] or 0)


def is_header(cells: Sequence[str]) -> bool:
    """Return whether a row names both an answer and a question."""
    by_name = {column_name(cell): cell for cell in cells}
    return any(map(ANSWER_COLUMN.fullmatch, by_name)) and bool(message_columns(by_name))


def read_csv_rows(path: Path, text: str) -> Iterator[Row | FileError]:
    """Yield the rows below the header, skipping blank ones and any above it."""
    if not text.strip():
        return
    delimiter = find_delimiter(path, text)
    lines = text.split("\n")
    headings: list[str] = []
    columns = None
    for line, cells in split_csv(text, delimiter):
        if isinstance(cells, csv.Error):
            if columns:
                yield FileError(f"{path}, line {line}: its quotes do not match: {cells}.")
        elif is_header(cells):
            headings = [cell or f"column {number}" for number, cell in enumerate(cells, 1)]
            try:
                columns = find_columns(headings)
            except ValueError as error:
                raise FileError(f"{path}, line {line}: {error}.") from None
        elif columns and any(cells):
            cause = find_missing_quotes(cells, headings, columns, lines[line - 1])
            if cause:
                yield FileError(f"{path}, line {line}: {cause}, so put quotes around any cell with a {delimiter!r}.")
            else:
                yield Row(line, columns, dict(zip(headings, cells, strict=False)))


def find_missing_quotes(cells: Sequence[str], headings: Sequence[str], columns: Columns, source: str) -> str | None:
    """Return the sign, if there is one, that a cell has been split in two. `source` is the row as it is written."""
    if any(cells[len(headings) :]):
        return "it has more cells than the header"
    start = headings.index(columns.answer)
    answer, next_cell = [*cells[start:], "", ""][:2]
    joined = f"{answer},{next_cell}"
    if joined in source and SPLIT_AMOUNT.search(f"{answer}\n{next_cell}"):
        return f"{joined} is read as two cells"
    return None


def find_delimiter(path: Path, text: str) -> str:
    """Return the first delimiter that gives the text a header, or raise FileError."""
    for delimiter in DELIMITERS:
        if any(isinstance(cells, list) and is_header(cells) for _, cells in split_csv(text, delimiter)):
            return delimiter
    raise FileError(f"{path} needs a header row with the columns question and answer.")


def split_csv(text: str, delimiter: str) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Yield the line on which each row starts, with its cells or the error that it has."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield line, [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            yield line, error
        except StopIteration:
            return


def read_json_rows(path: Path, text: str) -> Iterator[Row | FileError]:
    """Yield a row for each line that is not blank."""
    for line, source in enumerate(text.split("\n"), 1):
        if not source.strip():
            continue
        try:
            cells = json_cells(parse_json(path, source, line))
            yield Row(line, find_columns(list(cells)), cells)
        except FileError as error:
            yield error
        except ValueError as error:
            yield FileError(f"{path}, line {line}: {error}.")


def json_cells(value: object) -> dict[str, object]:
    """Return an object's keys that are not null. promptfoo's `vars` and `assert` are laid out as in its CSV files."""
    if not isinstance(value, dict):
        raise ValueError('it must be an object, such as {"question": "…", "answer": "…"}')
    cells = {key: cell for key, cell in value.items() if cell is not None}
    if isinstance(cells.get("vars"), dict):
        cells |= cells.pop("vars")
    if isinstance(cells.get("assert"), list):
        for number, check in enumerate(cells.pop("assert"), 1):
            if not (isinstance(check, dict) and isinstance(check.get("value"), str | int | float)):
                raise ValueError("each check in its `assert` needs one value, which is the answer")
            cells[f"__expected{number}"] = f"{check.get('type')}: {check['value']}"
    return cells
