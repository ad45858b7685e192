"""Collect the events of a Responses API stream into the same deltas and tool calls as for Chat Completions."""

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict

from ....transcripts.requests import Json, ToolCall
from ....transcripts.values import adapter
from ..protocol import Delta, ModelError
from .accumulator import Accumulator, PromptProgress, parse_event
from .usage import TokenCounts

TEXT_EVENTS = ("response.output_text.delta", "response.refusal.delta")
THINKING_EVENTS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")


class OutputItem(BaseModel):
    """One item of a response's output: a message, a function call or a block of reasoning."""

    model_config = ConfigDict(extra="allow")

    type: str


class ResponseSummary(BaseModel):
    """The fields of an event's `response` object that say how the response ended."""

    usage: TokenCounts | None = None
    error: Json | None = None
    incomplete_details: Json | None = None


class StreamEvent(BaseModel):
    """One event of a Responses API stream. Its `type` decides which of the other fields are set."""

    type: str = ""
    delta: str | None = None
    message: str | None = None
    code: str | int | None = None
    item: OutputItem | None = None
    response: ResponseSummary = ResponseSummary()
    prompt_progress: PromptProgress | None = None


class ResponsesAccumulator(Accumulator):
    """Reads a Responses API stream. `make_error` turns the body of an error event into the exception to raise.

    A message's `phase` says whether it is the answer, or commentary on the work that leads to the answer.
    """

    def __init__(self, max_tokens: int, make_error: Callable[[object], ModelError]) -> None:
        super().__init__()
        self.event_adapter = adapter(StreamEvent)
        self.max_tokens = max_tokens
        self.make_error = make_error
        self.phase: str | None = None
        self.commentary = ""
        self.has_answer = False

    def add(self, data: str) -> Delta:
        event = parse_event(self.event_adapter, data)
        if event.prompt_progress:
            self.prompt_progress = event.prompt_progress
        if event.type in TEXT_EVENTS:
            return self.add_text(event.delta or "")
        if event.type in THINKING_EVENTS:
            return Delta(thinking=event.delta or "")
        if event.type in ("error", "response.failed"):
            raise self.make_error(event.response.error or {"message": event.message, "code": event.code})
        if event.item:
            self.add_item(event.item.model_dump(), is_done=event.type == "response.output_item.done")
        if event.type in ("response.completed", "response.incomplete"):
            self.add_final_event(event)
        self.tool_call_length += len(event.delta or "")  # Any other delta is counted as part of a tool call.
        return Delta()

    def add_text(self, text: str) -> Delta:
        """Return the text of an answer at once, and keep commentary for `flush`."""
        if self.phase == "commentary":
            self.commentary += text
            self.tool_call_length += len(text)  # Text that is kept back must still count towards the length limit.
            return Delta()
        self.has_answer = True
        return Delta(text)

    def add_item(self, item: Json, is_done: bool) -> None:
        """Record a message's phase, a finished function call or a finished block of reasoning."""
        if item["type"] == "message" and item.get("phase"):
            self.phase = str(item["phase"])
            self.echo["phase"] = self.phase
        if not is_done:
            return
        self.echo_length += len(str(item))
        if item["type"] == "function_call":
            self.calls.append(ToolCall("", str(item.get("name") or ""), str(item.get("arguments") or "")))
        # Nothing is stored at the server, so only reasoning that carries its own content can be sent back.
        if item["type"] == "reasoning" and item.get("encrypted_content"):
            self.echo.setdefault("reasoning_items", []).append(item)

    def add_final_event(self, event: StreamEvent) -> None:
        """Record the usage, and the finish reason that Chat Completions would have given."""
        self.usage = event.response.usage.as_usage() if event.response.usage else None
        incomplete_details = event.response.incomplete_details or {}
        # llama.cpp calls a response complete even when it stopped at the limit.
        reached_limit = self.usage is not None and self.usage.output_tokens >= self.max_tokens
        if incomplete_details.get("reason") == "content_filter":
            self.finish_reason = "content_filter"
        elif event.type == "response.incomplete" or reached_limit:
            self.finish_reason = "length"
        else:
            self.finish_reason = "stop"

    def flush(self) -> Delta:
        """Return the commentary: as thinking if there was also an answer, and otherwise as the reply's text."""
        return Delta(thinking=self.commentary) if self.has_answer else Delta(self.commentary)
