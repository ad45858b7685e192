"""An agent is data: a name, instructions, the policies it holds, its tools and what it remembers."""

from dataclasses import dataclass
from typing import Literal

from ..frozen import Frozen
from ..transcripts.values import TeamMember
from .tools import Tool

# What an agent's requests hold besides its notes:
#   nothing    only the customer's last message, and that only if it has no notes
#   dialogue   the customer's messages and the replies
#   own        the dialogue and its own tool calls
#   shared     the dialogue, its own tool calls, and its colleagues' tool calls described in notes
#   merged     the dialogue and the whole team's tool calls, all as if they were its own
Memory = Literal["nothing", "dialogue", "own", "shared", "merged"]


@dataclass(frozen=True)
class Agent:
    """One member of a team."""

    name: str
    # An agent with no instructions is a step in code, and calls no model.
    instructions: str = ""
    # The policies that are whole in its system prompt. It also gets the store's tools that they name.
    policies: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    memory: Memory = "own"
    # The agent that it is drawn under in the panel.
    lead: str | None = None
    # Teams whose store tools it gets without holding their policies.
    serves: tuple[str, ...] = ()
    # Its entry in the panel's task list.
    task: str = ""
    # A model other than the session's, named as for --model.
    model: str | None = None
    # Words that are removed from its reply, such as the one that closes a group chat.
    unsaid: tuple[str, ...] = ()
    # Teams whose store tools it is offered from the start, but which work only once it has loaded the policy.
    loads: tuple[str, ...] = ()
    # Whether it gets only those of the store's tools that are read-only.
    read_only: bool = False
    # Whether it can call in a person without holding a policy that allows it.
    escalates: bool = False
    # The last two keep its requests alike, so that a server can cache them: whether it writes both to colleagues and
    # to the customer, and every name that it is ever asked to choose among.
    two_audiences: bool = False
    choices: tuple[str, ...] = ()
    # Whether its system prompt lists the store's policies and each team's tools. Those lists grow with the store.
    sees_directory: bool = True

    def as_team_member(self) -> TeamMember:
        """Return what the log keeps of the agent, which is enough to draw it."""
        return TeamMember(self.name, self.lead, self.policies, self.task, coded=not self.instructions)


class Words(Frozen):
    """What an agent wrote: a reply to the customer, or a note for a colleague. `call` is its model call."""

    agent: str
    text: str
    call: int | None = None
