"""Build an agent's messages from the session's turns, in a form that every server accepts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from ..transcripts.notes import HANDING_BACK
from ..transcripts.requests import Json, Message, ToolCall
from ..transcripts.session import Pasts
from ..transcripts.turns import NO_RESULT, Call, TurnRecord
from . import prompts
from .agent import Agent, Words

JSON_OBJECT = TypeAdapter(Json)


@dataclass(frozen=True)
class History:
    """`notes` open the agent's present task, and `thread` holds the calls it has made on that task so far.

    `within` are the calls that it is working inside, outermost first.
    """

    agent: Agent
    origin: str
    notes: Sequence[Words] = ()
    thread: Collection[int] = ()
    within: tuple[int, ...] = ()

    def messages(self, turns: Sequence[TurnRecord], pasts: Pasts) -> tuple[Message, ...]:
        now = turns[-1]
        task = self.exchanges(call for call in now.calls.values() if call.id in self.thread)
        if self.agent.memory == "nothing":
            opening = [*map(as_note, self.notes)] or [Message("user", now.message)]
            return tuple(bridged([*opening, *task]))
        past = self.past(turns, pasts)
        present = [*self.retold(turns, len(turns) - 1), *map(as_note, self.notes), *task]
        return (*past, *bridged(present, after=past))

    def past(self, turns: Sequence[TurnRecord], pasts: Pasts) -> list[Message]:
        """The turns that are over. They never change, so each point of view retells them once and keeps them."""
        era, agent = (turns[0].number, turns[-1].era), self.agent
        if pasts and next(iter(pasts))[0] != era:
            pasts.clear()
        tools = frozenset(tool.spec.name for tool in agent.tools)
        view = (agent.memory, agent.memory == "own" and agent.name, tools, self.origin)
        known, messages = pasts.get((era, view), (0, []))
        for place in range(known, len(turns) - 1):
            messages += list(bridged(self.retold(turns, place), after=messages))
        pasts[era, view] = (len(turns) - 1, messages)
        return messages

    def retold(self, turns: Sequence[TurnRecord], place: int) -> Iterator[Message]:
        """The reply before a turn, its message and its work.

        A second try takes the place of the first one's reply, and goes on from its tool results.
        """
        if unreadable(turn := turns[place]):
            return
        earlier = next((turns[at] for at in reversed(range(place)) if not unreadable(turns[at])), None)
        if not (earlier and turn.retries(earlier)):
            if earlier and earlier.heard:
                yield Message("assistant", earlier.heard)
            yield Message("user", turn.message)
        if turn.era == turns[-1].era:
            yield from self.exchanges(call for call in turn.calls.values() if self.remembers(call))

    def remembers(self, call: Call) -> bool:
        """What a colleague did inside a call is not shared once that call is over."""
        mine = self.agent.memory == "own" and call.agent == self.agent.name
        shared = self.agent.memory == "shared" and call.began.parent in (None, *self.within)
        return (mine or shared) and call.id not in self.thread and not call.unanswered

    def exchanges(self, calls: Iterable[Call]) -> Iterator[Message]:
        """Each tool call with its one result. A model would imitate a call to a tool it lacks, so those are told."""
        offered = {tool.spec.name for tool in self.agent.tools}
        for call in map(self.as_it_stands, calls):
            if native := [use for use in call.tool_calls if use.name in offered]:
                same_server = call.began.origin == self.origin
                uses = tuple(sendable(use, same_server) for use in native)
                echo = call.ended.echo if call.ended and same_server else {}
                yield Message("assistant", call.text.strip(), "coordination", uses, echo=echo)
                yield from (result(call, use) for use in native)
            elif call.tool_calls and call.text.strip():
                yield as_note(Words(call.agent, call.text.strip()))
            foreign = (told(call, use) for use in call.tool_calls if use.name not in offered)
            yield from (as_note(Words(call.agent, text)) for text in foreign if text)
            if back := call.handback:
                for text in (back.text, HANDING_BACK.format(back.to)):
                    yield as_note(Words(back.agent or "", text))

    def as_it_stands(self, call: Call) -> Call:
        """A transfer to someone who was stopped before handing back has come to nothing."""
        if not (call.handoff and call.handoff.returns) or call.handback or call.id in self.within:
            return call
        done = prompts.TRANSFERRED.format(call.handoff.to)
        void = {id: replace(one, content=NO_RESULT) for id, one in call.results.items() if one.content == done}
        return replace(call, results={**call.results, **void})


def told(call: Call, use: ToolCall) -> str | None:
    """A transfer is told without the tool's name, which a worker would be tempted to write."""
    result = call.results[use.id]
    if not (call.handoff and use.name.startswith("transfer_to")):
        return f"I called {use.name}({use.arguments}). It returned: {result.content}"
    taken = result.content == prompts.TRANSFERRED.format(call.handoff.to)
    return f"I passed the conversation to {call.handoff.to}." if taken else None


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


def as_note(words: Words) -> Message:
    return Message("user", prompts.note(words), "coordination")


def bridged(messages: Iterable[Message], after: Sequence[Message] = ()) -> Iterator[Message]:
    """Some servers refuse a user message straight after a tool result."""
    previous = after[-1].role if after else None
    for message in messages:
        if previous == "tool" and message.role == "user":
            yield Message("assistant", prompts.BRIDGE, "coordination")
        yield message
        previous = message.role
