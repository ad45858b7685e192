"""Find the tools in a store's tools.py."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from ...frozen import replace
from ..settings import ToolSettings
from ..tool_thread import ToolError, ToolThread
from ..tools import StoreTool
from .code import describe_failure, run_source
from .faults import Faults
from .files import FileError, read_text

IMPORT_SECONDS = 60
# The names that OpenAI's API accepts for a tool.
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def import_tools(path: Path, thread: ToolThread) -> ModuleType:
    """Run a tools.py on the thread that will run its tools. Raise FileError if it fails or hangs."""
    source = read_text(path)

    def run() -> ModuleType:
        try:
            return run_source(source, path)
        except (Exception, SystemExit) as error:
            raise ToolError(describe_failure(path, error)) from None

    try:
        module: ModuleType = thread.submit(run, IMPORT_SECONDS).result()
    except ToolError as error:
        raise FileError(str(error)) from None
    except TimeoutError:
        raise FileError(f"{path} was stopped, because it had not loaded after {IMPORT_SECONDS} seconds.") from None
    return module


def tool_names_in(path: Path) -> tuple[str, ...] | None:
    """Return the names of a file's tools without running it, or None if it may have more than its plain functions."""
    try:
        statements = ast.parse(read_text(path), str(path)).body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise FileError(describe_failure(path, error)) from None
    functions = [node for node in statements if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    others = [statement for statement in statements if statement not in functions]
    if any(map(may_make_tools, others)):
        return None
    return tuple(function.name for function in functions if not function.name.startswith("_"))


def may_make_tools(statement: ast.stmt) -> bool:
    """Return whether a statement is anything but an import, a class, or the assignment of a constant."""
    if isinstance(statement, ast.ImportFrom):
        return any(name.name in ("TOOLS", "*") for name in statement.names)
    if isinstance(statement, ast.Import | ast.ClassDef):
        return False
    names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    defines = any(isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) for node in ast.walk(statement))
    return defines or any(name == "TOOLS" or name[0].islower() for name in names)


def tools_in(module: ModuleType, thread: ToolThread, faults: Faults) -> list[StoreTool]:
    """Return the tools in a module's `TOOLS` list, and then the other public functions that it defines."""
    path = Path(str(module.__file__))
    listed = []
    with faults.noting_errors():
        listed = list(listed_tools(getattr(module, "TOOLS", []), path))
    listed_functions = [tool.function for tool in listed]
    listed_names = [tool.name for tool in listed]
    defined = [
        StoreTool(name, function)
        for name, function in vars(module).items()
        if is_public_function(name, function, module) and function not in listed_functions and name not in listed_names
    ]

    tools: dict[str, StoreTool] = {}
    for tool in (*listed, *defined):
        if not TOOL_NAME.fullmatch(tool.name):
            cause = "must have up to 64 English letters, digits, hyphens and underscores"
            faults.errors.append(f"{locate_tool(tool, path)}: the name of the tool '{tool.name}' {cause}.")
        elif tools.setdefault(tool.name.lower(), tool) is not tool:
            faults.errors.append(f"{locate_tool(tool, path)}: there are two tools named {tool.name}.")
    return [replace(tool, thread=thread) for tool in tools.values()]


def is_public_function(name: str, value: object, module: ModuleType) -> bool:
    """Return whether a value is a function that a module defines itself, with or without a decorator."""
    is_function = callable(value) and inspect.isfunction(inspect.unwrap(value))
    return is_function and not name.startswith("_") and value.__module__ == module.__name__


def listed_tools(pairs: object, path: Path) -> Iterator[StoreTool]:
    """Yield a tool for each pair of an OpenAI function schema, with or without its wrapper, and a function."""
    for number, pair in enumerate(pairs if isinstance(pairs, list | tuple) else [None], start=1):
        tool = tool_from_pair(pair)
        if tool is None:
            cause = "is not a pair of an OpenAI function schema, which has a name, and a function"
            advice = "A plain function is a tool without being listed"
            raise FileError(f"{locate_name('TOOLS', path)}: item {number} of the list TOOLS {cause}. {advice}.")
        yield tool


def tool_from_pair(pair: object) -> StoreTool | None:
    match pair:
        case (dict() as definition, function) if callable(function):
            schema = definition.get("function", definition)
            has_name = isinstance(schema, dict) and isinstance(schema.get("name"), str)
            if has_name and isinstance(schema.get("parameters", {}), dict):
                return StoreTool(schema["name"], function, schema)
    return None


def locate_tool(tool: StoreTool, path: Path) -> str:
    """Return the path of a tools.py, with the line on which it defines or lists a tool."""
    return locate_name("TOOLS" if tool.schema else tool.name, path)


def locate_name(name: str, path: Path) -> str:
    definition = re.compile(rf"\s*(async +)?(def +)?{re.escape(name)}\b *[(:=]")
    lines = enumerate(read_text(path).split("\n"), start=1)
    return next((f"{path}, line {number}" for number, line in lines if definition.match(line)), str(path))


def with_settings(tool: StoreTool, settings_by_name: Mapping[str, ToolSettings]) -> StoreTool:
    """Return a tool with whatever its `[tools.NAME]` table says. The name may be in any letter case."""
    for name, settings in settings_by_name.items():
        if name.lower() == tool.name.lower():
            stated: dict[str, Any] = {"read_only": settings.read_only, "needs_approval": settings.approval}
            changes = {field: value for field, value in stated.items() if value is not None}
            return replace(tool, timeout=settings.timeout, **changes)
    return tool
