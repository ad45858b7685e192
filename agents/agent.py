"""An agent is data: a name, instructions, the policies it holds, its tools and what it remembers."""

from dataclasses import dataclass
from typing import Literal

from ..transcripts.values import Seat
from .tools import Tool

Memory = Literal["nothing", "dialogue", "own", "shared"]


@dataclass(frozen=True)
class Agent:
    """Beside the dialogue, an agent remembers its `own` tool calls or the `shared` ones of the whole team.

    It has the store's tools of the teams whose policies it holds or has loaded, and of those that it `serves`.
    `model` names one other than the session's. `lead` and `task` are for drawing it: whom it is under, and its entry
    in a task list. An agent with no instructions is a step in code. Words that are `unsaid` are taken out of its reply.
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

    @property
    def seat(self) -> Seat:
        return Seat(self.name, self.lead, self.policies, self.task, coded=not self.instructions)


@dataclass(frozen=True)
class Words:
    """What an agent said, and in which call: the reply to the customer, or a note for a colleague."""

    agent: str
    text: str
    call: int | None = None
