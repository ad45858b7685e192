"""An MCP server that is connected to on first need, and again whenever its connection has ended."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...policies.settings import ServerSettings
from ..engine.records import as_loggable
from ..extras import install_advice
from ..tools import ToolError
from .credentials import ServerError, read_variables

if TYPE_CHECKING:
    from .connection import Connection

MISSING_SDK = "it needs an extra that is not installed: {}"


@dataclass(frozen=True, eq=False)
class ListedTool:
    """A tool as its `server` lists it. `schema` holds its description and its parameters."""

    server: "Server"
    name: str
    schema: dict[str, Any]
    read_only: bool


@dataclass(eq=False)
class Server:
    """One `[mcp.NAME]` table of the store in `folder`. It may not be given any of Kestrel's own `key_variables`."""

    name: str
    settings: ServerSettings
    folder: Path | None
    key_variables: Collection[str]
    connection: "Connection | None" = None
    # The tools that the server listed when it was last connected to, and the connection that they came from.
    tools: tuple[ListedTool, ...] = ()
    listed_by: "Connection | None" = None

    async def connect(self) -> "Connection":
        """Return an open connection, or raise ServerError with the cause. Callers that overlap share one attempt."""
        if self.connection is None:
            try:
                await asyncio.to_thread(import_module, "mcp.client.client")  # It is slow enough to freeze the app.
            except ImportError:
                raise ServerError(MISSING_SDK.format(install_advice("mcp"))) from None
        from .connection import Connection

        if self.connection is None or self.connection.has_ended:
            variables = read_variables(self.settings, self.key_variables)
            self.connection = Connection(self.name, self.settings, self.folder, variables, previous=self.connection)
        connection = self.connection
        await connection.wait_until_open()
        if connection is not self.listed_by:
            self.tools = self.tools_of(connection)
            self.listed_by = connection
        return connection

    def tools_of(self, connection: "Connection") -> tuple[ListedTool, ...]:
        tools = []
        for tool in connection.tools:
            schema = {"description": tool.description or tool.title, "parameters": tool.input_schema}
            is_read_only = bool(tool.annotations and tool.annotations.read_only_hint)
            tools.append(ListedTool(self, tool.name, as_loggable(schema, connection.mask_secrets), is_read_only))
        return tuple(tools)

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        try:
            connection = await self.connect()
        except ServerError as error:
            raise ToolError(f"The call was not made, because the MCP server {self.name} is down: {error}.") from None
        return await connection.call(tool, arguments)

    async def close(self) -> None:
        if self.connection:
            await self.connection.close()
