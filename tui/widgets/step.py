"""One call of a turn's inner work: a quiet line that opens to show what was said."""

from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content

from ...transcripts.display import text
from ...transcripts.display.steps import action_of, depth, task_label
from ...transcripts.events import Acted
from ...transcripts.state import State
from ...transcripts.turns import Call
from .label import QUIET, Label, lines, named, quiet


class Fold(Label, can_focus=True):
    """A line that opens, by enter or a click, to show more."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "unfold", "open", show=False)]

    def __init__(self) -> None:
        super().__init__()
        self.open = False

    def offer(self, headline: Content, more: Callable[[], Iterable[Content]]) -> None:
        self.headline, self.more = headline, more
        self.show(lines(quiet("▾ ") + headline, *more()) if self.open else quiet("▸ ") + headline)

    def action_unfold(self) -> None:
        self.open = not self.open
        self.set_class(self.open, "open")
        self.query_ancestor(VerticalScroll).release_anchor()  # Or the line would leap away as it opens.
        self.offer(self.headline, self.more)
        self.call_after_refresh(self.scroll_visible, animate=False)

    def on_click(self) -> None:
        if not self.text_selection:
            self.action_unfold()


class Step(Fold):
    def draw(self, call: Call | Acted, state: State) -> None:
        self.styles.margin = (0, 0, 0, 2 * depth(call, state.latest))
        self.offer(told(call, state), lambda: details(call))


def told(call: Call | Acted, state: State) -> Content:
    done = action_of(call, state.latest)
    names = quiet(", ").join(named(name, state) for name in done.names)
    parts = (named(call.agent or "", state), quiet(done.verb), names, quiet(task_label(call)))
    return Content(" ").join(part for part in parts if part)


def details(call: Call | Acted) -> Iterator[Content]:
    if isinstance(call, Acted):
        yield quiet(call.detail or "This step is code, and calls no model.")
        return
    if call.thinking.strip():
        yield Content.styled(text.safe(call.thinking.strip()), f"italic {QUIET}")
    is_reply = call.began.facing and not (call.sent_back or call.written_calls or call.began.structured)
    if call.text.strip() and not is_reply:
        yield Content(text.safe(call.text.strip()))
    for use in call.written_calls:
        yield Content.styled(text.safe(f"{use.name}({use.arguments})"), "bold")
        if use.id in call.results:
            yield quiet(call.results[use.id].content)
