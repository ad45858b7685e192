"""Turn the rows of question files into cases."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..cases import Case, case_with_answer
from .documents import FindPolicy
from .files import FileError
from .question_cells import answer_in_check, as_list, as_text, is_check, read_answer, read_messages
from .question_rows import Row, read_rows

# What separates the names within one cell of the `policies` column.
POLICY_SEPARATOR = re.compile(r"\s*[;,|]\s*")


@dataclass
class CaseReader:
    """Gathers the cases in question files, the `errors` in them, and `notes` of what in them is ignored."""

    find_policy: FindPolicy
    cases: dict[str, Case] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    row_count: int = 0

    def read_file(self, path: Path) -> None:
        """Add a case or an error for each row of a file."""
        unknown_columns: dict[str, None] = {}
        scripted_lines = []
        try:
            for row in read_rows(path):
                self.row_count += 1
                if isinstance(row, FileError):
                    self.errors.append(str(row))
                    continue
                unknown_columns |= dict.fromkeys(heading for heading in row.columns.unknown if row.cell(heading))
                try:
                    self.add_case(row)
                    if has_other_speakers(row):
                        scripted_lines.append(row.line)
                except ValueError as error:
                    self.errors.append(f"{path}, line {row.line}: {error}.")
        except FileError as error:
            self.errors.append(str(error))

        if unknown_columns:
            self.notes.append(
                f"{path}: these columns are unknown, and are ignored: {', '.join(unknown_columns)[:200]}. "
                "The columns are id, question, answer and policies."
            )
        if scripted_lines:
            self.notes.append(
                f"{path}, line {scripted_lines[0]}: system and assistant messages are ignored, here and in any later "
                "question. Only the customer's messages are sent, and the agent writes its own replies."
            )

    def add_case(self, row: Row) -> None:
        """Add a row's case, or raise ValueError. A row with no id is given one from its position: q1, q2 and so on."""
        id = as_text(row.cell(row.columns.id)).lower() or f"q{self.row_count}"
        if id in self.cases:
            raise ValueError(f"the id '{id}' is used twice")
        self.cases[id] = case_with_answer(id, question_of(row), answer_of(row), policies_of(row, self.find_policy))


def question_of(row: Row) -> tuple[str, ...]:
    """Return the customer's messages in a row, or raise ValueError."""
    messages = [message for heading in row.columns.messages for message in read_messages(row.cell(heading))]
    texts = tuple(message.text for message in messages if message.is_from_customer)
    if not texts:
        raise ValueError("it has no question")
    if not messages[-1].is_from_customer:
        raise ValueError("its last message must be the customer's, since the reply to that is the one that is graded")
    return texts


def has_other_speakers(row: Row) -> bool:
    """Return whether a row's question has messages that are not the customer's."""
    cells = (row.cell(heading) for heading in row.columns.messages)
    return not all(message.is_from_customer for cell in cells for message in read_messages(cell))


def answer_of(row: Row) -> str:
    """Return the answer in a row, or raise ValueError."""
    if row.cell(row.columns.choices):
        raise ValueError("it is multiple choice. Remove its choices, and write the answer out")
    answer = read_answer(row.cell(row.columns.answer))
    if is_check(answer, row.columns.answer):
        answer = answer_in_check(answer)
    if not answer:
        raise ValueError("it has no answer")
    return answer


def policies_of(row: Row, find_policy: FindPolicy) -> list[str]:
    """Return the names of the policies that a row says its answer needs. Raise ValueError if one does not exist."""
    names = []
    for text in filter(None, map(as_text, as_list(row.cell(row.columns.policies)))):
        titles = list(filter(None, POLICY_SEPARATOR.split(text)))
        if not all(map(find_policy, titles)) and find_policy(text):
            titles = [text]  # It is one title with a comma in it.
        for title in titles:
            name = find_policy(title)
            if not name:
                raise ValueError(f"there is no policy '{title}'")
            names.append(name)
    return list(dict.fromkeys(names))
