"""Import tau2-bench's results files, and its files of a single simulation."""

from collections.abc import Iterator
from functools import partial

from pydantic import AliasPath, BaseModel, Field

from ....frozen import replace
from ...requests import Json, ToolSpec
from ...values import Amount, Cause, Problem, Usage, adapter
from ..errors import FormatError, read_each
from ..json_values import Value
from .conversation import AgentMessage, Conversation, CustomerMessage, LoggedMessage, SystemMessage, ToolResult
from .fields import Content, Text, as_text, normalise_name, parts_of, read_time, read_tool_call
from .model_response import read_finish, read_usage

NORMAL_ENDINGS = ("user_stop", "agent_stop", "")
# Any other reason for which a simulation ended is taken for an error.
PROBLEMS: dict[str, tuple[Cause, str]] = {
    "max_steps": ("calls", "at its limit on steps"),
    "too_many_errors": ("calls", "at its limit on failed tool calls"),
    "timeout": ("time", "at its time limit"),
    "context_window_exceeded": ("too_long", "because it outgrew the model's context window"),
}
# A run's `llm_args` may hold a key or a server's address, so metadata is taken only from fields that are named here.
METADATA_KEYS = ("trial", "seed", "termination_reason", "duration", "agent_cost", "user_cost")


class ToolSignature(BaseModel):
    doc: Text = ""
    params: Json | None = None


class RunInfo(BaseModel):
    """What the simulations of a results file share."""

    agent_model: Text = Field("", validation_alias=AliasPath("agent_info", "llm"))
    user_model: Text = Field("", validation_alias=AliasPath("user_info", "llm"))
    implementation: Text = Field("", validation_alias=AliasPath("agent_info", "implementation"))
    domain: Text = Field("", validation_alias=AliasPath("environment_info", "domain_name"))
    policy: Text = Field("", validation_alias=AliasPath("environment_info", "policy"))
    tool_defs: dict[str, ToolSignature] | None = Field(
        None, validation_alias=AliasPath("environment_info", "tool_defs")
    )

    @property
    def tools(self) -> tuple[ToolSpec, ...]:
        return tuple(ToolSpec(name, tool.doc, tool.params or {}) for name, tool in (self.tool_defs or {}).items())


class SimulationFields(BaseModel):
    task_id: Text = ""
    termination_reason: Text = ""
    policy: Text = ""
    reward: float | None = Field(None, validation_alias=AliasPath("reward_info", "reward"))


class MessageFields(BaseModel):
    """The plain fields of a message. A tool's result has the `id` of its call, and says who made that call."""

    role: Text
    id: Text = ""
    requestor: Text = "assistant"
    error: bool | None = None
    cost: Amount | None = None
    generation_time_seconds: Amount | None = None
    served_model: Text = Field("", validation_alias=AliasPath("raw_data", "model"))


def recognise(log: Value) -> bool:
    """Return whether a value is a simulation, or the results of a run, which may keep its simulations elsewhere."""
    has_simulations = log.has_key("simulations") and log.has_key("tasks")
    return has_simulations or log.get("info").has_key("agent_info") or is_simulation(log)


def is_simulation(log: Value) -> bool:
    return all(map(log.has_key, ("task_id", "termination_reason"))) and (
        log.has_key("reward_info") or all(map(log.has_key, ("start_time", "duration")))
    )


def read(log: Value) -> Iterator[Conversation | FormatError]:
    """Yield a conversation for each simulation."""
    if is_simulation(log):
        yield read_simulation(RunInfo.model_validate({}), {}, log)
        return
    if not log.get("simulations").data:
        raise log.error("these results hold no simulations. If a simulations folder is beside them, import its files")
    run = log.get("info").without().validate(adapter(RunInfo))
    tasks = {as_text(task.get("id").data): task for task in parts_of(log.get("tasks"))}
    yield from read_each(partial(read_simulation, run, tasks), log["simulations"].items())


def read_simulation(run: RunInfo, tasks: dict[str, Value], simulation: Value) -> Conversation:
    fields = simulation.without("messages", "ticks").validate(adapter(SimulationFields))
    ending = normalise_name(fields.termination_reason)
    if not simulation.get("messages").data:
        reason = "is of voice, which cannot be imported" if simulation.get("ticks").data else "has no messages"
        raise simulation.error(f"the simulation of task {fields.task_id[:80]} {reason}. It ended with '{ending[:40]}'")

    reader = MessageReader(run.user_model, read_time(simulation.get("start_time")))
    messages = reader.read(simulation["messages"].items())
    task = tasks.get(fields.task_id, simulation.get("task"))
    ticket = as_text(task.get("ticket").data)
    if ticket and not any(isinstance(message, CustomerMessage) for message in messages):
        messages.insert(0, CustomerMessage(ticket))  # In solo mode, the agent is given a ticket in place of a customer.
    policy = fields.policy or run.policy
    metadata = {
        "domain": run.domain,
        "simulation": simulation.get("id").data,
        **{key: simulation.get(key).data for key in METADATA_KEYS},
        "agent": run.implementation,
        "user_model": run.user_model,
        "user_scenario": task.get("user_scenario").data,
        **simulation.get("reward_info").without("reward", "info").data,
        "customer_tool_calls": reader.customer_tool_calls,
    }
    return Conversation(
        "tau2",
        [SystemMessage(policy), *messages] if policy else messages,
        simulation,
        model=run.agent_model,
        tools=run.tools,
        task=fields.task_id or None,
        reward=fields.reward,
        problem=problem_of(ending),
        metadata={key: value for key, value in metadata.items() if value not in (None, "", [])},
    )


def problem_of(ending: str) -> Problem | None:
    """Return the limit or the error that a termination reason stands for, if it stands for either."""
    if ending in NORMAL_ENDINGS:
        return None
    cause, why = PROBLEMS.get(ending, ("server", "on an error"))
    return Problem(cause, f"tau2-bench stopped the simulation {why} ({ending[:40]}).")


class MessageReader:
    """Reads one simulation's messages.

    The simulated customer may call tools of their own, such as those of their phone. The agent sees none of that, so
    the calls go to `customer_tool_calls`, and their names and their tokens go to the customer's next message.
    """

    def __init__(self, user_model: str, start_time: float) -> None:
        self.user_model = user_model
        self.clock = start_time
        self.messages: list[LoggedMessage] = []
        self.customer_tool_calls: list[Json] = []
        self.unanswered: list[Json] = []
        self.unsent = CustomerMessage("")

    def read(self, entries: list[Value]) -> list[LoggedMessage]:
        # The greeting is scripted, as is any history that a task starts with. No model wrote them.
        scripted_count = next((index for index, entry in enumerate(entries) if entry.get("usage").data), 1)
        for index, entry in enumerate(entries):
            for message in entry["tool_messages"].items() if entry.has_key("tool_messages") else [entry]:
                self.add(message, is_scripted=index < scripted_count)
        if self.unsent.left_out:
            self.messages.append(self.unsent)
        return self.messages

    def add(self, message: Value, is_scripted: bool) -> None:
        fields = message.validate(adapter(MessageFields))
        at = read_time(message.get("timestamp"))
        match normalise_name(fields.role):
            case "system":
                content = Content.of(message.get("content"))
                self.messages.append(SystemMessage(content.text, content.left_out, at))
            case "assistant":
                reply = read_agent_message(message, fields, at, self.clock)
                self.messages.append(replace(reply, usage=Usage(), began_at=at) if is_scripted else reply)
            case "user":
                self.add_customer_message(message, fields, at)
            case "tool":
                self.add_result(message, fields, at)
            case _:
                raise message.error(f"the role '{fields.role[:40]}' is not system, user, assistant or tool")
        self.clock = at

    def add_customer_message(self, message: Value, fields: MessageFields, at: float) -> None:
        content = Content.of(message.get("content"))
        tool_calls = [read_tool_call(call) for call in parts_of(message.get("tool_calls"))]
        usages = [usage for usage in (self.unsent.usage, usage_of(message, fields)) if usage]
        names = tuple(f"the customer's own call of '{call.name[:60]}'" for call in tool_calls)
        self.unsent = CustomerMessage(
            "",
            self.unsent.left_out + content.left_out + names,
            at,
            model=self.user_model or fields.served_model,
            usage=Usage.sum(usages) if usages else None,
        )
        self.unanswered = [{"name": call.name, "arguments": call.arguments} for call in tool_calls]
        self.customer_tool_calls += self.unanswered
        if not tool_calls:
            self.messages.append(replace(self.unsent, text=content.text))
            self.unsent = CustomerMessage("")
        elif content.text:
            self.unanswered[0]["text"] = content.text

    def add_result(self, message: Value, fields: MessageFields, at: float) -> None:
        content = Content.of_result(message.get("content"))
        if self.unanswered:
            self.unanswered.pop(0)["error" if fields.error else "result"] = content.text
        elif normalise_name(fields.requestor) == "user":
            raise message.error("this tool result follows no tool call of the customer's")
        else:
            self.messages.append(ToolResult(content.text, fields.id, not fields.error, content.left_out, at, message))


def read_agent_message(message: Value, fields: MessageFields, at: float, previous_at: float) -> AgentMessage:
    """Return an agent's message. Unless its call was timed, that is taken to have begun with the message before."""
    content = Content.of(message.get("content"))
    response = message.get("raw_data")
    # Early versions kept only the response's first choice.
    choice = next(iter(parts_of(response.get("choices"))), response)
    seconds = fields.generation_time_seconds
    return AgentMessage(
        content.text,
        tuple(map(read_tool_call, parts_of(message.get("tool_calls")))),
        thinking=choice.get("message").get("reasoning_content").validate(adapter(Text)),
        left_out=content.left_out,
        at=at,
        began_at=max(at - seconds, 0.0) if seconds else min(previous_at, at),
        model=fields.served_model,
        usage=usage_of(message, fields),
        finish=read_finish(choice),
    )


def usage_of(message: Value, fields: MessageFields) -> Usage | None:
    """Return a message's tokens and cost. tau2-bench writes a cost of 0 when it does not know the model's price."""
    usage = read_usage(message.get("raw_data").get("usage")) or read_usage(message.get("usage"))
    return replace(usage, dollars=fields.cost or None) if usage else None
