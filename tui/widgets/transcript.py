"""The scrolling chat. Only the last few turns are mounted; earlier ones are read from the log on the way up."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll

from ...transcripts.display.text import count
from ...transcripts.state import State
from .label import Label
from .turn import TurnView, announced

PAGE = 6
Pages = Callable[[int, int], list[State]]


class Transcript(VerticalScroll, can_focus=False):
    def __init__(self, pages: Pages) -> None:
        super().__init__()
        self.pages = pages
        self.views: dict[int, TurnView] = {}
        self.earlier, self.changes = Label(id="earlier"), Label(classes="change")
        self.paging = False

    def compose(self) -> ComposeResult:
        # Anchoring would hold a short chat to the bottom, so this fills the height.
        yield VerticalGroup(self.earlier, self.changes, id="page")

    def show(self, state: State) -> None:
        newest = max(self.views, default=0)
        if state.turns != newest:
            self.move_to(state.turns, newest)
        if state.turn:
            self.put(state)
        self.changes.show(announced(state.changes))
        self.count_earlier()

    def move_to(self, turn: int, newest: int) -> None:
        """Mount the page that ends at a turn, dropping what is far from it unless the reader is up there."""
        reading = turn == newest + 1 and not self.is_vertical_scroll_end
        first = min(self.views, default=1) if reading else max(1, turn - PAGE + 1)
        wanted = range(first, turn + 1)
        for number in [number for number in self.views if number not in wanted]:
            self.views.pop(number).remove()
        stale = [number for number in wanted[:-1] if number not in self.views or number == newest]
        for state in self.pages(stale[0], stale[-1]) if stale else ():
            self.put(state)

    def put(self, state: State) -> None:
        if state.turns not in self.views:
            later = min((number for number in self.views if number > state.turns), default=None)
            self.views[state.turns] = TurnView(state)
            self.mount(self.views[state.turns], before=self.changes if later is None else self.views[later])
        self.views[state.turns].show(state)

    def count_earlier(self) -> None:
        hidden = min(self.views, default=1) - 1
        self.earlier.show(f"↑ {count(hidden, 'earlier turn')}" if hidden else "")

    def clear(self) -> None:
        while self.views:
            self.views.popitem()[1].remove()
        self.anchor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < old_value and new_value < 1 and self.max_scroll_y > 0:
            self.page_in()

    def page_in(self) -> None:
        first = min(self.views, default=1)
        if first == 1 or self.paging:
            return
        self.paging, top = True, self.views[first]
        for state in self.pages(max(1, first - PAGE), first - 1):
            self.put(state)
        self.count_earlier()

        def keep_place() -> None:
            self.scroll_to(y=top.virtual_region.y - 2, animate=False, immediate=True)
            self.paging = False

        self.call_after_refresh(self.call_after_refresh, keep_place)

    def turn_page(self, direction: int) -> None:
        if direction < 0 and self.scroll_y < 1:
            self.page_in()
        self.scroll_relative(y=direction * (self.size.height - 2), animate=False)
