"""A turn as a waterfall of its calls, and any one of them in full."""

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
from ..widgets.session_view import heading
from ..widgets.step import step_headline
from ..widgets.transcript import TurnLoader

FRAME_SECONDS = 0.25


class Inspector(PagedScreen[None]):
    """`latest` is the state on show, which may be moving. Earlier turns come from `pages`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "earlier turn", show=False, priority=True, tooltip="Go to the turn before"),
        Binding("right", "turn(1)", "turn", key_display="←→", priority=True, tooltip="Go to the turn after"),
        Binding("down", "next_call", "call", key_display="↑↓", priority=True),
        Binding("tab", "view(1)", "view", tooltip="Go to the next view of this call"),
        Binding("shift+tab", "view(-1)", "previous view", show=False),
        Binding("f3", "copy", "copy", tooltip="Copy the selection, or else this view"),
        Binding("escape", "dismiss", "back"),
        Binding("f4", "dismiss", "back", show=False),
    ]

    def __init__(
        self, archive: RequestArchive, latest: Callable[[], State], pages: TurnLoader, clock: Callable[[], float] = now
    ) -> None:
        super().__init__()
        self.archive, self.latest, self.pages, self.clock = archive, latest, pages, clock
        self.state = latest()
        self.heading, self.waterfall, self.body = Label(id="heading"), OptionList(id="waterfall"), Label()
        self.tabs = Tabs(*(Tab(name, id=name) for name in VIEWS))
        self.page = VerticalScroll(self.body, id="call", can_focus=False)
        self.tabs.can_focus = False
        self.drawn: tuple[Call, str] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.waterfall, self.tabs, self.page)
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self.follow)

    def on_resize(self) -> None:
        self.draw(self.waterfall.highlighted or 0)

    def follow(self) -> None:
        if self.state.mid_turn and self.state.turns == self.latest().turns:
            self.state = self.latest()
            self.draw(self.waterfall.highlighted or 0)

    def draw(self, place: int) -> None:
        turn = self.state.latest
        where = f"turn {turn.number} of {self.latest().turns} · {turn.architecture}"
        self.heading.show(heading(self.state, "inspect", where))
        self.waterfall.border_title = Content(text.one_line(turn.message))
        self.waterfall.border_subtitle = text.describe_cost(turn) if turn.ended else "running"
        self.waterfall.set_options(waterfall(self.state, self.clock(), self.size.width - 7))
        self.waterfall.highlighted = place if turn.calls else None
        self.draw_call()

    @on(OptionList.OptionHighlighted)
    @on(Tabs.TabActivated)
    def draw_call(self) -> None:
        calls, view = list(self.state.latest.calls.values()), self.tabs.active or "Overview"
        if not calls:
            self.drawn = None
            self.body.show(quiet("This turn made no call."))
            return
        call = calls[self.waterfall.highlighted or 0]
        if self.drawn != (call, view):
            if self.drawn and (self.drawn[0].id, self.drawn[1]) != (call.id, view):
                self.page.scroll_home(animate=False)
            self.drawn = (call, view)
            self.body.show(lines(*VIEWS[view](call, self.archive.request(call.id), self.state)))

    def action_turn(self, by: int) -> None:
        number, latest = self.state.turns + by, self.latest()
        if 1 <= number <= latest.turns:
            self.state = latest if number == latest.turns else next(iter(self.pages(number, number)), self.state)
            self.draw(0)

    def action_next_call(self) -> None:
        self.waterfall.action_cursor_down()

    def action_view(self, by: int) -> None:
        names = list(VIEWS)
        self.tabs.active = names[(names.index(self.tabs.active or "Overview") + by) % len(names)]

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.get_selected_text() or str(self.body.shown))
        self.notify("Copied.")


def waterfall(state: State, moment: float, width: int) -> Iterator[Content]:
    turn = state.latest
    names = min(38, width // 2 - 4)
    track = max(width - names - 20, 1)
    for number, (call, (start, end)) in enumerate(zip(turn.calls.values(), call_spans(turn, moment), strict=True), 1):
        name = quiet(f"{number:>2} {'  ' * depth(call, turn)}") + step_headline(call, state)
        offset = min(round(start * track), track - 1)
        span = Content(" " * offset) + bar(
            1, max(round(end * track) - offset, 1), agent_colour(call.agent, state.policies)
        )
        took = f"{call.ended.at - call.began.at:.1f} s" if call.ended and call.began.at else ""
        cost = quiet(f"{text.total_tokens(call.usage):>9}{took:>9}")
        yield name.truncate(names, ellipsis=True, pad=True) + " " + span.truncate(track, pad=True) + cost
