"""A session on show: its heading, its chat and its side panel, all drawn from one state."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from ...transcripts.display import text
from ...transcripts.state import State
from .label import QUIET, Label
from .panel import Panel, summary
from .transcript import Pages, Transcript


class Stage(Vertical):
    """`above` and `below` are the widgets that a screen puts on either side of the chat."""

    def __init__(self, pages: Pages, above: list[Widget], below: list[Widget]) -> None:
        super().__init__()
        self.above, self.below = above, below
        self.heading, self.summary = Label(id="heading"), Label(id="summary")
        self.state = State()
        self.transcript, self.panel = Transcript(pages), Panel()

    def compose(self) -> ComposeResult:
        yield self.heading
        with Horizontal():
            with Vertical(id="chat"):
                yield from (*self.above, self.transcript, self.summary, *self.below)
            yield self.panel

    def on_mount(self) -> None:
        self.transcript.anchor()

    def show(self, state: State, remark: str = "") -> None:
        if not self.is_attached:
            return  # The app is closing, and nothing more can be mounted.
        self.state = state
        self.heading.show(heading(state, state.desk.architecture, remark))
        self.transcript.show(state)
        self.summary.show(summary(state))
        self.panel.show(state)


def heading(state: State, subject: str, remark: str) -> Content:
    parts = (
        (state.store, "bold $text-primary"),
        (subject, "bold"),
        (text.model_label(state), ""),
        (state.account.customer if state.account else "guest", ""),
        (remark, QUIET),
    )
    return Content("   ").join(Content.styled(text.one_line(words), style) for words, style in parts if words)
