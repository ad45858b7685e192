"""The dialogs in which a person oversees the team: approving a refund or a tool call, and reviewing a reply."""

from collections.abc import Iterable

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input

from ...agents.agent import Words
from ...policies.store import Store
from ...transcripts.display import text
from ...transcripts.events import RefundRequested
from ...transcripts.values import Account, Approval, Refund
from ..paged import PagedScreen
from ..widgets.label import Label, lines, quiet
from ..widgets.line_input import LineInput
from ..widgets.prose import Prose
from ..widgets.records import outline
from .decision import Decision
from .dialog import Dialog

ANSWERS = {"Decide later": None, "Approve": True, "Decline": False}
KEY_HINTS = "↑↓ choose · enter confirm · pgdn scroll · esc later"


class CallApproval(Decision[bool]):
    """Shows a tool call with all its arguments. It closes with whether to run it, or None to decide later."""

    def __init__(self, approval: Approval, store: Store, account: Account | None, position: str, warning: str) -> None:
        arguments = "\n".join(outline(approval.arguments)) if approval.arguments else "It has no arguments."
        super().__init__(Content(arguments), ANSWERS)
        self.heading = f"Approve {approval.tool}?{position}"
        self.caution = "\n".join(filter(None, (warning, caution_about(approval, store))))
        self.account = account

    def compose(self) -> ComposeResult:
        customer = " ".join(filter(None, (self.account.customer, self.account.name))) if self.account else "a guest"
        with self.frame(self.heading, KEY_HINTS):
            yield Label(f"An agent asks to make this call for {text.one_line(customer)}.")
            yield Label(Content.styled(self.caution, "$text-warning"))
            yield self.page
            yield self.choices


def caution_about(approval: Approval, store: Store) -> str:
    """Return a warning about a call whose tool is not one of the store's own functions."""
    if store.find_tool(approval.tool):
        return ""
    if store.awaits_trust:
        return "It cannot be run until you trust the store's code. /reload asks again."
    if store.servers:
        return "It runs on an MCP server. Its effects are real, and no fork can undo them."
    return "The store does not have this tool now, so it cannot be run."


class RepeatQuestion(Decision[bool]):
    """Asks whether to send a message again, although its turn called `tools` whose effects are real."""

    def __init__(self, tools: Iterable[str]) -> None:
        super().__init__(lines(*map(Content, map(text.one_line, tools))), {"No": False, "Yes: ask again": True})

    def compose(self) -> ComposeResult:
        with self.frame("Ask again?", "↑↓ choose · enter confirm · esc no"):
            yield Label("The last turn acted on an MCP server. The agents may do so again, with no approval:")
            yield self.page
            yield self.choices


class RefundApproval(Decision[bool]):
    """Shows a refund beside the calculator's working. It closes with whether to approve it, or None to decide later."""

    def __init__(self, request: RefundRequested, warning: str) -> None:
        super().__init__(lines(*(quiet(step.text) for step in request.steps)), ANSWERS)
        self.request = request
        self.warning = warning

    def compose(self) -> ComposeResult:
        with self.frame(f"Refund for {self.request.refund.order}, {self.request.item}", KEY_HINTS):
            yield Label(lines(compare_amounts(self.request.refund), stated_facts(self.request)))
            yield Label(Content.styled(self.warning, "$text-warning"))
            yield self.page
            yield self.choices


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
