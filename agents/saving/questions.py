"""Save a turn as one of a store's questions."""

from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from ...policies.cases import Case, case_with_answer
from ...policies.loading.files import FileError
from ...policies.loading.folder import load_store
from ...policies.loading.question_writing import QuestionFile
from ...policies.loading.questions import NONE_LOADED, question_files
from ...policies.store import Store
from ..architectures import reserved_names
from ..errors import InputError
from ..home import data_folder
from .destination import Saved, choose_id
from .excerpt import Excerpt


def save_question(excerpt: Excerpt, folder: Path, answer: str, id: str | None = None, alone: bool = False) -> Saved:
    """Add a turn to the questions in a store's folder, with the earlier messages unless it is to stand `alone`."""
    answer = " ".join(answer.split())
    if not answer:
        raise InputError(
            f"The right answer to turn {excerpt.turn.number} is not known, and the agent's reply may be wrong. "
            "Give it with --answer TEXT."
        )
    messages = excerpt.messages[-1:] if alone else excerpt.messages
    with FileLock(data_folder() / "saving.lock"):  # Two at once could take one id, or undo each other's work.
        store = load_with_questions(folder)
        # Default ids count on from one file to the next, so only the last file can grow without changing any.
        file = QuestionFile.at([folder / "questions.csv", *question_files(folder)][-1])
        needs = [name for name in excerpt.needs if name in store.teams and answer == excerpt.known_answer]
        case = case_with_answer(question_id(id, messages[-1], file, store), messages, answer, needs)
        with file.adding(case):
            check_read_back(case, store, file.path)
    return Saved("question", str(case.id), file.path, messages, answer, notes=tuple(notes_on(case, excerpt, store)))


def load_with_questions(folder: Path) -> Store:
    """Return a store, without running its code. Raise FileError if its questions have a fault."""
    store = load_store(folder, reserved_names())
    for warning in store.warnings:
        if warning.endswith(NONE_LOADED):
            raise FileError(f"Nothing was saved. {warning.removesuffix(NONE_LOADED).strip()}")
    return store


def question_id(wanted: str | None, message: str, file: QuestionFile, store: Store) -> str:
    if file.has_ids:
        return choose_id(wanted, message, store.cases_by_id)
    by_position = f"q{len(store.cases) + 1}"
    if wanted and wanted.strip().lower() not in ("", by_position):
        raise InputError(f"{file.path} has no id column. Add one, or leave the id out to have it be {by_position}.")
    return by_position


def check_read_back(case: Case, before: Store, path: Path) -> None:
    """Raise FileError unless the store now has the questions that it had `before`, and then `case`."""
    cases = load_with_questions(path.parent).cases
    added = [(new.id, new.messages, new.answer) for new in cases[len(before.cases) :]]
    if cases[: len(before.cases)] != before.cases or added != [(case.id, case.messages, case.answer)]:
        raise FileError(f"Nothing was saved. In {path}, the question would not be read back as it was written.")


def notes_on(case: Case, excerpt: Excerpt, store: Store) -> Iterator[str]:
    """Yield what might make a saved question a poor test."""
    twin = next((other for other in store.cases if other.messages == case.messages), None)
    if twin:
        yield f"The question {twin.id} has the same messages, and the answer {twin.answer}."
    yield from excerpt.doubts_about(case.answer, store)
    if excerpt.session.state.account:
        yield "A question is asked by a guest. If the answer depends on who is signed in, save a scenario."
