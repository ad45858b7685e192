"""Make a store from a domain of tau2-bench, such as data/tau2/domains/retail."""

import re
from pathlib import Path

import yaml
from pydantic import BaseModel, JsonValue

from ..loading.documents import slugify
from ..loading.files import FileError, read_text, read_toml
from ..loading.json_files import read_json
from ..loading.records import RECORDS_SIZE_LIMIT
from ..numbers import count
from ..scenarios import Action
from .benchmark import Task, add_date, add_records, add_scenarios, validate
from .draft import Draft
from .long_policy import add_long_policy

POLICY_FILES = ("policy.md", "main_policy.md")
# The telecom domain gives its agent this document as well as its main policy.
MANUAL_FILE = "tech_support_manual.md"
# A domain with a knowledge base has these instructions in place of a policy.
KNOWLEDGE_PROMPT_FILE = "prompts/components/policy_header.md"
# An article's id is its subject and a number, as in doc_gold_card_003.
ARTICLE_NUMBER = re.compile(r"_\d+$")


class Article(BaseModel):
    id: str
    title: str
    content: str


class Instructions(BaseModel):
    reason_for_call: str | None = None
    known_info: str | None = None
    unknown_info: str | None = None
    task_instructions: str | None = None


class UserScenario(BaseModel):
    persona: str | None = None
    instructions: Instructions | str


class WrittenAction(BaseModel):
    name: str
    arguments: dict[str, JsonValue]
    requestor: str | None = None


class Criteria(BaseModel):
    """How a task is graded. Only the checks that `reward_basis` names count towards its reward."""

    actions: list[WrittenAction] | None = None
    communicate_info: list[str] | None = None
    nl_assertions: list[str] | None = None
    env_assertions: list[JsonValue] | None = None
    reward_basis: list[str] = ["DB", "COMMUNICATE"]


class WrittenTask(BaseModel):
    id: str
    user_scenario: UserScenario
    initial_state: dict[str, JsonValue] | None = None
    user_tools: list[str] | None = None
    evaluation_criteria: Criteria | None = None

    @property
    def criteria(self) -> Criteria:
        return self.evaluation_criteria or Criteria()


def is_tau2_domain(folder: Path) -> bool:
    has_policy = any((folder / name).is_file() for name in (*POLICY_FILES, KNOWLEDGE_PROMPT_FILE))
    return has_policy and any((folder / name).is_file() for name in ("tasks.json", "split_tasks.json"))


def add_tau2_domain(draft: Draft, domain: Path) -> None:
    """Add a domain's policy or articles, its database and its tasks. Its tools cannot be carried over."""
    policy = next((domain / name for name in POLICY_FILES if (domain / name).is_file()), None)
    if policy:
        add_long_policy(draft, policy)
    else:
        add_knowledge_base(draft, domain)
    if (domain / MANUAL_FILE).is_file():
        draft.files[f"policies/{MANUAL_FILE}"] = read_text(domain / MANUAL_FILE)
    add_date(draft)
    add_database(draft, domain)
    add_tasks(draft, domain / "tasks.json")
    draft.notes.append(
        "There is no tools.py, because tau2-bench's tools need its whole package and work on its own classes. "
        f"Write one with a function for each tool in its src/tau2/domains/{domain.resolve().name}/tools.py. "
        "Until then agents cannot use the records, and `kestrel check` reports each scenario that needs a tool."
    )


def add_knowledge_base(draft: Draft, domain: Path) -> None:
    """Add the agent's instructions, and the articles in a folder for each subject, which makes it a team."""
    paths = sorted((domain / "documents").glob("[!.]*.json"))
    if not paths:
        raise FileError(f"{domain} has neither a policy.md nor any articles in documents/.")
    draft.files["prompt.md"] = read_text(domain / KNOWLEDGE_PROMPT_FILE)
    for path in paths:
        article = validate(Article, read_json(path), str(path))
        subject = slugify(ARTICLE_NUMBER.sub("", article.id.removeprefix("doc_")))
        front_matter = yaml.safe_dump({"title": article.title}, allow_unicode=True)
        draft.files[f"policies/{subject}/{path.stem}.md"] = f"---\n{front_matter}---\n\n{article.content}\n"
    draft.notes.append(
        "Tools that an article tells the agent to unlock, or to give to the customer, were left out with the "
        "instructions for them. To search the articles, use --arch retrieval."
    )


def add_database(draft: Draft, domain: Path) -> None:
    if (domain / "db.json").is_file():
        records = read_json(domain / "db.json", RECORDS_SIZE_LIMIT)
        if not isinstance(records, dict):
            raise FileError(f"{domain / 'db.json'} must hold an object, with a key for each table.")
        add_records(draft, records)
    elif (domain / "db.toml").is_file():
        add_records(draft, read_toml(domain / "db.toml"))
    else:
        draft.notes.append("There is no records.json, because the domain has no db.json or db.toml.")
    for path in sorted(domain.glob("user_db.*")):
        draft.notes.append(f"Left out {path.name}, because a simulated customer has no tools or records of their own.")


def add_tasks(draft: Draft, path: Path) -> None:
    if not path.is_file():
        draft.notes.append(f"There are no scenarios, because the domain has no {path.name}.")
        return
    items = read_json(path, RECORDS_SIZE_LIMIT)
    if not isinstance(items, list):
        raise FileError(f"{path} must hold a list of tasks.")
    tasks = [validate(WrittenTask, item, f"{path}, item {number}") for number, item in enumerate(items, 1)]
    add_scenarios(draft, [convert_task(task) for task in tasks], path)
    stricter = [task for task in tasks if has_uncounted_checks(task.criteria) and not find_obstacle(task)]
    if stricter:
        draft.notes.append(
            f"In {count(len(stricter), 'scenario')}, says or rubric holds a check that tau2-bench lists but does not "
            "count in its reward, so Kestrel grades more strictly."
        )


def convert_task(task: WrittenTask) -> Task:
    return Task(
        id=task.id,
        brief=write_brief(task.user_scenario),
        actions=[Action(action.name, action.arguments) for action in task.criteria.actions or ()],
        says=task.criteria.communicate_info or (),
        rubric=task.criteria.nl_assertions or (),
        obstacle=find_obstacle(task),
    )


def write_brief(scenario: UserScenario) -> str:
    """Return all that the customer is told, as paragraphs."""
    instructions = scenario.instructions
    paragraphs = [instructions] if isinstance(instructions, str) else instructions.model_dump().values()
    return "\n\n".join(paragraph.strip() for paragraph in (scenario.persona, *paragraphs) if paragraph)


def find_obstacle(task: WrittenTask) -> str | None:
    """Return why a scenario could not be played or graded as the task is, in words that follow "tasks"."""
    criteria = task.criteria
    if task.user_tools or any(action.requestor == "user" for action in criteria.actions or ()):
        return "in which the customer uses tools"
    if any((task.initial_state or {}).values()):
        return "with an initial state other than the database"
    if "ENV_ASSERTION" in criteria.reward_basis and criteria.env_assertions:
        return "graded by assertions in tau2-bench's code"
    if "ACTION" in criteria.reward_basis and criteria.actions:
        return "graded by the calls made, and not by how the records end"
    if "DB" not in criteria.reward_basis or criteria.actions is None:
        return "with no expected state for the records"
    return None


def has_uncounted_checks(criteria: Criteria) -> bool:
    checks = {"COMMUNICATE": criteria.communicate_info, "NL_ASSERTION": criteria.nl_assertions}
    return any(entries and basis not in criteria.reward_basis for basis, entries in checks.items())
