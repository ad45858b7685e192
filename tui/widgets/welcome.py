"""The welcome that fills an empty chat."""

from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from ...policies.cases import Case
from ...policies.store import Store
from ...transcripts.display.text import one_line
from ...transcripts.state import State
from .keys import KEY_STYLE
from .label import Label

WORDMARK = """\
█ ▄▀ █▀▀ ▄▀▀ ▀█▀ █▀▄ █▀▀ █
█▀▄  █▀▀  ▀▄  █  █▀▄ █▀▀ █
▀  ▀ ▀▀▀ ▀▀   ▀  ▀ ▀ ▀▀▀ ▀▀▀"""
INTRODUCTION = "A flight simulator for customer-support agents"
OFFLINE_NOTE = (
    "The offline model follows rules: it shows how information moves, not how well a language model would do. "
    "Type /model to choose a real one."
)
OFFLINE_TOOLS_NOTE = (
    "The offline model follows rules: it quotes this store's policies, and calls none of its tools. "
    "Type /model to choose a real one."
)
MAX_SAMPLES = 3


class UseCard(Label):
    """One of the things that Kestrel is for, with the key that starts it. A click presses that key."""

    ALLOW_SELECT = False

    def __init__(self, key: str, title: str, description: str) -> None:
        super().__init__(description)
        self.key = key
        self.border_title = title
        self.border_subtitle = Content.styled(key, KEY_STYLE)

    def on_click(self) -> None:
        self.app.simulate_key(self.key)


class Welcome(VerticalScroll, can_focus=False):
    """Says what Kestrel is, and offers its three uses and some sample questions."""

    @dataclass
    class QuestionChosen(Message):
        """A sample question was chosen."""

        question: str

    def __init__(self) -> None:
        super().__init__()
        self.questions: tuple[str, ...] = ()
        self.role_play = UseCard("ctrl+s", "Role-play", "Take the agent's seat, help a customer and get a score.")
        self.samples = OptionList(id="samples")
        self.samples.border_title = "Or be the customer"
        self.samples.border_subtitle = "Try one: tab, then enter"
        self.offline_note = Label(id="offline")

    def compose(self) -> ComposeResult:
        yield Label(WORDMARK, id="wordmark")
        yield Label(INTRODUCTION, id="introduction")
        with HorizontalGroup(id="uses"):
            yield self.role_play
            yield UseCard("ctrl+g", "Compare", "See why one design answers right and another wrong.")
            yield UseCard("ctrl+r", "Replay", "Watch a missed handoff lead to a wrong answer.")
        yield self.samples
        yield self.offline_note

    def show(self, state: State, store: Store) -> None:
        """Offer what suits the store and the customer, or hide the welcome once there is a turn."""
        self.display = not state.turns
        self.role_play.display = bool(store.scenario_files)
        note = OFFLINE_TOOLS_NOTE if store.code else OFFLINE_NOTE
        self.offline_note.show(note if state.rule_based else "")
        questions = sample_questions(state, store)
        if questions == self.questions:
            return
        self.questions = questions
        self.samples.set_options(Option(Content(one_line(question))) for question in questions)
        self.samples.highlighted = 0

    @on(OptionList.OptionSelected)
    def report_choice(self, event: OptionList.OptionSelected) -> None:
        self.post_message(self.QuestionChosen(self.questions[event.option_index]))


def sample_questions(state: State, store: Store) -> tuple[str, ...]:
    """Return questions about the customer's orders or, if they have none, about the store."""
    if state.account and state.account.orders:
        returns = [f"I'd like to return the {item}." for item in state.account.orders.values()]
        return ("What are my orders?", *returns)[:MAX_SAMPLES]
    if store.starters:
        return store.starters
    return tuple(f"Tell me about {team.replace('_', ' ')}." for team in store.teams[:MAX_SAMPLES])


def question_to_compare(state: State, store: Store) -> str | Case:
    """Return a question for a first comparison: if possible a case that needs two policies, where designs differ most.

    A customer who is signed in gets a sample question, because their account could change a case's answer.
    """
    if state.account or not store.cases:
        return sample_questions(state, store)[0]
    return next((case for case in store.cases if len(case.needs) > 1), store.cases[0])
