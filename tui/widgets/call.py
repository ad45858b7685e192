"""Ways of looking at one model call."""

import json
from collections.abc import Iterator

from textual.content import Content

from ...transcripts import wire
from ...transcripts.display import text
from ...transcripts.requests import Purpose, Request, ToolCall
from ...transcripts.state import State
from ...transcripts.turns import Call
from .label import bar, quiet

PURPOSES: dict[Purpose, str] = {
    "instructions": "$primary",
    "policy": "$success",
    "history": "$secondary",
    "coordination": "$warning",
}


def overview(call: Call, request: Request, state: State) -> Iterator[Content]:
    usage, tokens = call.usage, request.tokens()
    yield fact("model", text.model_label(state) if call.began.model == state.model else call.began.model)
    yield fact("timing", timing(call, state))
    yield fact("policies", ", ".join(call.began.policies) or "none")
    if call.began.sections:
        yield fact("quoted", ", ".join(call.began.sections))
    yield fact("tools", ", ".join(tool.name for tool in request.tools) or "none")
    for repair in call.repairs:
        yield fact("repaired", text.REPAIRS[repair.kind])
    yield Content()
    yield fact("tokens in", text.tokens(usage.input_tokens, usage.estimated))
    for purpose, colour in PURPOSES.items():
        # A server gives only the total, so the split is our estimate, scaled to it.
        share = tokens[purpose] / max(tokens.total(), 1)
        figure = text.tokens(round(share * usage.input_tokens), estimated=True)
        yield Content.assemble(f"  {purpose:<13}{figure:>8} ", quiet(f"{share:>4.0%} "), bar(share, 36, colour))
    yield fact("tokens out", text.tokens(usage.output_tokens, usage.estimated))
    for name, number in (("cached", usage.cached_tokens), ("reasoning", usage.reasoning_tokens)):
        yield fact(name, "unknown" if number is None else f"{number:,}")
    if usage.cache_write_tokens:
        yield fact("cache write", f"{usage.cache_write_tokens:,}")
    yield fact("cost", text.money(usage))


def timing(call: Call, state: State) -> str:
    began = call.began.at
    if not began:
        return "not recorded"
    parts = [f"began at {began - state.latest.began.at:.2f} s"]
    parts += [f"first word after {call.first_word_at - began:.2f} s"] if call.first_word_at else []
    return " · ".join([*parts, f"took {call.ended.at - began:.2f} s" if call.ended else "running"])


def sent(call: Call, request: Request, state: State) -> Iterator[Content]:
    for part in request.system:
        yield block("system", part.purpose, part.text)
    for message in request.messages:
        yield block(message.role, message.purpose, "\n".join(filter(None, [message.content, uses(message.tool_calls)])))


def received(call: Call, request: Request, state: State) -> Iterator[Content]:
    if call.thinking:
        yield block("thinking", None, call.thinking)
    if call.text:
        yield block("text", None, call.text)
    for use in call.written_calls:
        yield block("tool call", None, uses((use,)))
        if use.id in call.results:
            yield block("its result", None, call.results[use.id].content)
    for repair in call.repairs:
        yield block(f"repaired: {text.REPAIRS[repair.kind]}", None, repair.original)
    yield fact("finish", (call.finish or "running").replace("_", " "))


def offered(call: Call, request: Request, state: State) -> Iterator[Content]:
    for tool in request.tools:
        yield block(tool.name, None, f"{tool.description}\n{json.dumps(tool.parameters, ensure_ascii=False)}")
    if not request.tools:
        yield quiet("No tool was offered.")


def exact(call: Call, request: Request, state: State) -> Iterator[Content]:
    body = wire.body(request) if request.max_tokens else wire.chat_fields(request)  # An import has only its messages.
    yield Content(text.safe(json.dumps({"model": call.began.model, **body}, indent=2, ensure_ascii=False)))


def fact(name: str, value: str) -> Content:
    return Content.assemble((f"{name:<12}", "bold"), text.safe(value))


def block(title: str, purpose: Purpose | None, body: str) -> Content:
    tag = Content.styled(f"  {purpose}", PURPOSES[purpose]) if purpose else Content()
    return Content.assemble((f" {text.one_line(title)} ", "bold reverse"), tag, f"\n{text.safe(body)}\n")


def uses(calls: tuple[ToolCall, ...]) -> str:
    return "\n".join(f"{use.name}({use.arguments})" for use in calls)


VIEWS = {"Overview": overview, "Request": sent, "Response": received, "Tools": offered, "JSON": exact}
