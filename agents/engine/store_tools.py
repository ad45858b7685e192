"""Turn a store's functions into tools, and say which team has which."""

from collections.abc import Mapping
from functools import lru_cache

from pydantic import BaseModel

from ...frozen import replace
from ...policies.store import Store
from ...policies.tools import StoreTool
from ...transcripts.display.records import describe_approval
from ...transcripts.events import ApprovalRequested, RecordsChanged
from ...transcripts.requests import ToolSpec
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.values import Approval
from ..signatures import arguments_model, model_for_schema, tool_spec
from ..tools import Result, Tool, ToolError, tool
from .common_tools import escalate_to_human, read_reference, recall
from .context import TurnContext
from .records import MaskSecrets, as_loggable, call_on_records, is_signed_in

# Stands for a team's name among the tools by team, for those that no policy names. No policy's name has a space.
EVERY_AGENT = "every agent"


def tools_by_team(store: Store, state: State) -> dict[str, tuple[Tool, ...]]:
    """Return the tools that each team's policy names, and those for every agent. A guest gets none for a customer."""
    return tools_for(store, is_signed_in(state, store))


@lru_cache(maxsize=64)
def tools_for(store: Store, has_customer: bool) -> dict[str, tuple[Tool, ...]]:
    common = [tool(escalate_to_human), tool(recall, read_only=True)] if has_customer else [tool(escalate_to_human)]
    own = [as_tool(store_tool) for store_tool in store.tools if has_customer or not store_tool.takes("customer")]
    available = {tool.name.lower(): tool for tool in (*common, *own)}
    reading = (tool(read_reference, read_only=True),) if any(policy.references for policy in store.policies) else ()

    by_team = {}
    for policy in store.policies:
        allowed = tuple(available[name] for name in map(str.lower, policy.tools) if name in available)
        by_team[policy.name] = allowed + reading if policy.references else allowed
    named = {name.lower() for policy in store.policies for name in policy.tools}
    by_team[EVERY_AGENT] = tuple(tool for tool in own if tool.name.lower() not in named)
    return {team: tools for team, tools in by_team.items() if tools}


@lru_cache(maxsize=4096)
def as_tool(store_tool: StoreTool) -> Tool:
    """Wrap a store's function so that it works on the session's records, or waits for approval if it needs that."""
    spec, arguments = describe_tool(store_tool)
    offered = wrap(store_tool, spec, arguments)
    if store_tool.read_only is None and not store_tool.needs_approval:
        return replace(offered, read_only_form=wrap(replace(store_tool, read_only=True), spec, arguments))
    return offered


def wrap(store_tool: StoreTool, spec: ToolSpec, arguments: type[BaseModel]) -> Tool:
    async def run(turn: TurnContext, /, **values: object) -> Result:
        if store_tool.needs_approval:
            return request_approval(store_tool.name, without_defaults(values, arguments), turn)
        return await call_in_session(
            store_tool, values, turn.caller.recorder.session, turn.store, turn.caller.mask_secrets
        )

    return Tool(spec, run, arguments, takes_turn=True, read_only=bool(store_tool.read_only), locked=store_tool.refusal)


def describe_tool(store_tool: StoreTool) -> tuple[ToolSpec, type[BaseModel]]:
    """Return what a model is told of a tool, and the model that checks its arguments."""
    if store_tool.schema is None:
        arguments = arguments_model(store_tool.function, hidden=store_tool.supplied_parameters)
        return tool_spec(store_tool.function, arguments, store_tool.name), arguments
    parameters = {"type": "object", "properties": {}, **store_tool.schema.get("parameters", {})}
    description = str(store_tool.schema.get("description") or "")
    return ToolSpec(store_tool.name, description, parameters), model_for_schema(parameters)


def without_defaults(values: Mapping[str, object], arguments: type[BaseModel]) -> dict[str, object]:
    """Leave out the arguments that have their default values, which need not be valid as JSON."""
    fields = arguments.model_fields
    return {name: value for name, value in values.items() if name not in fields or value != fields[name].default}


def request_approval(name: str, values: Mapping[str, object], turn: TurnContext) -> Result:
    """Record a call without running it, unless the same one is waiting already."""
    arguments = as_loggable(values, turn.caller.mask_secrets)
    for approval in turn.state.pending_approvals:
        if (approval.tool, approval.arguments) == (name, arguments):
            raise ToolError(f"You have asked for that already. {describe_approval(approval)}")
    approval = Approval(len(turn.state.approvals) + 1, name, arguments)
    return Result(describe_approval(approval), (ApprovalRequested(name, arguments),))


async def call_in_session(
    store_tool: StoreTool, arguments: Mapping[str, object], session: Session, store: Store, mask_secrets: MaskSecrets
) -> Result:
    """Call a tool once those before it have ended. Its events must be committed before anything else is awaited."""
    async with session.tool_lock:
        records = session.records(store.records_json)
        result = await call_on_records(store_tool, arguments, records, session.state, store, mask_secrets)
    if any(isinstance(event, RecordsChanged) for event in result.events):
        is_first_change = not session.state.record_changes
        if is_first_change or session.log.sessions.find(session.id).snapshot is None:  # An import comes with none.
            session.log.snapshots.keep(session.id, records.initial)
    return result
