"""The inspector's views of one model call. `VIEWS` has a function for each tab."""

import json
from collections.abc import Callable, Iterable, Iterator

from textual.content import Content

from ...transcripts import wire
from ...transcripts.display import text
from ...transcripts.requests import Purpose, Request, ToolCall
from ...transcripts.state import State
from ...transcripts.turns import Call
from ...transcripts.values import Usage
from .label import bar, quiet

View = Callable[[Call, Request, State], Iterator[Content]]

BAR_WIDTH = 36
PURPOSE_COLOURS: dict[Purpose, str] = {
    "instructions": "$primary",
    "policy": "$success",
    "history": "$secondary",
    "coordination": "$warning",
}


def overview(call: Call, request: Request, state: State) -> Iterator[Content]:
    """Yield the call's model and timing, what it was given, and what it cost."""
    yield field("model", text.model_label(state) if call.began.model == state.model else call.began.model)
    yield field("timing", describe_timing(call, state))
    yield field("policies", ", ".join(call.began.policies) or "none")
    if call.began.sections:
        yield field("quoted", ", ".join(call.began.sections))
    yield field("tools", ", ".join(tool.name for tool in request.tools) or "none")
    for repair in call.repairs:
        yield field("repaired", text.REPAIRS[repair.kind])
    yield Content()
    yield from usage_fields(call.usage, request)


def usage_fields(usage: Usage, request: Request) -> Iterator[Content]:
    """Yield a call's token counts and its cost."""
    if usage.unreported:
        yield from (field(name, "unknown") for name in ("tokens in", "tokens out", "cost"))
        return
    yield field("tokens in", text.tokens(usage.input_tokens, usage.estimated))
    yield from input_by_purpose(usage, request)
    yield field("tokens out", text.tokens(usage.output_tokens, usage.estimated))
    for name, count in (("cached", usage.cached_tokens), ("reasoning", usage.reasoning_tokens)):
        yield field(name, "unknown" if count is None else f"{count:,}")
    if usage.cache_write_tokens:
        yield field("cache write", f"{usage.cache_write_tokens:,}")
    yield field("cost", text.money(usage))


def input_by_purpose(usage: Usage, request: Request) -> Iterator[Content]:
    """Yield a bar for each purpose's share of the input tokens.

    A server reports only the total, so the split is Kestrel's estimate, scaled to that total.
    """
    estimates = request.tokens()
    for purpose, colour in PURPOSE_COLOURS.items():
        share = estimates[purpose] / max(estimates.total(), 1)
        tokens = text.tokens(round(share * usage.input_tokens), estimated=True)
        yield Content.assemble(f"  {purpose:<13}{tokens:>8} ", quiet(f"{share:>4.0%} "), bar(share, BAR_WIDTH, colour))


def describe_timing(call: Call, state: State) -> str:
    """Return when the call began within its turn, how soon its first word came, and how long it took."""
    began_at = call.began.at
    if not began_at:
        return "not recorded"
    parts = [f"began at {began_at - state.latest.began.at:.2f} s"]
    if call.first_token_at:
        parts.append(f"first word after {call.first_token_at - began_at:.2f} s")
    parts.append(f"took {call.ended.at - began_at:.2f} s" if call.ended else "running")
    return " · ".join(parts)


def request_view(call: Call, request: Request, state: State) -> Iterator[Content]:
    """Yield the parts of the system prompt and then the messages, each tagged with its purpose."""
    for part in request.system:
        yield block("system", part.text, part.purpose)
    for message in request.messages:
        parts = (message.content, format_tool_calls(message.tool_calls))
        yield block(message.role, "\n".join(part for part in parts if part), message.purpose)


def response_view(call: Call, request: Request, state: State) -> Iterator[Content]:
    """Yield what the model wrote, the results of its tool calls, and the original of anything that was repaired."""
    if call.thinking:
        yield block("thinking", call.thinking)
    if call.text:
        yield block("text", call.text)
    for tool_call in call.written_calls:
        yield block("tool call", format_tool_calls([tool_call]))
        if tool_call.id in call.results:
            yield block("its result", call.results[tool_call.id].content)
    for repair in call.repairs:
        yield block(f"repaired: {text.REPAIRS[repair.kind]}", repair.original)
    yield field("finish", (call.finish or "running").replace("_", " "))


def tools_view(call: Call, request: Request, state: State) -> Iterator[Content]:
    """Yield the description and the parameters of each tool that the model was offered."""
    for tool in request.tools:
        yield block(tool.name, f"{tool.description}\n{json.dumps(tool.parameters, ensure_ascii=False)}")
    if not request.tools:
        yield quiet("No tool was offered.")


def json_view(call: Call, request: Request, state: State) -> Iterator[Content]:
    """Yield the request's body as JSON."""
    # An imported transcript records the messages but no settings, such as `max_tokens`.
    body = wire.body(request) if request.max_tokens else wire.chat_fields(request)
    yield Content(text.safe(json.dumps({"model": call.began.model, **body}, indent=2, ensure_ascii=False)))


def field(name: str, value: str) -> Content:
    """Return a line with a bold name and its value."""
    return Content.assemble((f"{name:<12}", "bold"), text.safe(value))


def block(title: str, body: str, purpose: Purpose | None = None) -> Content:
    """Return a passage under a highlighted title, with its purpose beside the title."""
    tag = Content.styled(f"  {purpose}", PURPOSE_COLOURS[purpose]) if purpose else Content()
    return Content.assemble((f" {text.one_line(title)} ", "bold reverse"), tag, f"\n{text.safe(body)}\n")


def format_tool_calls(tool_calls: Iterable[ToolCall]) -> str:
    return "\n".join(f"{tool_call.name}({tool_call.arguments})" for tool_call in tool_calls)


VIEWS: dict[str, View] = {
    "Overview": overview,
    "Request": request_view,
    "Response": response_view,
    "Tools": tools_view,
    "JSON": json_view,
}
