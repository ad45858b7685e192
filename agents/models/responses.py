"""Gather the events of a Responses API stream into the same deltas as Chat Completions."""

from pydantic import BaseModel, ConfigDict

from ...transcripts.requests import Json, ToolCall
from .chunks import Counts, parsed
from .failures import complaint, failure
from .protocol import Delta, Done
from .thinking import ThinkTags

TEXT = ("response.output_text.delta", "response.refusal.delta")
THINKING = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")


class Item(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str


class Outcome(BaseModel):
    usage: Counts | None = None
    error: Json | None = None


class Event(BaseModel):
    type: str = ""
    delta: str | None = None
    message: str | None = None
    item: Item | None = None
    response: Outcome = Outcome()


class ResponseAccumulator:
    def __init__(self, max_tokens: int, key: str) -> None:
        self.max_tokens, self.key = max_tokens, key
        self.begun = False
        self.items: list[Json] = []
        self.last: Event | None = None
        self.tags = ThinkTags()

    def add(self, data: str) -> Delta:
        self.begun = True
        event = parsed(Event, data)
        if event.type in ("error", "response.failed"):
            raise failure(0, complaint(event.response.error or event.message, self.key))
        if event.type == "response.output_item.done" and event.item:
            self.items.append(event.item.model_dump())
        if event.type in ("response.completed", "response.incomplete"):
            self.last = event
        if event.type in TEXT:
            return self.tags.split(event.delta or "")
        return Delta(thinking=event.delta or "") if event.type in THINKING else Delta()

    @property
    def finished(self) -> bool:
        return self.last is not None

    def rest(self) -> Delta:
        return self.tags.flush()

    def done(self) -> Done:
        if self.last is None:
            raise ValueError("the stream ended before the response did")
        usage = self.last.response.usage.as_usage() if self.last.response.usage else None
        # llama.cpp calls a response complete even when it stopped at the limit.
        cut_off = self.last.type == "response.incomplete" or bool(usage and usage.output_tokens >= self.max_tokens)
        uses = (item for item in self.items if item["type"] == "function_call")
        calls = tuple(ToolCall("", str(use.get("name") or ""), str(use.get("arguments") or "")) for use in uses)
        # Nothing is stored at the server, so only reasoning that carries its own content can go back.
        reasoning = [item for item in self.items if item["type"] == "reasoning" and item.get("encrypted_content")]
        return Done(calls, cut_off, usage, {"reasoning_items": reasoning} if calls and reasoning else {})
