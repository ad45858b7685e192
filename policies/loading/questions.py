"""Read a store's own questions and their expected answers from its `questions.csv` and `questions.jsonl`."""

from collections.abc import Collection
from pathlib import Path

from ..cases import Case
from .documents import FindPolicy
from .faults import Faults

SUFFIXES = (".csv", ".jsonl")
UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".tsv", ".json", ".yaml", ".yml")
MAX_REPORTED_ROWS = 200
NONE_LOADED = "No questions are loaded until every fault in them is fixed."


def read_cases(folder: Path, find_policy: FindPolicy, faults: Faults) -> tuple[Case, ...]:
    """Return the cases in a store's question files.

    Their faults are only warnings, since a chat needs no cases. If any row is wrong there are no cases, so that a
    benchmark cannot run on just some of them.
    """
    paths = question_files(folder)
    if not paths:
        unread = question_files(folder, UNREAD_SUFFIXES)
        faults.warnings += (f"{path} is not read. Save it as questions.csv or questions.jsonl." for path in unread)
        return ()

    from .case_reader import CaseReader

    reader = CaseReader(find_policy)
    for path in paths:
        reader.read_file(path)
    errors = reader.errors[:MAX_REPORTED_ROWS]
    if len(reader.errors) > len(errors):
        errors.append(f"{folder}: {len(reader.errors) - len(errors):,} more questions have faults.")
    if errors:
        errors[0] += f" {NONE_LOADED}"
    faults.warnings += [*errors, *reader.notes]
    return () if errors else tuple(reader.cases.values())


def question_files(folder: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """Return a folder's question files, whose names may be in any letter case, in the order that they are read."""
    paths = sorted(folder.iterdir())
    return [path for path in paths if path.stem.lower() == "questions" and path.suffix.lower() in suffixes]
