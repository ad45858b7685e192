"""Read a store from its folder: documents alone or, with a store.toml, a whole company."""

import difflib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from ...frozen import replace
from ..customers import Customer
from ..numbers import count
from ..policy import Policy
from ..settings import Settings
from ..store import COMMON_TOOLS, Code, Store
from ..tool_thread import ToolThread
from ..tools import Records, StoreTool
from .code import code_in
from .documents import Documents, read_documents, replace_surrogates
from .faults import Faults
from .files import FileError, read_text, toml_files
from .questions import read_cases
from .records import read_customers, read_records
from .toml_tables import locate, read_table
from .tools import import_tools, tool_names_in, tools_in, with_settings

SETTINGS_FILE = "store.toml"
TOOLS_FILE = "tools.py"
PARTS = ("policies", "prompt.md", "records.json", TOOLS_FILE, "scenarios", "personas")
MISNAMED_SIMILARITY = 0.85


def trust_nothing(code: Code) -> bool:
    return False


@dataclass
class StoreReader:
    """Reads as much of a store as it can, and notes the rest in `faults`.

    No policy is given one of the `reserved_names`, which architectures use for agents of their own. The folder's code
    is run only if `is_trusted` says so. `tools_module` is its tools.py, if that has been imported already.
    `knows_customers` is false after a fault that kept it from reading who the customers are.
    """

    folder: Path
    reserved_names: Collection[str] = ()
    is_trusted: Callable[[Code], bool] = trust_nothing
    tools_module: ModuleType | None = None
    faults: Faults = field(default_factory=Faults)
    knows_customers: bool = field(default=True, init=False)

    def load(self) -> Store:
        """Return the store, or raise FileError with the first of its errors."""
        store = self.read()
        self.faults.raise_first_error()
        return store

    def read(self) -> Store:
        if not self.folder.is_dir():
            raise FileError(f"{self.folder} is not a folder. `kestrel init` makes a store's folder.")
        store = Store(replace_surrogates(self.folder.resolve().name), policies=(), tool_names=())
        if self.find(SETTINGS_FILE):
            self.warn_of_misnamed_files()
            settings = self.read_settings()
            store = self.with_tools(self.with_company(store, settings), settings)
            store = self.with_documents(store, self.find("policies") or self.folder / "policies", settings.teams)
        else:
            self.warn_of_unused_files()
            store = self.with_documents(store, self.folder, teams=None)
        return replace(store, warnings=tuple(self.faults.warnings))

    def find(self, name: str) -> Path | None:
        """Return the file or the subfolder with a name, in any letter case."""
        return next((path for path in sorted(self.folder.iterdir()) if path.name.lower() == name), None)

    def locate_setting(self, *keys: str) -> str:
        return locate(self.find(SETTINGS_FILE) or self.folder / SETTINGS_FILE, keys)

    def read_settings(self) -> Settings:
        """Return what store.toml says or, if it is faulty, the defaults, so that the other files can be checked."""
        with self.faults.noting_errors():
            return read_table(self.find(SETTINGS_FILE) or self.folder / SETTINGS_FILE, Settings)
        self.knows_customers = False
        return Settings()

    def warn_of_unused_files(self) -> None:
        for path in filter(None, map(self.find, (TOOLS_FILE, "records.json"))):
            self.faults.warnings.append(f"{path} is not used, because there is no {SETTINGS_FILE} beside it.")

    def warn_of_misnamed_files(self) -> None:
        """Warn of each file or folder whose name is nearly that of one that the store lacks."""
        missing = [name for name in PARTS if not self.find(name)]
        for path in sorted(self.folder.iterdir()):
            for name in difflib.get_close_matches(path.name.lower(), missing, n=1, cutoff=MISNAMED_SIMILARITY):
                self.faults.warnings.append(f"{path} is not read. To use it, name it {name}.")

    def with_company(self, store: Store, settings: Settings) -> Store:
        """Add the settings, the prompt, the records and the files for role-play."""
        instructions = ""
        if prompt_file := self.find("prompt.md"):
            with self.faults.noting_errors():
                instructions = read_text(prompt_file).strip()
        records, customers = self.read_records_and_customers(settings.customers)
        return replace(
            store,
            name=" ".join((settings.name or store.name).split()),
            folder=self.folder.resolve(),
            instructions=instructions,
            currency=settings.currency,
            today=settings.today,
            starters=tuple(settings.starters),
            records=records,
            customers=customers,
            scenario_files=self.toml_files_in("scenarios"),
            persona_files=self.toml_files_in("personas"),
        )

    def read_records_and_customers(self, table: str | None) -> tuple[Records, dict[str, Customer]]:
        with self.faults.noting_errors():
            path = self.find("records.json")
            records = read_records(path) if path else {}
            try:
                return records, read_customers(records, table) if table else {}
            except ValueError as error:
                self.faults.errors.append(f"{self.locate_setting('customers')}: {error}.")
                self.knows_customers = False
                return records, {}
        self.knows_customers = False
        return {}, {}

    def toml_files_in(self, name: str) -> tuple[Path, ...]:
        subfolder = self.find(name)
        return toml_files(subfolder.resolve()) if subfolder else ()

    def with_tools(self, store: Store, settings: Settings) -> Store:
        """Add the tools and the MCP servers, if they are trusted."""
        path = self.find(TOOLS_FILE)
        module = self.tools_module
        code = None if module else code_in(self.folder, path, settings.mcp)
        awaits_trust = code is not None and not self.is_trusted(code)
        tools: list[StoreTool] = []
        names = None
        with self.faults.noting_errors():
            if awaits_trust:
                names = tool_names_in(path) if path else ()
            elif path:
                thread = ToolThread()
                tools = tools_in(module or import_tools(path.absolute(), thread), thread, self.faults)
                names = tuple(tool.name for tool in tools)
            else:
                names = ()
        self.check_calculator(settings, names)
        store = replace(store, code=code, awaits_trust=awaits_trust, tool_names=None if settings.mcp else names)
        self.check_tool_tables(settings, store.tool_names)
        store = replace(
            store,
            tools=tuple(with_settings(tool, settings.tools) for tool in tools),
            servers={} if awaits_trust else settings.mcp,
            tool_settings=settings.tools,
        )
        return with_calculations(store, settings.calculator)

    def check_calculator(self, settings: Settings, function_names: Sequence[str] | None) -> None:
        """Refuse a name in `calculator` that no function in tools.py has, or whose function needs approval."""
        for name in settings.calculator:
            if any(table.approval and key.lower() == name.lower() for key, table in settings.tools.items()):
                cause = f"{name} needs approval, and a calculation runs without asking anyone"
                self.faults.errors.append(f"{self.locate_setting('calculator')}: {cause}.")
            if function_names is not None and name.lower() not in map(str.lower, function_names):
                cause = f"{TOOLS_FILE} has no function '{name}'. It has: {', '.join(function_names) or 'none'}"
                self.faults.errors.append(f"{self.locate_setting('calculator')}: {cause}.")

    def check_tool_tables(self, settings: Settings, tool_names: Sequence[str] | None) -> None:
        """Refuse a table for a tool that is not there. A misspelt name would leave the real tool without approval."""
        for name in settings.tools:
            if tool_names is not None and name.lower() not in map(str.lower, tool_names):
                cause = f"there is no tool '{name}'. The tools are: {', '.join(tool_names) or 'none'}"
                self.faults.errors.append(f"{self.locate_setting('tools', name)}: {cause}.")

    def with_documents(self, store: Store, folder: Path, teams: Mapping[str, Sequence[str]] | None) -> Store:
        """Add the policies, and the questions about them."""
        with self.faults.noting_errors():
            documents = read_documents(folder, self.reserved_names, self.faults, teams)
            cases = read_cases(self.folder, documents.find_policy, self.faults)
            return replace(store, policies=self.with_known_tools(documents, store), cases=cases)
        return store

    def with_known_tools(self, documents: Documents, store: Store) -> tuple[Policy, ...]:
        """Return the policies with only the tools that there are, or as they are written if that is not known yet."""
        if store.tool_names is None:
            return documents.policies
        known_tools = (*store.tool_names, *COMMON_TOOLS)
        self.faults.warnings += unknown_tool_warnings(documents.tools_by_path, known_tools)
        return tuple(
            replace(policy, tools=tuple(tool for tool in known_tools if tool.lower() in map(str.lower, policy.tools)))
            if policy.tools
            else policy
            for policy in documents.policies
        )


def load_store(
    folder: Path, reserved_names: Collection[str] = (), is_trusted: Callable[[Code], bool] = trust_nothing
) -> Store:
    """Return the store in a folder, or raise FileError."""
    return StoreReader(folder, reserved_names, is_trusted).load()


def with_calculations(store: Store, names: Collection[str]) -> Store:
    """Return a store in which the tools with some names, in any letter case, are calculations and no longer tools."""
    moved = {name.lower() for name in names}
    return replace(
        store,
        calculations=tuple(replace(tool, read_only=True) for tool in store.tools if tool.name.lower() in moved),
        tools=tuple(tool for tool in store.tools if tool.name.lower() not in moved),
        tool_names=store.tool_names and tuple(name for name in store.tool_names if name.lower() not in moved),
        tool_settings={name: table for name, table in store.tool_settings.items() if name.lower() not in moved},
    )


def unknown_tool_warnings(tools_by_path: Mapping[Path, Sequence[str]], known_tools: Collection[str]) -> Iterator[str]:
    """Yield one warning for each distinct set of unknown tools, with the first file that names it and how many more.

    The order and the letter case of the names make no difference.
    """
    unknown_by_path = {}
    paths_by_tool_set: dict[frozenset[str], list[Path]] = {}
    for path, tools in tools_by_path.items():
        unknown_tools = [tool for tool in tools if tool.lower() not in map(str.lower, known_tools)]
        if unknown_tools:
            unknown_by_path[path] = unknown_tools
            tool_set = frozenset(tool.lower() for tool in unknown_tools)
            paths_by_tool_set.setdefault(tool_set, []).append(path)

    for first_path, *other_paths in paths_by_tool_set.values():
        files = f"{first_path} and {count(len(other_paths), 'more file')}" if other_paths else str(first_path)
        names = ", ".join(dict.fromkeys(unknown_by_path[first_path]))[:200]
        yield (
            f"{files}: allowed-tools names {names}, which this store does not have. "
            f"Its tools are {', '.join(known_tools)}."
        )
