"""Chat with an architecture, and compare several variants on one message."""

from collections.abc import Iterable, Sequence
from typing import Unpack

from ...policies.cases import Case
from ...transcripts.formats.results import RefundResult, TurnResult
from ...transcripts.values import Approval
from ..architectures import DEFAULT_LANES
from ..comparison import Comparison, Lane
from ..engine.conversation import validate_message
from ..engine.settings import ChatSettings
from ..errors import InputError
from ..reading.grader import grade_turns
from .client import Client, Options, StrPath, Varied, as_architecture, as_list


class Chat(Client):
    """A conversation with a store's agents, saved like any other session.

    `arch` is an architecture's name or the path of its file. `session` is the id of a session to go on with, and
    `customer` is who a new one signs in as.
    """

    def __init__(
        self,
        arch: StrPath | None = None,
        *,
        session: str | None = None,
        customer: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        architecture = None if arch is None else as_architecture(arch)
        super().__init__(**options)
        with self.closing_on_error():
            self.conversation = self.workspace.start_or_resume(session, architecture, ChatSettings(customer))
        self.comparison: Comparison | None = None

    @property
    def session(self) -> str:
        """The session's id. It can be resumed once a message has been sent."""
        return self.conversation.session.id

    @property
    def last_turn(self) -> TurnResult:
        """The latest turn, with the session as it stands now."""
        state = self.conversation.state
        if state.turn is None:
            raise InputError("No message has been sent yet.")
        return TurnResult.of(self.session, state)

    @property
    def lanes(self) -> list[Lane]:
        """The lanes of the latest comparison, as far as they have begun."""
        return [lane for lane in self.comparison.lanes if lane.begun] if self.comparison else []

    @property
    def lane_turns(self) -> list[TurnResult]:
        """The latest turn of each of those lanes."""
        return [TurnResult.of(lane.id, lane.state) for lane in self.lanes]

    async def ask(self, message: str | None = None, *, case: str | None = None) -> TurnResult:
        """Send a message, or a case by its id, and return the turn.

        A turn that fails does not raise: its `stop` and its `problem` say what happened.
        """
        await self.send(message, case=case)
        return await self.grade()

    async def send(self, message: str | None = None, *, case: str | None = None) -> TurnResult:
        """Do as `ask` does, but return as soon as there is a reply, without waiting for the reader."""
        question = self.question(message, case)
        if question is None:
            raise InputError("Give a message or a case.")
        await self.conversation.ask(question)
        return self.last_turn

    async def grade(self) -> TurnResult:
        """Have the reader read the turns that `send` left unread, and return the latest turn."""
        await grade_turns(self.conversation)
        return self.last_turn

    async def switch(self, arch: StrPath) -> None:
        """Change the architecture. The dialogue carries over, and the agents' working notes do not."""
        self.conversation.switch(as_architecture(arch))

    async def compare(
        self,
        message: str | None = None,
        archs: Iterable[StrPath] | None = None,
        *,
        case: str | None = None,
        **varied: Unpack[Varied],
    ) -> list[TurnResult]:
        """Send a message through several variants at once, each in a fork, and return each one's turn.

        With no message and no case, the last message is sent again.
        """
        axes = self.axes(archs or DEFAULT_LANES, varied, self.conversation.variant.endpoint)
        self.comparison = Comparison(self.workspace, self.conversation, self.question(message, case))
        await self.comparison.run(axes)
        return self.lane_turns

    async def approve(self, approved: bool = True) -> list[RefundResult | Approval]:
        """Approve, or decline, every refund and every tool call that is waiting. Return them as they now stand."""
        session = self.conversation.session
        decided: list[RefundResult | Approval] = []
        for refund in session.state.pending_refunds:
            self.conversation.decide_refund(refund, approved)
            decided.append(RefundResult.of(session.state.refunds[refund.order]))
        for approval in session.state.pending_approvals:
            decided.append(await self.conversation.decide_call(approval, approved))
        return decided

    def question(self, message: str | None, case: str | None) -> str | Case | None:
        """Return the message or the case that was given, once it is known to be one that can be asked."""
        if case is None:
            return None if message is None else validate_message(message)
        if message is not None:
            raise InputError("Give either a message or a case, not both.")
        if self.conversation.state.account and self.conversation.store.calculator:
            raise InputError("A case is asked as a guest, because an account's tier could change its answer.")
        found = self.conversation.store.find_case(case)
        if found is None:
            raise InputError(f"There is no case '{case}'. `kestrel cases` lists them.")
        return found


async def compare(
    message: str | None = None,
    archs: Iterable[StrPath] | None = None,
    *,
    case: str | None = None,
    session: str | None = None,
    customer: str | None = None,
    models: Sequence[str] | None = None,
    prompts: Sequence[StrPath] | None = None,
    stores: Sequence[StrPath] | None = None,
    bots: Sequence[str] | None = None,
    **options: Unpack[Options],
) -> list[TurnResult]:
    """Send a message, or a case, through every combination of the things named, and return each one's turn."""
    options["model"] = options.get("model") or next(iter(as_list(models)), None)
    options["store"] = options.get("store") or next(iter(as_list(stores)), None)
    async with Chat(session=session, customer=customer, **options) as chat:
        return await chat.compare(message, archs, case=case, models=models, prompts=prompts, stores=stores, bots=bots)
