"""A person watching a turn, who may hold up each call and send the reply back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ..agent import Words


@dataclass(frozen=True)
class Oversight:
    """`step` is awaited before each call, with the agent's name. `review` returns a note, or None to let a reply go.

    A turn that a person takes `part` in has no limits, since they can stop it themselves.
    """

    step: Callable[[str], Awaitable[None]] | None = None
    review: Callable[[Words], Awaitable[str | None]] | None = None
    part: bool = False

    @property
    def attended(self) -> bool:
        return bool(self.step or self.review or self.part)
