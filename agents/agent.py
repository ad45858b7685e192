"""An agent is data: a name, instructions, the policies it holds, its tools and what it remembers."""

from dataclasses import dataclass
from typing import Literal

from ..transcripts.values import Seat
from .tools import Tool

Memory = Literal["nothing", "dialogue", "own", "shared"]


@dataclass(frozen=True)
class Agent:
    """Beside the dialogue, an agent remembers its `own` tool calls or the `shared` ones of the whole team.

    `lead` is the agent that it is drawn under. It has the store's tools of the teams whose policies it holds or has
    loaded, and of those that it `serves`.
    """

    name: str
    instructions: str
    policies: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    memory: Memory = "own"
    lead: str | None = None
    serves: tuple[str, ...] = ()

    @property
    def seat(self) -> Seat:
        return Seat(self.name, self.lead, self.policies)


@dataclass(frozen=True)
class Words:
    """What an agent said: the reply to the customer, or a note for a colleague."""

    agent: str
    text: str
