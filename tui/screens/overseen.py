"""The live conversation with a person in the loop: approvals, stepping, reviewing and answering as the human."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from textual import on, work

from ...agents.agent import Words
from ...agents.engine.conversation import Conversation
from ...agents.workspace import Workspace
from ...transcripts.display import text
from ...transcripts.values import Refund
from ..dialogs.approval import Approval, Review
from ..errors import report_errors
from ..widgets.composer import Composer
from .live import Live


class Overseen(Live):
    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__(workspace, conversation)
        self.put_off: set[Refund] = set()
        self.held: list[tuple[str, asyncio.Event]] = []

    async def open(self, conversation: Conversation) -> None:
        conversation.oversee(self.conversation.settings.oversight)
        self.put_off = set()
        await super().open(conversation)

    @property
    def as_human(self) -> bool:
        return self.session.state.escalated is not None and not self.job.running

    def tick(self) -> None:
        super().tick()
        state = self.session.state
        if self.is_active and not (self.job.running or state.mid_turn) and set(state.pending_refunds) - self.put_off:
            self.put_off = set(state.pending_refunds)
            self.approvals()

    def remark(self) -> str:
        oversight = self.conversation.settings.oversight
        modes = [mode for mode, on in (("stepping", oversight.step), ("reviewing", oversight.review)) if on]
        return super().remark() or " and ".join(modes)

    def prompt(self) -> tuple[str, str]:
        if self.held:
            return f"Paused before a call by {text.agent_name(self.held[0][0])}", "Enter makes the call, esc cancels"
        if self.as_human:
            return "You are the human agent", "Write the next reply to the customer"
        return super().prompt()

    def take(self, draft: str) -> None:
        if not self.as_human:
            super().take(draft)
            return
        with report_errors(self):
            self.conversation.reply_as_human(draft)
            return
        self.composer.restore(draft)

    @work
    async def approvals(self) -> None:
        if not self.session.state.pending_refunds:
            self.notify("No refund is waiting.")
        with report_errors(self):
            for refund in self.session.state.pending_refunds:
                twin = self.session.refunded_elsewhere(refund.order)
                approved = await self.app.push_screen_wait(
                    Approval(self.session.history.refund_requests[refund.order], twin)
                )
                if approved is not None:
                    self.conversation.decide_refund(refund, approved)
                    self.put_off.discard(refund)

    def toggle_stepping(self) -> None:
        """Like reviewing, it takes effect from the next turn."""
        oversight = self.conversation.settings.oversight
        self.conversation.oversee(replace(oversight, step=None if oversight.step else self.hold))
        self.stale = True

    def toggle_reviewing(self) -> None:
        oversight = self.conversation.settings.oversight
        self.conversation.oversee(replace(oversight, review=None if oversight.review else self.review))
        self.stale = True

    async def hold(self, agent: str) -> None:
        self.held.append(waiting := (agent, asyncio.Event()))
        try:
            await waiting[1].wait()
        finally:
            with suppress(ValueError):
                self.held.remove(waiting)
            self.stale = True

    @on(Composer.EmptyEnter)
    def step(self) -> None:
        if self.held:
            self.held.pop(0)[1].set()

    async def review(self, draft: Words) -> str | None:
        decided: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self.app.push_screen(Review(draft), lambda note: None if decided.done() else decided.set_result(note))
        if (note := await decided) is None:
            raise asyncio.CancelledError
        return self.conversation.redact(note) or None
