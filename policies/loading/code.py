"""Say what a store's folder would run, and run a user's Python file once they trust it."""

import hashlib
import importlib
import logging
import os
import shlex
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO, cast
from urllib.parse import urlsplit

from ..settings import ServerSettings
from ..store import Code

# The files that a server's command may run. Any others are taken for data, which the server may change.
SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".jar", ".exe", ".bat", ".ps1")
USER_MODULE_PREFIX = "kestrel_user_file_"


def code_in(folder: Path, tools_file: Path | None, servers: Mapping[str, ServerSettings]) -> Code | None:
    """Return what a folder would run, or None.

    The digest covers every script in the folder, since one may import another, and each program that a command names.
    """
    programs = [tools_file.name] if tools_file else []
    programs += (f"the MCP server {name} ({describe_server(server)})" for name, server in servers.items())
    if not programs:
        return None
    digest = hashlib.sha256(repr(dict(servers)).encode())
    commands = [server.command for server in servers.values() if server.command]
    own_programs = [folder / command[0] for command in commands if not Path(command[0]).is_absolute()]
    for path in filter(os.path.isfile, (*files_in(folder, SCRIPT_SUFFIXES if commands else (".py",)), *own_programs)):
        digest.update(os.fsencode(path.relative_to(folder)) + hashlib.sha256(path.read_bytes()).digest())
    return Code(folder.resolve(), tuple(programs), digest.hexdigest())


def describe_server(server: ServerSettings) -> str:
    """Return a server's command or its host, and the variables that it is given. The rest of a URL may hold a key."""
    place = shlex.join(server.command) if server.command else str(urlsplit(server.url or "").hostname)
    return f"{place}, given {', '.join(server.variables)}" if server.variables else place


def files_in(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """Yield the files with some suffixes, in a fixed order, without those of hidden folders and installed packages."""
    for parent, subfolders, file_names in os.walk(folder):
        visible = (name for name in sorted(subfolders) if not name.startswith(".") and name != "node_modules")
        subfolders[:] = [name for name in visible if not Path(parent, name, "pyvenv.cfg").exists()]
        yield from (Path(parent, name) for name in sorted(file_names) if name.lower().endswith(suffixes))


def run_source(source: str, path: Path) -> ModuleType:
    """Run the source of a user's file, and return it as a module.

    What it prints or logs, now or later, goes to standard error, and so stays out of a command's results and the app.
    """
    module = ModuleType(f"{USER_MODULE_PREFIX}{len(sys.modules)}")
    vars(module).update(__file__=str(path), print=print_to_stderr)
    sys.modules[module.__name__] = module
    root_level = logging.root.level
    stream = cast(TextIO, CurrentStderr(sys.stderr))
    try:
        with importing_from(path.parent), redirect_stdout(stream), redirect_stderr(stream):
            exec(compile(source, path, "exec"), vars(module))
    finally:
        # A level that the file sets for everything holds only for itself, or Kestrel's libraries would log too.
        logging.getLogger(module.__name__).setLevel(logging.root.level)
        logging.root.setLevel(root_level)
    return module


def has_run_user_code() -> bool:
    """Return whether this process has run any Python file of a user's."""
    return any(name.startswith(USER_MODULE_PREFIX) for name in list(sys.modules))


class CurrentStderr:
    """A stream that writes to whatever standard error is at that moment. The app replaces it while it runs."""

    def __init__(self, original: TextIO) -> None:
        self.original = original

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original if isinstance(sys.stderr, CurrentStderr) else sys.stderr, name)


def print_to_stderr(*values: object, **options: Any) -> None:
    print(*values, **{"file": sys.stderr, **options})


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let a block import a folder's files. They are then forgotten, since another folder may reuse their names."""
    new_names = {path.stem for path in folder.iterdir()} - sys.modules.keys()
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] in new_names]:
            if is_from(sys.modules[name], folder):
                vars(sys.modules.pop(name)).setdefault("print", print_to_stderr)


def is_from(module: ModuleType, folder: Path) -> bool:
    """Return whether a module or a package is a folder's own, and not an installed one of the same name."""
    places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", ())]
    return any(Path(place).is_relative_to(folder) for place in places)


def describe_failure(path: Path, error: BaseException) -> str:
    """Return an error with a file's path, and the innermost line of that file that it came through."""
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return f"{path}, line {error.lineno}: SyntaxError: {error.msg}."
    return f"{path}{line_in(path, error)}: {type(error).__name__}: {error}"


def line_in(path: Path, error: BaseException) -> str:
    """Return ", line N" for the innermost line of a file in an error's traceback, or "" if it has none."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f", line {lines[-1]}" if lines else ""
