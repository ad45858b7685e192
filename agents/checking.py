"""Find all that is wrong with a store's folder."""

from pathlib import Path

from ..policies.loading.documents import read_documents
from ..policies.loading.faults import Faults
from ..policies.loading.files import FileError
from ..policies.loading.folder import StoreReader, unknown_tool_warnings
from ..policies.loading.scenarios import read_persona, read_scenario
from ..policies.loading.toml_tables import locate
from ..policies.loading.tools import locate_tool
from ..policies.store import COMMON_TOOLS, Store
from .architectures import reserved_names
from .config import read_config
from .configured_keys import key_variables
from .mcp_servers.pool import ServerPool
from .mcp_servers.toolset import Toolset
from .simulation.end_state import expected_state
from .simulation.simulator import persona_files
from .stores import tool_errors, tools_file
from .trust import is_trusted, remember_trust


async def check_store(folder: Path, trust: bool) -> tuple[Store, Faults]:
    """Return as much of a store as can be read, and its faults. Its code is run only if it is trusted."""
    reader = StoreReader(folder.expanduser(), reserved_names(), lambda code: trust or is_trusted(code))
    store = reader.read()
    faults = reader.faults
    if trust and store.code:
        remember_trust(store.code)

    unusable_tools = list(tool_errors(store))
    faults.errors += unusable_tools
    for tool in store.tools:
        if not (tool.schema or tool.function.__doc__):
            advice = "Give it one to tell the model what it does or, if it is not a tool, begin its name with _"
            faults.warnings.append(f"{locate_tool(tool, tools_file(store))}: {tool.name} has no docstring. {advice}.")
    if store.servers:
        with faults.noting_errors():
            store = await check_servers(store, reader)
    for path in store.persona_files:
        with faults.noting_errors():
            read_persona(path)
    if not reader.knows_customers:
        return store, faults  # Every scenario that names a customer would seem to be at fault.

    can_run_tools = bool(store.tools) and not unusable_tools and bool(store.records or not reader.find("records.json"))
    personas = sorted({path.stem.lower() for path in persona_files(store)})
    for path in store.scenario_files:
        with faults.noting_errors():
            await check_scenario(path, store, personas, can_run_tools)
    return store, faults


async def check_servers(store: Store, reader: StoreReader) -> Store:
    """Return a store with its MCP servers' tools, and note each name that no tool has. No tool is called."""
    pool = ServerPool(key_variables(read_config()))
    try:
        toolset = Toolset(store, await pool.list_tools(store))
    finally:
        await pool.close()
    reader.faults.errors += toolset.errors()

    if not all(toolset.meant_by(word) for policy in store.policies for word in policy.tools):
        # Only the documents say which file names each tool. Their other faults have been noted already.
        folder = reader.find("policies") or reader.folder / "policies"
        documents = read_documents(folder, reader.reserved_names, Faults(), reader.read_settings().teams)
        unknown_tools = {
            path: [word for word in words if not toolset.meant_by(word)]
            for path, words in documents.tools_by_path.items()
        }
        reader.faults.warnings += unknown_tool_warnings(unknown_tools, (*toolset.names, *COMMON_TOOLS))
    return toolset.as_store(is_chat=False)


async def check_scenario(path: Path, store: Store, personas: list[str], can_run_tools: bool) -> None:
    """Raise FileError if a scenario cannot be read, has an unknown persona, or expects an action that fails."""
    scenario = read_scenario(path, store)
    if scenario.persona not in personas:
        cause = f"there is no persona '{scenario.persona}'. Choose from {', '.join(personas)}"
        raise FileError(f"{locate(path, ['persona'])}: {cause}.")
    if can_run_tools:
        try:
            await expected_state(scenario, store)
        except FileError as error:
            raise FileError(f"{locate(path, ['actions'])}: {error}") from None
