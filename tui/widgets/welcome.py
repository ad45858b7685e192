"""What an empty chat shows: what this is, and questions to start with."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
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
PITCH = (
    "You are the customer. Ask, watch the team work, then let other teams try: "
    "ctrl+t switches to one, and ctrl+g runs them side by side."
)
OFFLINE = (
    "The offline model follows rules: it shows how information moves, not how well a language model would do. "
    "Press F5 to choose a real one."
)
EXAMPLES = {
    "missed-handoff": "Replay a missed handoff that answers $32.00",
    "skills": "Replay the same question, answered by skills",
    "switch": "Replay a switch in mid-session",
}


class Welcome(VerticalScroll, can_focus=False):
    questions: tuple[str, ...] = ()

    def compose(self) -> ComposeResult:
        yield Label(WORDMARK, id="wordmark")
        yield Label(PITCH)
        samples = OptionList(id="samples")
        samples.border_title = "Try one: tab, then enter"
        yield samples
        yield Label(id="offline")

    def show(self, state: State, store: Store) -> None:
        self.display = not state.turns
        self.query_one("#offline", Label).show(OFFLINE if state.rule_based else "")
        if (questions := samples(state, store)) != self.questions:
            self.questions, choices = questions, self.query_one(OptionList)
            choices.set_options(Option(Content(one_line(question)), id=question) for question in questions)
            for name, words in EXAMPLES.items():
                choices.add_option(Option(Content.assemble("▶ ", words, quiet("  scripted")), id=name))
            choices.highlighted = 0


def samples(state: State, store: Store) -> tuple[str, ...]:
    if state.account:
        returns = (f"I'd like to return the {item}." for item in state.account.orders.values())
        return ("What are my orders?", *returns)[:3]
    return store.starters or tuple(f"Tell me about {team.replace('_', ' ')}." for team in store.teams[:3])
