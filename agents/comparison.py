"""Send one message through several architectures at once, each in its own fork of the conversation."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..policies.cases import Case
from ..transcripts.events import LaneEnded
from ..transcripts.storage.catalogue import as_title
from ..transcripts.storage.session import Session
from ..transcripts.values import Usage
from .architectures import distinct
from .engine.architecture import Architecture
from .engine.conversation import Conversation, MessageError, validate_message
from .engine.expected import case_of
from .reading.grader import FactsByDialogue, grade_turns
from .workspace import Workspace

NOTHING_TO_COMPARE = "There is nothing to compare yet. Type a message first."


@dataclass(eq=False)
class Lane:
    """One side of a comparison: an architecture's label, and the fork that it answers in."""

    architecture: str
    conversation: Conversation
    inherited_turns: int

    @property
    def begun(self) -> bool:
        """Whether the question has been sent in this lane."""
        return self.conversation.session.state.turns > self.inherited_turns

    @property
    def spent(self) -> Usage:
        """The usage of the lane's own turns."""
        turns = self.conversation.session.history.turns.values()
        return sum((turn.usage for turn in turns if turn.number > self.inherited_turns), Usage())


class Comparison:
    """A question asked in lanes that fork from `origin`. With no question, the origin's last message is asked again."""

    def __init__(self, workspace: Workspace, origin: Conversation, question: str | Case | None) -> None:
        self.workspace = workspace
        self.origin = origin
        self.lanes: list[Lane] = []
        # The last event that the lanes inherit, or None for the origin's latest.
        self.fork_point: int | None = None
        if question is None:
            last_turn = origin.state.turn
            if last_turn is None:
                raise MessageError(NOTHING_TO_COMPARE)
            self.fork_point = last_turn.began.seq - 1  # Before the turn, so that no lane can copy its reply.
            question = case_of(last_turn, origin.store) or last_turn.message
        self.question = question
        message = question if isinstance(question, str) else question.messages[-1]
        self.message = origin.redact(validate_message(message))

    @classmethod
    def reopened(cls, workspace: Workspace, origin: Conversation) -> "Comparison":
        """Return the session's latest comparison, as it ended."""
        log = workspace.log
        entries = log.sessions.lanes(origin.session.id)
        if not entries:
            raise MessageError(NOTHING_TO_COMPARE)
        fork_point = entries[-1].fork_point
        forks = [Session.resume(log, entry.id) for entry in entries if entry.fork_point == fork_point]
        inherited_turns = log.events(forks[0].id, fork_point - 1)[0].turn
        forks = [fork for fork in forks if fork.state.turns > inherited_turns]
        if not forks:
            raise MessageError(NOTHING_TO_COMPARE)

        turns = [state.latest for state in log.turns(forks[-1].id, inherited_turns + 1)]
        case = case_of(turns[-1], origin.store)
        messages = tuple(turn.message for turn in turns)
        comparison = cls(workspace, origin, replace(case, messages=messages) if case else messages[-1])
        comparison.fork_point = fork_point
        latest_forks = {fork.state.latest.architecture: fork for fork in forks}
        for label, fork in latest_forks.items():
            # These lanes are only shown and graded, so there is no need to load their own architectures.
            variant = workspace.variant(origin.architecture, like=fork)
            comparison.lanes.append(Lane(label, workspace.open(fork, variant), inherited_turns))
        return comparison

    async def run(self, architectures: Sequence[Architecture]) -> None:
        """Run a lane for each architecture. If one raises, the error is raised once the others have ended."""
        session = self.origin.session
        architectures = distinct(architectures)
        for architecture in architectures:
            self.origin.models_for(architecture)  # A team that cannot be formed fails before anything is saved.
        with session.writing():
            if not session.saved:
                session.entry = replace(session.entry, title=as_title(self.message))
                self.origin.record_setup()
            self.lanes = [self.open_lane(architecture) for architecture in architectures]
            errors = await asyncio.gather(*map(self.run_lane, self.lanes), return_exceptions=True)
        for error in errors:
            if error is not None:
                raise error
        await self.read_replies()

    async def read_replies(self) -> None:
        """Have the reader grade each lane. That waits until all have answered, since it may share their server."""
        facts_read: FactsByDialogue = {}
        for lane in self.lanes:
            await grade_turns(lane.conversation, facts_read)

    @property
    def is_answering(self) -> bool:
        return any(lane.conversation.is_busy for lane in self.lanes)

    def open_lane(self, architecture: Architecture) -> Lane:
        """Fork the origin, and return a lane that differs from it only in its architecture."""
        session = self.origin.session
        fork = session.fork(self.fork_point or session.state.seq, "lane")
        variant = replace(self.origin.variant, architecture=architecture)
        return Lane(str(architecture), self.workspace.open(fork, variant), fork.state.turns)

    async def run_lane(self, lane: Lane) -> None:
        """Ask the question in a lane, and record in the origin what the lane spent."""
        try:
            await lane.conversation.ask(self.question)
        finally:
            self.origin.recorder.commit(LaneEnded(lane.conversation.session.id, lane.architecture, lane.spent))

    async def grade(self, case: Case) -> None:
        """Give every lane the right answer to its last message."""
        opening_messages = () if isinstance(self.question, str) else self.question.messages[:-1]
        self.question = replace(case, messages=(*opening_messages, self.message))
        for lane in self.lanes:
            lane.conversation.grade(self.question)
        await self.read_replies()
