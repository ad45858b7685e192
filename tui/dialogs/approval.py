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
from ...transcripts.values import Refund
from ..paged import PagedScreen
from ..widgets.label import Label, lines, quiet
from ..widgets.line_input import LineInput
from ..widgets.prose import Prose
from .dialog import Dialog


class RefundApproval(Dialog[bool], PagedScreen[bool | None]):
    """Shows a refund beside the calculator's working. It closes with whether to approve it, or None to decide later.

    It opens by itself, perhaps while the user is typing, so no letter decides and enter alone means "later".
    """

    def __init__(self, request: RefundRequested, paid_elsewhere: bool) -> None:
        super().__init__()
        self.request = request
        self.paid_elsewhere = paid_elsewhere
        working = lines(*(quiet(step.text) for step in request.steps))
        self.page = VerticalScroll(Label(working), classes="reading", can_focus=False)

    def compose(self) -> ComposeResult:
        title = f"Refund for {self.request.refund.order}, {self.request.item}"
        with self.frame(title, "↑↓ choose · enter confirm · pgdn scroll · esc later"):
            yield Label(lines(compare_amounts(self.request.refund), stated_facts(self.request)))
            yield Label(Content.styled(text.REFUNDED_ELSEWHERE, "$text-warning") if self.paid_elsewhere else "")
            yield self.page
            yield OptionList(Option("Decide later"), Option("Approve", id="approve"), Option("Decline", id="decline"))

    @on(OptionList.OptionSelected)
    def decide(self, event: OptionList.OptionSelected) -> None:
        if event.option_id:
            self.dismiss(event.option_id == "approve")
        else:
            self.dismiss(None)


def compare_amounts(refund: Refund) -> Content:
    """Return a line with the agent's amount and the calculator's, and whether they agree."""
    agree = refund.amount == refund.calculated
    return Content.assemble(
        "The agent asks for ",
        (f"${refund.amount:,.2f}", "bold"),
        "      The calculator gives ",
        (f"${refund.calculated:,.2f}", "bold"),
        ("      ✓ same", "$text-success") if agree else ("      ✗ they differ", "bold $text-error"),
    )


def stated_facts(request: RefundRequested) -> Content:
    """Return a sentence with what the agent says about the return, such as whether the item was opened."""
    facts = [f"{name.replace('_', ' ')}: {'yes' if is_true else 'no'}" for name, is_true in request.told.items()]
    return Content(text.safe(f"By the agent's account, {', '.join(facts)}."))


class ReplyReview(Dialog[str], PagedScreen[str | None]):
    """Shows a reply before it is sent.

    It closes with a note to send the reply back with, with an empty one to let it go, or with None to cancel the turn.
    """

    def __init__(self, draft: Words) -> None:
        super().__init__()
        self.draft = draft
        self.prose = Prose()
        self.page = VerticalScroll(self.prose, classes="reading", can_focus=False)

    def compose(self) -> ComposeResult:
        speaker = text.agent_name(self.draft.agent)
        with self.frame(f"Review the reply from {speaker}", "pgdn scroll · esc cancel the turn"):
            yield self.page
            yield LineInput(placeholder="Enter sends it on. Type a note first to send it back.")

    def on_mount(self) -> None:
        self.prose.show(self.draft.text)

    @on(Input.Submitted)
    def decide(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())
