"""Read OpenAI-format conversations, and retell each as the events of one agent."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, TypeAdapter

from .. import events as e
from ..requests import Json, Message, Part, Request, ToolCall, ToolSpec, estimate_calls, estimate_tokens, tool_call_id
from ..state import State, fold, stamp
from ..storage.catalogue import as_title
from ..values import Recipe, TeamMember, Usage
from .json_values import Value
from .transcript import Transcript

AGENT = "assistant"
LISTS = ("messages", "traj")


class Piece(BaseModel):
    type: Literal[
        "text", "input_text", "output_text", "refusal", "image_url", "input_image", "input_audio", "file", "input_file"
    ] = "text"
    text: str | None = Field(None, validation_alias=AliasChoices("text", "refusal"))


class Function(BaseModel):
    name: str
    arguments: str | Json = "{}"


class Use(BaseModel):
    id: str | None = None
    function: Function


class Said(BaseModel):
    role: Annotated[
        Literal["system", "developer", "user", "assistant", "tool", "function"],
        BeforeValidator(lambda role: str(role).strip().lower()),
    ]
    content: Annotated[list[Piece], BeforeValidator(lambda content: as_pieces(content))] = []
    refusal: str | None = None
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))
    tool_calls: list[Use] | None = None
    function_call: Function | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        """What is not text leaves a mark such as [image_url]."""
        pieces = (f"[{piece.type}]" if piece.text is None else piece.text for piece in self.content)
        return "\n".join(pieces) or self.refusal or ""


class Definition(BaseModel):
    name: str
    description: str | None = None
    parameters: Json = {}


class Record(BaseModel):
    model: str | None = None
    tools: list[Annotated[Definition, BeforeValidator(lambda tool: unwrapped(tool))]] | None = None


SAID, RECORD = TypeAdapter(Said), TypeAdapter(Record)


def as_pieces(content: Any) -> Any:
    parts = content if isinstance(content, list) else [] if content is None else [content]
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def unwrapped(tool: Any) -> Any:
    return tool.get("function", tool) if isinstance(tool, dict) else tool


def read(values: list[Value]) -> list[Transcript]:
    return [Retelling(record).of(messages) for record, messages in conversations(values)]


def conversations(values: list[Value]) -> Iterator[tuple[Record, list[Value]]]:
    """Values are either the messages of one conversation, or lists and records that hold conversations."""
    if isinstance(values[0].data, dict) and "role" in values[0].data:
        yield Record(), values
        return
    for value in values:
        key = next((key for key in LISTS if isinstance(value.data, dict) and key in value.data), None)
        held = value[key] if key else value
        if not (isinstance(held.data, list) and held.data):
            raise held.error("expected a list of messages, or an object with one under 'messages' or 'traj'")
        yield from [(value.read(RECORD), held.items())] if key else conversations(held.items())


class Retelling:
    """The file has no times and no token counts, so there are none and estimates."""

    def __init__(self, record: Record) -> None:
        self.model = record.model or "unknown model"
        tools = tuple(ToolSpec(tool.name, tool.description or "", tool.parameters) for tool in record.tools or ())
        self.brief, self.brief_seq = e.Briefed((), tools), 0
        self.state, self.events = State(), list[e.Event]()
        self.added: list[Message] = []
        self.base: int | None = None
        self.kept = self.tokens = 0
        self.waiting: list[tuple[str | None, str]] = []
        self.replies: list[str] = []

    def of(self, messages: list[Value]) -> Transcript:
        self.add(e.StoreOpened("Imported", ()), e.ModelChosen(self.model), e.Switched("imported", (TeamMember(AGENT),)))
        for message in messages:
            said = message.read(SAID)
            if said.role in ("system", "developer"):
                self.brief = replace(self.brief, system=(*self.brief.system, Part("instructions", said.text)))
                self.brief_seq = 0
            elif said.role == "user":
                self.end_turn()
                self.add(e.CustomerSaid(said.text))
                self.added.append(Message("user", said.text))
            elif said.role == "assistant":
                self.call(said)
            elif not self.result(said):
                raise message.error("this tool result follows no tool call with its id")
        self.end_turn()
        asked = [event.text for event in self.events if isinstance(event, e.CustomerSaid) and event.text.strip()]
        if not asked:
            raise messages[0].error("this conversation has no message from a user")
        return Transcript(None, as_title(asked[0]), self.events)

    def call(self, said: Said) -> None:
        if not self.state.mid_turn:
            self.add(e.CustomerSaid(""))  # The assistant spoke first.
        self.brief_seq = self.brief_seq or self.add(self.brief)
        self.tokens += Request((), (), tuple(self.added), 0).tokens().total()
        tokens = self.tokens + Request(self.brief.system, self.brief.tools, (), 0).tokens().total()
        recipe = Recipe(self.brief_seq, self.base, self.kept, tuple(self.added), 0)
        seq = self.add(e.CallBegan(self.model, "imported", True, recipe, tokens, agent=AGENT))
        uses = said.tool_calls or ([Use(function=said.function_call)] if said.function_call else [])
        calls = tuple(ToolCall(tool_call_id(seq, n), use.function.name, arguments(use)) for n, use in enumerate(uses))
        usage = Usage(tokens, estimate_tokens(said.text) + estimate_calls(calls), estimated=True)
        if said.text or said.reasoning:
            self.add(e.Streamed(said.text, said.reasoning or "", agent=AGENT, parent=seq))
        self.add(e.CallEnded("complete", usage, calls, agent=AGENT, parent=seq))
        self.base, self.kept = seq, self.kept + len(self.added)
        self.added = [Message("assistant", said.text, "coordination" if calls else "history", calls)]
        self.waiting = [(use.id, call.id) for use, call in zip(uses, calls, strict=True)]
        if said.text.strip() and not calls:
            self.replies.append(said.text)

    def result(self, said: Said) -> bool:
        """Real logs reuse ids, so a result answers the latest call's first use of its id."""
        for theirs, ours in self.waiting:
            if said.tool_call_id in (None, theirs) or theirs is None:
                self.waiting.remove((theirs, ours))
                self.add(e.ToolReturned(ours, said.text, agent=AGENT, parent=self.base))
                self.added.append(Message("tool", said.text, "coordination", (), ours))
                return True
        return False

    def end_turn(self) -> None:
        if self.state.turn and self.state.mid_turn:
            *loose_ends, _ = self.state.turn.closing_events("interrupted")
            reply = "\n\n".join(self.replies)
            self.add(*loose_ends, e.TurnEnded("answered" if reply else "interrupted", reply, agent=AGENT))
        self.waiting, self.replies = [], []

    def add(self, *events: e.Event) -> int:
        for event in events:
            self.events.append(stamp(self.state, event))
            self.state = fold(self.state, self.events[-1])
        return self.state.seq


def arguments(use: Use) -> str:
    given = use.function.arguments
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
