"""Read what the span of a model call holds: its request, its response and its token counts."""

import json

from .....frozen import Frozen, replace
from ....requests import Message, ToolSpec
from ....values import Usage, adapter
from ...genai import USAGE_ATTRIBUTES
from ...json_values import Value
from ..conversation import AgentMessage
from ..fields import Content, Text, normalise_name, parts_of, read_tool_call, read_tools, type_of
from ..model_response import FINISHES
from ..recipes import assistant_message, tool_message
from ..roles import read_role, role_name
from .older_forms import older_input, older_output, older_tools
from .spans import Span, seconds


class TracedMessage(Frozen):
    """A message of a request or a response. `message` is None for instructions, which are only `content`."""

    message: Message | None
    content: Content
    name: str = ""
    finish_reason: str = ""


class Exchange(Frozen):
    """The `request` of a span, apart from its system prompt, and its `response`, which is empty if it has none."""

    request: list[TracedMessage]
    response: AgentMessage

    @property
    def has_content(self) -> bool:
        return any(traced.content != Content() for traced in self.request) or bool(self.response.text)


class MessageReader:
    """Reads the spans of one conversation. Each request repeats the history, so a message is read only once."""

    def __init__(self) -> None:
        self.read_before: dict[str, list[TracedMessage]] = {}

    def read_exchange(self, span: Span) -> Exchange:
        inputs = listed_in(span, "gen_ai.input.messages") or older_input(span)
        if not inputs and span.error is not None:
            inputs = listed_in(span, "pydantic_ai.all_messages")  # Pydantic AI records a failed request only here.
        sent = [traced for message in inputs for traced in self.read_once(message)]
        request = [traced for traced in sent if traced.message]
        instructions = [read_instructions(span), *(traced.content for traced in sent if not traced.message)]
        response = read_response(span)
        response = replace(
            response,
            left_out=(*(part for content in instructions for part in content.left_out), *response.left_out),
            system="\n\n".join(dict.fromkeys(content.text for content in instructions if content.text)),
            tools=read_tool_definitions(span),
            request=tuple(traced.message for traced in request if traced.message),
        )
        return Exchange(request, response)

    def read_once(self, message: Value) -> list[TracedMessage]:
        key = json.dumps(message.data)
        if key not in self.read_before:
            self.read_before[key] = read_message(message, default_role="")
        return self.read_before[key]


def listed_in(span: Span, name: str) -> list[Value]:
    """Return the items of an attribute, which may be structured or a string of JSON."""
    attribute = span.value.get(name)
    if isinstance(attribute.data, str) and attribute.data.startswith("[") and not attribute.data.rstrip().endswith("]"):
        raise attribute.error("this attribute is cut short: raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, and record again")
    return [item.unpacked() for item in parts_of(attribute.unpacked())] if attribute.data else []


def read_instructions(span: Span) -> Content:
    """Return a span's system instructions, which are a list of parts or, from some tools, plain text."""
    instructions = span.value.get("gen_ai.system_instructions")
    is_json = isinstance(instructions.data, str) and instructions.data.replace(" ", "").startswith(("[{", "[]", "[\n"))
    return Content.of_parts(captured_parts(instructions.unpacked() if is_json else instructions))


def captured_parts(content: Value) -> list[Value]:
    """Return the parts of a message, without the text parts that say only their type, as when capture is off."""
    return [part for part in parts_of(content) if part.data != {"type": "text"}]


def read_tool_definitions(span: Span) -> tuple[ToolSpec, ...]:
    return read_tools(span.value.get("gen_ai.tool.definitions")) or read_tools(older_tools(span))


def read_message(message: Value, default_role: str) -> list[TracedMessage]:
    """Return a message as Kestrel has it, where each tool result that it holds is a message of its own."""
    if not isinstance(message.data, dict):
        raise message.error("expected a message, with a role and parts")
    role = read_role(message, role_name(message) or default_role)
    body = message.first_of("parts", "content")
    parts = captured_parts(body)
    results = [
        read_result(part.first_of("response", "result"), part.get("id"))
        for part in parts
        if type_of(part) == "tool_call_response"
    ]
    if role == "tool":
        return results or [read_result(body, message.first_of("tool_call_id", "id"))]
    content = Content.of_parts([part for part in parts if type_of(part) not in ("tool_call", "tool_call_response")])
    if role == "system":
        return [TracedMessage(None, content)]
    if role == "user":
        has_own_parts = content != Content() or not results
        return [*results, TracedMessage(Message("user", content.text), content)] if has_own_parts else results
    calls = [part for part in parts if type_of(part) == "tool_call"] + parts_of(message.get("tool_calls").unpacked())
    tool_calls = tuple(map(read_tool_call, calls))
    said = assistant_message(content.text, tool_calls)
    name = message.get("name").validate(adapter(Text))
    return [TracedMessage(said, content, name, normalise_name(message.data.get("finish_reason"))), *results]


def read_result(result: Value, tool_call_id: Value) -> TracedMessage:
    content = Content.of_result(result)
    message = tool_message(content.text, tool_call_id.validate(adapter(Text)))
    return TracedMessage(message, content)


def read_response(span: Span) -> AgentMessage:
    """Return a span's response. Several messages are one response in pieces, unless they are choices."""
    outputs = listed_in(span, "gen_ai.output.messages") or older_output(span)
    messages = [traced for output in outputs for traced in read_message(output, default_role="assistant")]
    pieces = [traced for traced in messages if traced.message and traced.message.role == "assistant"]
    left_out: tuple[str, ...] = ()
    has_choices = span.text("gen_ai.request.choice.count") not in ("", "1")
    if len(pieces) > 1 and span.operation == "invoke_agent":
        pieces = pieces[-1:]
        left_out = ("the steps before an agent's last message",)
    elif len(pieces) > 1 and (has_choices or all(piece.content.text for piece in pieces)):
        pieces = pieces[:1]
        left_out = ("the other choices of a response",)
    reasons = [piece.finish_reason for piece in pieces[-1:] if piece.finish_reason]
    reasons += [normalise_name(reason.data) for reason in parts_of(span.value.get("gen_ai.response.finish_reasons"))]
    finish = FINISHES.get(reasons[0], "complete") if reasons else "complete"
    return AgentMessage(
        "\n\n".join(piece.content.text for piece in pieces if piece.content.text),
        tuple(tool_call for piece in pieces if piece.message for tool_call in piece.message.tool_calls),
        thinking="\n\n".join(piece.content.thinking for piece in pieces if piece.content.thinking),
        left_out=(*(part for piece in pieces for part in piece.content.left_out), *left_out),
        at=seconds(span.end),
        began_at=seconds(span.start),
        first_token_at=read_first_token_time(span),
        agent=span.text("gen_ai.agent.name") or next((piece.name for piece in pieces), ""),
        model=span.text("gen_ai.response.model") or span.text("gen_ai.request.model"),
        usage=read_usage(span),
        finish=finish if span.error is None else "error",
    )


def read_first_token_time(span: Span) -> float:
    """Return when a streamed response began to arrive, or 0 if that is unknown."""
    wait = span.attributes.get("gen_ai.response.time_to_first_chunk")
    began_at = seconds(span.start)
    if began_at and isinstance(wait, int | float) and 0 <= wait <= seconds(span.end) - began_at:
        return began_at + wait
    return 0.0


def read_usage(span: Span) -> Usage | None:
    """Return a span's token counts, or None if they must be estimated. A call that failed without any used none."""
    counts = {field: span.value.first_of(*names).data for field, names in USAGE_ATTRIBUTES.items()}
    known = {field: count for field, count in counts.items() if count is not None}
    if known.keys() & {"input_tokens", "output_tokens", "unreported"} or span.error is not None:
        return span.place(known).validate(adapter(Usage))
    return None
