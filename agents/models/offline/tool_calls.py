"""The tool calls that the offline model can make, knowing each tool only by its name, schema and description."""

import json
from collections.abc import Iterable, Mapping, Sequence

from ....transcripts.requests import ToolCall, ToolSpec
from ....transcripts.turns import NO_RESULT
from ... import prompts
from .view import View, filling

Calls = tuple[ToolCall, ...]


def choice(view: View, policies: Sequence[str]) -> Calls:
    """Asked for several names, it gives the teams of these policies.

    Asked for one, it gives the usual one, or else a team that it needs and has yet to hear from, or else the last.
    """
    if not (tool := offered(view, "choose")):
        return ()
    properties = tool.parameters["properties"]
    if "names" in properties:
        return (call(tool, {"names": [one for one in policies if one in properties["names"]["items"]["enum"]]}),)
    among = properties["name"]["enum"]
    usual = filling(prompts.USUALLY, "".join(view.told_this_turn[-1:]))
    wanted = (usual, *(policy for policy in policies if policy not in view.heard_from), among[-1])
    return (call(tool, {"name": next(name for name in wanted if name in among)}),)


def reach(view: View, policies: Sequence[str], request: str) -> Calls:
    """Calls that lead to these policies."""
    ways = (way_to(view, policy, tool, request) for policy in policies for tool in view.request.tools)
    return untried(view, (way for way in ways if way))


def way_to(view: View, policy: str, tool: ToolSpec, request: str) -> ToolCall | None:
    parameters = tool.parameters["properties"]
    for name, schema in parameters.items():
        if policy in schema.get("enum", ()):
            return call(tool, {name: policy})
    return call(tool, dict.fromkeys(parameters, request)) if policy in behind(view, tool) else None


def behind(view: View, tool: ToolSpec) -> list[str]:
    """The policies that a tool says it leads to, or the one that it is named after."""
    if held := filling(prompts.HOLDS, tool.description):
        return [name for name in held.split(", ") if name in view.directory]
    return sorted((name for name in view.directory if tool.name.endswith(f"_{name}")), key=len)[-1:]


def leads(view: View) -> bool:
    return any(prompts.HANDS_BACK in tool.description for tool in view.request.tools)


def work_out(view: View, expression: str) -> Calls:
    """Before it gives a figure, it runs any tool that takes code, and visits any colleague whose part is no policy."""
    tools = view.request.tools
    runs = (call(one, {"code": f"print({expression})"}) for one in tools if "code" in one.parameters["properties"])
    visits = (call(one, {}) for one in tools if prompts.HANDS_BACK in one.description and not behind(view, one))
    return untried(view, [*runs, *visits])


def forward(view: View, answer: str) -> Calls:
    """Pass on a colleague's message that is just what it would have said."""
    tool = offered(view, "forward_message")
    return untried(view, [call(tool, {})]) if tool and answer in view.told_this_turn else ()


def untried(view: View, calls: Iterable[ToolCall]) -> Calls:
    """Those not yet made in this turn. A transfer goes alone."""
    answered = {message.tool_call_id for message in view.this_turn if message.content != NO_RESULT}
    tried = {(use.name, use.arguments) for one in view.this_turn for use in one.tool_calls if use.id in answered}
    fresh = tuple(one for one in calls if (one.name, one.arguments) not in tried)
    return fresh[:1] if fresh and is_transfer(fresh[0]) else fresh


def offered(view: View, name: str) -> ToolSpec | None:
    return next((tool for tool in view.request.tools if tool.name == name), None)


def is_transfer(use: ToolCall) -> bool:
    return use.name.startswith("transfer")


def call(tool: ToolSpec, arguments: Mapping[str, object]) -> ToolCall:
    return ToolCall("", tool.name, json.dumps(arguments, ensure_ascii=False))
