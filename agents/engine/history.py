"""Build an agent's messages from the session's turns, in a form that every server accepts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from pydantic import TypeAdapter, ValidationError

from ...transcripts.notes import HANDING_BACK
from ...transcripts.requests import Json, Message, ToolCall
from ...transcripts.storage.session import MessageCache
from ...transcripts.turns import NO_RESULT, Call, TurnRecord
from .. import prompts
from ..agent import Agent, Words
from .messages import as_note, extend
from .records import describe_records

JSON_OBJECT = TypeAdapter(Json)


@dataclass(frozen=True)
class History:
    """`notes` open the agent's present task, and `task_calls` holds the calls it has made on that task so far.

    `native_tools` are the tools that the request offers as tools. `parent_calls` are the calls that the agent is
    working inside, outermost first. `last_notes` follow everything else, in this request only.
    """

    agent: Agent
    origin: str
    native_tools: frozenset[str]
    notes: Sequence[Words] = ()
    task_calls: Collection[int] = ()
    parent_calls: tuple[int, ...] = ()
    last_notes: Sequence[Words] = ()

    def messages(self, turns: Sequence[TurnRecord], pasts: MessageCache) -> tuple[Message, ...]:
        now = turns[-1]
        if self.agent.memory == "nothing":
            messages = [*changed_records(now, None), *([] if self.notes else [Message("user", now.message)])]
        else:
            messages = list(self.past(turns, pasts))
            extend(messages, self.retold(turns, len(turns) - 1))
        task = [call for call in now.calls.values() if call.id in self.task_calls]
        # Signed thinking is valid only after the very prompt that it was written for.
        same_prompt = [call.id for call in takewhile(lambda call: call.agent == self.agent.name, reversed(task))]
        extend(messages, map(as_note, self.notes))
        extend(messages, self.exchanges(task, same_prompt))
        extend(messages, map(as_note, self.last_notes))
        return tuple(messages)

    def past(self, turns: Sequence[TurnRecord], pasts: MessageCache) -> list[Message]:
        """The turns that are over. They never change, so each point of view retells them once and keeps them."""
        era, agent = (turns[0].number, turns[-1].era), self.agent
        if pasts and next(iter(pasts))[0] != era:
            pasts.clear()
        view = (agent.memory, agent.memory in ("own", "shared") and agent.name, self.native_tools, self.origin)
        known, messages = pasts.get((era, view), (0, []))
        for place in range(known, len(turns) - 1):
            extend(messages, self.retold(turns, place))
        pasts[era, view] = (len(turns) - 1, messages)
        return messages

    def retold(self, turns: Sequence[TurnRecord], place: int) -> Iterator[Message]:
        """The reply before a turn, any change in the store's records, the turn's message and its work.

        A second try takes the place of the first one's reply, and goes on from its tool results.
        """
        if unreadable(turn := turns[place]):
            return
        earlier = next((turns[at] for at in reversed(range(place)) if not unreadable(turns[at])), None)
        is_retry = earlier is not None and turn.is_retry_of(earlier)
        if earlier and earlier.all_replies and not is_retry:
            yield Message("assistant", earlier.all_replies, echo=self.echo(earlier.reply_call))
        yield from changed_records(turn, earlier)
        if not is_retry:
            yield Message("user", turn.message)
        if turn.era == turns[-1].era:
            yield from self.exchanges(call for call in turn.calls.values() if self.remembers(call))

    def remembers(self, call: Call) -> bool:
        """What a colleague did inside a call is not shared once that call is over."""
        mine = self.agent.memory == "own" and call.agent == self.agent.name
        shared = self.agent.memory in ("shared", "merged") and call.began.parent in (None, *self.parent_calls)
        return (mine or shared) and call.id not in self.task_calls and not call.unanswered

    def exchanges(self, calls: Iterable[Call], same_prompt: Collection[int] = ()) -> Iterator[Message]:
        """Each tool call with its one result, or a note that tells of it.

        A model takes a colleague's call for its own, and imitates a call to a tool that it lacks, so those are told.
        """
        for call in map(self.as_it_stands, calls):
            is_own = call.agent == self.agent.name or self.agent.memory == "merged"
            native = [use for use in call.tool_calls if is_own and use.name in self.native_tools]
            if native:
                uses = tuple(sendable(use, call.began.origin == self.origin) for use in native)
                echo = self.echo(call) if call.id in same_prompt else without_signed_thinking(self.echo(call))
                yield Message("assistant", call.message, "coordination", uses, echo=echo)
                yield from (result(call, use) for use in native)
            elif call.tool_calls and call.message:
                yield as_note(Words(call.agent, call.message))
            yield from (note for use in call.tool_calls if use not in native and (note := told(call, use)))
            if back := call.handback:
                for text in (back.text, HANDING_BACK.format(back.to)):
                    yield as_note(Words(back.agent or "", text))

    def echo(self, call: Call | None) -> Json:
        """What a call's server wants back with its message, if this request is going to that server."""
        return call.ended.echo if call and call.ended and call.began.origin == self.origin else {}

    def as_it_stands(self, call: Call) -> Call:
        """A transfer to someone who was stopped before handing back has come to nothing."""
        if not (call.handoff and call.handoff.returns) or call.handback or call.id in self.parent_calls:
            return call
        done = prompts.TRANSFERRED.format(call.handoff.to)
        void = {id: replace(one, content=NO_RESULT) for id, one in call.results.items() if one.content == done}
        return replace(call, results={**call.results, **void})


def changed_records(turn: TurnRecord, earlier: TurnRecord | None) -> Iterator[Message]:
    """A note of the open order and the refunds, if they are not as they were at the earlier turn."""
    before = (earlier.order, earlier.refunds) if earlier else (None, ())
    if (turn.order, turn.refunds) != before:
        yield as_note(Words(prompts.RECORDS, describe_records(turn.order, turn.refunds)))


def without_signed_thinking(echo: Json) -> Json:
    """Leave out Anthropic's thinking blocks. Other providers' reasoning is not tied to a prompt, and is needed."""
    blocks = (block for block in echo.get("reasoning_details") or () if isinstance(block, dict))
    for block in blocks:
        maker = block.get("format") or ("anthropic" if block.get("signature") else "")
        if str(maker).startswith("anthropic"):
            return {key: value for key, value in echo.items() if not key.startswith("reasoning")}
    return echo


def told(call: Call, use: ToolCall) -> Message | None:
    """Tell of a call in a note. A transfer is told without the tool's name, which a worker would imitate."""
    outcome = result(call, use)
    if not (call.handoff and use.name.startswith("transfer_to")):
        note = as_note(Words(call.agent, prompts.call_and_result(use, outcome.content)))
        return replace(note, purpose=outcome.purpose)
    if outcome.content == prompts.TRANSFERRED.format(call.handoff.to):
        return as_note(Words(call.agent, f"I passed the conversation to {call.handoff.to}."))
    return None


def unreadable(turn: TurnRecord) -> bool:
    """A message too long for the model would spoil every later request too.

    So would the empty one before an imported greeting.
    """
    refused = turn.problem is not None and turn.problem.cause == "too_long"
    return not turn.message or (refused and not any(call.tool_calls for call in turn.calls.values()))


def sendable(use: ToolCall, same_server: bool) -> ToolCall:
    try:
        JSON_OBJECT.validate_json(use.arguments)
    except ValidationError:
        use = replace(use, arguments="{}")
    return use if same_server else replace(use, echo={})


def result(call: Call, use: ToolCall) -> Message:
    is_skill = any(loaded.tool_call_id == use.id for loaded in call.skills)
    return Message("tool", call.results[use.id].content, "policy" if is_skill else "coordination", (), use.id)
