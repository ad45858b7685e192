"""Find the model calls and tool results in an Inspect sample's events, and work out whose each one is."""

from dataclasses import dataclass

from pydantic import BaseModel

from .....frozen import Frozen, replace
from ....requests import Message
from ....storage.request_archive import common_prefix_length
from ....values import Amount, Count, Finish, Usage, adapter
from ...json_values import Value
from ..conversation import AgentMessage
from ..fields import Content, Text, as_text, parts_of, read_time
from ..model_response import read_finish
from .messages import ChatMessage, MessageReader


class ModelUsage(BaseModel):
    input_tokens: Count = 0
    output_tokens: Count = 0
    total_tokens: Count = 0
    input_tokens_cache_read: Count | None = None
    input_tokens_cache_write: Count | None = None
    reasoning_tokens: Count | None = None
    total_cost: Amount | None = None

    @property
    def usage(self) -> Usage:
        """The counts, with cached tokens as part of the input and reasoning tokens as part of the output.

        Whether Inspect's own counts include those depends on its version and the provider, and the total tells.
        """
        cached = (self.input_tokens_cache_read or 0) + (self.input_tokens_cache_write or 0)
        reasoning = self.reasoning_tokens or 0
        uncounted = self.total_tokens - self.input_tokens - self.output_tokens
        is_cache_apart = uncounted in (cached, cached + reasoning) or cached > self.input_tokens
        added_input = cached if is_cache_apart else 0
        added_output = reasoning if uncounted - added_input == reasoning else 0
        return Usage(
            self.input_tokens + added_input,
            self.output_tokens + added_output,
            cached_tokens=self.input_tokens_cache_read,
            cache_write_tokens=self.input_tokens_cache_write,
            reasoning_tokens=self.reasoning_tokens,
            dollars=self.total_cost,
        )


def read_usage(usage: Value) -> Usage | None:
    return usage.validate(adapter(ModelUsage)).usage if usage.data else None


@dataclass(eq=False)
class ToolRun:
    """One run of a tool, inside which other agents may work. It is a handoff if it names an `agent`."""

    call_id: str = ""
    agent: str = ""


class Scope(Frozen):
    """Where an event happened: in which solver and agent, and inside which tools, from the outermost in."""

    is_scoring: bool = False
    solver: str = ""
    agent: str = ""
    tools: tuple[ToolRun, ...] = ()

    def entering(self, span: Value) -> "Scope":
        """Return the scope inside a span, or inside a step, which is what older logs have."""
        name = span.get("name").validate(adapter(Text))
        match span.get("type").data:
            case "scorers" | "scorer" | "scanner":
                return replace(self, is_scoring=True)
            case "solver":
                return replace(self, solver=name)
            case "agent":
                return replace(self, agent=name)
            case "tool":
                return replace(self, agent=name, tools=(*self.tools, ToolRun()))
        return self


@dataclass(frozen=True, eq=False)
class ModelCall:
    """A model event. `prompt` is the last message that it was sent, and `message` is the call as it is imported."""

    scope: Scope
    role: str
    prompt: str
    response: ChatMessage
    message: AgentMessage

    @property
    def has_failed(self) -> bool:
        return self.message.finish in ("error", "abandoned")


@dataclass(frozen=True, eq=False)
class ToolOutcome:
    """A tool event, which ended `at` some time. For a handoff, `agent` is its target."""

    scope: Scope
    result: ChatMessage
    at: float
    agent: str


class EventReader:
    """Collects a sample's model calls and tool results in `steps`, in the order they began. A scorer's are left out."""

    def __init__(self, reader: MessageReader) -> None:
        self.reader = reader
        self.steps: list[ModelCall | ToolOutcome] = []
        self.spans: dict[str, Scope] = {}
        self.opened_tool: ToolRun | None = None
        self.latest_requests: dict[str, tuple[Message, ...]] = {}

    def read(self, events: Value, outer: Scope) -> None:
        open_steps = [outer]
        for event in parts_of(events):
            scope = self.spans.get(as_text(event.get("span_id").data), open_steps[-1])
            match event.get("event").data:
                case "span_begin":
                    self.begin_span(event, open_steps[-1])
                case "step" if event.get("action").data == "begin":
                    open_steps.append(scope.entering(event))
                case "step" if len(open_steps) > 1:
                    open_steps.pop()
                case "subtask":
                    self.read(event.get("events"), scope)
                case "model" if not scope.is_scoring:
                    self.steps.append(self.read_call(event, scope))
                case "tool" if not scope.is_scoring:
                    self.add_tool(event, scope)

    def begin_span(self, event: Value, outer: Scope) -> None:
        scope = self.spans.get(as_text(event.get("parent_id").data), outer).entering(event)
        self.spans[as_text(event.get("id").data)] = scope
        if event.get("type").data == "tool":
            self.opened_tool = scope.tools[-1]

    def add_tool(self, event: Value, scope: Scope) -> None:
        """Add a tool's result. Its span has just begun or, in older logs, the event holds what happened inside it."""
        run = self.opened_tool or ToolRun()
        self.opened_tool = None
        result = self.reader.read_result(event)
        run.call_id = result.tool_call_id
        run.agent = event.get("agent").validate(adapter(Text))
        scope = replace(scope, tools=tuple(tool for tool in scope.tools if tool is not run))
        # A handoff's event lasts until its target has finished, but its result is there from the start.
        at = read_time(event.get("timestamp") if run.agent else event.first_of("completed", "timestamp"))
        self.steps.append(ToolOutcome(scope, result, at, run.agent))
        inner_agent = run.agent or event.get("function").validate(adapter(Text))
        self.read(event.get("events"), replace(scope, agent=inner_agent, tools=(*scope.tools, run)))

    def read_call(self, event: Value, scope: Scope) -> ModelCall:
        sent = self.reader.read_input(event)
        prompts = dict.fromkeys(message.text for message in sent if message.role == "system")
        output = event.get("output")
        choice = next(iter(parts_of(output.get("choices"))), output.get("choices"))
        has_response = choice.has_key("message")
        response = self.reader.read(choice["message"]) if has_response else ChatMessage("assistant", Content())
        finish = finish_of(event, choice)
        began_at = read_time(event.get("timestamp"))
        message = AgentMessage(
            "",
            at=read_time(event.get("completed")) or began_at,
            began_at=began_at,
            agent=scope.agent,
            model=event.get("model").validate(adapter(Text)),
            usage=read_usage(output.get("usage")) or (None if finish == "complete" else Usage()),
            finish=finish,
            system="\n\n".join(prompts),
            tools=self.reader.read_tools(event.get("tools")),
            request=self.request_of(scope.agent, sent),
        )
        role = event.get("role").validate(adapter(Text))
        return ModelCall(scope, role, sent[-1].text if sent else "", response, with_response(message, response))

    def request_of(self, agent: str, sent: list[ChatMessage]) -> tuple[Message, ...]:
        """Return a call's messages. Those that its agent's last call was not sent count towards the sample's limit."""
        request = tuple(message.as_sent for message in sent if message.role != "system")
        kept = common_prefix_length(self.latest_requests.get(agent, ()), request)
        self.reader.spend(sum(len(message.content) for message in request[kept:]))
        self.latest_requests[agent] = request
        return request


def with_response(call: AgentMessage, response: ChatMessage) -> AgentMessage:
    """Return a call with the content and the tool calls of a message."""
    content = response.content
    return replace(
        call, text=content.text, tool_calls=response.tool_calls, thinking=content.thinking, left_out=content.left_out
    )


def finish_of(event: Value, choice: Value) -> Finish:
    if event.get("error").data or event.get("output").get("error").data:
        return "error"
    if event.get("pending").data:
        return "abandoned"
    return "cut_off" if choice.get("stop_reason").data == "model_length" else read_finish(choice)
