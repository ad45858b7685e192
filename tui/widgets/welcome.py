"""The welcome that fills an empty chat."""

from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from ...policies.store import Store
from ...transcripts.display.text import one_line
from ...transcripts.state import State
from .label import Label, quiet

WORDMARK = """\
█ ▄▀ █▀▀ ▄▀▀ ▀█▀ █▀▄ █▀▀ █
█▀▄  █▀▀  ▀▄  █  █▀▄ █▀▀ █
▀  ▀ ▀▀▀ ▀▀   ▀  ▀ ▀ ▀▀▀ ▀▀▀"""
INTRODUCTION = (
    "You are the customer. Ask, watch the team work, then let other teams try: "
    "ctrl+t switches to one, and ctrl+g runs them side by side."
)
OFFLINE_NOTE = (
    "The offline model follows rules: it shows how information moves, not how well a language model would do. "
    "Press F5 to choose a real one."
)
# The example transcripts on offer, by name.
EXAMPLES = {
    "missed-handoff": "Replay a missed handoff that answers $32.00",
    "skills": "Replay the same question, answered by skills",
    "switch": "Replay a switch in mid-session",
}
MAX_SAMPLES = 3


class Welcome(VerticalScroll, can_focus=False):
    """Says what Kestrel is, and offers sample questions to ask and example transcripts to replay."""

    @dataclass
    class QuestionChosen(Message):
        """A sample question was chosen."""

        question: str

    @dataclass
    class ExampleChosen(Message):
        """An example transcript was chosen."""

        name: str

    def __init__(self) -> None:
        super().__init__()
        self.questions: tuple[str, ...] = ()
        self.samples = OptionList(id="samples")
        self.samples.border_title = "Try one: tab, then enter"
        self.offline_note = Label(id="offline")

    def compose(self) -> ComposeResult:
        yield Label(WORDMARK, id="wordmark")
        yield Label(INTRODUCTION)
        yield self.samples
        yield self.offline_note

    def show(self, state: State, store: Store) -> None:
        """Offer the questions that suit the customer, or hide the welcome once there is a turn."""
        self.display = not state.turns
        self.offline_note.show(OFFLINE_NOTE if state.rule_based else "")
        questions = sample_questions(state, store)
        if questions == self.questions:
            return
        self.questions = questions
        self.samples.set_options(Option(Content(one_line(question)), id=question) for question in questions)
        for name, description in EXAMPLES.items():
            self.samples.add_option(Option(Content.assemble("▶ ", description, quiet("  scripted")), id=name))
        self.samples.highlighted = 0

    @on(OptionList.OptionSelected)
    def report_choice(self, event: OptionList.OptionSelected) -> None:
        choice = event.option_id or ""
        if choice in EXAMPLES:
            self.post_message(self.ExampleChosen(choice))
        else:
            self.post_message(self.QuestionChosen(choice))


def sample_questions(state: State, store: Store) -> tuple[str, ...]:
    """Return questions about the customer's orders or, for a guest, about the store."""
    if state.account:
        returns = [f"I'd like to return the {item}." for item in state.account.orders.values()]
        return ("What are my orders?", *returns)[:MAX_SAMPLES]
    if store.starters:
        return store.starters
    return tuple(f"Tell me about {team.replace('_', ' ')}." for team in store.teams[:MAX_SAMPLES])
