"""Add servers' tools to a store, each with the rule for when it may have its effects."""

from collections.abc import Iterator, Sequence

from ...frozen import replace
from ...policies.loading.folder import StoreReader
from ...policies.loading.tools import with_settings
from ...policies.policy import Policy
from ...policies.store import COMMON_TOOLS, Store
from ...policies.tools import StoreTool
from .naming import name_tools
from .server import ListedTool

REFUSAL = (
    "The call was not made. {tool} has real effects, so it is refused in comparisons, reruns, simulations and "
    "benchmarks unless `allow` under [mcp.{server}] in store.toml names it."
)


class Toolset:
    """A store together with the tools that its servers list."""

    def __init__(self, store: Store, listed: Sequence[ListedTool]) -> None:
        self.store = store
        own_names = [tool.name for tool in store.tools]
        self.listed_by_name = dict(zip(name_tools(listed, own_names), listed, strict=True))
        self.names = (*own_names, *self.listed_by_name)
        # The tools that each word in the store's files means: the one that has that name here or, if none has,
        # those that have it on their servers.
        self.meanings: dict[str, list[str]] = {}
        for name, tool in self.listed_by_name.items():
            self.meanings.setdefault(tool.name.lower(), []).append(name)
        self.meanings |= {name.lower(): [name] for name in (*self.names, *COMMON_TOOLS)}

    def meant_by(self, word: str) -> list[str]:
        return self.meanings.get(word.lower(), [])

    def allowed_by(self, server: str, word: str) -> list[str]:
        """Return the tools of one server that a word in its `allow` means."""
        tools = {name: tool for name, tool in self.listed_by_name.items() if tool.server.name == server}
        spelt_so = [name for name, tool in tools.items() if tool.name == word]
        return spelt_so or [name for name, tool in tools.items() if word.lower() in (name.lower(), tool.name.lower())]

    def errors(self) -> Iterator[str]:
        """Yield an error for each name in store.toml that does not mean exactly one tool."""
        for word in self.store.tool_settings:
            meant = [name for name in self.meant_by(word) if name not in COMMON_TOOLS]
            if len(meant) != 1:
                yield f"{locate_setting(self.store, 'tools', word)}: {describe_bad_name(word, meant, self.names)}."
        for server, settings in self.store.servers.items():
            names = [name for name, tool in self.listed_by_name.items() if tool.server.name == server]
            for word in settings.allow:
                meant = self.allowed_by(server, word)
                if len(meant) != 1:
                    place = locate_setting(self.store, "mcp", server, "allow", word)
                    yield f"{place}: on the MCP server {server}, {describe_bad_name(word, meant, names)}."

    def as_store(self, is_chat: bool) -> Store:
        """Return the store with every tool, as a chat has them or as an experiment, such as a lane, does."""
        store = self.store
        settings = {name: table for word, table in store.tool_settings.items() for name in self.meant_by(word)}
        allowed = {
            name
            for server, table in store.servers.items()
            for word in table.allow
            for name in self.allowed_by(server, word)
        }
        tools = list(store.tools)
        for name, listed in self.listed_by_name.items():
            tool = with_settings(as_store_tool(name, listed), settings)
            if tool.read_only:
                tools.append(tool)
            elif is_chat:
                is_waived = name in settings and settings[name].approval is False
                tools.append(replace(tool, needs_approval=not is_waived))
            else:
                refusal = "" if name in allowed else REFUSAL.format(tool=name, server=listed.server.name)
                tools.append(replace(tool, needs_approval=False, refusal=refusal))
        policies = tuple(map(self.with_tool_names, store.policies))
        return replace(store, tools=tuple(tools), tool_names=self.names, policies=policies)

    def with_tool_names(self, policy: Policy) -> Policy:
        """Return a policy whose `allowed-tools` are spelt as models know them."""
        names = tuple(dict.fromkeys(name for word in policy.tools for name in self.meant_by(word)))
        return policy if names == policy.tools else replace(policy, tools=names)


def as_store_tool(name: str, listed: ListedTool) -> StoreTool:
    async def call(**arguments: object) -> str:
        return await listed.server.call(listed.name, arguments)

    return StoreTool(name, call, listed.schema, read_only=listed.read_only, is_external=True)


def describe_bad_name(word: str, meant: Sequence[str], names: Sequence[str]) -> str:
    if meant:
        return f"several tools are named '{word}'. Write one of: {', '.join(meant)}"
    return f"there is no tool '{word}'. The tools are: {', '.join(names) or 'none'}"


def locate_setting(store: Store, *keys: str) -> str:
    """Return the path of a store's store.toml, and the line that some keys lead to."""
    assert store.folder is not None
    return StoreReader(store.folder).locate_setting(*keys)
