"""One message through several architectures at once, each on its own fork of the conversation."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..policies.cases import Case
from ..transcripts.events import LaneEnded
from ..transcripts.storage.catalogue import as_title
from ..transcripts.storage.session import Session
from ..transcripts.values import Usage
from .architectures import DEFAULT, Architecture, distinct
from .engine.conversation import Conversation, MessageError, validate_message
from .engine.expected import case_of
from .workspace import Workspace


@dataclass(eq=False)
class Lane:
    architecture: Architecture
    conversation: Conversation
    inherited: int

    @property
    def begun(self) -> bool:
        return self.conversation.session.state.turns > self.inherited

    @property
    def spent(self) -> Usage:
        turns = self.conversation.session.memory.turns.values()
        return sum((turn.usage for turn in turns if turn.number > self.inherited), Usage())


class Comparison:
    """`question` is the next message, a case, or None for the last message again."""

    def __init__(self, workspace: Workspace, origin: Conversation, question: str | Case | None) -> None:
        self.workspace, self.origin = workspace, origin
        self.lanes: list[Lane] = []
        self.point: int | None = None
        if question is None:
            if not (last := origin.state.turn):
                raise MessageError("There is nothing to compare yet. Type a message first.")
            # From before the turn, so that no lane can copy its reply.
            self.point, question = last.began.seq - 1, case_of(last) or last.message
        self.question = question
        self.message = origin.redact(validate_message(question if isinstance(question, str) else question.messages[-1]))

    @classmethod
    def reopened(cls, workspace: Workspace, origin: Conversation) -> "Comparison":
        """The session's latest comparison, as it ended."""
        log = workspace.log
        entries = log.sessions.lanes(origin.session.id)
        forks = [Session.resume(log, one.id) for one in entries if one.fork_point == entries[-1].fork_point]
        inherited = log.events(forks[0].id, entries[-1].fork_point - 1)[0].turn if forks else 0
        if not (begun := [fork for fork in forks if fork.state.turns > inherited]):
            raise MessageError("There is nothing to compare yet. Type a message first.")
        *opening, last = (state.latest for state in log.turns(begun[-1].id, inherited + 1))
        case, messages = case_of(last), (*(turn.message for turn in opening), last.message)
        comparison = cls(workspace, origin, replace(case, messages=messages) if case else last.message)
        comparison.point = entries[-1].fork_point
        for name, fork in {fork.state.latest.architecture: fork for fork in begun}.items():
            chat = workspace.converse(fork, Architecture(DEFAULT))
            comparison.lanes.append(Lane(Architecture(name), chat, inherited))
        return comparison

    async def run(self, architectures: Sequence[Architecture]) -> None:
        session = self.origin.session
        for architecture in distinct(architectures):
            self.origin.cast(architecture)
        with session.writing():
            if not session.saved:
                session.entry = replace(session.entry, title=as_title(self.message))
                self.origin.recorder.commit(*self.origin.setup())
            self.lanes = [self.lane(architecture) for architecture in distinct(architectures)]
            ends = await asyncio.gather(*map(self.drive, self.lanes), return_exceptions=True)
        for end in ends:
            if end is not None:
                raise end

    def lane(self, architecture: Architecture) -> Lane:
        fork = self.origin.session.fork(self.point or self.origin.session.state.seq, "lane")
        return Lane(architecture, self.workspace.converse(fork, architecture), fork.state.turns)

    async def drive(self, lane: Lane) -> None:
        chat = lane.conversation
        try:
            await chat.ask(self.question)
        finally:
            self.origin.recorder.commit(LaneEnded(chat.session.id, str(lane.architecture), lane.spent))

    def grade(self, case: Case) -> None:
        opening = () if isinstance(self.question, str) else self.question.messages[:-1]
        self.question = replace(case, messages=(*opening, self.message))
        for lane in self.lanes:
            lane.conversation.grade(self.question)
