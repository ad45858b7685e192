"""Join an Inspect sample's messages to its events.

The messages say what the dialogue was, and the events have its times and tokens. Only the events have the work of
subagents. After a handoff the messages have just a rewritten copy of what its target did, so the events replace that.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable

from .....frozen import replace
from ....values import Usage
from ..conversation import AgentMessage, CustomerMessage, LoggedMessage, SystemMessage, ToolResult
from ..team import DEFAULT_AGENT
from .events import ModelCall, ToolOutcome, ToolRun, with_response
from .messages import ChatMessage

Step = ModelCall | ToolOutcome


def match_calls(messages: list[ChatMessage], steps: list[Step]) -> dict[int, ModelCall]:
    """Return the call that wrote each message, by the message's index. A user's may be from a simulated customer.

    Old logs have no ids, and a solver that edits a response gives it a new one. Such a message is from the next call
    that could have written it.
    """
    calls = [step for step in steps if isinstance(step, ModelCall) and not step.scope.tools]
    positions = {call.response.id: position for position, call in enumerate(calls) if call.response.id}
    message_ids = {message.id for message in messages if message.id}
    unclaimed = {
        position: call
        for position, call in enumerate(calls)
        if call.response.id not in message_ids and not call.has_failed
    }
    by_prompt: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, call in unclaimed.items():
        by_prompt[call.prompt].append(position)

    matches = {}
    latest = -1
    for index, message in enumerate(messages):
        found = -1
        if message.id in positions:
            found = positions[message.id]
        elif message.role == "assistant":
            candidates = by_prompt[messages[index - 1].text]
            while candidates and candidates[0] <= latest:
                candidates.popleft()
            found = next((position for position in candidates if could_have_written(calls[position], message)), -1)
        elif latest + 1 in unclaimed and plays_customer(calls[latest + 1], message):
            found = latest + 1
        if found > latest and message.role in ("assistant", "user") and not message.is_input:
            matches[index] = calls[found]
            latest = found
    return matches


def could_have_written(call: ModelCall, message: ChatMessage) -> bool:
    """Return whether a message is a call's response, perhaps with something added to it."""
    return message.text.strip().startswith(call.response.text.strip())


def plays_customer(call: ModelCall, message: ChatMessage) -> bool:
    """Return whether a user's message is a call's response, and not what that call was responding to."""
    text = message.text.strip()
    return bool(text) and text == call.response.text.strip() and message.text != call.prompt


class DialogueBuilder:
    """Lists a sample's messages, with the calls that are not among them in their places."""

    def __init__(self, messages: list[ChatMessage], steps: list[Step]) -> None:
        self.messages = messages
        self.matches = match_calls(messages, steps)
        self.has_calls = any(isinstance(step, ModelCall) for step in steps)
        self.steps = deque(steps)
        self.listed: list[LoggedMessage] = []
        self.running: list[ToolOutcome] = []  # A tool's result is listed after the work that was done inside it.
        self.handed_to = ""  # The agent whose work the coming messages are a copy of.
        # These three go by the ids of tool calls.
        self.askers: dict[str, AgentMessage] = {}
        self.waiting: Counter[str] = Counter()
        self.answered_by_event: Counter[str] = Counter()

    def build(self) -> list[LoggedMessage]:
        for index, message in enumerate(self.messages):
            if index in self.matches:
                self.add_response(message, self.matches[index])
            elif message.role == "tool" and self.answered_by_event[message.tool_call_id]:
                self.answered_by_event[message.tool_call_id] -= 1
            elif not self.handed_to:
                self.add_message(message)
            elif message.role == "user" and message.text.startswith(f"The {self.handed_to} "):
                self.handed_to = ""  # Inspect ends its copy by saying that the agent has finished, or met a limit.
        self.add_steps_until(lambda call: False)
        return self.listed

    def add_message(self, message: ChatMessage) -> None:
        """Add a message that no logged call wrote."""
        content = message.content
        match message.role:
            case "system":
                self.listed.append(SystemMessage(content.text, content.left_out))
            case "user":
                self.add_customer_message(CustomerMessage(content.text, content.left_out))
            case "tool":
                self.add_result(message)
            case _:
                usage = Usage() if self.has_calls or message.is_input else None
                self.add_call(with_response(AgentMessage("", model=message.model, usage=usage), message))

    def add_response(self, message: ChatMessage, call: ModelCall) -> None:
        """Add a message that a call wrote, after any other calls before it, and then all that its tools did."""
        self.add_steps_until(lambda other: other is call)
        self.steps.popleft()
        self.handed_to = ""
        self.answered_by_event.clear()
        logged = call.message
        if message.role == "user":
            self.add_customer_message(
                CustomerMessage(message.text, message.content.left_out, logged.at, logged.model, logged.usage)
            )
            return
        self.add_call(with_response(replace(logged, agent=logged.agent or DEFAULT_AGENT), message))
        self.add_steps_until(lambda other: not other.scope.tools)

    def add_steps_until(self, should_stop: Callable[[ModelCall], bool]) -> None:
        while self.steps:
            step = self.steps[0]
            if isinstance(step, ToolOutcome):
                self.running.append(step)
            elif should_stop(step):
                break
            else:
                self.finish_tools(within=step.scope.tools)
                self.add_other_call(step)
            self.steps.popleft()
        self.finish_tools(within=())

    def finish_tools(self, within: tuple[ToolRun, ...]) -> None:
        """Add the results of any handoffs, and of the tools that were called inside some others, innermost first."""
        finished = [tool for tool in self.running if tool.agent or tool.scope.tools[: len(within)] == within]
        for tool in sorted(finished, key=lambda tool: -len(tool.scope.tools)):
            self.running.remove(tool)
            # A solver may take a call out of a response, as ReAct does with the one that submits its answer.
            if not self.waiting[tool.result.tool_call_id]:
                continue
            self.add_result(tool.result, tool.at)
            if not tool.scope.tools:
                self.answered_by_event[tool.result.tool_call_id] += 1
                self.handed_to = tool.agent or self.handed_to

    def add_other_call(self, call: ModelCall) -> None:
        """Add a call that is not among the messages. It faces the customer only if handoffs alone led to it."""
        scope = call.scope
        first_asker = self.askers.get(scope.tools[0].call_id) if scope.tools else None
        delegations = [tool for tool in scope.tools if not tool.agent]
        # A call that failed wrote no message, so nothing shows that it was not the main agent's.
        unnamed = DEFAULT_AGENT if call.has_failed else scope.solver
        message = replace(
            call.message,
            agent=scope.agent if scope.tools else call.role or scope.agent or unnamed,
            facing=bool(first_asker and first_asker.facing and not delegations),
            asked_by=self.askers.get(delegations[-1].call_id) if delegations else None,
        )
        self.add_call(message)

    def add_customer_message(self, message: CustomerMessage) -> None:
        self.waiting.clear()
        self.listed.append(message)

    def add_call(self, message: AgentMessage) -> None:
        self.listed.append(message)
        for tool_call in message.tool_calls:
            self.askers[tool_call.id] = message
            self.waiting[tool_call.id] += 1

    def add_result(self, result: ChatMessage, at: float = 0.0) -> None:
        self.waiting -= Counter([result.tool_call_id])
        self.listed.append(ToolResult(result.text, result.tool_call_id, result.ok, result.content.left_out, at))
