"""One turn of the chat: the customer's message, the team's steps, the reply and what it cost."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.display.steps import steps
from ...transcripts.state import State
from ...transcripts.storage.session import now
from ..theme import colour
from .assessment import Assessment
from .label import Label, lines, quiet
from .prose import Prose
from .step import Step


class TurnView(VerticalGroup):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.changes, self.message = Label(classes="change"), Label(classes="customer")
        self.work, self.speaker, self.reply = VerticalGroup(classes="work"), Label(classes="speaker"), Prose()
        self.problem, self.cost = Label(classes="problem"), Label(classes="cost")
        self.assessment, self.human = Assessment(), Label(classes="speaker")
        self.steps: dict[int, Step] = {}

    def compose(self) -> ComposeResult:
        yield from (self.changes, self.message, self.work, self.speaker, self.reply)
        yield from (self.problem, self.assessment, self.cost, self.human)

    def on_mount(self) -> None:
        self.draw()

    def show(self, state: State) -> None:
        changed = state.turn is not self.state.turn or (state.mid_turn and state.latest.waited is not None)
        self.state = state
        if changed and self.work.is_mounted:
            self.draw()

    def draw(self) -> None:
        if not self.work.is_attached:
            return  # It was removed before it had been filled, or the app is closing.
        state, turn = self.state, self.state.latest
        self.changes.show(announced(turn.changes))
        self.message.show(signed(turn.customer_label, "bold", turn.message))
        inner = steps(turn)
        for id in self.steps.keys() - inner.keys():
            self.steps.pop(id).remove()
        for id, call in inner.items():
            if id not in self.steps:
                self.work.mount(self.steps.setdefault(id, Step()))
            self.steps[id].draw(call, state)
        self.work.display = bool(inner)
        name, style = text.agent_name(turn.speaker).capitalize(), f"bold {colour(turn.speaker, state.policies)}"
        self.speaker.show(Content.styled(name, style) if turn.reply or (turn.reply_call and not turn.ended) else "")
        self.reply.show(turn.reply)
        self.problem.show(text.why_stopped(turn) or text.describe_wait(turn, now()))
        self.problem.set_class(turn.problem is None, "mild")
        self.assessment.show(state)
        self.human.show(signed("Human agent", "bold $text-warning", turn.human_reply))
        self.cost.show(text.describe_cost(turn) if turn.ended else "…")


def signed(name: str, style: str, words: str) -> Content:
    return lines(Content.styled(name, style), Content(text.safe(words))) if words else Content()


def announced(changes: tuple[str, ...]) -> Content:
    return lines(*(quiet(f"── {text.one_line(change)} ──") for change in changes))
