"""A person's oversight of the live chat: approving refunds, stepping, reviewing replies and replying as the human."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from textual.widget import Widget

from ...agents.agent import Words
from ...agents.engine.conversation import Conversation
from ...transcripts.values import Refund
from ..dialogs.approval import RefundApproval, ReplyReview
from ..errors import report_errors


@dataclass(eq=False)
class PausedCall:
    """A model call that waits for the user to let it go ahead."""

    agent: str
    resumed: asyncio.Event = field(default_factory=asyncio.Event)


class Overseer:
    """Asks the user for the decisions that a conversation leaves to a person.

    Its dialogs and notifications are shown through `widget`. It calls `on_change` when there is something new to draw.
    """

    def __init__(self, widget: Widget, conversation: Conversation, on_change: Callable[[], None]) -> None:
        self.widget = widget
        self.conversation = conversation
        self.on_change = on_change
        self.offered_refunds: set[Refund] = set()  # Those that the user has already seen, and may have left for later.
        self.is_deciding = False  # Whether the user is being asked about refunds.
        self.paused_calls: list[PausedCall] = []

    def set_conversation(self, conversation: Conversation) -> None:
        """Oversee another conversation. Stepping and reviewing stay on if they are on."""
        conversation.oversee(self.conversation.settings.oversight)
        self.conversation = conversation
        self.offered_refunds = set()

    def describe_modes(self) -> str:
        """Return which of stepping and reviewing are on, for the heading."""
        oversight = self.conversation.settings.oversight
        modes = {"stepping": oversight.step, "reviewing": oversight.review}
        return " and ".join(mode for mode, callback in modes.items() if callback)

    # Refunds

    @property
    def has_new_refunds(self) -> bool:
        """Whether a refund is waiting that the user has not seen."""
        return not self.offered_refunds.issuperset(self.conversation.session.state.pending_refunds)

    def offer_new_refunds(self) -> None:
        """Start the approvals if there is a new refund, unless a turn is still open."""
        state = self.conversation.session.state
        if self.has_new_refunds and not state.mid_turn:
            self.offered_refunds = set(state.pending_refunds)
            self.start_approvals()

    def start_approvals(self) -> None:
        self.is_deciding = True
        self.widget.run_worker(self.decide_refunds())

    async def decide_refunds(self) -> None:
        """Ask the user about each waiting refund in turn."""
        session = self.conversation.session
        if not session.state.pending_refunds:
            self.widget.notify("No refund is waiting.")
        with report_errors(self.widget):
            for refund in session.state.pending_refunds:
                paid_elsewhere = session.refunded_elsewhere(refund.order)
                request = session.history.refund_requests[refund.order]
                approved = await self.widget.app.push_screen_wait(RefundApproval(request, paid_elsewhere))
                if approved is not None:
                    self.conversation.decide_refund(refund, approved)
                    self.offered_refunds.discard(refund)
        self.is_deciding = False

    # Stepping

    def toggle_stepping(self) -> None:
        """Start or stop pausing before each model call, from the next turn on."""
        oversight = self.conversation.settings.oversight
        self.conversation.oversee(replace(oversight, step=None if oversight.step else self.pause_before_call))
        self.on_change()

    async def pause_before_call(self, agent: str) -> None:
        """Wait until the user lets an agent's call go ahead."""
        call = PausedCall(agent)
        self.paused_calls.append(call)
        try:
            await call.resumed.wait()
        finally:
            if call in self.paused_calls:  # The turn was cancelled.
                self.paused_calls.remove(call)
            self.on_change()

    @property
    def paused_agent(self) -> str | None:
        """The agent whose call is the next to be resumed, if any call is paused."""
        return self.paused_calls[0].agent if self.paused_calls else None

    def resume_next_call(self) -> None:
        if self.paused_calls:
            self.paused_calls.pop(0).resumed.set()

    # Replies

    def toggle_reviewing(self) -> None:
        """Start or stop showing each reply to the user before it is sent, from the next turn on."""
        oversight = self.conversation.settings.oversight
        self.conversation.oversee(replace(oversight, review=None if oversight.review else self.review_reply))
        self.on_change()

    async def review_reply(self, draft: Words) -> str | None:
        """Return the user's note to send a reply back with, or None to let it go. Esc cancels the turn."""
        # This runs in the turn's task, and `push_screen_wait` may be used only in one of Textual's workers.
        decision: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()

        def decide(note: str | None) -> None:
            if not decision.done():
                decision.set_result(note)

        self.widget.app.push_screen(ReplyReview(draft), decide)
        note = await decision
        if note is None:
            raise asyncio.CancelledError
        return self.conversation.redact(note) or None

    def reply_as_human(self, reply: str) -> bool:
        """Record the reply of the human agent whom the team escalated to. Return whether that succeeded."""
        with report_errors(self.widget):
            self.conversation.reply_as_human(reply)
            return True
        return False
