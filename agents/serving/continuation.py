"""Answer a client that sends its whole history each time, in the session that produced that history."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

from pydantic_core import to_json

from ...frozen import Frozen, replace
from ...policies.store import Store
from ...transcripts.privacy.keys import mask_keys
from ...transcripts.storage.served import Point
from ...transcripts.storage.session import Session
from ..engine.architecture import Architecture
from ..engine.conversation import Conversation
from ..engine.system_prompt import paragraphs
from ..engine.variant import Variant
from .dialogue import Dialogue
from .service import Service

# How a turn ends when its client gets no reply.
UNFINISHED = ("error", "cancelled", "interrupted")


class Continuation(Frozen):
    """One request's dialogue, to be answered by an architecture."""

    service: Service
    architecture: Architecture
    dialogue: Dialogue

    async def answer(self) -> Conversation:
        """Answer the dialogue's last message, and remember the session by the history that the client will have.

        Nothing is awaited between finding a session and taking its lock, so two requests never go on in the same one.
        """
        dialogue = self.dialogue
        workspace = self.service.workspace
        variant = workspace.variant(self.architecture)
        conversation = self.open_conversation(variant)
        turn = await conversation.send(dialogue.message)
        digest = self.digest([*dialogue.exchanges, (dialogue.message, turn.reply)], variant)
        workspace.log.served.add(digest, Point(conversation.session.id, conversation.session.state.seq, turn.number))
        return conversation

    def open_conversation(self, variant: Variant) -> Conversation:
        """Go on in the session that produced the history, or else record the history as it is in a new one."""
        workspace = self.service.workspace
        session = self.find_session(variant)
        settings = self.service.settings(is_new=session is None)
        if self.dialogue.instructions:
            instructions = mask_keys(self.dialogue.instructions, (*workspace.keys, *settings.secrets))
            variant = replace(variant, store=with_instructions(variant.store, instructions))
        conversation = workspace.open(session or Session.new(workspace.log), variant, settings)
        if session is None and self.dialogue.exchanges:
            conversation.record_dialogue(self.dialogue.exchanges)
        return conversation

    def find_session(self, variant: Variant) -> Session | None:
        """Return the session that produced the history or, if that has moved on, a fork of it as it was then."""
        log = self.service.workspace.log
        point = log.served.find(self.digest(self.dialogue.exchanges, variant), str(self.architecture))
        if point is None:
            return None
        session = Session.resume(log, point.session)
        later_turns = (turn for number, turn in session.history.turns.items() if number > point.turn)
        # A retry goes on from the failed turn, so that the tools that have run in it are not run again.
        is_unmoved = all(turn.stop in UNFINISHED and turn.message == self.dialogue.message for turn in later_turns)
        return session if is_unmoved else session.fork(point.seq)

    def digest(self, exchanges: Iterable[tuple[str, str]], variant: Variant) -> bytes:
        """Return a hash of a history, however it is spaced, and of the model, store and customer that it is with."""
        texts = [" ".join(text.split()) for exchange in exchanges for text in exchange]
        setup = [variant.endpoint, variant.store.name, str(variant.store.folder), self.service.customer]
        return hashlib.blake2b(to_json([setup, texts]), digest_size=16).digest()


@lru_cache(maxsize=16)
def with_instructions(store: Store, instructions: str) -> Store:
    """Return a store with more instructions after its own. It is cached, since a store is indexed when first used."""
    return replace(store, instructions=paragraphs(store.instructions, instructions))
