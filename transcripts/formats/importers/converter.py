"""Convert an imported conversation into the events of a session."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from ....frozen import replace
from ... import events as e
from ...requests import (
    Message,
    Part,
    Request,
    ToolCall,
    estimate_tokens,
    estimate_tool_call_tokens,
    with_tool_call_ids,
)
from ...storage.catalogue import as_title
from ...turns import IMPORTED, NO_RESULT
from ...values import Problem, Stop, Usage
from ..json_values import describe_invalid
from ..transcript import Transcript
from ..validation import EventValidator
from .conversation import (
    AgentMessage,
    Conversation,
    CustomerMessage,
    KestrelEvent,
    LoggedMessage,
    SystemMessage,
    ToolResult,
    TurnEnd,
)
from .open_turn import OpenTurn, WaitingToolCall
from .recipes import Dialogue, LoggedRequests, SystemPrompt, assistant_message, tool_message
from .team import Team

EventType = TypeVar("EventType", bound=e.Event)
UNKNOWN_MODEL = "unknown model"
# What to say of a turn whose response did not complete, when the log says no more than that.
UNFINISHED: dict[Stop, Problem] = {
    "cut_off": Problem("cut_off", "The response is incomplete."),
    "error": Problem("server", "The response failed, or the server withheld it."),
}


def convert(conversation: Conversation) -> Transcript:
    """Return a conversation as a transcript, or raise FormatError if a session cannot hold it."""
    from_customer = [message for message in conversation.messages if isinstance(message, CustomerMessage)]
    opening = next((message.text for message in from_customer if message.text.strip()), "")
    if not conversation.messages:
        raise conversation.place.error("this conversation has no messages")
    if not opening:
        parts = "".join(f", only {part}" for message in from_customer[:1] for part in message.left_out[:1])
        raise conversation.place.error(f"this conversation has no message from a user that has any text{parts}")
    try:
        # What is stored must read back, so each event makes that trip here.
        events = [e.EVENT.validate_json(e.EVENT.dump_json(event)) for event in Converter(conversation).convert()]
    except ValidationError as error:
        raise conversation.place.error(describe_invalid(error)) from None
    except (PydanticSerializationError, RecursionError):
        raise conversation.place.error("it has invalid Unicode, or is nested too deeply") from None
    if any(isinstance(message, KestrelEvent | TurnEnd) for message in conversation.messages):
        check_order(events, conversation)
    return Transcript(None, conversation.title or as_title(opening), events)


def check_order(events: list[e.Event], conversation: Conversation) -> None:
    """Raise FormatError if a file has put an event where no session could have it."""
    validator = EventValidator()
    for event in events:
        error = validator.find_error(event)
        if error:
            raise conversation.place.error(f"this conversation has a '{event.type}' out of place: {error}")
        validator.accept(event)


class Converter:
    """Builds the events of one conversation. An event with no time of its own gets the latest that is known."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.team = Team.of(conversation.messages)
        self.handoffs = self.team.handoffs
        self.model = conversation.model or next(filter(None, (call.model for call in self.team.authors)), UNKNOWN_MODEL)
        self.events: list[e.Event] = []
        self.turn_number = 0
        self.turn: OpenTurn | None = None
        # Kestrel's own trace has every time that is known, so its first steps take none from later ones.
        opening = conversation.messages[:1] if self.team.is_recorded else conversation.messages
        self.clock = next(filter(None, map(start_of, opening)), 0.0)
        self.left_out = list(conversation.left_out)
        self.system = SystemPrompt()
        self.briefs: list[tuple[e.Briefed, int]] = []  # Each one that is recorded, with its estimated tokens.
        self.dialogue = Dialogue()
        self.logged_requests: defaultdict[str, LoggedRequests] = defaultdict(LoggedRequests)

    def convert(self) -> list[e.Event]:
        conversation = self.conversation
        self.record(e.StoreOpened("Imported", ()))
        self.record(e.ModelChosen(self.model))
        if not self.team.is_recorded:
            self.record(e.Switched(conversation.architecture, self.team.members))
        self.record(e.Imported(conversation.source, conversation.reward, conversation.metadata))
        if conversation.task is not None:
            self.record(e.TaskNamed(conversation.task))
        for message in with_results_first(conversation.messages):
            self.add(message)
        self.end_turn("finished", conversation.problem)
        return self.events

    def add(self, message: LoggedMessage) -> None:
        match message:
            case SystemMessage():
                self.system.add(message.text)
            case CustomerMessage():
                self.begin_turn(message)
            case AgentMessage():
                self.add_call(message)
            case ToolResult():
                self.add_tool_result(message)
            case TurnEnd():
                end = e.TurnEnded(message.stop, message.reply, message.problem, agent=message.agent)
                self.close_turn(end, message.at)
            case KestrelEvent():
                parent = self.turn.calls.get(message.parent) if self.turn and message.parent else None
                self.record(replace(message.event, parent=parent), message.at)
        self.left_out += message.left_out

    def begin_turn(self, message: CustomerMessage) -> OpenTurn:
        self.end_turn("continued")
        self.turn_number += 1
        self.turn = OpenTurn()
        self.record(e.CustomerSaid(message.text, agent="customer"), message.at)
        if message.usage:
            self.record(e.CustomerPlayed(message.model or UNKNOWN_MODEL, message.usage))
        if message.text:
            self.dialogue.add(Message("user", message.text))
        return self.turn

    def add_call(self, message: AgentMessage) -> None:
        """Record an agent's message as a whole model call."""
        turn = self.turn or self.begin_turn(CustomerMessage(""))  # The agent may speak first.
        if message.facing and not message.asked_by:
            turn = self.turn_for(message, turn)
            self.record_handoff(turn)
            turn.latest_facing = message
        agent = self.team.authors[message]
        began = self.begin_call(message, turn)
        call = began.seq
        turn.calls[message] = call
        if message.text or message.thinking:
            streamed = e.Streamed(message.text, message.thinking, agent=agent, parent=call)
            self.record(streamed, message.first_token_at or message.at)
        tool_calls = with_tool_call_ids(message.tool_calls, call)
        usage = message.usage or estimate_usage(began.input_estimate, message, tool_calls)
        finish = "complete" if tool_calls else message.finish  # Only a complete call's tools can have results.
        self.record(e.CallEnded(finish, usage, tool_calls, agent=agent, parent=call), message.at)
        for original, tool_call in zip(message.tool_calls, tool_calls, strict=True):
            turn.waiting.append(WaitingToolCall(original.id, tool_call.id, tool_call.name, message))
        if message.facing:
            self.dialogue.add(assistant_message(message.text, tool_calls))

    def turn_for(self, message: AgentMessage, turn: OpenTurn) -> OpenTurn:
        """Return the turn that a customer-facing message belongs to.

        A turn's reply has one speaker, so an agent that follows another's reply begins a turn with no message.
        """
        follows_a_reply = turn.latest_facing in self.handoffs and turn.replies and not turn.waiting
        return self.begin_turn(CustomerMessage("", at=start_of(message))) if follows_a_reply else turn

    def begin_call(self, message: AgentMessage, turn: OpenTurn) -> e.CallBegan:
        """Record the request that a message answers."""
        agent = self.team.authors[message]
        brief, brief_tokens = self.find_brief(message)
        call = len(self.events) + 1
        if message.facing and message.request is None:
            recipe = self.dialogue.recipe_for(call, brief.seq)
            message_tokens = self.dialogue.tokens
        else:
            request = message.request or ()
            recipe = self.logged_requests[agent].recipe_for(call, brief.seq, request)
            message_tokens = sum(sent.size for sent in request)
        parent = turn.calls.get(message.asked_by) if message.asked_by else None
        began = e.CallBegan(
            message.model or self.model,
            IMPORTED,
            message.facing,
            recipe,
            input_estimate=brief_tokens + message_tokens,
            task=message.task,
            agent=agent,
            parent=parent,
        )
        return self.record(began, message.began_at)

    def find_brief(self, message: AgentMessage) -> tuple[e.Briefed, int]:
        """Return a call's system prompt and tools with their estimated tokens, recording them if they are new."""
        own_system = (Part("instructions", message.system),) if message.system else ()
        system = self.system.send() if message.system is None else own_system
        tools = self.conversation.tools if message.tools is None else message.tools
        for brief, tokens in reversed(self.briefs):
            if (brief.system, brief.tools) == (system, tools):
                return brief, tokens
        brief = self.record(e.Briefed(system, tools, agent=self.team.authors[message]), message.began_at)
        self.briefs.append((brief, Request(system, tools, messages=(), max_tokens=0).size))
        return self.briefs[-1]

    def add_tool_result(self, result: ToolResult) -> None:
        answered = self.turn.take_waiting(result) if self.turn else None
        if self.turn is None or answered is None:
            raise (result.place or self.conversation.place).error("this tool result follows no tool call with its id")
        self.record_result(self.turn, answered, result)

    def record_result(self, turn: OpenTurn, answered: WaitingToolCall, result: ToolResult) -> None:
        agent = self.team.authors[answered.message]
        call = turn.calls[answered.message]
        self.record(e.ToolReturned(answered.id, result.text, result.ok, agent=agent, parent=call), result.at)
        if answered.message.facing:
            self.dialogue.add(tool_message(result.text, answered.id))

    def record_handoff(self, turn: OpenTurn) -> None:
        """Record the handoff that follows the turn's latest customer-facing call, if another agent speaks next."""
        message = turn.latest_facing
        if message and message in self.handoffs:
            agent = self.team.authors[message]
            self.record(e.HandedOff(self.handoffs[message], agent=agent, parent=turn.calls[message]))

    def end_turn(self, stop_without_reply: Stop, problem: Problem | None = None) -> None:
        """End the open turn, if there is one, in the way that its messages show."""
        turn = self.turn
        if turn is None:
            return
        replies = turn.replies
        reply = "\n\n".join(message.text for message in replies)
        speaker = self.team.authors[replies[-1]] if replies else None
        stop = turn.stop(problem) or stop_without_reply
        self.close_turn(e.TurnEnded(stop, reply, problem or UNFINISHED.get(stop), agent=speaker))

    def close_turn(self, end: e.TurnEnded, at: float = 0.0) -> None:
        """Record what the open turn still lacks, and then its end."""
        turn = self.turn or self.begin_turn(CustomerMessage(""))
        for unanswered in turn.waiting:
            self.record_result(turn, unanswered, ToolResult(NO_RESULT, ok=False))
        self.record_handoff(turn)
        if self.left_out:
            self.record(e.LeftOut(tuple(self.left_out)))
            self.left_out = []
        self.record(end, at)
        self.turn = None

    def record(self, event: EventType, at: float = 0.0) -> EventType:
        """Number an event, give it its time, and add it to the transcript."""
        event = replace(event, seq=len(self.events) + 1, turn=self.turn_number, at=round(at or self.clock, 3))
        self.clock = max(self.clock, at)
        self.events.append(event)
        return event


def with_results_first(messages: Iterable[LoggedMessage]) -> Iterator[LoggedMessage]:
    """Yield some messages, with any that the customer sent while a tool was running put after the tool's result."""
    for _, run in groupby(messages, lambda message: isinstance(message, CustomerMessage | ToolResult)):
        yield from sorted(run, key=lambda message: isinstance(message, CustomerMessage))


def start_of(message: LoggedMessage) -> float:
    """Return when a message was begun, or 0 if that is unknown."""
    return (message.began_at or message.at) if isinstance(message, AgentMessage) else message.at


def estimate_usage(input_tokens: int, message: AgentMessage, tool_calls: tuple[ToolCall, ...]) -> Usage:
    output_tokens = estimate_tokens(message.text) + estimate_tool_call_tokens(tool_calls)
    return Usage(input_tokens, output_tokens, estimated=True)
