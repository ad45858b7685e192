"""You, at the front desk, with every policy and tool to hand and specialists to transfer to.

This is the architecture for training. A person plays the support agent by standing in for the model, so the same loop
runs and the same events are scored.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping

from ...frozen import replace
from ...policies.customers import ORDER_LINE
from ...policies.store import Store
from ...transcripts.events import ToolReturned
from ...transcripts.requests import Request, ToolCall
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.values import Usage
from ..agent import Agent, Words
from ..architectures import handoffs, skills
from ..engine.records import ticket_of
from ..engine.store_tools import tools_by_team
from ..engine.turn import Turn
from ..models.protocol import Delta, Done, Model
from ..tools import Tool

# The name of the agent that the person plays, and the placeholder for its instructions.
YOU = "you"
INSTRUCTIONS = "A person has this seat."


def team(store: Store, options: Mapping[str, str]) -> list[Agent]:
    """Return the team of the handoffs architecture, with the person at its front desk and able to load any policy."""
    desk, *specialists = handoffs.team(store, {"wording": "plain", "carry": "none"}, desk=YOU)
    [skills_agent] = skills.team(store, {})
    tools = desk.tools + skills_agent.tools
    you = replace(desk, instructions=INSTRUCTIONS, tools=tools, serves=store.teams, model=Person.name)
    return [you, *specialists]


async def respond(turn: Turn) -> Words:
    """Let the active agent answer: the person, or the specialist that they have transferred to."""
    return await turn.answer(turn.active)


class Person(Model):
    """A model whose replies come from a person. Each call waits for their next move: a message or a tool call."""

    name = origin = "a person"

    def __init__(self) -> None:
        self.moves: asyncio.Queue[str | ToolCall] = asyncio.Queue()

    def say(self, text: str) -> None:
        """Queue a reply to the customer."""
        self.moves.put_nowait(text)

    def call_tool(self, tool: str, /, **arguments: object) -> None:
        """Queue a tool call."""
        self.moves.put_nowait(ToolCall("", tool, json.dumps(arguments)))

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Done]:
        move = await self.moves.get()
        if isinstance(move, str):
            yield Delta(move)
            yield Done((), usage=Usage())
        else:
            yield Done((move,), usage=Usage())


def tools_to_hand(store: Store, state: State) -> list[Tool]:
    """Return the store's own tools that the person can call, in the store's order."""
    offered = {tool.name: tool for tools in tools_by_team(store, state).values() for tool in tools}
    return [offered[tool.name] for tool in store.tools if tool.name in offered]


def calls_by_person(store: Store, session: Session) -> list[tuple[ToolCall, ToolReturned]]:
    """Return each call that the person has made of the store's own tools, with its result."""
    turns = session.history.turns.values()
    calls = (call for turn in turns for call in turn.calls.values() if call.agent == YOU)
    return [
        (tool_call, result) for call in calls for tool_call, result in call.tools_run if store.find_tool(tool_call.name)
    ]


def order_details(store: Store, session: Session) -> list[str]:
    """Return what the store's look-up and tracking tools say of the open order now, as lines for a person to read."""
    state = session.state
    lookup, tracking = store.find_tool("lookup_order"), store.find_tool("track_order")
    if not (state.account and state.order and lookup and tracking):
        return []
    arguments = (session.records(store.records_json).current, ticket_of(state), state.account.customer, state.order)
    order = ORDER_LINE.match(str(lookup.function(*arguments)))
    assert order is not None
    _, *history = str(tracking.function(*arguments)).splitlines()
    return [line for line in (order["details"], f"State: {order['state']}", order["refund"], *history) if line]


def last_action_result(store: Store, state: State) -> str:
    """Return the result of the person's last action in this turn. Reading an order or a policy is not an action."""
    readings = {"load_skill", *(tool.name for tool in store.tools if tool.read_only)}
    calls = [call for call in state.turn.calls.values() if call.agent == YOU] if state.turn else []
    results = [result.content for call in calls for tool, result in call.tools_run if tool.name not in readings]
    return results[-1] if results else ""
