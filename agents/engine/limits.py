"""Limit a turn's model calls, tokens and time, and stop agents that hand off to each other in a loop."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from ...frozen import Frozen
from ...transcripts.state import State
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Cause, Problem, Stop
from ..models.protocol import DEFAULT_MAX_TOKENS

# The customer's reply when a turn reaches a limit.
LIMIT_NOTICE = "Sorry, we could not finish answering that. Please try again, or ask it another way."
SPARE_CALLS = 4
SECONDS_PER_CALL = 120
# An architecture does not fit a store if a turn that goes well can need more calls than this.
MAX_NEEDED_CALLS = 600
MAX_CALLS = 2000
# A team that only searches reads no more of a large store than of a small one, so every store counts as this size.
SEARCHED_POLICIES = 10
SEARCHED_TOKENS = 50_000


class TurnStoppedError(Exception):
    """Ends a turn short of an answer, with the reason to record."""

    def __init__(self, stop: Stop, problem: Problem) -> None:
        super().__init__(problem.text)
        self.stop = stop
        self.problem = problem


class Limits(Frozen):
    """The most that one turn may spend."""

    calls: int
    tokens: int
    seconds: float

    @classmethod
    def for_team(
        cls, state: State, dialogue_tokens: int, reply_tokens: int, visits: int, only_searches: bool
    ) -> "Limits":
        """Return limits that allow `visits` calls for each agent and each policy, half of them at the largest size."""
        policy_count = len(state.policies)
        policy_tokens = sum(state.policies.values())
        if only_searches:
            policy_count = SEARCHED_POLICIES
            policy_tokens = SEARCHED_TOKENS
        calls = min(SPARE_CALLS + visits * (len(state.desk.team) + policy_count), MAX_CALLS)
        largest_call_tokens = policy_tokens + dialogue_tokens + max(reply_tokens, DEFAULT_MAX_TOKENS)
        return cls(calls, tokens=calls * largest_call_tokens // 2, seconds=calls * SECONDS_PER_CALL)

    def check(self, turn: TurnRecord) -> None:
        """Stop the turn if it has used up its calls or its tokens."""
        counted_calls = [call for call in turn.calls.values() if call.counts_towards_limits]
        if len(counted_calls) >= self.calls:
            raise limit_error("calls", f"The turn reached its limit of {self.calls} model calls.")
        if sum(call.total_tokens for call in counted_calls) >= self.tokens:
            raise limit_error("tokens", f"The turn reached its limit of {self.tokens:,} tokens.")


class Clock:
    """A turn's time limit. It is paused during model calls, which time out only when they stop making progress."""

    def __init__(self, seconds: float | None) -> None:
        self.timeout = asyncio.timeout(None)
        self.seconds_left = seconds
        self.calls_in_progress = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run a block, and raise TimeoutError if the time runs out."""
        async with self.timeout:
            self.resume()
            try:
                yield
            finally:
                self.seconds_left = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock for a model call. It starts again when no call is in progress."""
        deadline = self.timeout.when()
        if deadline is not None and self.seconds_left is not None and not self.timeout.expired():
            self.seconds_left = deadline - asyncio.get_running_loop().time()
            self.timeout.reschedule(None)
        self.calls_in_progress += 1
        try:
            yield
        finally:
            self.calls_in_progress -= 1
            if not self.calls_in_progress:
                self.resume()

    def resume(self) -> None:
        """Set the deadline from the time that is left."""
        if self.seconds_left is not None and not self.timeout.expired():
            self.timeout.reschedule(asyncio.get_running_loop().time() + self.seconds_left)


def check_ping_pong(handoffs: list[tuple[str, str]], source: str, target: str) -> None:
    """Stop the turn if `source` has already handed off to `target` twice.

    There and back is a sound route, and so is doing it twice. The third time is a loop.
    """
    repeat_indexes = [index for index, handoff in enumerate(handoffs) if handoff == (source, target)]
    if len(repeat_indexes) >= 2:
        last_lap = handoffs[repeat_indexes[-1] :]
        cycle = " → ".join([source, *(receiver for _, receiver in last_lap)])
        raise limit_error("ping_pong", f"The agents kept passing the question round: {cycle}.")


def limit_error(cause: Cause, text: str) -> TurnStoppedError:
    """Return the error that stops a turn at a limit."""
    return TurnStoppedError("limit", Problem(cause, text))
