"""Read a trace that Kestrel exported, which says outright what must be worked out for any other."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Annotated

import pydantic
from pydantic import BaseModel, Field

from .....frozen import replace
from ....events import EVENT, TaskNamed
from ....requests import Json
from ....values import Cause, Count, Problem, Stop, adapter
from ...genai import SPAN_EVENTS
from ..conversation import AgentMessage, Conversation, CustomerMessage, KestrelEvent, LoggedMessage, ToolResult, TurnEnd
from ..fields import as_text
from .messages import MessageReader
from .spans import SOURCE, Nanoseconds, Span, SpanEvent, seconds

EVENT_NAMES = {f"kestrel.{event.type}" for event in (*SPAN_EVENTS, TaskNamed)}  # Earlier exports had the task as one.


class SessionFields(BaseModel):
    """The attributes of the session's span. The times up to `untimed_until` give only the order of its steps."""

    title: str = Field("", alias="kestrel.title")
    task: str | None = Field(None, alias="kestrel.task_id")
    reward: float | None = Field(None, alias="kestrel.reward")
    metadata: Annotated[Json, pydantic.Json] = Field(default_factory=dict, alias="kestrel.metadata")
    untimed_until: Nanoseconds = Field(0, alias="kestrel.untimed_until")


class TurnFields(BaseModel):
    stop: Stop = Field("interrupted", alias="kestrel.stop")
    cause: Cause | None = Field(None, alias="error.type")


class CallFields(BaseModel):
    facing: bool = Field(alias="kestrel.facing")
    asked_by: str | None = Field(None, alias="kestrel.asked_by")
    task: str = Field("", alias="kestrel.task")
    base: str | None = Field(None, alias="kestrel.request.base")
    omitted: Count = Field(0, alias="kestrel.request.omitted")


def is_own(spans: list[Span]) -> bool:
    return any("kestrel.turn" in span.attributes for span in spans)


class OwnTraceReader:
    """Reads the spans of an exported session, in which no two steps have the same time."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self.session = spans[0].value.validate(adapter(SessionFields))
        self.reader = MessageReader()
        self.calls: dict[str, AgentMessage] = {}

    def read(self) -> Conversation:
        session = self.session
        return Conversation(
            SOURCE,
            self.read_messages(),
            self.spans[0].value,
            title=session.title,
            task=session.task,
            reward=session.reward,
            metadata=session.metadata,
        )

    def read_messages(self) -> list[LoggedMessage]:
        timed = [step for span in self.spans for step in self.read_span(span)]
        for span in self.spans:
            timed += [(event.time, self.read_event(event, span)) for event in span.events if event.name in EVENT_NAMES]
        return [message for _, message in sorted(timed, key=itemgetter(0))]

    def read_span(self, span: Span) -> Iterator[tuple[int, LoggedMessage]]:
        """Yield the messages that a span stands for, each with its time."""
        if "kestrel.turn" in span.attributes:
            fields = span.value.validate(adapter(TurnFields))
            exchange = self.reader.read_exchange(span)
            question = "\n".join(traced.content.text for traced in exchange.request)
            reply = exchange.response
            problem = Problem(fields.cause, span.error or "") if fields.cause else None
            yield span.start, CustomerMessage(question, at=self.time_of(span.start))
            # A turn that was still running ends with its last step, and must come after it.
            yield span.end + 1, TurnEnd(fields.stop, reply.text, reply.agent or None, problem, self.time_of(span.end))
        elif span.operation == "chat":
            self.calls[span.id] = self.read_call(span)
            yield span.start, self.calls[span.id]
        elif span.operation == "execute_tool":
            text = span.text("gen_ai.tool.call.result")
            tool_call_id = span.text("gen_ai.tool.call.id")
            at = self.time_of(span.end)
            yield span.end, ToolResult(text, tool_call_id, span.error is None, at=at, place=span.value)

    def read_call(self, span: Span) -> AgentMessage:
        """Return a call, with the messages that its request left out put back."""
        fields = span.value.validate(adapter(CallFields))
        response = self.reader.read_exchange(span).response
        base = self.find_call(fields.base, span)
        omitted = (base.request or ())[: fields.omitted] if base else ()
        return replace(
            response,
            began_at=self.time_of(span.start),
            at=self.time_of(span.end),
            facing=fields.facing,
            asked_by=self.find_call(fields.asked_by, span),
            task=fields.task,
            request=(*omitted, *(response.request or ())),
        )

    def read_event(self, event: SpanEvent, span: Span) -> KestrelEvent:
        fields = span.place(event.fields | {"type": event.name.removeprefix("kestrel.")})
        call = self.find_call(as_text(event.fields.get("parent")), span)
        return KestrelEvent(fields.without("parent").validate(EVENT), call, at=self.time_of(event.time))

    def time_of(self, nanoseconds: int) -> float:
        return seconds(nanoseconds) if nanoseconds > self.session.untimed_until else 0.0

    def find_call(self, span_id: str | None, referrer: Span) -> AgentMessage | None:
        """Return the call with a span's id, if one is given. Raise FormatError if there is no such call."""
        if span_id and span_id.lower() not in self.calls:
            raise referrer.value.error(f"this span builds on the span {span_id[:16]}, which is missing")
        return self.calls[span_id.lower()] if span_id else None
