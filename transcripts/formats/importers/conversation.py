"""A conversation as any tool might have logged it, which is what every importer yields.

Times are Unix seconds, or 0 if the file has none. `left_out` names what the file has and the importer could not keep,
each as a phrase such as "a part of type 'image_url'".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....frozen import Frozen
from ...events import Event
from ...origin import IMPORTED_ARCHITECTURE
from ...requests import Json, Message, ToolCall, ToolSpec
from ...values import Finish, Problem, Stop, Usage
from ..errors import FormatError, Place
from ..transcript import Transcript


class SystemMessage(Frozen):
    """Instructions, which are added to the system prompt of the calls that follow."""

    text: str
    left_out: tuple[str, ...] = ()
    at: float = 0.0


class CustomerMessage(Frozen):
    """A message from the customer. If a `model` played them, `usage` is what that spent."""

    text: str
    left_out: tuple[str, ...] = ()
    at: float = 0.0
    model: str = ""
    usage: Usage | None = None


@dataclass(frozen=True, eq=False)
class AgentMessage:
    """The response of one model call, which ran from `began_at` to `at` and began to arrive at `first_token_at`.

    - `tool_calls`: each has the file's own id, or "" if it has none.
    - `agent`, `model`: their names, if the file gives them.
    - `usage`: the file's token counts. Without them, Kestrel estimates.
    - `facing`: whether the text is for the customer, and not for another agent.
    - `asked_by`: for a subagent, the earlier message of this turn whose tool call started it.
    - `task`: the part of the turn's work that it belongs to.
    - `system`, `tools`, `request`: what this very call was sent, if the file records that. Otherwise it is taken to
      have been sent the conversation's own system prompt, its tools and, if it is `facing`, the dialogue so far.
    """

    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    thinking: str = ""
    left_out: tuple[str, ...] = ()
    at: float = 0.0
    began_at: float = 0.0
    first_token_at: float = 0.0
    agent: str = ""
    model: str = ""
    usage: Usage | None = None
    finish: Finish = "complete"
    facing: bool = True
    asked_by: "AgentMessage | None" = None
    task: str = ""
    system: str | None = None
    tools: tuple[ToolSpec, ...] | None = None
    request: tuple[Message, ...] | None = None


class ToolResult(Frozen):
    """The result of the tool call with the file's id `tool_call_id`.

    Without an id, it answers the first waiting call of the named `tool`, or else the first of all.
    """

    text: str
    tool_call_id: str = ""
    ok: bool = True
    left_out: tuple[str, ...] = ()
    at: float = 0.0
    place: Place | None = None
    tool: str = ""


class TurnEnd(Frozen):
    """The end of a turn, where the file says how it ended. `agent` is the one that wrote the `reply`, if any did."""

    stop: Stop
    reply: str = ""
    agent: str | None = None
    problem: Problem | None = None
    at: float = 0.0
    left_out: tuple[str, ...] = ()


class KestrelEvent(Frozen):
    """An event that Kestrel exported in another tool's format, such as a handoff. `parent` is the call it came from.

    A conversation that has such an event for its team has them for its handoffs too, so none is inferred.
    """

    event: Event
    parent: AgentMessage | None = None
    at: float = 0.0
    left_out: tuple[str, ...] = ()


LoggedMessage = SystemMessage | CustomerMessage | AgentMessage | ToolResult | TurnEnd | KestrelEvent


class Conversation(Frozen):
    """One logged conversation, which was found at `place`.

    - `source`: the name of the file's format, as `kestrel sessions --source` takes it.
    - `model`, `tools`: those of the calls that do not name their own.
    - `architecture`, `title`: these default to "imported" and to the customer's first message.
    - `task`, `reward`: the benchmark task that it was an attempt at, and its score.
    - `problem`: the error or the limit that ended it, if any.
    - `metadata`: whatever else the file says about it.
    """

    source: str
    messages: Sequence[LoggedMessage]
    place: Place
    model: str = ""
    tools: tuple[ToolSpec, ...] = ()
    architecture: str = IMPORTED_ARCHITECTURE
    title: str = ""
    task: str | None = None
    reward: float | None = None
    problem: Problem | None = None
    metadata: Json = field(default_factory=dict)
    left_out: tuple[str, ...] = ()


# What an importer yields. Kestrel's own format needs no converting, and an error stands for a bad conversation.
Found = Conversation | Transcript | FormatError
