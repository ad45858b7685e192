"""Send a session's customer messages again, through another architecture or model."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest

from ..transcripts.state import State
from .architectures import Architecture, ArchitectureError
from .engine.conversation import Conversation
from .engine.expected import case_of


async def rerun(
    original: Sequence[State], chat: Conversation, architecture: Architecture | None, specs: Mapping[str, str]
) -> AsyncIterator[tuple[State, State]]:
    """Yield each turn beside its rerun. With no architecture given, each turn has the one that it first had."""
    if account := next((state.account for state in original if state.account), None):
        chat.sign_in(account.customer)
    for before, following in zip_longest(original, original[1:]):
        turn = before.latest
        if not turn.message or (following and following.latest.retries(turn)):
            continue
        with suppress(ArchitectureError):
            chat.switch(architecture or Architecture.recorded(turn.architecture, specs))
        again = await chat.send(turn.message, case_of(turn))
        yield before, chat.state
        if again.stop == "error":
            return
