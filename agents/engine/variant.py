"""A variant is one combination of the things that can be compared."""

from dataclasses import dataclass

from ...policies.store import Store
from ..models.protocol import Model
from .architecture import Architecture


@dataclass(frozen=True)
class Variant:
    """An architecture, a model, a store and a prompt. A chat, a lane, a rerun and a benchmark attempt each run one.

    `prompt` takes the place of the store's own instructions. `endpoint` says how to reach the model again, and is saved
    with the session.
    """

    architecture: Architecture
    model: Model
    store: Store
    prompt: str | None = None
    endpoint: str | None = None

    @property
    def instructions(self) -> str:
        """The company's instructions, for every agent's system prompt."""
        return self.store.instructions if self.prompt is None else self.prompt
