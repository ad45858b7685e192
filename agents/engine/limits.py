"""How much a turn may spend, and when it is going round in circles."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from ...transcripts.state import State
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Cause, Problem, Stop
from ..models.protocol import DEFAULT_MAX_TOKENS

LIMIT_NOTICE = "Sorry, we could not finish answering that. Please try again, or ask it another way."


class TurnStoppedError(Exception):
    def __init__(self, stop: Stop, problem: Problem) -> None:
        super().__init__(problem.text)
        self.stop, self.problem = stop, problem


@dataclass(frozen=True)
class Limits:
    calls: int
    tokens: int
    seconds: float

    @classmethod
    def for_team(cls, state: State, dialogue_tokens: int, reply_tokens: int, visits: int) -> "Limits":
        """Room for each agent and each policy to have that many visits, with half of those calls at full size."""
        calls = 4 + visits * (len(state.desk.team) + len(state.policies))
        full_call = sum(state.policies.values()) + dialogue_tokens + max(reply_tokens, DEFAULT_MAX_TOKENS)
        return cls(calls, tokens=calls * full_call // 2, seconds=calls * 120)

    def check(self, turn: TurnRecord) -> None:
        """A server's failures are not the team's, and do not count. Nor does a plan that only leads to a reply."""
        calls = (call for call in turn.calls.values() if call.finish != "error")
        made = [call for call in calls if call.tool_calls or not call.plan]
        if len(made) >= self.calls:
            raise limit("calls", f"The turn reached its limit of {self.calls} model calls.")
        if sum(call.usage.total for call in made) >= self.tokens:
            raise limit("tokens", f"The turn reached its limit of {self.tokens:,} tokens.")


class Clock:
    """A turn's time limit. It stands still during model calls, which time out only when they stop advancing."""

    def __init__(self, seconds: float | None) -> None:
        self.timeout = asyncio.timeout(None)
        self.seconds_left = seconds
        self.calls = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.timeout:
            self.resume()
            try:
                yield
            finally:
                self.seconds_left = None

    def resume(self) -> None:
        if self.seconds_left is not None and not self.timeout.expired():
            self.timeout.reschedule(asyncio.get_running_loop().time() + self.seconds_left)

    @contextmanager
    def paused(self) -> Iterator[None]:
        deadline = self.timeout.when()
        if deadline is not None and self.seconds_left is not None and not self.timeout.expired():
            self.seconds_left = deadline - asyncio.get_running_loop().time()
            self.timeout.reschedule(None)
        self.calls += 1
        try:
            yield
        finally:
            self.calls -= 1
            if not self.calls:
                self.resume()


def check_ping_pong(handoffs: list[tuple[str, str]], source: str, target: str) -> None:
    """There and back is a sound route, and so is doing it twice. The third time is a loop."""
    repeats = [index for index, handoff in enumerate(handoffs) if handoff == (source, target)]
    if len(repeats) >= 2:
        cycle = " → ".join([source, *(to for _, to in handoffs[repeats[-1] :])])
        raise limit("ping_pong", f"The agents kept passing the question round: {cycle}.")


def limit(cause: Cause, text: str) -> TurnStoppedError:
    return TurnStoppedError("limit", Problem(cause, text))
