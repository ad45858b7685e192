"""Turn the model calls of another tool's traces into the messages of one conversation."""

from collections.abc import Iterator
from itertools import count

from .....frozen import Frozen, replace
from ....events import storable
from ....requests import Message
from ....values import Problem, Usage
from ..conversation import AgentMessage, CustomerMessage, LoggedMessage, ToolResult, TurnEnd
from ..fields import Content
from .calls import ToolRun, TracedCall, match_tools, name_of, nest_subagents
from .facing import find_facing
from .history import History, history_of, is_reply, request_of, restore_responses
from .messages import MessageReader, TracedMessage, listed_in
from .spans import Span, seconds

NO_REASON = "The trace gives no reason for the failure."
# What a trace leaves in doubt, in words that follow "Not imported:".
WHICH_REPLY = "whether a response that is shown as a private note went to the customer, which the trace does not say"
WHICH_CUSTOMER = "whether a message continues the chat before it or is a separate request, which the trace does not say"


class Trace(Frozen):
    spans: list[Span]
    calls: list[TracedCall]

    @property
    def possibly_facing(self) -> list[TracedCall]:
        """The calls that may be part of the dialogue."""
        return [call for call in self.calls if call.has_content and not call.by_subagent]


class DialogueBuilder:
    """Puts a conversation's calls in order, each after the customer's messages that it is the first to be sent.

    A tool's result may be only in a later request, so calls become messages once all have been added.
    """

    def __init__(self, traces: list[Trace], reader: MessageReader) -> None:
        self.traces = traces
        self.reader = reader
        self.history = History()
        self.steps: list[CustomerMessage | TracedCall | TurnEnd] = []
        self.side_calls: list[TracedCall] = []  # They belong after the customer's message that they were made for.
        self.failure: TurnEnd | None = None
        self.left_out: list[str] = []
        # For each subagent's caller and each tool call id, the runs of the latest call to use it. "" is any id.
        self.runs_by_id: dict[tuple[TracedCall | None, str], list[ToolRun]] = {}
        self.tool_call_ids = map(str, count())

    def build(self) -> list[LoggedMessage]:
        restore_responses([call for trace in self.traces for call in trace.calls])
        for trace in self.traces:
            self.link_calls(trace)
            for call in trace.possibly_facing:
                call.hidden_question = self.hidden_question(call)
        facing = find_facing([trace.possibly_facing for trace in self.traces])
        for trace in self.traces:
            for call in trace.calls:
                left_out = call.response.left_out + ((WHICH_REPLY,) if call in facing.doubtful else ())
                call.response = replace(call.response, facing=call in facing.calls, left_out=left_out)
            self.add_trace([call for call in trace.calls if not call.asked_by])
        self.end_turn()
        messages: list[LoggedMessage] = []
        for step in self.steps:
            messages += self.messages_of(step, None) if isinstance(step, TracedCall) else [step]
        return messages

    def link_calls(self, trace: Trace) -> None:
        for call in trace.calls:
            call.runs = [ToolRun(tool_call) for tool_call in call.response.tool_calls]
        for span in match_tools(trace.calls, trace.spans):
            self.left_out.append(f"a run of the tool '{storable(name_of(span)[:60])}' that no model call asked for")
        nest_subagents(trace.calls)

    def add_trace(self, calls: list[TracedCall]) -> None:
        """Add the calls of one trace, apart from its subagents'."""
        hidden = [call.hidden_question for call in calls if call.response.facing]
        question = hidden[0] if hidden and all(hidden) else None
        opening = [question] if question else []
        for call in calls:
            if not call.response.facing:
                self.side_calls.append(call)
                continue
            is_unconnected = self.history.is_unconnected(call)
            new = self.history.add(call)
            if is_unconnected and new:
                call.response = replace(call.response, left_out=(*call.response.left_out, WHICH_CUSTOMER))
            while question and new and new[-1].message and new[-1].message.role == "user":
                new.pop()
            began_at = (self.side_calls[0] if self.side_calls else call).response.began_at
            for traced in [*new, *opening]:
                self.add_new_message(traced, call, began_at)
            opening = []
            self.add_side_calls()
            self.add_call(call)
            self.failure = failure_of(call)
        if self.steps:
            self.add_side_calls()

    def hidden_question(self, call: TracedCall) -> TracedMessage | None:
        """Return the customer's message to the workflow around a call, unless the call was sent it as it is."""
        around = reversed(call.span.ancestors)
        inputs = next(filter(None, (listed_in(span, "gen_ai.input.messages") for span in around)), [])
        questions = [traced for message in inputs[-1:] for traced in self.reader.read_once(message)]
        if not questions or not questions[-1].message or questions[-1].message.role != "user":
            return None
        return None if questions[-1].message in request_of(call) else questions[-1]

    def add_new_message(self, traced: TracedMessage, call: TracedCall, at: float) -> None:
        """Add a message that is known only from the request of `call`."""
        content = traced.content
        match traced.message:
            case Message(role="user"):
                self.end_turn()
                self.steps.append(CustomerMessage(content.text, content.left_out, at))
            case Message(role="tool"):
                self.add_result(traced, None)
            case Message(role="assistant", tool_calls=tool_calls) if tool_calls or content.text:
                response = AgentMessage(
                    content.text,
                    tool_calls,
                    thinking=content.thinking,
                    left_out=content.left_out,
                    at=at,
                    agent=traced.name or call.response.agent,
                    usage=Usage(),  # No estimate is added to the real counts, and a greeting may have cost nothing.
                    system=call.response.system,
                )
                runs = [ToolRun(tool_call) for tool_call in tool_calls]
                self.add_call(TracedCall(call.span, [], response, has_content=True, runs=runs))
                self.failure = None

    def add_side_calls(self) -> None:
        for call in self.side_calls:
            self.add_call(call)
        self.side_calls = []

    def add_call(self, call: TracedCall) -> None:
        self.steps.append(call)
        self.collect_results(call)

    def collect_results(self, call: TracedCall) -> None:
        """Take the tool results at the end of a call's request and of its subagents', and await those of its own."""
        for traced in call.request[len(history_of(request_of(call))) :]:
            if traced.message and traced.message.role == "tool":
                self.add_result(traced, call.asked_by)
        for run in call.runs:
            self.runs_by_id[call.asked_by, run.tool_call.id] = call.runs
            self.runs_by_id[call.asked_by, ""] = call.runs
        for subcall in call.subcalls:
            self.collect_results(subcall)

    def add_result(self, result: TracedMessage, asked_by: TracedCall | None) -> None:
        """Give a result to the first tool run that it fits and that has none, unless it has been given before."""
        result_id = result.message and result.message.tool_call_id
        runs = self.runs_by_id.get((asked_by, result_id or "")) or self.runs_by_id.get((asked_by, ""), [])
        fitting = [run for run in runs if not result_id or run.tool_call.id in ("", result_id)]
        if not fitting:
            self.left_out.append("a tool's result that follows no tool call")
        for run in fitting:
            if run.result is None:
                run.result = result
                return

    def end_turn(self) -> None:
        if self.failure:
            self.steps.append(self.failure)
        self.failure = None

    def messages_of(self, call: TracedCall, asked_by: AgentMessage | None) -> Iterator[LoggedMessage]:
        """Yield a call's response, then its subagents' messages, and then its tools' results."""
        tool_calls = tuple(replace(run.tool_call, id=next(self.tool_call_ids)) for run in call.runs)
        message = replace(call.response, tool_calls=tool_calls, asked_by=asked_by)
        yield message
        for subcall in call.subcalls:
            yield from self.messages_of(subcall, message)
        for run, tool_call in zip(call.runs, tool_calls, strict=True):
            result = result_of(run)
            if result:
                yield replace(result, tool_call_id=tool_call.id)


def result_of(run: ToolRun) -> ToolResult | None:
    """Return a tool's result as the model was sent it, or else as its span has it. None means that it never ran."""
    span = run.span
    if span is None:
        return ToolResult(run.result.content.text, left_out=run.result.content.left_out) if run.result else None
    if run.result:
        content = run.result.content
    elif "gen_ai.tool.call.result" in span.attributes:
        content = Content.of_result(span.value["gen_ai.tool.call.result"])
    else:
        content = Content(span.error) if span.error else Content(left_out=("a tool's result, which was not captured",))
    return ToolResult(content.text, ok=span.error is None, left_out=content.left_out, at=seconds(span.end))


def failure_of(call: TracedCall) -> TurnEnd | None:
    """Return the error that ends a turn if this is its last call, or None if no span reports one."""
    span = call.span
    if span.error is not None:
        return TurnEnd("error", call.response.text, problem=Problem("server", span.error or NO_REASON))
    failed = next((around for around in span.ancestors if around.error is not None), None)
    if failed and not is_reply(call.response):
        return TurnEnd("error", problem=Problem("bug", failed.error or NO_REASON), at=seconds(failed.end))
    return None
