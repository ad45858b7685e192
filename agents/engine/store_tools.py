"""Turn a store's functions into tools, and supply the two tools that every store can use."""

import inspect
from collections.abc import Mapping
from functools import cache, lru_cache

from pydantic_core import to_jsonable_python

from ...policies.store import Records, Store, StoreTool
from ...transcripts.events import Escalated
from ...transcripts.state import State
from ...transcripts.storage.recall import recall_passages
from .. import prompts
from ..signatures import arguments_model, tool_spec
from ..tools import Result, Tool, as_text, resolve, tool
from .context import TurnContext
from .records import change_events, current_records, session_events

# The parameters of a store's function that Kestrel supplies.
SUPPLIED = ("records", "customer")


def tools_by_team(store: Store, state: State) -> dict[str, tuple[Tool, ...]]:
    """Return the tools that each team's policy names. A guest gets none that needs a customer."""
    is_signed_in = state.account is not None and state.account.customer in store.customers
    available = available_tools(store, is_signed_in)
    by_team = {
        policy.name: tuple(available[name] for name in policy.tools if name in available) for policy in store.policies
    }
    return {team: tools for team, tools in by_team.items() if tools}


@lru_cache(maxsize=64)
def available_tools(store: Store, is_signed_in: bool) -> dict[str, Tool]:
    """Return, by name, every tool that a guest or a signed-in customer can be served with."""
    tools = [tool(escalate_to_human)]
    if is_signed_in:
        tools.append(tool(recall, read_only=True))
    for store_tool in store.tools:
        if is_signed_in or "customer" not in inspect.signature(store_tool.function).parameters:
            tools.append(as_tool(store_tool))
    return {tool.name: tool for tool in tools}


@cache
def as_tool(store_tool: StoreTool) -> Tool:
    """Wrap a store's function so that it works on a copy of the records, and its changes become events."""

    async def run(turn: TurnContext, /, **arguments: object) -> Result:
        state_before = turn.state  # Another tool may change the session while this one is awaited.
        records = current_records(turn.store, state_before)
        customer = state_before.account.customer if state_before.account else None
        returned = await call_store_tool(store_tool, arguments, records, customer)
        events = list(session_events(state_before, records))
        if not store_tool.read_only:
            records_before = current_records(turn.store, state_before)
            events += change_events(records_before, records, store_tool.name, to_jsonable_python(arguments))
        return Result(as_text(returned), tuple(events))

    schema = arguments_model(store_tool.function, hidden=SUPPLIED)
    return Tool(tool_spec(store_tool.function, schema), run, schema, takes_turn=True, read_only=store_tool.read_only)


async def call_store_tool(
    store_tool: StoreTool, arguments: Mapping[str, object], records: Records, customer: str | None
) -> object:
    """Call a store's function, with whichever of the records and the customer it takes."""
    parameters = inspect.signature(store_tool.function).parameters
    supplied = {name: value for name, value in (("records", records), ("customer", customer)) if name in parameters}
    return await resolve(store_tool.function(**arguments, **supplied))


def escalate_to_human(reason: str) -> Result:
    """Call in a human agent, when the customer asks for one or no policy covers their problem."""
    return Result(prompts.ESCALATED, (Escalated(reason),))


def recall(turn: TurnContext, words: str) -> str:
    """Search the signed-in customer's earlier chats for any of some words."""
    session = turn.caller.recorder.session
    account = turn.state.account
    assert account is not None
    matches = recall_passages(session.log.connection, session.entry, account.customer, words, echo=prompts.RECALLED)
    return "\n".join([prompts.RECALLED, *(f"- {passage}" for passage in matches or ["nothing matches"])])
