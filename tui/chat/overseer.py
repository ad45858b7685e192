"""A person's oversight of the live chat: approvals, stepping, reviewing replies and replying as the human."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from textual.widget import Widget

from ...agents.agent import Words
from ...agents.engine.conversation import Conversation
from ...frozen import replace
from ...transcripts.display.records import warn_of_repeat
from ...transcripts.display.text import one_line
from ...transcripts.storage.relatives import relatives_that_approved
from ...transcripts.values import Approval, Refund
from ..compat.frames import Typing
from ..dialogs.approval import CallApproval, RefundApproval, ReplyReview
from ..errors import report_errors
from .sender import Sender

MAX_RESULT_LENGTH = 200


@dataclass(eq=False)
class PausedCall:
    """A model call that waits for the user to let it go ahead."""

    agent: str
    resumed: asyncio.Event = field(default_factory=asyncio.Event)


class Overseer:
    """Asks the user for the decisions that a conversation leaves to a person.

    Its dialogs and notifications are shown through `widget`. It calls `on_change` when there is something new to draw.
    `sender` holds back messages while an approved call runs.
    """

    def __init__(
        self, widget: Widget, conversation: Conversation, sender: Sender, on_change: Callable[[], None]
    ) -> None:
        self.widget = widget
        self.conversation = conversation
        self.on_change = on_change
        self.sender = sender
        self.offered: list[Refund | Approval] = []  # Those that the user has already seen, and may have left for later.
        self.is_deciding = False  # Whether the user is being asked, or a call that they approved is running.
        self.paused_calls: list[PausedCall] = []

    def set_conversation(self, conversation: Conversation) -> None:
        """Oversee another conversation. Stepping and reviewing stay on if they are on."""
        conversation.oversee(self.conversation.settings.oversight)
        self.conversation = conversation
        self.offered = []

    def describe_modes(self) -> str:
        """Return which of stepping and reviewing are on, for the heading."""
        oversight = self.conversation.settings.oversight
        modes = {"stepping": oversight.step, "reviewing": oversight.review}
        return " and ".join(mode for mode, callback in modes.items() if callback)

    # Approvals

    @property
    def waiting(self) -> list[Refund | Approval]:
        """The refunds and the tool calls that are waiting for a decision."""
        state = self.conversation.session.state
        return [*state.pending_refunds, *state.pending_approvals]

    @property
    def has_new_requests(self) -> bool:
        """Whether something is waiting that the user has not seen."""
        return any(request not in self.offered for request in self.waiting)

    def offer_new_requests(self) -> None:
        """Start the approvals if there is a new request, unless a turn is still open or the user is typing."""
        if self.has_new_requests and not (self.conversation.session.state.mid_turn or Typing.in_progress()):
            self.start_approvals()

    def start_approvals(self) -> None:
        if not self.waiting:
            self.widget.notify("Nothing is waiting for approval.")
        elif self.sender.running or self.sender.held_for:
            self.widget.notify("Something is still running. Decide when it ends.")
        elif not self.is_deciding:
            self.is_deciding = True
            self.offered = self.waiting
            self.widget.run_worker(self.decide_all(self.waiting))

    async def decide_all(self, requests: list[Refund | Approval]) -> None:
        """Ask the user about each waiting request in turn."""
        conversation = self.conversation
        for number, request in enumerate(requests, 1):
            if conversation is not self.conversation:  # The user changed session while a call was running.
                break
            with report_errors(self.widget):
                if isinstance(request, Refund):
                    await self.decide_refund(request)
                else:
                    await self.decide_call(request, f" ({number} of {len(requests)})" if len(requests) > 1 else "")
        self.is_deciding = False

    def warning_about(self, request: Refund | Approval) -> str:
        """Return a warning if another lane or fork has already approved the same request, or an empty string."""
        return warn_of_repeat(request, relatives_that_approved(self.conversation.session, request))

    async def decide_refund(self, refund: Refund) -> None:
        session = self.conversation.session
        dialog = RefundApproval(session.history.refund_requests[refund.order], self.warning_about(refund))
        approved = await self.widget.app.push_screen_wait(dialog)
        if approved is not None:
            self.conversation.decide_refund(refund, approved)
            self.offered.remove(refund)

    async def decide_call(self, approval: Approval, position: str) -> None:
        """Ask about a tool call and, if it is approved, run it and say how it ended."""
        conversation = self.conversation
        dialog = CallApproval(
            approval, conversation.store, conversation.state.account, position, self.warning_about(approval)
        )
        approved = await self.widget.app.push_screen_wait(dialog)
        if approved is None:
            return
        tool = one_line(approval.tool)
        with self.sender.holding(f"Running {tool}"):
            await self.sender.reader.stop()  # It could not save a reading while the call has the session's lock.
            decided = await conversation.decide_call(approval, approved)
        self.sender.reader.read(conversation)
        if decided.status == "approved":
            self.widget.notify(f"{tool} returned: {shorten_result(decided)}", markup=False, timeout=10)
        elif decided.status == "failed":
            self.widget.notify(f"{tool} failed: {shorten_result(decided)}", severity="error", markup=False, timeout=15)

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
        return self.conversation.mask_secrets(note) or None

    def reply_as_human(self, reply: str) -> bool:
        """Record the reply of the human agent whom the team escalated to. Return whether that succeeded."""
        with report_errors(self.widget):
            self.conversation.reply_as_human(reply)
            return True
        return False


def shorten_result(approval: Approval) -> str:
    """Return as much of a call's result as suits a notification."""
    result = one_line(approval.result)
    return result if len(result) <= MAX_RESULT_LENGTH else f"{result[:MAX_RESULT_LENGTH]}… /records has it all."
