"""A store's own questions and expected answers, from its `questions.csv`."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from ..cases import Case, case_with_answer
from .files import FileError, read_text

ALIASES = {"expected": "answer", "expected_answer": "answer", "questions": "question", "answers": "answer"}
ALIASES |= {"needs": "policies", "policy": "policies"}


def read_questions(path: Path, policy_named: Callable[[str], str | None]) -> tuple[Case, ...]:
    cases: dict[str | None, Case] = {}
    for line, row in rows(path):
        names = [name for name in re.split(r"\s*[;,|]\s*", row.get("policies", "")) if name]
        id = row.get("id", "").lower() or f"q{len(cases) + 1}"
        faults = [f"it has no {column}" for column in ("question", "answer") if not row.get(column)]
        faults += [f"there is no policy '{name}'" for name in names if not policy_named(name)]
        faults += [f"the id '{id}' is used twice"] * (id in cases)
        if faults:
            raise FileError(f"{path}, line {line}: {faults[0]}.")
        cases[id] = case_with_answer(id, row["question"], row["answer"], [policy_named(name) or "" for name in names])
    return tuple(cases.values())


def rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The header is the first row that names both columns, under whichever delimiter makes it do so."""
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        header: list[str] = []
        found = []
        try:
            for cells in ([cell.strip() for cell in row] for row in reader):
                names = [ALIASES.get(name, name) for name in ("_".join(cell.lower().split()) for cell in cells)]
                if {"question", "answer"} <= set(names):
                    header = names
                elif header and any(cells[len(header) :]):
                    raise csv.Error(f"it has more cells than the header, so put quotes around any '{delimiter}'")
                elif header and any(cells):
                    found.append((reader.line_num, dict(zip(header, cells, strict=False))))
        except csv.Error as error:
            if header:
                raise FileError(f"{path}, line {reader.line_num}: {error}.") from None
        if header:
            return found
    raise FileError(f"{path} needs a header row with the columns question and answer.")
