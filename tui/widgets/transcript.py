"""The scrolling chat."""

import textwrap
from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup

from ...frozen import Frozen
from ...transcripts.display.text import count
from ...transcripts.state import State
from ..compat.anchored_scrollbar import AnchoredScroll
from .label import Label
from .turn import TurnView, change_notices

TURNS_PER_PAGE = 6
MAX_TITLE_LENGTH = 45  # With this much of a title, a fork's notice fits in 80 columns.
# Takes the numbers of a first and a last turn, and returns the state at the end of each turn in that range.
TurnLoader = Callable[[int, int], list[State]]


class ForkMark(Frozen):
    """Where a session leaves the one that it was forked from: after `inherited_turns`, at the event numbered `seq`."""

    origin_title: str
    inherited_turns: int
    seq: int


class Transcript(AnchoredScroll, can_focus=False):
    """A session's turns. Only the last few are mounted, and earlier ones are loaded as the reader scrolls up."""

    def __init__(self, load_turns: TurnLoader) -> None:
        super().__init__()
        self.load_turns = load_turns
        self.views: dict[int, TurnView] = {}  # By turn number.
        self.earlier_count = Label(id="earlier")
        self.changes = Label(classes="change")
        self.loading_earlier = False
        self.late_gradings = 0
        self.fork: ForkMark | None = None

    def compose(self) -> ComposeResult:
        # Anchoring would hold a short chat to the bottom, so this group fills the height.
        yield VerticalGroup(self.earlier_count, self.changes, id="page")

    @property
    def first_mounted(self) -> int:
        """The number of the earliest turn that is mounted, or 1 if none is."""
        return min(self.views, default=1)

    def show(self, state: State) -> None:
        """Draw the chat up to the state's latest turn."""
        last_mounted = max(self.views, default=0)
        if state.turns != last_mounted:
            self.move_to(state.turns, last_mounted)
        if state.late_gradings != self.late_gradings:  # An earlier turn has been graded.
            self.late_gradings = state.late_gradings
            for earlier in self.load_turns(self.first_mounted, state.turns - 1):
                self.show_turn(earlier)
        if state.turn:
            self.show_turn(state)
        has_reached_fork = self.fork is not None and state.seq >= self.fork.seq
        fork_notices = self.fork_notices(after_turn=state.turns) if has_reached_fork else ()
        self.changes.show(change_notices((*fork_notices, *state.changes)))
        self.show_earlier_count()

    def fork_notices(self, after_turn: int) -> tuple[str, ...]:
        """Return the notice of the fork if it belongs after this turn, and otherwise nothing."""
        if self.fork and self.fork.inherited_turns == after_turn:
            title = textwrap.shorten(self.fork.origin_title, MAX_TITLE_LENGTH, placeholder="…")
            return (f"↳ Forked here from “{title}”",)
        return ()

    def move_to(self, turn: int, last_mounted: int) -> None:
        """Mount the page that leads up to `turn`, and remove other turns unless the reader has scrolled up to them."""
        reading_earlier = turn == last_mounted + 1 and not self.is_vertical_scroll_end
        first = self.first_mounted if reading_earlier else max(1, turn - TURNS_PER_PAGE + 1)
        for number in list(self.views):
            if not first <= number <= turn:
                self.views.pop(number).remove()
        # The last mounted turn is loaded again because it may have been drawn before it ended.
        to_load = [number for number in range(first, turn) if number not in self.views or number == last_mounted]
        if to_load:
            for state in self.load_turns(to_load[0], to_load[-1]):
                self.show_turn(state)

    def show_turn(self, state: State) -> None:
        """Draw the state's latest turn, first mounting it in its place if it is new."""
        turn = state.turns
        if turn not in self.views:
            later_turns = [number for number in self.views if number > turn]
            next_widget = self.views[min(later_turns)] if later_turns else self.changes
            self.views[turn] = TurnView(state, self.fork_notices(after_turn=turn - 1))
            self.mount(self.views[turn], before=next_widget)
        self.views[turn].show(state)

    def show_earlier_count(self) -> None:
        hidden = self.first_mounted - 1
        self.earlier_count.show(f"↑ {count(hidden, 'earlier turn')}" if hidden else "")

    def clear(self) -> None:
        """Remove every turn, and follow the end of the chat again."""
        while self.views:
            _, view = self.views.popitem()
            view.remove()
        self.anchor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        scrolled_to_top = new_value < old_value and new_value < 1
        if scrolled_to_top and self.max_scroll_y > 0:
            self.load_earlier()

    def load_earlier(self) -> None:
        """Mount the page before the first mounted turn, and keep that turn in view."""
        first = self.first_mounted
        if first == 1 or self.loading_earlier:
            return
        self.loading_earlier = True
        old_top = self.views[first]
        for state in self.load_turns(max(1, first - TURNS_PER_PAGE), first - 1):
            self.show_turn(state)
        self.show_earlier_count()

        def restore_position() -> None:
            self.scroll_to(y=old_top.virtual_region.y - 2, animate=False, immediate=True)
            self.loading_earlier = False

        # The new turns fill themselves in once they are mounted, so their height is known only after a second refresh.
        self.call_after_refresh(self.call_after_refresh, restore_position)

    def turn_page(self, direction: int) -> None:
        """Scroll by a screenful: up if `direction` is -1, and down if it is 1."""
        if direction < 0 and self.scroll_y < 1:
            self.load_earlier()
        self.scroll_relative(y=direction * (self.size.height - 2), animate=False)
