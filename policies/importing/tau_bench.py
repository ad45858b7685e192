"""Make a store from a domain of tau-bench, such as tau_bench/envs/airline. Its Python is parsed, and never run."""

import ast
from pathlib import Path

from pydantic import BaseModel, JsonValue

from ..loading.files import FileError, read_text
from ..loading.json_files import read_json
from ..loading.records import RECORDS_SIZE_LIMIT
from ..scenarios import Action
from .benchmark import Task, add_date, add_records, add_scenarios, validate
from .draft import Draft
from .long_policy import add_long_policy

TASKS_FILE = "tasks_test.py"
TASKS_LIMIT = 5 * 10**6
# The name that tau-bench gives to a reply, when it lists one among the actions.
REPLY_ACTION = "respond"

TOOLS_FILE = '''\
"""The tools of a tau-bench domain, loaded from where they are. Trusting this file also runs the code in DOMAIN."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

DOMAIN = Path({domain!r})


def _load(name, path):
    """Import one file under a name. Importing tau_bench itself would need the libraries that its agents use."""
    spec = spec_from_file_location(name, path)
    sys.modules[name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _pair(tool):
    """Return a tool class's schema, and a function that runs it on the session's records."""
    return tool.get_info(), lambda records, **arguments: tool.invoke(data=records, **arguments)


_load("tau_bench.envs.tool", DOMAIN.parent / "tool.py")
_tools = _load(f"tau_bench_tools_{{abs(hash(DOMAIN))}}", DOMAIN / "tools" / "__init__.py")

TOOLS = [_pair(tool) for tool in _tools.ALL_TOOLS]
'''


class WrittenAction(BaseModel):
    name: str
    kwargs: dict[str, JsonValue]


class WrittenTask(BaseModel):
    instruction: str
    actions: list[WrittenAction]
    outputs: list[str]


class CallsAsDicts(ast.NodeTransformer):
    """Rewrites `Task(a=1)` and `Action(a=1)` as `{"a": 1}`, so that they can be read as literals."""

    def visit_Call(self, call: ast.Call) -> ast.expr:
        if call.args or ast.unparse(call.func) not in ("Task", "Action"):
            return call
        return ast.Dict(
            keys=[ast.Constant(keyword.arg) for keyword in call.keywords],
            values=[self.visit(keyword.value) for keyword in call.keywords],
        )


def is_tau_domain(folder: Path) -> bool:
    return (folder / "wiki.md").is_file() and (folder / TASKS_FILE).is_file()


def add_tau_domain(draft: Draft, domain: Path) -> None:
    """Add a domain's policy, database and test tasks, and a tools.py that loads its tools."""
    add_long_policy(draft, domain / "wiki.md")
    add_date(draft)
    add_database(draft, domain / "data")
    add_scenarios(draft, read_tasks(domain / TASKS_FILE), domain / TASKS_FILE)
    other_splits = [path.name for path in sorted(domain.glob("tasks_*.py")) if path.name != TASKS_FILE]
    if other_splits:
        draft.notes.append(f"The scenarios are the tasks in {TASKS_FILE}. Left out {', '.join(other_splits)}.")
    add_tools(draft, domain.resolve())


def add_database(draft: Draft, folder: Path) -> None:
    """Add the records, with a table for each JSON file."""
    tables = {path.stem: read_json(path, RECORDS_SIZE_LIMIT) for path in sorted(folder.glob("[!.]*.json"))}
    if not tables:
        raise FileError(f"{folder} has no JSON files, so this tau-bench domain has no database.")
    add_records(draft, tables)
    if "users" in tables:
        draft.settings["customers"] = "users"


def add_tools(draft: Draft, domain: Path) -> None:
    missing = [path for path in (domain / "tools" / "__init__.py", domain.parent / "tool.py") if not path.is_file()]
    if missing:
        draft.notes.append(f"There is no tools.py, because {missing[0]} is missing. The scenarios need one.")
    else:
        draft.files["tools.py"] = TOOLS_FILE.format(domain=str(domain))
        draft.notes.append(f"tools.py runs tau-bench's own tools from {domain}, so keep that folder where it is.")


def read_tasks(path: Path) -> list[Task]:
    """Return the tasks in a file of Python. A task's id is its position in the list."""
    tasks = []
    for position, node in enumerate(parse_task_list(path)):
        place = f"{path}, line {node.lineno}"
        try:
            value = ast.literal_eval(CallsAsDicts().visit(node))
        except (ValueError, TypeError, RecursionError):
            raise FileError(f"{place}: this task is computed, and Kestrel reads only literal values.") from None
        written = validate(WrittenTask, value, place)
        actions = [Action(action.name, action.kwargs) for action in written.actions if action.name != REPLY_ACTION]
        tasks.append(Task(str(position), written.instruction, actions, written.outputs))
    return tasks


def parse_task_list(path: Path) -> list[ast.expr]:
    """Return the items of a file's one list. Any other code could change the tasks, and so is refused."""
    try:
        module = ast.parse(read_text(path, TASKS_LIMIT))
    except SyntaxError as error:
        raise FileError(f"{path}, line {error.lineno}: it is not valid Python: {error.msg}.") from None
    except (RecursionError, MemoryError):
        raise FileError(f"{path} is nested too deeply.") from None
    body = module.body[1:] if ast.get_docstring(module) else module.body
    match [statement for statement in body if not isinstance(statement, ast.Import | ast.ImportFrom)]:
        case [ast.Assign(value=ast.List(elts=items)) | ast.AnnAssign(value=ast.List(elts=items))]:
            return items
    raise FileError(f"{path} must hold only imports and one list of tasks, because Kestrel does not run it.")
