"""Write a session as one OpenTelemetry trace in the GenAI conventions, as OTLP JSON.

The session's span holds one for each turn, a turn's holds those of its agents, and an agent's holds those of its model
calls, its tools and its subagents.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from ...frozen import Frozen
from .. import events as e
from ..requests import Json, Message, ToolCall
from ..turns import IMPORTED, Call, TurnRecord
from ..values import Usage
from .genai import CLIENT_KIND, ERROR_STATUS, INTERNAL_KIND, SPAN_EVENTS, USAGE_ATTRIBUTES
from .transcript import Transcript

# Every request repeats the history, so whole requests would make a trace grow with the square of the session. Beyond
# this many messages, a request leaves out the oldest of those that it shares with an earlier call, and names that call.
MAX_REPEATED_MESSAGES = 20
MICROSECONDS = 10**6
FINISH_REASONS = {"complete": "stop", "cut_off": "length", "error": "error", "abandoned": "abandoned"}


@dataclass
class Span:
    """A span that runs from the event numbered `first` to the one numbered `last`. `key` is unique in the session."""

    key: str
    parent: "Span | None"
    name: str
    first: int
    last: int
    attributes: Json
    kind: int = INTERNAL_KIND
    error: str | None = None
    events: list[e.Event] = field(default_factory=list)

    def stretch_to(self, seq: int) -> None:
        """Make this span, and those around it, last at least until an event."""
        span: Span | None = self
        while span:
            span.last = max(span.last, seq)
            span = span.parent


class ShownRequest(Frozen):
    """The `messages` of a request that its span has, and how many are `omitted` before them."""

    omitted: int = 0
    messages: tuple[Message, ...] = ()


def write(transcript: Transcript) -> str:
    trace = Trace(transcript)
    scope_spans = {"scope": {"name": "kestrel"}, "spans": [trace.encode(span) for span in trace.build_spans()]}
    resource_spans = {"resource": {"attributes": key_values({"service.name": "kestrel"})}, "scopeSpans": [scope_spans]}
    return json.dumps({"resourceSpans": [resource_spans]}, ensure_ascii=False, separators=(",", ":")) + "\n"


class Trace:
    """Builds and encodes the spans of one session. Their ids depend only on the session."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.session_id = transcript.id or hex_digest(repr(transcript.events), size=6)
        self.times = nanosecond_times(transcript.events)
        self.requests: dict[int | None, ShownRequest] = {None: ShownRequest()}

    def build_spans(self) -> list[Span]:
        """Return every span, each after its parent."""
        transcript = self.transcript
        origin = transcript.origin
        untimed = [event.seq for event in takewhile(lambda event: not event.at, transcript.events)]
        attributes = {
            "kestrel.title": transcript.title,
            "kestrel.task_id": origin.task,
            "kestrel.reward": origin.reward,
            "kestrel.metadata": json_text(origin.metadata) if origin.metadata else None,
            "kestrel.untimed_until": int(self.times[untimed[-1]]) if untimed else None,
        }
        root = Span("session", None, transcript.title or "session", 1, len(transcript.events), attributes)
        spans = [root]
        turn_spans = {}
        for state, turn in transcript.turns:
            turn_spans[turn.number] = turn_span(turn, root, last=turn.ended.seq if turn.ended else root.last)
            provider = "kestrel" if state.rule_based else "openai"
            spans += [turn_spans[turn.number], *self.agent_spans(turn, turn_spans[turn.number], provider)]
        for event in transcript.events:
            if isinstance(event, SPAN_EVENTS):
                span = turn_spans.get(event.turn, root)
                (span if event.seq <= span.last else root).events.append(event)
        return spans

    def agent_spans(self, turn: TurnRecord, parent: Span, provider: str) -> Iterator[Span]:
        """Yield a span for each run of an agent, which goes on while it calls tools, and the spans inside them."""
        unfinished: dict[tuple[str, int | None], Span] = {}
        agent_span_by_call: dict[int | None, Span] = {None: parent}
        for call in turn.calls.values():
            provided_by = {"gen_ai.provider.name": "unknown" if call.began.origin == IMPORTED else provider}
            run = (call.agent, call.began.parent)
            agent = unfinished.pop(run, None)
            if agent is None:
                attributes = operation("invoke_agent", call.agent) | provided_by
                caller = agent_span_by_call[call.began.parent]
                agent = Span(f"agent {call.id}", caller, f"invoke_agent {call.agent}", call.id, call.id, attributes)
                yield agent
            agent_span_by_call[call.id] = agent
            has_handed_over = call.decision or (call.handoff and not call.handoff.returns)
            if call.tool_calls and not has_handed_over:
                unfinished[run] = agent
            for span in (self.call_span(call, agent, provided_by), *tool_spans(call, agent)):
                agent.stretch_to(span.last)
                yield span

    def call_span(self, call: Call, agent: Span, provided_by: Json) -> Span:
        began = call.began
        response = response_json(call)
        first_token_wait = round(call.first_token_at - began.at, 6) if call.first_token_at else None
        attributes = operation("chat", call.agent) | provided_by | self.request_attributes(began)
        attributes |= usage_attributes(call.usage)
        attributes |= {
            "gen_ai.output.messages": json_text([response]),
            "gen_ai.response.finish_reasons": [response["finish_reason"]],
            "gen_ai.response.time_to_first_chunk": first_token_wait,
            "error.type": "_OTHER" if call.finish == "error" else None,
            "kestrel.facing": began.facing,
            "kestrel.asked_by": self.call_span_id(began.parent),
            "kestrel.task": began.task or None,
        }
        last = call.ended.seq if call.ended else len(self.transcript.events)
        error = "" if call.finish == "error" else None
        return Span(f"call {call.id}", agent, f"chat {began.model}", call.id, last, attributes, CLIENT_KIND, error)

    def request_attributes(self, began: e.CallBegan) -> Json:
        recipe = began.request
        brief = self.transcript.archive.briefs[recipe.brief]
        prompt = "\n\n".join(part.text for part in brief.system)
        tools = [{"type": "function", **tool.as_json()} for tool in brief.tools]
        request = self.shorten_request(began)
        return {
            "gen_ai.request.model": began.model,
            "gen_ai.request.max_tokens": recipe.max_tokens or None,
            "gen_ai.system_instructions": json_text(text_parts(prompt)) if prompt else None,
            "gen_ai.tool.definitions": json_text(tools) if tools else None,
            "gen_ai.input.messages": json_text([message_json(message) for message in request.messages]),
            "kestrel.request.omitted": request.omitted or None,
            "kestrel.request.base": self.call_span_id(recipe.base) if request.omitted else None,
        }

    def shorten_request(self, began: e.CallBegan) -> ShownRequest:
        """Return all the messages that a request adds to an earlier one, after the latest of those that it repeats."""
        recipe = began.request
        base = self.requests[recipe.base]
        repeated = base.messages[: max(recipe.kept - base.omitted, 0)][-MAX_REPEATED_MESSAGES:]
        added = self.transcript.archive.added_messages(recipe)
        self.requests[began.seq] = ShownRequest(recipe.kept - len(repeated), (*repeated, *added))
        return self.requests[began.seq]

    def encode(self, span: Span) -> Json:
        """Return a span as OTLP JSON."""
        session_ids = {"gen_ai.conversation.id": self.session_id, "session.id": self.session_id}
        fields = {
            "traceId": hex_digest(self.session_id, size=16),
            "spanId": self.span_id(span.key),
            "parentSpanId": span.parent and self.span_id(span.parent.key),
            "name": span.name,
            "kind": span.kind,
            "startTimeUnixNano": self.times[span.first],
            "endTimeUnixNano": self.times[span.last],
            "attributes": key_values(span.attributes | session_ids),
            "events": [self.encode_event(event) for event in span.events],
            "status": None if span.error is None else {"code": ERROR_STATUS, "message": span.error},
        }
        return {key: value for key, value in fields.items() if value}

    def encode_event(self, event: e.Event) -> Json:
        fields = e.EVENT.dump_python(event, mode="json", exclude={"seq", "turn", "at", "type"}, exclude_defaults=True)
        fields["parent"] = self.call_span_id(event.parent)
        attributes = key_values(fields)
        return {"timeUnixNano": self.times[event.seq], "name": f"kestrel.{event.type}", "attributes": attributes}

    def span_id(self, key: str) -> str:
        return hex_digest(f"{self.session_id} {key}", size=8)

    def call_span_id(self, call: int | None) -> str | None:
        return None if call is None else self.span_id(f"call {call}")


def turn_span(turn: TurnRecord, root: Span, last: int) -> Span:
    """Return a turn's span, whose input is the customer's message and whose output is the reply."""
    reply = {
        "role": "assistant",
        "name": turn.ended.agent if turn.ended else None,
        "parts": text_parts(turn.reply),
        "finish_reason": "stop" if turn.stop == "answered" else turn.stop or "interrupted",
    }
    attributes = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": turn.architecture,
        "gen_ai.input.messages": json_text([message_json(Message("user", turn.message))]),
        "gen_ai.output.messages": json_text([reply]),
        "error.type": turn.problem and turn.problem.cause,
        "kestrel.turn": turn.number,
        "kestrel.stop": turn.stop,
    }
    name = f"invoke_workflow {turn.architecture}"
    error = turn.problem.text if turn.problem else None
    return Span(f"turn {turn.number}", root, name, turn.began.seq, last, attributes, error=error)


def tool_spans(call: Call, agent: Span) -> Iterator[Span]:
    """Yield a span for each of a call's tools that has returned. It starts at the end of the call."""
    for tool_call, result in call.tools_run:
        attributes = operation("execute_tool", call.agent) | {
            "gen_ai.tool.name": tool_call.name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": tool_call.id,
            "gen_ai.tool.call.arguments": tool_call.arguments,
            "gen_ai.tool.call.result": result.content,
            "error.type": None if result.ok else "tool_error",
        }
        first = call.ended.seq if call.ended else result.seq
        name = f"execute_tool {tool_call.name}"
        yield Span(f"tool {result.seq}", agent, name, first, result.seq, attributes, error=None if result.ok else "")


def operation(name: str, agent: str) -> Json:
    return {"gen_ai.operation.name": name, "gen_ai.agent.name": agent}


def usage_attributes(usage: Usage) -> Json:
    """Return the attributes for the counts that are known, and for the flags that are set."""
    if usage.unreported and not usage.total:
        return {USAGE_ATTRIBUTES["unreported"][0]: True}
    return {USAGE_ATTRIBUTES[name][0]: value for name, value in vars(usage).items() if value is not False}


def response_json(call: Call) -> Json:
    """Return a call's response as an output message."""
    text = call.plan.message if call.plan else call.text
    parts = [*text_parts(call.thinking, "reasoning"), *text_parts(text), *map(tool_call_part, call.tool_calls)]
    finish_reason = "tool_call" if call.tool_calls else FINISH_REASONS[call.finish or "abandoned"]
    return {"role": "assistant", "parts": parts, "finish_reason": finish_reason}


def message_json(message: Message) -> Json:
    """Return a message of a request as an input message."""
    if message.role == "tool":
        part = {"type": "tool_call_response", "id": message.tool_call_id, "response": message.content}
        return {"role": "tool", "parts": [part]}
    return {"role": message.role, "parts": [*text_parts(message.content), *map(tool_call_part, message.tool_calls)]}


def text_parts(text: str, part_type: str = "text") -> list[Json]:
    return [{"type": part_type, "content": text}] if text else []


def tool_call_part(tool_call: ToolCall) -> Json:
    """Return a tool call. Its arguments are an object if that loses nothing, and otherwise the text as written."""
    arguments: str | Json = tool_call.arguments
    with suppress(ValueError, RecursionError):
        parsed = json.loads(tool_call.arguments)
        if isinstance(parsed, dict) and json.dumps(parsed, ensure_ascii=False, allow_nan=False) == arguments:
            arguments = parsed
    return {"type": "tool_call", "id": tool_call.id, "name": tool_call.name, "arguments": arguments}


def nanosecond_times(events: list[e.Event]) -> dict[int, str]:
    """Return each event's time by its `seq`, at least a microsecond after the last, so that times give their order.

    Events with no time come just before the first that has one. If none has, they are at the start of 1970.
    """
    first_known = next((event.at for event in events if event.at), 0)
    latest = max(round(first_known * MICROSECONDS) - len(events), 0)
    times = {}
    for event in events:
        latest = max(latest + 1, round(event.at * MICROSECONDS))
        times[event.seq] = str(latest * 1000)
    return times


def key_values(fields: Json) -> list[Json]:
    """Return the fields that are not None, as OTLP's list of attributes."""
    return [{"key": key, "value": any_value(value)} for key, value in fields.items() if value is not None]


def any_value(value: Any) -> Json:
    """Return a JSON value as OTLP's AnyValue."""
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [any_value(item) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": key_values(value)}}
    return {"stringValue": value}


def json_text(value: Json | list[Json]) -> str:
    """Return messages, tools or metadata as a string, which is the form that viewers read."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def hex_digest(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()
