"""Every decision that a model makes is one move: a tool with an enum, validated here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from ..transcripts.events import Decided
from ..transcripts.state import merge
from . import loop
from .agent import Agent, Words
from .tools import Choice, Tool, one_of, tool

if TYPE_CHECKING:
    from .turn import Turn


async def decide(
    turn: "Turn", agent: Agent, among: tuple[str, ...], notes: Sequence[Words], default: Choice, several: bool
) -> Choice:
    """The agent gets a second try, and then the default stands."""
    agent = replace(agent, tools=(ballot(among, several),))
    reminder = Words("the system", f"Do not reply in words. Call `choose`, choosing from: {', '.join(among)}.")
    for told in (notes, [*notes, reminder]):
        call = await loop.speak(turn, agent, told, (), facing=False)
        if made := [one for one in await loop.use_tools(turn, agent, call) if isinstance(one, Choice)]:
            choice = Choice(merge(*(one.names for one in made))) if several else made[0]
            loop.record(turn, call, Decided(choice.names))
            return choice
    loop.record(turn, call, Decided(default.names, by_default=True))
    return default


@lru_cache(maxsize=64)
def ballot(among: tuple[str, ...], several: bool) -> Tool:
    async def some(turn: "Turn", names: list[Annotated[str, one_of(among)]]) -> Choice:
        """Record your choice. The list may be empty."""
        return Choice(merge(names))

    async def one(turn: "Turn", name: Annotated[str, one_of(among)], reason: str = "") -> Choice:
        """Record your choice."""
        return Choice((name,), reason)

    return tool(some if several else one, "choose")
