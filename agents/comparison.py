"""Send one message through several variants at once, each in its own fork of the conversation."""

import asyncio
from copy import copy
from dataclasses import dataclass, field

from ..frozen import replace
from ..policies.cases import Case
from ..policies.store import Store
from ..transcripts.events import LaneEnded
from ..transcripts.formats.comparisons import saved_comparisons
from ..transcripts.grading.lanes import LaneSummary
from ..transcripts.state import State
from ..transcripts.storage.catalogue import as_title
from ..transcripts.storage.session import Session
from ..transcripts.turns import TurnRecord
from ..transcripts.values import Usage
from .engine.conversation import Conversation, MessageError, check_same_records, validate_message
from .engine.expected import case_for_store, case_of
from .engine.variant import Variant
from .reading.grader import FactsByDialogue, grade_turns
from .stores import as_recorded
from .variants import Axes
from .workspace import Workspace

NOTHING_TO_COMPARE = "There is nothing to compare yet. Type a message first."


@dataclass(eq=False)
class Lane:
    """One side of a comparison: a variant's label, and the fork that it answers in.

    A lane that was adopted and has been carried on since is shown as it `ended`, and cannot be graded again.
    """

    label: str
    conversation: Conversation
    inherited_turns: int
    ended: LaneSummary | None = None
    last_summary: LaneSummary | None = field(default=None, repr=False)

    @property
    def id(self) -> str:
        return self.conversation.session.id

    @property
    def state(self) -> State:
        """The lane's state, with the text that is still streaming."""
        return self.ended.state if self.ended else self.conversation.recorder.state

    @property
    def begun(self) -> bool:
        """Whether the question has been sent in this lane."""
        return self.state.turns > self.inherited_turns

    @property
    def summary(self) -> LaneSummary:
        """The summary of a lane that has begun. It is graded again only when the state changes."""
        state = self.state
        if self.last_summary is None or self.last_summary.state is not state:
            self.last_summary = LaneSummary(self.id, state, [turn for turn in self.turns if turn.number < state.turns])
        return self.last_summary

    @property
    def turns(self) -> list[TurnRecord]:
        """The lane's own turns, as they have been saved."""
        turns = self.conversation.session.history.turns
        return [turns[number] for number in range(self.inherited_turns + 1, self.state.turns + 1)]

    @property
    def spent(self) -> Usage:
        return Usage.sum([turn.usage for turn in self.turns])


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
        elif isinstance(question, str) and not (origin.state.turns or origin.state.account):
            question = written_case(question, origin.store) or question
        self.question = question
        message = question if isinstance(question, str) else question.messages[-1]
        self.message = origin.mask_secrets(validate_message(message))

    @classmethod
    def reopened(cls, workspace: Workspace, origin: Conversation) -> "Comparison":
        """Return the session's latest comparison as it ended."""
        log = workspace.log
        saved = saved_comparisons(log, origin.session.entry, log.events(origin.session.id))
        lanes = []
        for summary in saved[-1].lanes if saved else ():
            fork = Session.resume(log, summary.session)
            # These lanes are only shown and graded, so there is no need to load their own architectures.
            variant = workspace_for_lane(workspace, fork).variant(origin.architecture, like=fork)
            ended = summary if fork.state.turns > summary.state.turns else None
            lanes.append(Lane(summary.label, workspace.open(fork, variant), fork.inherited_turns, ended))
        if not lanes:
            raise MessageError(NOTHING_TO_COMPARE)

        turns = lanes[0].turns
        case = case_of(turns[-1], origin.store)
        messages = tuple(turn.message for turn in turns)
        comparison = cls(workspace, origin, replace(case, messages=messages) if case else messages[-1])
        comparison.lanes = lanes
        comparison.fork_point = lanes[0].conversation.session.entry.fork_point
        return comparison

    @property
    def summaries(self) -> list[LaneSummary]:
        """A summary of each lane that has begun."""
        return [lane.summary for lane in self.lanes if lane.begun]

    @property
    def is_answering(self) -> bool:
        return any(lane.conversation.is_busy for lane in self.lanes)

    async def run(self, axes: Axes) -> None:
        """Run a lane for each variant. If one raises, the error is raised once the others have ended."""
        session = self.origin.session
        variants = axes.variants(self.workspace, self.origin.variant)
        for variant in variants:  # One that cannot run fails here, before anything is saved.
            check_same_records(session, variant.store)
            self.workspace.open(Session.new(session.log), variant)
        with session.writing():
            if not session.saved:
                session.entry = replace(session.entry, title=as_title(self.message))
                self.origin.record_setup()
            self.lanes = [self.open_lane(variant) for variant in variants]
            errors = await asyncio.gather(*map(self.run_lane, self.lanes), return_exceptions=True)
        for error in errors:
            if error is not None:
                raise error
        await self.read_replies()

    def open_lane(self, variant: Variant) -> Lane:
        """Fork the origin, and return a lane that runs a variant in the fork."""
        session = self.origin.session
        fork = session.fork(self.fork_point or session.state.seq, "lane")
        return Lane(str(variant), self.workspace.open(fork, variant), fork.state.turns)

    async def run_lane(self, lane: Lane) -> None:
        """Ask the question in a lane, and record in the origin what the lane spent."""
        conversation = lane.conversation
        question = self.question
        if isinstance(question, Case) and conversation.store is not self.origin.store:
            question = case_for_store(question, conversation.store)
        try:
            await conversation.ask(question)
        finally:
            ending = LaneEnded(lane.id, str(conversation.architecture), lane.spent, self.lanes[0].id, lane.state.turns)
            self.origin.recorder.commit(ending)

    async def read_replies(self) -> None:
        """Have the reader grade each lane. That waits until all have answered, since it may share their server."""
        facts_read: FactsByDialogue = {}
        for lane in self.lanes:
            await grade_turns(lane.conversation, facts_read)

    async def grade(self, case: Case) -> None:
        """Give every lane the right answer to its last message."""
        opening_messages = () if isinstance(self.question, str) else self.question.messages[:-1]
        self.question = replace(case, messages=(*opening_messages, self.message))
        for lane in self.lanes:
            if not lane.ended:
                lane.conversation.grade(case_for_store(replace(self.question, id=None), lane.conversation.store))
        await self.read_replies()

    def adopt(self, lane: Lane) -> Conversation:
        """Turn a lane into a chat of its own, which keeps the lane's model, prompt and store."""
        return workspace_for_lane(self.workspace, lane.conversation.session).resume(lane.id)


def written_case(message: str, store: Store) -> Case | None:
    """Return the store's question that a message repeats word for word, if someone has written its answer down."""
    case = store.cases_by_words.get((" ".join(message.split()),))
    return replace(case, messages=(message.strip(),)) if case and case.function == "given" else None


def workspace_for_lane(workspace: Workspace, lane: Session) -> Workspace:
    """Return a workspace whose options do not outrank the model and the store that a lane has recorded."""
    own = copy(workspace)
    own.model = None
    own.base_url = None
    if workspace.folder and not ran_in(lane, workspace.store):
        own.folder = None
    return own


def ran_in(lane: Session, store: Store) -> bool:
    """Return whether a lane recorded a store's name, policies and prompt."""
    recorded = lane.history.store
    return recorded is None or as_recorded(store, recorded) is store
