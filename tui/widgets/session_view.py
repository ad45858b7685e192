"""The main view of a session, live or replayed: a heading, the chat and the side panel."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from ...transcripts.display import text
from ...transcripts.state import State
from .label import QUIET, Label
from .panel import Panel, summary
from .transcript import Transcript, TurnLoader


class SessionView(Vertical):
    """Draws a whole session from one state. A screen adds its own widgets `above` and `below` the chat."""

    def __init__(self, pages: TurnLoader, above: list[Widget], below: list[Widget]) -> None:
        super().__init__()
        self.above = above
        self.below = below
        self.state = State()
        self.heading = Label(id="heading")
        self.transcript = Transcript(pages)
        self.summary = Label(id="summary")
        self.panel = Panel()

    def compose(self) -> ComposeResult:
        yield self.heading
        with Horizontal():
            with Vertical(id="chat"):
                yield from self.above
                yield self.transcript
                yield self.summary
                yield from self.below
            yield self.panel

    def on_mount(self) -> None:
        self.transcript.anchor()

    def show(self, state: State, remark: str = "") -> None:
        """Draw a state, with `remark` at the end of the heading."""
        if not self.is_attached:
            return  # The app is closing, and nothing more can be mounted.
        self.state = state
        self.heading.show(heading(state, state.desk.architecture, remark))
        self.transcript.show(state)
        self.summary.show(summary(state))
        self.panel.show(state)


def heading(state: State, subject: str, remark: str) -> Content:
    """Return a screen's top line: the store, the screen's subject, the model, the customer and a remark."""
    parts = (
        (state.store, "bold $text-primary"),
        (subject, "bold"),
        (text.model_label(state), ""),
        (state.account.customer if state.account else "guest", ""),
        (remark, QUIET),
    )
    return Content("   ").join(Content.styled(text.one_line(words), style) for words, style in parts if words)
