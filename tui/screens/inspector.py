"""The inspector: a turn's model calls on a time axis (a waterfall), and any one of them in full."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Tab, Tabs

from ...transcripts.display import text
from ...transcripts.display.steps import call_spans, depth
from ...transcripts.state import State
from ...transcripts.storage.request_archive import RequestArchive
from ...transcripts.storage.session import now
from ...transcripts.turns import Call
from ..paged import PagedScreen
from ..theme import agent_colour
from ..widgets.call import VIEWS
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, bar, lines, quiet
from ..widgets.long_text import LongText
from ..widgets.session_view import heading
from ..widgets.step import step_headline
from ..widgets.transcript import TurnLoader

REFRESH_SECONDS = 0.25
# The waterfall's columns, in cells.
WATERFALL_MARGIN = 7
MAX_NAME_WIDTH = 80
FIGURES_WIDTH = 20


class Inspector(PagedScreen[None]):
    """Shows one turn at a time, starting with the latest.

    `get_latest` returns the state of the screen underneath, whose turn may still be running. Earlier turns come from
    `load_turns`. `clock` returns the time that running calls are measured against.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "earlier turn", show=False, priority=True, tooltip="Go to the turn before"),
        Binding("right", "turn(1)", "turn", key_display="←→", priority=True, tooltip="Go to the turn after"),
        Binding("down", "next_call", "call", key_display="↑↓", priority=True),
        Binding("tab", "view(1)", "view", tooltip="Go to the next view of this call"),
        Binding("shift+tab", "view(-1)", "previous view", show=False),
        Binding("c", "copy", "copy", tooltip="Copy the selection, or else this view"),
        Binding("f3", "copy", "copy", show=False),
        Binding("escape", "dismiss", "back"),
        Binding("f4", "dismiss", "back", show=False),
    ]

    def __init__(
        self,
        archive: RequestArchive,
        get_latest: Callable[[], State],
        load_turns: TurnLoader,
        clock: Callable[[], float] = now,
    ) -> None:
        super().__init__()
        self.archive = archive
        self.get_latest = get_latest
        self.load_turns = load_turns
        self.clock = clock
        self.state = get_latest()
        self.heading = Label(id="heading")
        self.waterfall = OptionList(id="waterfall")
        self.tabs = Tabs(*(Tab(name, id=name) for name in VIEWS))
        self.tabs.can_focus = False
        self.body = LongText()
        self.page = VerticalScroll(self.body, id="call", can_focus=False)
        self.shown_call: Call | None = None
        self.shown_view = ""

    @property
    def call_index(self) -> int:
        return self.waterfall.highlighted or 0

    @property
    def view_name(self) -> str:
        return self.tabs.active or "Overview"

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.waterfall
        yield self.tabs
        yield self.page
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_interval(REFRESH_SECONDS, self.follow_running_turn)

    def on_resize(self) -> None:
        self.draw(self.call_index)

    def follow_running_turn(self) -> None:
        if self.state.mid_turn and self.state.turns == self.get_latest().turns:
            self.state = self.get_latest()
            self.draw(self.call_index)

    def draw(self, call_index: int) -> None:
        """Draw the turn, with one of its calls highlighted."""
        turn = self.state.latest
        position = f"turn {turn.number} of {self.get_latest().turns} · {turn.architecture}"
        self.heading.show(heading(self.state, "inspect", position))
        self.waterfall.border_title = Content(text.one_line(turn.message))
        self.waterfall.border_subtitle = text.describe_cost(turn) if turn.ended else "running"
        self.waterfall.set_options(waterfall_rows(self.state, self.clock(), self.size.width - WATERFALL_MARGIN))
        self.waterfall.highlighted = call_index if turn.calls else None
        self.draw_call()

    @on(OptionList.OptionHighlighted)
    @on(Tabs.TabActivated)
    def draw_call(self) -> None:
        """Draw the highlighted call in the current view. A call that is only streaming keeps its scroll position."""
        calls = list(self.state.latest.calls.values())
        if not calls:
            self.shown_call = None
            self.body.show(quiet("This turn made no call."))
            return
        call = calls[self.call_index]
        same_view = self.view_name == self.shown_view
        if same_view and call == self.shown_call:
            return
        if self.shown_call and not (same_view and call.id == self.shown_call.id):
            self.page.scroll_home(animate=False)
        self.shown_call = call
        self.shown_view = self.view_name
        view = VIEWS[self.view_name]
        self.body.show(lines(*view(call, self.archive.request(call.id), self.state)))

    def action_turn(self, by: int) -> None:
        number = self.state.turns + by
        latest = self.get_latest()
        if not 1 <= number <= latest.turns:
            return
        states = [latest] if number == latest.turns else self.load_turns(number, number)
        if states:
            self.state = states[0]
        self.draw(call_index=0)

    def action_next_call(self) -> None:
        self.waterfall.action_cursor_down()

    def action_view(self, by: int) -> None:
        names = list(VIEWS)
        index = names.index(self.view_name) + by
        self.tabs.active = names[index % len(names)]

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.get_selected_text() or str(self.body.shown or ""))
        self.notify("Copied.")


def waterfall_rows(state: State, current_time: float, width: int) -> Iterator[Content]:
    """Yield a row for each call of the latest turn: what it did, a bar for when it ran, its tokens and its duration."""
    turn = state.latest
    name_width = min(MAX_NAME_WIDTH, width // 2 - 4)
    track_width = max(width - name_width - FIGURES_WIDTH, 1)
    spans = call_spans(turn, current_time)
    for number, (call, span) in enumerate(zip(turn.calls.values(), spans, strict=True), 1):
        indent = "  " * depth(call, turn)
        name = quiet(f"{number:>2} {indent}") + step_headline(call, state)
        track = time_bar(span, track_width, agent_colour(call.agent, state.policies))
        duration = f"{call.ended.at - call.began.at:.1f} s" if call.ended and call.began.at else ""
        figures = quiet(f"{text.total_tokens(call.usage):>9}{duration:>9}")
        yield name.truncate(name_width, ellipsis=True, pad=True) + " " + track + figures


def time_bar(span: tuple[float, float], width: int, colour: str) -> Content:
    """Return a track with a bar, at least one cell long, over a span whose ends are shares (0 to 1) of the turn."""
    start, end = span
    offset = min(round(start * width), width - 1)
    length = max(round(end * width) - offset, 1)
    track = Content(" " * offset) + bar(1, length, colour)
    return track.truncate(width, pad=True)
