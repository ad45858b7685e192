"""Send one conversation's messages again, in a new session or from where an earlier try stopped."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from ...frozen import replace
from ...transcripts.state import State
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ..architectures import BOT, recorded_architecture
from ..bench.grading import is_server_failure
from ..engine.architecture import Architecture, ArchitectureError
from ..engine.conversation import MessageError, validate_message
from ..engine.expected import case_for_store, case_of
from ..engine.settings import ChatSettings
from ..reading.grader import grade_turns
from ..workspace import Workspace
from .plan import Rerun


class Sender:
    """Runs a rerun in its `conversation`. The turns that an `earlier` try finished are kept, and not run again."""

    def __init__(self, workspace: Workspace, rerun: Rerun, earlier: Session | None = None) -> None:
        original = rerun.original
        self.originals = original.turns()
        if not self.originals:
            raise MessageError(f"Session {original.id} has no message to send again.")
        messages = [workspace.mask_secrets(validate_message(state.latest.message)) for state in self.originals]
        self.architectures = list(architectures_by_turn(rerun, self.originals))
        self.kept = finished_turns(earlier, messages) if earlier else []

        title = f"Rerun of {original.entry.title.removeprefix('Rerun of ')}"
        if earlier and self.kept:
            session = earlier if len(self.kept) == len(messages) else rewound(earlier, len(self.kept))
        else:
            session = Session.new(workspace.log, title=workspace.mask_secrets(title))
        account = self.originals[-1].account
        settings = ChatSettings(customer=account.customer if account else None, is_rerun=True)
        variant = replace(rerun.variant, architecture=self.architectures[max(len(self.kept) - 1, 0)])
        self.conversation = workspace.open(session, variant, settings)
        if not session.saved:
            with session.writing():
                self.conversation.record_setup(original.rerun_event(messages[0]))

    async def turns(self) -> AsyncIterator[tuple[State, State]]:
        """Yield the states after each original turn and after its rerun. Stop at a server's failure."""
        conversation = self.conversation
        await self.grade_last_kept_turn()
        for pair in zip(self.originals, self.kept, strict=False):
            yield pair
        for state, architecture in list(zip(self.originals, self.architectures, strict=True))[len(self.kept) :]:
            if architecture != conversation.architecture:
                conversation.switch(architecture)
            case = case_of(state.latest, conversation.store)
            turn = await conversation.send(state.latest.message, case and case_for_store(case, conversation.store))
            await grade_turns(conversation)
            yield state, conversation.state
            if not is_finished(turn):
                return

    async def grade_last_kept_turn(self) -> None:
        """Finish the reader's work, in case the earlier try stopped between a reply and its reading."""
        if self.kept and self.kept[-1].latest.stop == "answered":
            session = self.conversation.session
            number = len(self.kept)
            self.conversation.unread_turns.append(number)
            await grade_turns(self.conversation)
            [self.kept[-1]] = session.log.turns(session.id, number, number)


def architectures_by_turn(rerun: Rerun, originals: list[State]) -> Iterator[Architecture]:
    """Yield the architecture for each turn. If the one that a turn had is not here, the previous turn's goes on."""
    architecture = rerun.variant.architecture
    previous_label = None
    for state in originals:
        label = state.latest.architecture
        if rerun.follows_original and label not in (previous_label, BOT.name):
            with suppress(ArchitectureError):
                architecture = recorded_architecture(label, rerun.original.entry.architecture_specs)
        previous_label = label
        yield architecture


def is_finished(turn: TurnRecord) -> bool:
    """Return whether the agents ended a turn, well or badly, so that there is no reason to run it again."""
    return turn.stop not in (None, "cancelled", "interrupted") and not is_server_failure(turn)


def finished_turns(session: Session, messages: list[str]) -> list[State]:
    """Return the state after each of a session's first turns, for as long as they finished and had these messages."""
    finished = []
    for state, message in zip(session.log.turns(session.id), messages, strict=False):
        if state.latest.message != message or not is_finished(state.latest):
            break
        finished.append(state)
    return finished


def rewound(session: Session, turns: int) -> Session:
    """Return a session as it stood after some turns. If it went further, that is a fork with none of what followed."""
    if session.state.turns == turns:
        return session
    fork = session.fork(session.history.turns[turns + 1].began.seq - 1)
    session.log.sessions.rename(fork.id, session.entry.title)
    return fork
