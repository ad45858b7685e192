"""The record of one turn and of its model calls, computed from their events."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import cached_property

from ..frozen import Frozen, replace
from . import events as e
from .events import Event
from .notes import without_markers, without_unfinished_mark
from .requests import ToolCall, estimate_tokens_by_paragraph, estimate_tokens_cached
from .values import NO_REPLY_EXPECTED, UNREPORTED, Approval, Finish, Problem, Refund, Repair, Stop, Usage

# The result given to a tool call that was still waiting when its turn ended.
NO_RESULT = "No result: the turn stopped first."
# Streamed text before this tag is reasoning. The opening tag may never arrive, since some chat templates put it in
# the prompt.
END_OF_THINKING = "</think>\n"
# What is recorded as the architecture of somebody's own bot. Its prompt, policies and tools cannot be seen.
BOT_ARCHITECTURE = "bot"
IMPORTED = "imported"  # The origin of a model call that another tool recorded.


class Call(Frozen):
    """One model call: its response so far, and the events that came from it.

    `first_token_at` is when the first chunk arrived, and `results` holds tool results by tool call id.
    """

    began: e.CallBegan
    is_to_bot: bool = False
    text: str = ""
    thinking: str = ""
    first_token_at: float | None = None
    ended: e.CallEnded | None = None
    results: Mapping[str, e.ToolReturned] = field(default_factory=dict)
    skills: tuple[e.SkillLoaded, ...] = ()
    handoff: e.HandedOff | None = None
    handback: e.HandedBack | None = None
    decision: e.Decided | None = None
    form: e.FormFilled | None = None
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
        """The text that a customer may see, without internal markers and keywords."""
        text = self.text
        if self.finish != "complete":
            text = without_unfinished_mark(text, self.began.unsaid)
        return without_markers(text, self.began.unsaid)

    @property
    def tools_run(self) -> list[tuple[ToolCall, e.ToolReturned]]:
        """Each tool call that has returned, with its result, in the order called."""
        return [(call, self.results[call.id]) for call in self.tool_calls if call.id in self.results]

    @property
    def finish(self) -> Finish | None:
        """How the call ended, or None while it is running."""
        return self.ended.finish if self.ended else None

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """The tool calls to run. Those of an incomplete response are logged, but never run or sent back."""
        return self.written_calls if self.finish == "complete" else ()

    @property
    def written_calls(self) -> tuple[ToolCall, ...]:
        """Every tool call that the model made, natively or in a plan, whether or not it can be run."""
        source = self.plan or self.ended
        return source.tool_calls if source else ()

    @property
    def message(self) -> str:
        """The text that goes with the tool calls."""
        if self.plan:
            return self.plan.message
        return self.text.strip()

    @property
    def pending_tool_calls(self) -> list[ToolCall]:
        """The tool calls that have no result yet."""
        return [tool_call for tool_call in self.tool_calls if tool_call.id not in self.results]

    @cached_property
    def usage(self) -> Usage:
        """The final usage, or an estimate while the call is running. A bot's tokens are never estimated."""
        if self.ended:
            return self.ended.usage
        if self.is_to_bot:
            return UNREPORTED
        output_tokens = estimate_tokens_by_paragraph(self.text + self.thinking)
        return self.priced(Usage(self.began.input_estimate, output_tokens, estimated=True))

    @cached_property
    def total_tokens(self) -> int:
        return self.usage.total

    @cached_property
    def counts_towards_limits(self) -> bool:
        """Whether the call is charged to its turn. A server's failure is not, nor a plan that only leads to a reply."""
        is_empty_plan = self.plan and not self.tool_calls
        return self.finish != "error" and not is_empty_plan

    def priced(self, usage: Usage) -> Usage:
        """Return `usage` with its cost at this call's price."""
        return usage.priced_at(self.began.price)


class TurnRecord(Frozen):
    """One customer message, and all that was done to answer it.

    These fields are as they stood when the message arrived:
    - `architecture`, `era`: the architecture, and the `seq` of the Switched event that started it.
    - `policies`: the names of all the store's policies.
    - `seen`, `faced`: the policies that any call, and any customer-facing call, had had since that switch.
    - `order`, `refunds`, `approvals`: the current order's id, and the refunds and the approvals so far.

    These are filled in by the turn's events:
    - `changes`: notices of what changed just before the turn or during it.
    - `calls`: the model calls by id, in the order that they began.
    - `code_steps`: the steps that ran in code.
    - `expected`, `tested`: the right answer or the test results, for grading.
    - `facts_read`, `reading`: what was read from the customer's messages, and from the reply.
    - `reader_usage`: the tokens that the reader used for those.
    - `overruled`: a person's verdict.
    - `waited`: the latest wait before a retry.
    - `left_out`: the parts of an imported turn that could not be imported.
    - `human_reply`: what a person wrote after the agents' reply.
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
    approvals: tuple[Approval, ...] = ()
    calls: Mapping[int, Call] = field(default_factory=dict)
    code_steps: tuple[e.Acted, ...] = ()
    ended: e.TurnEnded | None = None
    expected: e.AnswerKnown | None = None
    tested: e.Tested | None = None
    facts_read: e.FactsRead | None = None
    reading: e.ReplyRead | None = None
    reader_usage: Usage = field(default_factory=Usage)
    overruled: e.Overruled | None = None
    waited: e.Waited | None = None
    left_out: tuple[str, ...] = ()
    human_reply: str = ""

    @property
    def number(self) -> int:
        return self.began.turn

    @property
    def expects_no_reply(self) -> bool:
        """Whether the turn ended without a reply because the customer wrote again or the chat was over."""
        return self.stop in NO_REPLY_EXPECTED

    @property
    def is_bot(self) -> bool:
        """Whether the message went to somebody's own bot."""
        return self.architecture == BOT_ARCHITECTURE

    @property
    def message(self) -> str:
        """The customer's message."""
        return self.began.text

    @property
    def question(self) -> str:
        """The question that the reply is graded as an answer to."""
        return (self.expected and self.expected.question) or self.message

    @property
    def stop(self) -> Stop | None:
        """Why the turn ended, or None while it is running."""
        return self.ended.stop if self.ended else None

    @property
    def problem(self) -> Problem | None:
        return self.ended.problem if self.ended else None

    @property
    def reply_call(self) -> Call | None:
        """The call whose text is the reply: the last customer-facing call, if that wrote a reply."""
        for call in reversed(list(self.calls.values())):
            if call.began.facing:
                is_reply = not (call.sent_back or call.written_calls or call.began.structured)
                return call if is_reply else None
        return None

    @property
    def speaker(self) -> str:
        """The agent that the reply is from, or "support" if it is from none, as a notice at a limit is."""
        source = self.ended or self.reply_call
        if source and source.agent:
            return source.agent
        return "support"

    @property
    def reply(self) -> str:
        """The final reply, or as much of it as has streamed."""
        if self.ended:
            return self.ended.reply
        return self.reply_call.visible_text if self.reply_call else ""

    @cached_property
    def dialogue_tokens(self) -> int:
        """The estimated number of tokens in the message and the reply."""
        return estimate_tokens_cached(self.message) + estimate_tokens_cached(self.reply)

    @property
    def customer_label(self) -> str:
        """The name to show on the message: "Customer" if it was simulated, and "You" if the user typed it."""
        return "Customer" if self.began.agent else "You"

    @property
    def combined_reply(self) -> str:
        """The agents' reply and any person's, as later requests repeat them. A failed reply is left out."""
        agent_reply = "" if self.stop == "error" else self.reply
        return "\n\n".join(filter(None, [agent_reply, self.human_reply]))

    @property
    def handoffs(self) -> list[tuple[str, str]]:
        """Each handoff and handback in order, as (from, to)."""
        events: list[e.HandedOff | e.HandedBack] = []
        for call in self.calls.values():
            if call.handoff:
                events.append(call.handoff)
            if call.handback:
                events.append(call.handback)
        events.sort(key=lambda event: event.seq)
        return [(event.agent or "", event.to) for event in events]

    @property
    def usage(self) -> Usage:
        return Usage.sum([call.usage for call in self.calls.values()])

    @property
    def seconds(self) -> float:
        """How long the turn took, or 0 while it is running."""
        return self.ended.at - self.began.at if self.ended else 0.0

    @property
    def form(self) -> e.FormFilled | None:
        """The form for the store's calculator as it last stood, if an agent filled one in."""
        forms = [call.form for call in self.calls.values() if call.form]
        return forms[-1] if forms else None

    def is_retry_of(self, earlier: "TurnRecord") -> bool:
        """Return whether this turn is a retry: the same message, sent after `earlier` gave no answer."""
        return earlier.stop != "answered" and not earlier.human_reply and self.message == earlier.message

    def fold(self, event: Event) -> "TurnRecord":
        """Return the record that results from applying `event` to this one."""
        if isinstance(event, e.GradingEvent):
            return self.fold_grading(event) if event.about in (None, self.number) else self
        match event:
            case e.TurnEnded():
                return replace(self, ended=event)
            case e.Tested():
                return replace(self, tested=event)
            case e.HumanReplied():
                return replace(self, human_reply=event.text)
            case e.Waited():
                return replace(self, waited=event)
            case e.LeftOut():
                return replace(self, left_out=(*self.left_out, *event.parts))
            case e.Acted():
                return replace(self, code_steps=(*self.code_steps, event))
            case e.CallBegan():
                return replace(self, calls={**self.calls, event.seq: Call(event, self.is_bot)})
        if event.parent is None:
            return self
        call = fold_call(self.calls[event.parent], event)
        return replace(self, calls={**self.calls, event.parent: call})

    def fold_grading(self, event: e.GradingEvent) -> "TurnRecord":
        """Apply an event that grades this turn."""
        match event:
            case e.FactsRead():
                return replace(self, facts_read=event, reader_usage=self.reader_usage + event.usage)
            case e.ReplyRead():
                return replace(self, reading=event, reader_usage=self.reader_usage + event.usage)
            case e.Overruled():
                return replace(self, overruled=event)
        # A reading of a figure does not depend on the right one, so it outlasts a correction of the facts.
        is_same_figure = event.function != "words" and self.expected and self.expected.function == event.function
        return replace(
            self,
            expected=event,
            facts_read=self.facts_read if event.from_dialogue else None,
            reading=self.reading if self.expected is None or is_same_figure else None,
        )

    def closing_events(self, stop: Stop, problem: Problem | None = None, reply: str | None = None) -> Iterator[Event]:
        """Yield the events that end this turn now, with every call ended and every tool call given a result."""
        for call in self.calls.values():
            if not call.ended:
                yield e.CallEnded("abandoned", call.usage, agent=call.agent, parent=call.id)
            for tool_call in call.pending_tool_calls:
                yield e.ToolReturned(tool_call.id, NO_RESULT, ok=False, agent=call.agent, parent=call.id)
        yield self.end_event(stop, problem, reply)

    def end_event(self, stop: Stop, problem: Problem | None, reply: str | None) -> e.TurnEnded:
        """Return the TurnEnded event. A given `reply` is from no agent. Without one, the reply so far is used."""
        if reply is not None:
            return e.TurnEnded(stop, reply, problem)
        call = self.reply_call
        if call is None:
            return e.TurnEnded(stop, self.reply, problem)
        awaiting_retry = call.finish == "error" and stop != "error"
        if call.began.draft or awaiting_retry:
            # Neither an unreviewed draft nor a failed attempt that was to be retried counts as the reply.
            return e.TurnEnded(stop, "", problem)
        return e.TurnEnded(stop, self.reply, problem, agent=call.agent)


def add_streamed_text(call: Call, event: e.Streamed) -> Call:
    """Return the call with a chunk appended. Text that turns out to have been reasoning is moved to `thinking`."""
    text = call.text + event.text
    thinking = call.thinking + event.thinking
    before_tag, closing_tag, after_tag = text.partition(END_OF_THINKING)
    if closing_tag and not thinking and "<think>" not in before_tag:
        thinking = before_tag
        text = after_tag
    return replace(call, text=text, thinking=thinking, first_token_at=call.first_token_at or event.at)


def end_call(call: Call, event: e.CallEnded) -> Call:
    """Return the call with its end. If an imported log timed only the whole response, it has no first token's time."""
    if call.began.origin == IMPORTED and call.first_token_at == event.at:
        return replace(call, ended=event, first_token_at=None)
    return replace(call, ended=event)


def fold_call(call: Call, event: Event) -> Call:
    """Return the call that results from applying one of its events to it."""
    match event:
        case e.Streamed():
            return add_streamed_text(call, event)
        case e.CallEnded():
            return end_call(call, event)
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
        case e.FormFilled():
            return replace(call, form=event)
        case e.Planned():
            return replace(call, plan=event)
        case e.Repaired():
            return replace(call, repairs=(*call.repairs, event.repair))
    return call
