"""What tau-bench's and tau2-bench's domains have in common: tasks, a database and a date."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

import tomlkit
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from ...frozen import Frozen
from ..loading.documents import UniqueNames, slugify
from ..loading.files import FileError
from ..loading.scenarios import MAX_TEXT_LENGTH
from ..numbers import count
from ..scenarios import Action
from .draft import Draft, list_names

FILE_STEM = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
CURRENT_TIME = re.compile(r"The current time is (\d{4}-\d\d-\d\d)")

Model = TypeVar("Model", bound=BaseModel)


class Task(Frozen):
    """A benchmark's task. `obstacle` is the reason, if any, that Kestrel cannot grade it as the benchmark does."""

    id: str
    brief: str
    actions: Sequence[Action]
    says: Sequence[str]
    rubric: Sequence[str] = ()
    obstacle: str | None = None


def validate(schema: type[Model], value: object, place: str) -> Model:
    """Return a value as an instance of the schema. Raise FileError, naming its `place`, if it does not fit."""
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        detail = error.errors()[0]
        keys = "".join(f"{key}: " for key in detail["loc"])
        raise FileError(f"{place}: {keys}{detail['msg']}.") from None


def add_records(draft: Draft, records: Mapping[str, object]) -> None:
    draft.files["records.json"] = to_json(records, indent=2).decode() + "\n"


def add_date(draft: Draft) -> None:
    """Set the store's date to the one that its prompt states, so that agents are not told two."""
    found = CURRENT_TIME.search(str(draft.files.get("prompt.md", "")))
    if found:
        with suppress(ValueError):
            draft.settings["today"] = date.fromisoformat(found[1])


def add_scenarios(draft: Draft, tasks: Sequence[Task], source: Path) -> None:
    """Add a scenario for each task that can be graded, and a note of the others."""
    ids = Counter(task.id.lower() for task in tasks)
    for id, uses in ids.items():
        if uses > 1:
            raise FileError(f"{source}: the task id '{id}' is used more than once.")

    other_stems = UniqueNames(ids)
    left_out: dict[str, list[str]] = {}
    for task in tasks:
        obstacle = find_obstacle(task)
        if obstacle:
            left_out.setdefault(obstacle, []).append(task.id)
        else:
            stem = task.id.lower() if FILE_STEM.fullmatch(task.id.lower()) else other_stems.claim(slugify(task.id))
            draft.files[f"scenarios/{stem}.toml"] = write_scenario(task, stem)
    for obstacle, task_ids in left_out.items():
        draft.notes.append(f"Left out {count(len(task_ids), 'task')} {obstacle}: {list_names(task_ids)}.")


def find_obstacle(task: Task) -> str | None:
    """Return why a task cannot become a scenario, in words that follow "tasks", or None if it can."""
    if task.obstacle:
        return task.obstacle
    if any(has_null(action.arguments) for action in task.actions):
        return "with a null argument, which TOML cannot hold"
    if not all(text.strip() and len(text) <= MAX_TEXT_LENGTH for text in (task.brief, *task.says, *task.rubric)):
        return f"with a text that is empty or has over {MAX_TEXT_LENGTH:,} characters"
    return None


def has_null(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(map(has_null, value.values()))
    if isinstance(value, list):
        return any(map(has_null, value))
    return value is None


def write_scenario(task: Task, stem: str) -> str:
    """Return the text of a task's scenario. Its customer is a guest, as the agent has to find out who they are."""
    scenario: dict[str, object] = {"title": f"Task {task.id}"}
    if stem != task.id.lower():
        scenario["task_id"] = task.id
    scenario["brief"] = task.brief
    expect: dict[str, object] = {
        name: list(texts) for name, texts in (("says", task.says), ("rubric", task.rubric)) if texts
    }
    expect["actions"] = [{"tool": action.tool, "arguments": action.arguments} for action in task.actions]
    return tomlkit.dumps({**scenario, "expect": expect})
