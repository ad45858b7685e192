"""One turn and its calls, folded from their events."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from . import events as e
from .events import Event
from .notes import without_marks, without_unfinished_mark
from .requests import ToolCall, estimate_growing
from .values import Finish, Problem, Refund, Repair, Stop, Usage

NO_RESULT = "No result: the turn stopped first."
# In streamed text, this says that all before it was thinking. Some chat templates write the opening tag themselves.
END_OF_THINKING = "</think>\n"


@dataclass(frozen=True)
class Call:
    began: e.CallBegan
    text: str = ""
    thinking: str = ""
    first_word_at: float | None = None
    ended: e.CallEnded | None = None
    results: Mapping[str, e.ToolReturned] = field(default_factory=dict)
    skills: tuple[e.SkillLoaded, ...] = ()
    handoff: e.HandedOff | None = None
    handback: e.HandedBack | None = None
    decision: e.Decided | None = None
    sent_back: e.SentBack | None = None
    plan: e.Planned | None = None
    repairs: tuple[Repair, ...] = ()

    @property
    def id(self) -> int:
        return self.began.seq

    @property
    def agent(self) -> str:
        return self.began.agent or ""

    @cached_property
    def visible_text(self) -> str:
        unsaid = self.began.unsaid
        text = self.text if self.finish == "complete" else without_unfinished_mark(self.text, unsaid)
        return without_marks(text, unsaid)

    @property
    def finish(self) -> Finish | None:
        return self.ended.finish if self.ended else None

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """The calls to act on. One that was cut off is kept in the log, but never run or sent back."""
        return self.written_calls if self.finish == "complete" else ()

    @property
    def written_calls(self) -> tuple[ToolCall, ...]:
        """Every call that the model asked for, itself or in a plan, whether or not it can be run."""
        source = self.plan or self.ended
        return source.tool_calls if source else ()

    @property
    def message(self) -> str:
        """The words that go with the tool calls."""
        if self.plan:
            return self.plan.message
        return self.text.strip()

    @property
    def unanswered(self) -> list[ToolCall]:
        return [call for call in self.tool_calls if call.id not in self.results]

    @cached_property
    def usage(self) -> Usage:
        """The settled count, or an estimate while the call runs."""
        if self.ended:
            return self.ended.usage
        return self.priced(
            Usage(self.began.input_estimate, estimate_growing(self.text + self.thinking), estimated=True)
        )

    def priced(self, usage: Usage) -> Usage:
        return usage.at(self.began.price)


@dataclass(frozen=True)
class TurnRecord:
    """`era` names the switch that the turn follows, and `changes` are those made just before it.

    Of the store's `policies`, some had been `seen` earlier in that era, and some `faced` the customer. `order` and
    `refunds` are as they stood when the message arrived.
    """

    began: e.CustomerSaid
    architecture: str
    era: int
    changes: tuple[str, ...] = ()
    policies: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()
    faced: tuple[str, ...] = ()
    order: str | None = None
    refunds: tuple[Refund, ...] = ()
    calls: Mapping[int, Call] = field(default_factory=dict)
    code_steps: tuple[e.Acted, ...] = ()
    ended: e.TurnEnded | None = None
    expected: e.AnswerKnown | None = None
    tested: e.Tested | None = None
    waited: e.Waited | None = None
    human_reply: str = ""

    @property
    def number(self) -> int:
        return self.began.turn

    @property
    def message(self) -> str:
        return self.began.text

    @property
    def stop(self) -> Stop | None:
        return self.ended.stop if self.ended else None

    @property
    def problem(self) -> Problem | None:
        return self.ended.problem if self.ended else None

    @property
    def reply_call(self) -> Call | None:
        """The call whose text the customer is reading."""
        last = next((call for call in reversed([*self.calls.values()]) if call.began.facing), None)
        return None if last is None or last.sent_back or last.written_calls or last.began.structured else last

    @property
    def speaker(self) -> str:
        """Who the reply is from. A notice at a limit is from no agent."""
        agent = self.ended.agent if self.ended else self.reply_call and self.reply_call.agent
        return agent or "support"

    @property
    def reply(self) -> str:
        if self.ended:
            return self.ended.reply
        return self.reply_call.visible_text if self.reply_call else ""

    @property
    def customer_label(self) -> str:
        return "Customer" if self.began.agent else "You"

    @property
    def all_replies(self) -> str:
        """All that the customer was told, as later requests have it."""
        return "\n\n".join(filter(None, [self.reply if self.stop != "error" else "", self.human_reply]))

    @property
    def handoffs(self) -> list[tuple[str, str]]:
        moves = (move for call in self.calls.values() for move in (call.handoff, call.handback) if move)
        return [(move.agent or "", move.to) for move in sorted(moves, key=lambda move: move.seq)]

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls.values()), Usage())

    @property
    def seconds(self) -> float:
        return self.ended.at - self.began.at if self.ended else 0.0

    def retries(self, earlier: "TurnRecord") -> bool:
        """Sending the same words after a turn that gave no answer is a second try, not a second message."""
        return earlier.stop != "answered" and not earlier.human_reply and self.message == earlier.message

    def fold(self, event: Event) -> "TurnRecord":
        match event:
            case e.TurnEnded():
                return replace(self, ended=event)
            case e.AnswerKnown():
                return replace(self, expected=event)
            case e.Tested():
                return replace(self, tested=event)
            case e.HumanReplied():
                return replace(self, human_reply=event.text)
            case e.Waited():
                return replace(self, waited=event)
            case e.Acted():
                return replace(self, code_steps=(*self.code_steps, event))
            case e.CallBegan():
                return replace(self, calls={**self.calls, event.seq: Call(event)})
        if event.parent is None:
            return self
        return replace(self, calls={**self.calls, event.parent: fold_call(self.calls[event.parent], event)})

    def closing_events(self, stop: Stop, problem: Problem | None = None, reply: str | None = None) -> Iterator[Event]:
        """The events that end this turn wherever it stands, leaving no call open and none without a result."""
        for call in self.calls.values():
            if not call.ended:
                yield e.CallEnded("abandoned", call.usage, agent=call.agent, parent=call.id)
            for waiting in call.unanswered:
                yield e.ToolReturned(waiting.id, NO_RESULT, ok=False, agent=call.agent, parent=call.id)
        last = self.reply_call
        if reply is None and last and (last.began.draft or (last.finish == "error" and stop != "error")):
            reply = ""  # Neither an unreviewed draft nor an attempt that was to be retried is the reply.
        speaker = self.reply_call.agent if self.reply_call and reply is None else None
        yield e.TurnEnded(stop, self.reply if reply is None else reply, problem, agent=speaker)


def with_text(call: Call, event: e.Streamed) -> Call:
    text = call.text + event.text
    thinking = call.thinking + event.thinking
    thought, closed, said = text.partition(END_OF_THINKING)
    if closed and not thinking and "<think>" not in thought:
        text, thinking = said, thought
    return replace(call, text=text, thinking=thinking, first_word_at=call.first_word_at or event.at)


def fold_call(call: Call, event: Event) -> Call:
    match event:
        case e.Streamed():
            return with_text(call, event)
        case e.CallEnded():
            return replace(call, ended=event)
        case e.ToolReturned():
            return replace(call, results={**call.results, event.tool_call_id: event})
        case e.SkillLoaded():
            return replace(call, skills=(*call.skills, event))
        case e.HandedOff():
            return replace(call, handoff=event)
        case e.HandedBack():
            return replace(call, handback=event)
        case e.SentBack():
            return replace(call, sent_back=event)
        case e.Decided():
            return replace(call, decision=event)
        case e.Planned():
            return replace(call, plan=event)
        case e.Repaired():
            return replace(call, repairs=(*call.repairs, event.repair))
    return call
