"""How a person oversees a turn: by pausing before each model call, by reviewing replies, or by taking part."""

from collections.abc import Awaitable, Callable

from ...frozen import Frozen
from ..agent import Words


class Oversight(Frozen):
    """By default nobody is watching."""

    # Awaited before each model call, with the agent's name.
    step: Callable[[str], Awaitable[None]] | None = None
    # Returns a note to send a reply back, or None to accept it.
    review: Callable[[Words], Awaitable[str | None]] | None = None
    # Whether a person is one of the agents. Such a turn has no limits, since they can stop it themselves.
    person_is_agent: bool = False

    @property
    def is_attended(self) -> bool:
        """Whether the turn may wait for a person, and so must have no time limit."""
        return bool(self.step or self.review or self.person_is_agent)
