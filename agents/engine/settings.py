"""What a conversation is built from, besides its session and its variant."""

from collections.abc import Mapping
from dataclasses import field
from typing import Protocol

from ...frozen import Frozen
from ...policies.store import Store
from ...transcripts.storage.session import Session
from ..models.protocol import Model
from .architecture import Architecture
from .job import Job
from .oversight import Oversight
from .variant import Variant


class ChatSettings(Frozen):
    """How a conversation is run. The defaults suit a guest who is chatting."""

    # The id of the customer to sign in as. A session that has begun keeps its own.
    customer: str | None = None
    # Whether the customer's messages come from a simulator.
    simulated: bool = False
    # Whether the messages repeat those of another session, whose real effects must not be repeated with them.
    is_rerun: bool = False
    job: Job = field(default_factory=Job)
    oversight: Oversight = field(default_factory=Oversight)
    # The longest reply of one model call, in place of the model's own setting.
    max_tokens: int | None = None
    # A cap on a turn's whole time. The limit that is sized to the team leaves model calls out, and this does not.
    turn_seconds: float | None = None
    # Text to mask wherever it appears, besides the keys that the resolver knows.
    secrets: tuple[str, ...] = ()
    # Models that agents can name and that no server has, such as a person in the agent's seat.
    extra_models: Mapping[str, Model] = field(default_factory=dict)


class Resolver(Protocol):
    """Finds the things that a conversation knows only by name."""

    def mask_secrets(self, text: str) -> str:
        """Mask every API key that is known, in case one was pasted by mistake."""

    def find_model(self, name: str | None, variant: Variant) -> Model:
        """Return the model that an agent of a variant names."""

    def find_reader(self, variant: Variant) -> Model | None:
        """Return the model that reads a variant's replies, or None if there is none."""

    def find_architecture(self, session: Session) -> Architecture:
        """Return the architecture that a session last recorded."""

    async def with_server_tools(self, store: Store, is_chat: bool) -> Store:
        """Return a store with its MCP servers' tools added. Raise FileError if a server cannot be used."""
