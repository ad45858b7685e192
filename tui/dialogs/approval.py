"""The dialogs in which a person oversees the team: approving a refund, and reviewing a reply."""

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from ...agents.agent import Words
from ...transcripts.display import text
from ...transcripts.events import RefundRequested
from ..paged import PagedScreen
from ..widgets.label import Label, lines, quiet
from ..widgets.prose import Prose
from .dialog import Dialog, Line


class Approval(Dialog[bool], PagedScreen[bool | None]):
    """It opens by itself, perhaps under someone's fingers, so no letter decides and Enter alone only puts it off."""

    def __init__(self, request: RefundRequested, paid_elsewhere: bool) -> None:
        super().__init__()
        self.request, self.paid_elsewhere = request, paid_elsewhere
        working = lines(*(quiet(step.text) for step in request.steps))
        self.page = VerticalScroll(Label(working), classes="reading", can_focus=False)

    def compose(self) -> ComposeResult:
        request, refund = self.request, self.request.refund
        agree = refund.amount == refund.calculated
        amounts = Content.assemble(
            "The agent asks for ",
            (f"${refund.amount:,.2f}", "bold"),
            "      The calculator gives ",
            (f"${refund.calculated:,.2f}", "bold"),
            ("      ✓ same", "$text-success") if agree else ("      ✗ they differ", "bold $text-error"),
        )
        told = ", ".join(f"{name.replace('_', ' ')}: {'yes' if so else 'no'}" for name, so in request.told.items())
        keys = "↑↓ choose · enter confirm · pgdn scroll · esc later"
        with self.frame(f"Refund for {refund.order}, {request.item}", keys):
            yield Label(lines(amounts, Content(text.safe(f"By the agent's account, {told}."))))
            yield Label(Content.styled(text.REFUNDED_ELSEWHERE, "$text-warning") if self.paid_elsewhere else "")
            yield self.page
            yield OptionList(Option("Decide later"), Option("Approve", id="approve"), Option("Decline", id="decline"))

    @on(OptionList.OptionSelected)
    def decide(self, chosen: OptionList.OptionSelected) -> None:
        self.dismiss(chosen.option_id == "approve" if chosen.option_id else None)


class Review(Dialog[str], PagedScreen[str | None]):
    """It closes with a note, with an empty one to let the reply go, or with None to cancel the turn."""

    def __init__(self, draft: Words) -> None:
        super().__init__()
        self.draft, self.prose = draft, Prose()
        self.page = VerticalScroll(self.prose, classes="reading", can_focus=False)

    def compose(self) -> ComposeResult:
        speaker = text.agent_name(self.draft.agent)
        with self.frame(f"Review the reply from {speaker}", "pgdn scroll · esc cancel the turn"):
            yield self.page
            yield Line(placeholder="Enter sends it on. Type a note first to send it back.")

    def on_mount(self) -> None:
        self.prose.show(self.draft.text)

    @on(Input.Submitted)
    def decide(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value.strip())
