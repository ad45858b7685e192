"""Gather the events of a Responses API stream into the same deltas as Chat Completions."""

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict

from ....transcripts.requests import Json, ToolCall
from ..protocol import Delta, ModelError
from .accumulator import Accumulator, PromptProgress, parsed
from .usage import Counts

TEXT = ("response.output_text.delta", "response.refusal.delta")
THINKING = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")


class Item(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str


class Outcome(BaseModel):
    usage: Counts | None = None
    error: Json | None = None
    incomplete_details: Json | None = None


class Event(BaseModel):
    type: str = ""
    delta: str | None = None
    message: str | None = None
    code: str | int | None = None
    item: Item | None = None
    response: Outcome = Outcome()
    prompt_progress: PromptProgress | None = None


class ResponseAccumulator(Accumulator):
    """A message's `phase` says whether it is the answer, or commentary on the work that leads to it."""

    def __init__(self, max_tokens: int, explain: Callable[[object], ModelError]) -> None:
        super().__init__()
        self.max_tokens = max_tokens
        self.explain = explain
        self.phase: str | None = None
        self.commentary = ""
        self.has_answer = False

    def add(self, data: str) -> Delta:
        event = parsed(Event, data)
        self.progress = event.prompt_progress or self.progress
        if event.type in TEXT:
            return self.add_text(event.delta or "")
        if event.type in THINKING:
            return Delta(thinking=event.delta or "")
        if event.type in ("error", "response.failed"):
            raise self.explain(event.response.error or {"message": event.message, "code": event.code})
        if event.item:
            self.add_item(event.item.model_dump(), is_done=event.type == "response.output_item.done")
        if event.type in ("response.completed", "response.incomplete"):
            self.end(event)
        self.call_length += len(event.delta or "")
        return Delta()

    def add_text(self, text: str) -> Delta:
        if self.phase == "commentary":
            self.commentary += text
            self.call_length += len(text)
            return Delta()
        self.has_answer = True
        return Delta(text)

    def add_item(self, item: Json, is_done: bool) -> None:
        if item["type"] == "message" and item.get("phase"):
            self.phase = self.echo["phase"] = str(item["phase"])
        if is_done:
            self.echo_length += len(str(item))
        if is_done and item["type"] == "function_call":
            self.calls.append(ToolCall("", str(item.get("name") or ""), str(item.get("arguments") or "")))
        # Nothing is stored at the server, so only reasoning that carries its own content can go back.
        if is_done and item["type"] == "reasoning" and item.get("encrypted_content"):
            self.echo.setdefault("reasoning_items", []).append(item)

    def end(self, event: Event) -> None:
        self.usage = event.response.usage.as_usage() if event.response.usage else None
        reason = (event.response.incomplete_details or {}).get("reason")
        # llama.cpp calls a response complete even when it stopped at the limit.
        at_limit = self.usage is not None and self.usage.output_tokens >= self.max_tokens
        if reason == "content_filter":
            self.finish = "content_filter"
        else:
            self.finish = "length" if event.type == "response.incomplete" or at_limit else "stop"

    def flush(self) -> Delta:
        """Commentary is the message's text when there is nothing else, and otherwise no part of the answer."""
        return Delta(thinking=self.commentary) if self.has_answer else Delta(self.commentary)
