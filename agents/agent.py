"""An agent is data: a name, instructions, the policies it holds, its tools and what it remembers."""

from dataclasses import dataclass
from typing import Literal

from ..transcripts.values import TeamMember
from .tools import Tool

Memory = Literal["nothing", "dialogue", "own", "shared", "merged"]


@dataclass(frozen=True)
class Agent:
    """Beside the dialogue, an agent remembers its `own` tool calls or the `shared` ones of the whole team.

    With `merged` memory the team has one history, in which a colleague's calls look like the agent's own.

    It has the store's tools of the teams whose policies it holds, and of those that it `serves`. The tools of the
    policies that it `loads` are offered from the start, and work once the policy is loaded. A `read_only` agent gets
    only the tools that change nothing, and one that `escalates` can call in a person without holding any policy.

    `model` names one other than the session's. `lead` and `task` are for drawing it: whom it is under, and its entry
    in a task list. An agent with no instructions is a step in code. Words that are `unsaid` are taken out of its reply.

    Two fields keep an agent's requests alike, so that a server can cache them. An agent with `two_audiences` speaks
    both to colleagues and to the customer, and `choices` are all the names that it is ever asked to choose among.
    """

    name: str
    instructions: str = ""
    policies: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    memory: Memory = "own"
    lead: str | None = None
    serves: tuple[str, ...] = ()
    task: str = ""
    model: str | None = None
    unsaid: tuple[str, ...] = ()
    loads: tuple[str, ...] = ()
    read_only: bool = False
    escalates: bool = False
    two_audiences: bool = False
    choices: tuple[str, ...] = ()

    @property
    def seat(self) -> TeamMember:
        return TeamMember(self.name, self.lead, self.policies, self.task, coded=not self.instructions)


@dataclass(frozen=True)
class Words:
    """What an agent said, and in which call: the reply to the customer, or a note for a colleague."""

    agent: str
    text: str
    call: int | None = None
