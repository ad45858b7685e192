"""Find the model calls among a trace's spans, and work out who made each one and who asked for it."""

from dataclasses import dataclass, field

from .....frozen import replace
from ....requests import ToolCall
from ..conversation import AgentMessage
from .messages import Exchange, MessageReader, TracedMessage
from .spans import Span

# A span of any other operation is a call too if it has messages, as an agent's is when its own calls are not traced.
INFERENCE_OPERATIONS = ("chat", "text_completion", "generate_content", "completion")
NEVER_CALLS = ("execute_tool", "create_agent", "embeddings", "embedding", "retrieval", "rerank")
MAX_WAITING = 500  # How many of the latest tool calls a tool's span is looked for among.


@dataclass(eq=False)
class ToolRun:
    """A tool call, with the span that ran it and the result that a later request holds, where the trace has those."""

    tool_call: ToolCall
    span: Span | None = None
    result: TracedMessage | None = None


@dataclass(eq=False)
class TracedCall:
    """A model call. `subcalls` are those of the subagents that it started, and `runs` are those of its tools.

    `hidden_question` is the customer's message to the workflow around it, if it got only a prompt made from that.
    """

    span: Span
    request: list[TracedMessage]
    response: AgentMessage
    has_content: bool
    hidden_question: TracedMessage | None = None
    by_subagent: bool = False
    asked_by: "TracedCall | None" = None
    subcalls: list["TracedCall"] = field(default_factory=list)
    runs: list[ToolRun] = field(default_factory=list)

    @property
    def agent_and_prompt(self) -> tuple[str, str | None]:
        return self.response.agent, self.response.system


def find_calls(spans: list[Span], reader: MessageReader) -> list[TracedCall]:
    """Return the model calls of one trace, in the order that they began.

    Layers of instrumentation may each record the same call. The innermost span that has its content is used.
    """
    candidates = [span for span in spans if span.operation not in NEVER_CALLS]
    exchanges: dict[Span, Exchange] = {}
    around_content: set[Span] = set()
    for span in sorted(candidates, key=lambda span: len(span.ancestors), reverse=True):
        if span not in around_content and any(key.startswith("gen_ai.") for key in span.attributes):
            exchanges[span] = reader.read_exchange(span)
            if exchanges[span].has_content:
                around_content.update(wrappers_of(span))
    used = {span for span, exchange in exchanges.items() if exchange.has_content}
    for span in candidates:
        is_inference = span.operation in INFERENCE_OPERATIONS or (not span.operation and span.text("gen_ai.system"))
        if is_inference and span in exchanges and used.isdisjoint(wrappers_of(span)):
            used.add(span)
    return [new_call(span, exchanges[span]) for span in candidates if span in used]


def wrappers_of(span: Span) -> list[Span]:
    """Return the spans around one, from the nearest outwards, up to any tool's."""
    ancestors = span.ancestors
    tool = tool_around(span)
    return ancestors[: ancestors.index(tool)] if tool else ancestors


def tool_around(span: Span) -> Span | None:
    return next((ancestor for ancestor in span.ancestors if ancestor.operation == "execute_tool"), None)


def agents_around(span: Span) -> list[Span]:
    """Return the spans of the named agents that a call is made in, from the nearest outwards."""
    return [agent for agent in (span, *wrappers_of(span)) if agent.operation == "invoke_agent" and name_of(agent)]


def name_of(span: Span) -> str:
    """Return the name of an agent or a tool, from its attribute or else from the name of its span."""
    name = span.text("gen_ai.tool.name" if span.operation == "execute_tool" else "gen_ai.agent.name")
    prefix, _, named = span.name.partition(" ")
    return name or (named if prefix == span.operation else "")


def new_call(span: Span, exchange: Exchange) -> TracedCall:
    """Return a call, named after its agent's span. One that a tool makes with no agent is named after the tool."""
    response = exchange.response
    tool = tool_around(span)
    names = [*map(name_of, agents_around(span)), response.agent, name_of(tool) if tool else ""]
    response = replace(response, agent=next(filter(None, names), ""))
    if not exchange.has_content:
        response = replace(response, left_out=("the messages of a model call, which were not captured",))
    return TracedCall(span, exchange.request, response, exchange.has_content)


def match_tools(calls: list[TracedCall], spans: list[Span]) -> list[Span]:
    """Give each of a trace's tool calls the span that ran it. Return the tools' spans that no call asked for."""
    call_by_span = {call.span: call for call in calls}
    waiting: list[tuple[TracedCall, ToolRun]] = []
    unasked = []
    for span in spans:
        if span in call_by_span:
            waiting += [(call_by_span[span], run) for run in call_by_span[span].runs]
        if span.operation != "execute_tool":
            continue
        fitting = [(call, run) for call, run in waiting[-MAX_WAITING:] if may_have_run(span, run)]
        if fitting:
            _, run = max(fitting, key=lambda pair: likeness(span, *pair))
            run.span = span
        elif not (span.parent and span.parent.operation == "execute_tool"):
            unasked.append(span)
    return unasked


def may_have_run(span: Span, run: ToolRun) -> bool:
    """Return whether a tool's span fits a run that has none. Either may lack the tool call's id."""
    if run.span:
        return False
    tool_call_id = span.text("gen_ai.tool.call.id")
    if tool_call_id and run.tool_call.id:
        return tool_call_id == run.tool_call.id
    return name_of(span) == run.tool_call.name


def likeness(span: Span, call: TracedCall, run: ToolRun) -> tuple[bool, int, bool]:
    """Rank a tool call as the one that a span ran: by its agent's span, how recent it is, and then its arguments."""
    same_agent = agents_around(call.span)[:1] == agents_around(span)[:1]
    arguments = span.text("gen_ai.tool.call.arguments")
    return same_agent, call.span.start, arguments.replace(" ", "") == run.tool_call.arguments.replace(" ", "")


def nest_subagents(calls: list[TracedCall]) -> None:
    """Mark the calls of a trace's subagents, and put each under the call that started it, if one did.

    A subagent runs inside the span of a tool, or of an agent that has not handed the conversation over.
    """
    last_call_by_agent = {agent: call for call in calls for agent in agents_around(call.span)[:1]}
    # Of the calls so far, the one that asked for each tool's span, and the latest in each agent's.
    caller_by_span: dict[Span | None, TracedCall] = {}
    for call in calls:
        agents = agents_around(call.span)
        leads = [agent for agent in agents[1:] if not has_handed_over(last_call_by_agent.get(agent), call)]
        call.asked_by = caller_by_span.get(leads[0] if leads else tool_around(call.span))
        call.by_subagent = bool(leads or call.asked_by)
        if call.asked_by:
            call.asked_by.subcalls.append(call)
        caller_by_span |= dict.fromkeys([*agents[:1], *(run.span for run in call.runs if run.span)], call)


def has_handed_over(last_call: TracedCall | None, inner_call: TracedCall) -> bool:
    """Return whether an agent leaves the reply to one inside it, by making no call or by ending on a tool call."""
    return last_call is None or (bool(last_call.runs) and last_call.span.end <= inner_call.span.start)
