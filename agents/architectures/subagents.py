"""A manager briefs specialists who start fresh, then answers.

Choose it for parts that can be worked on apart and at once. A specialist knows only what the manager tells it.
"""

from collections.abc import Mapping

from ...policies.store import Store
from .. import prompts
from ..agent import Agent, Words
from ..engine.turn import Turn
from ..tools import Tool, tool

MANAGER = """\
You are the manager and hold no policy yourself. Each policy has a specialist, whom you reach with its `ask_` \
tool. Ask every specialist whose policy could bear on the question, all in one message if you can. A specialist \
sees only your request and remembers nothing, so put every relevant fact in it. If an answer points to another \
team or leaves a gap, ask again. Then combine the rules yourself: the answer is yours."""


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    specialists = [
        Agent(name, prompts.specialist(name), policies=(name,), memory="nothing", lead="manager")
        for name in store.teams
    ]
    manager = Agent("manager", MANAGER, tools=tuple(map(ask_tool, specialists)))
    return [manager, *specialists]


def ask_tool(specialist: Agent) -> Tool:
    """Return the tool with which the manager puts a request to a specialist."""

    async def ask(turn: Turn, request: str) -> str:
        answer = await turn.consult(specialist, [Words("manager", request)])
        return answer.text

    description = f"Put a self-contained request to the {specialist.name} specialist."
    return tool(ask, f"ask_{specialist.name}", description, parallel=True)


async def respond(turn: Turn) -> Words:
    return await turn.answer(turn.active)
