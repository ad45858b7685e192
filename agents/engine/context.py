"""What the agent loop and tools can read about the turn that is running."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping
from typing import Any, Self, TypeVar

from ...frozen import Frozen, replace
from ...policies.store import Store
from ...transcripts.state import Desk, State, unique
from ...transcripts.turns import Call, TurnRecord
from ..agent import Agent
from .calls import Caller

T = TypeVar("T")


class TurnContext(Frozen):
    """A running turn, seen from one place in it. `Turn` adds the moves that an architecture makes.

    `parent_calls` are the model calls, outermost first, whose tools or handoffs led here. `task` labels the calls that
    are made from here.
    """

    caller: Caller
    team: Mapping[str, Agent]
    options: Mapping[str, str]
    parent_calls: tuple[int, ...] = ()
    task: str = ""

    @property
    def store(self) -> Store:
        return self.caller.store

    @property
    def state(self) -> State:
        return self.caller.recorder.session.state

    @property
    def desk(self) -> Desk:
        """The architecture's working state, such as the active agent and the loaded skills."""
        return self.state.desk

    @property
    def record(self) -> TurnRecord:
        """What has happened in this turn so far."""
        return self.state.latest

    @property
    def messages(self) -> list[str]:
        """The customer's messages, ending with the one being answered."""
        return [turn.message for turn in self.caller.recorder.session.turns_in_context]

    @property
    def active(self) -> Agent:
        """The agent that has the conversation, with any policies that a handoff carried to it."""
        agent = self.team[self.desk.active_agent]
        carried = (name for name in self.desk.carried if name in self.store.teams)
        return replace(agent, policies=unique(carried, agent.policies))

    def at(self, task: str) -> Self:
        """Return the same turn, with its calls labelled as part of a task."""
        return replace(self, task=task)

    def inside(self, call: Call) -> Self:
        """Return the same turn, with its calls recorded as children of a model call."""
        return replace(self, parent_calls=(*self.parent_calls, call.id))

    async def together(self, moves: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        """Run several moves at once, and return their results in order.

        A failure is raised only when the others have ended, so that their results and their cost are recorded.
        """
        moves = list(moves)
        if len(moves) == 1:
            return [await moves[0]]  # It needs no task of its own.
        tasks = [asyncio.create_task(move) for move in moves]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]
