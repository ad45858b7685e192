"""The turn that an imported conversation is in the middle of, as it is converted."""

from dataclasses import dataclass, field

from ....frozen import Frozen
from ...values import Problem, Stop
from .conversation import AgentMessage, ToolResult

LIMITS = ("calls", "tokens", "time", "ping_pong")


class WaitingToolCall(Frozen):
    """A tool call of `message` that has no result yet. `file_id` is its id in the file, and `id` is Kestrel's."""

    file_id: str
    id: str
    tool: str
    message: AgentMessage


@dataclass
class OpenTurn:
    """What a turn has had so far. `calls` has the id of the call that each agent's message became."""

    calls: dict[AgentMessage, int] = field(default_factory=dict)
    waiting: list[WaitingToolCall] = field(default_factory=list)
    latest_facing: AgentMessage | None = None

    @property
    def replies(self) -> list[AgentMessage]:
        """The messages that make up the reply: those for the customer that have text and no tool calls."""
        return [message for message in self.calls if message.facing and message.text.strip() and not message.tool_calls]

    def take_waiting(self, result: ToolResult) -> WaitingToolCall | None:
        """Remove and return the tool call that a result answers, or None if none fits.

        Real logs reuse ids and leave them out, so it is the latest call's first one whose id and tool fit best.
        """
        file_id = result.tool_call_id
        fitting = [call for call in self.waiting if not file_id or call.file_id in ("", file_id)]
        fitting = [call for call in fitting if call.tool == result.tool] or fitting
        if not fitting:
            return None
        answered = next(call for call in fitting if call.message is fitting[-1].message)
        self.waiting.remove(answered)
        return answered

    def stop(self, problem: Problem | None) -> Stop | None:
        """Return why the turn ended, or None if it simply has no reply."""
        if problem:
            return "limit" if problem.cause in LIMITS else "error"
        finish = self.latest_facing.finish if self.latest_facing else "complete"
        if finish in ("cut_off", "error"):
            return finish
        if self.replies:
            return "answered"
        return "interrupted" if self.waiting else None
