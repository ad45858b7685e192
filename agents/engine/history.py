"""Build an agent's messages from the session's turns, in a form that every server accepts.

An agent's `memory` decides which tool calls it sees: none ("nothing" and "dialogue"), its own ("own"), also its
colleagues' as notes ("shared"), or also its colleagues' as if they were its own ("merged").

- A *note* is a user message that is labelled as coming from a colleague or from Kestrel, and not from the customer.
- An agent's *current task* is what it has been doing since the architecture last asked it to write something.
- An *era* is the time between two switches of architecture. The dialogue outlasts an era, and tool calls do not.
- An *echo* is data, such as reasoning, that a server wants sent back with the message that it came with.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile

from pydantic import TypeAdapter, ValidationError

from ...frozen import Frozen, replace
from ...transcripts.notes import HANDING_BACK
from ...transcripts.requests import Json, Message, ToolCall
from ...transcripts.storage.session import MessageCache
from ...transcripts.turns import NO_RESULT, Call, TurnRecord
from .. import prompts
from ..agent import Agent, Words
from .messages import append_messages, as_note
from .records import describe_records

JSON_OBJECT = TypeAdapter(Json)


class History(Frozen):
    """The conversation as one agent sees it for one request."""

    agent: Agent
    # Identifies the server that the request is going to, to compare with the `origin` of earlier calls.
    origin: str
    # The tools that the request offers natively. A call to any other tool is described in a note.
    native_tools: frozenset[str]
    # The instructions and inputs for the agent's current task.
    notes: Sequence[Words] = ()
    # The ids of the model calls that have been made on that task so far.
    task_calls: Collection[int] = ()
    # The ids of the model calls whose tool calls delegated the task to this agent, outermost first.
    parent_calls: tuple[int, ...] = ()
    # Notes that follow everything else, in this request only.
    last_notes: Sequence[Words] = ()

    def messages(self, turns: Sequence[TurnRecord], cache: MessageCache) -> tuple[Message, ...]:
        """Return the request's messages: what the agent remembers, and then its current task."""
        messages = self.remembered_messages(turns, cache)
        task_calls = [turns[-1].calls[call_id] for call_id in sorted(self.task_calls)]
        # The system prompt changes at a handoff, so only the calls since the last one were made with this prompt.
        calls_since_handoff = takewhile(lambda call: call.agent == self.agent.name, reversed(task_calls))
        same_prompt_ids = [call.id for call in calls_since_handoff]
        append_messages(messages, map(as_note, self.notes))
        append_messages(messages, self.tool_messages(task_calls, same_prompt_ids))
        append_messages(messages, map(as_note, self.last_notes))
        return tuple(messages)

    def remembered_messages(self, turns: Sequence[TurnRecord], cache: MessageCache) -> list[Message]:
        """Return a new list of the messages that come before the current task, as the agent's `memory` allows."""
        if self.agent.memory == "nothing":
            messages = list(records_note(turns[-1], None))
            if not self.notes:  # Notes take the place of the customer's message.
                messages.append(Message("user", turns[-1].message))
            return messages
        messages = list(self.past_messages(turns, cache))
        append_messages(messages, self.turn_messages(turns, len(turns) - 1))
        return messages

    def past_messages(self, turns: Sequence[TurnRecord], cache: MessageCache) -> list[Message]:
        """Return the messages of the finished turns. The list belongs to the cache, and must not be changed.

        A finished turn never changes, so it is converted once for all the agents that have the same view of it.
        """
        cache_version = (turns[0].number, turns[-1].era)
        if cache:
            cached_version, _ = next(iter(cache))
            if cached_version != cache_version:
                cache.clear()  # The session has been trimmed, or has switched architecture.
        viewer = self.agent.name if self.agent.memory in ("own", "shared") else None
        view = (self.agent.memory, viewer, self.native_tools, self.origin)

        converted_count, messages = cache.get((cache_version, view), (0, []))
        finished_count = len(turns) - 1
        for index in range(converted_count, finished_count):
            append_messages(messages, self.turn_messages(turns, index))
        cache[cache_version, view] = (finished_count, messages)
        return messages

    def turn_messages(self, turns: Sequence[TurnRecord], index: int) -> Iterator[Message]:
        """Yield the previous turn's reply, any change in the store's records, and a turn's message and tool calls.

        A reply is yielded with the turn after it, because only that turn shows whether it was retried. A retry drops
        the reply, and goes on from the tool results.
        """
        turn = turns[index]
        if is_left_out(turn):
            return
        previous = previous_turn(turns, index)
        is_retry = previous is not None and turn.is_retry_of(previous)
        if previous and previous.combined_reply and not is_retry:
            yield Message("assistant", previous.combined_reply, echo=self.echo_of(previous.reply_call))
        yield from records_note(turn, previous)
        if not is_retry:
            yield Message("user", turn.message)
        if turn.era == turns[-1].era and self.agent.memory != "dialogue":
            yield from self.tool_messages(call for call in turn.calls.values() if self.remembers(call))

    def remembers(self, call: Call) -> bool:
        """Return whether the agent sees a model call's tool calls. Its `memory` must be one that keeps some.

        The calls of its current task are added separately.
        """
        if self.agent.memory == "own":
            is_visible = call.agent == self.agent.name
        else:
            # The tool calls of an agent that was delegated to are hidden once it has handed back.
            is_visible = call.began.parent in (None, *self.parent_calls)
        return is_visible and call.id not in self.task_calls and not call.pending_tool_calls

    def tool_messages(self, calls: Iterable[Call], same_prompt_ids: Collection[int] = ()) -> Iterator[Message]:
        """Yield the tool calls of some model calls, each with its one result, or else notes that describe them.

        A tool call is described in a note if another agent made it, or if this agent lacks the tool. Otherwise the
        model would think that it had made the call, or would copy it.

        `same_prompt_ids` are the model calls that were made with this request's system prompt.
        """
        for call in map(self.mark_interrupted_handoff, calls):
            is_own = call.agent == self.agent.name or self.agent.memory == "merged"
            own_calls = call.tool_calls if is_own else ()
            native_calls = [tool_call for tool_call in own_calls if tool_call.name in self.native_tools]
            if native_calls:
                yield self.assistant_message(call, native_calls, call.id in same_prompt_ids)
                for tool_call in native_calls:
                    yield result_message(call, tool_call)
            elif call.tool_calls and call.message:
                yield as_note(Words(call.agent, call.message))

            for tool_call in call.tool_calls:
                if tool_call not in native_calls:
                    yield from tool_call_note(call, tool_call)

            handback = call.handback
            if handback:
                worker = handback.agent or ""
                yield as_note(Words(worker, handback.text))
                yield as_note(Words(worker, HANDING_BACK.format(handback.to)))

    def assistant_message(self, call: Call, tool_calls: Sequence[ToolCall], has_same_prompt: bool) -> Message:
        """Return the message in which a model made some tool calls."""
        is_same_server = call.began.origin == self.origin
        sendable_calls = tuple(make_sendable(tool_call, is_same_server) for tool_call in tool_calls)
        echo = self.echo_of(call)
        if not has_same_prompt:
            echo = without_signed_thinking(echo)
        return Message("assistant", call.message, tool_calls=sendable_calls, purpose="coordination", echo=echo)

    def echo_of(self, call: Call | None) -> Json:
        """Return a call's echo if this request is going to the same server, and otherwise an empty one."""
        if call and call.ended and call.began.origin == self.origin:
            return call.ended.echo
        return {}

    def mark_interrupted_handoff(self, call: Call) -> Call:
        """Return a call, with "no result" in place of "transferred" if its worker was stopped before handing back."""
        handoff = call.handoff
        if handoff is None or not handoff.returns:
            return call
        is_worker_running = call.id in self.parent_calls
        if call.handback or is_worker_running:
            return call
        transferred = prompts.TRANSFERRED.format(handoff.to)
        voided = {
            id: replace(result, content=NO_RESULT)
            for id, result in call.results.items()
            if result.content == transferred
        }
        return replace(call, results={**call.results, **voided})


def is_left_out(turn: TurnRecord) -> bool:
    """Return whether a turn is left out of every request, because its message would make them all fail.

    An imported chat that starts with the assistant has an empty first message, which servers refuse. A message that
    was too long for the model is left out too, unless tools ran, which shows that the message itself fitted.
    """
    if not turn.message:
        return True
    was_too_long = turn.problem is not None and turn.problem.cause == "too_long"
    return was_too_long and not any(call.tool_calls for call in turn.calls.values())


def previous_turn(turns: Sequence[TurnRecord], index: int) -> TurnRecord | None:
    """Return the last turn before `index` that is not left out."""
    for earlier_index in reversed(range(index)):
        if not is_left_out(turns[earlier_index]):
            return turns[earlier_index]
    return None


def records_note(turn: TurnRecord, previous: TurnRecord | None) -> Iterator[Message]:
    """Yield a note of the order, the refunds and the approvals, if they have changed since the previous turn."""
    description = describe_records(turn)
    if description != (describe_records(previous) if previous else ""):
        yield as_note(Words(prompts.RECORDS, description))


def tool_call_note(call: Call, tool_call: ToolCall) -> Iterator[Message]:
    """Yield the note that describes a tool call and its result. A transfer that did not happen gets no note.

    A transfer is described without the tool's name, which a worker would imitate.
    """
    result = result_message(call, tool_call)
    if call.handoff and tool_call.name.startswith("transfer_to"):
        if result.content == prompts.TRANSFERRED.format(call.handoff.to):
            yield as_note(Words(call.agent, f"I passed the conversation to {call.handoff.to}."))
    else:
        note = as_note(Words(call.agent, prompts.call_and_result(tool_call, result.content)))
        yield replace(note, purpose=result.purpose)


def result_message(call: Call, tool_call: ToolCall) -> Message:
    """Return the message that holds a tool call's result. Its `purpose` is what its tokens are counted under."""
    is_skill = any(loaded.tool_call_id == tool_call.id for loaded in call.skills)
    content = call.results[tool_call.id].content
    return Message("tool", content, "policy" if is_skill else "coordination", tool_call_id=tool_call.id)


def make_sendable(tool_call: ToolCall, is_same_server: bool) -> ToolCall:
    """Return a tool call without what a server would refuse: invalid arguments, or another server's echo."""
    try:
        JSON_OBJECT.validate_json(tool_call.arguments)
    except ValidationError:
        tool_call = replace(tool_call, arguments="{}")
    return tool_call if is_same_server else replace(tool_call, echo={})


def without_signed_thinking(echo: Json) -> Json:
    """Leave out Anthropic's thinking, which it rejects under a new system prompt. Other providers need theirs back."""
    for block in echo.get("reasoning_details") or ():
        if isinstance(block, dict) and is_from_anthropic(block):
            return {key: value for key, value in echo.items() if not key.startswith("reasoning")}
    return echo


def is_from_anthropic(block: Json) -> bool:
    """Return whether a reasoning block is in Anthropic's format or, if it names no format, has a signature."""
    if block.get("format"):
        return str(block["format"]).startswith("anthropic")
    return bool(block.get("signature"))
