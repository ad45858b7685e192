"""The columns that show the lanes of a comparison in full."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.containers import Horizontal, VerticalGroup, VerticalScroll
from textual.content import Content
from textual.message import Message

from ...agents.comparison import Lane
from ...transcripts.display import text
from ...transcripts.grading.verdict import Verdict, headline
from ...transcripts.turns import TurnRecord
from .assessment import VERDICT_COLOURS
from .label import Label, lines, quiet
from .records import approvals, changed_records
from .turn import TurnView

MIN_RECORDS_WIDTH = 13
RECORDS_MARGIN = 2  # The cells that padding and a scrollbar take from a lane's list of changes.


class LaneView(VerticalScroll, can_focus=False):
    """A column that shows one lane's turn, with its label above it and the result below."""

    @dataclass
    class Clicked(Message):
        """The column was clicked."""

        view: "LaneView"

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane
        self.turn_view: TurnView | None = None
        self.records = Label(classes="records")
        # Setting a border's text repaints the column even when it is the same, so these remember what is there.
        self.shown_title = Content()
        self.shown_result = Content()
        self.drawn = (0, 0)  # The last event and the width that the turn was drawn for.

    def set_chosen(self, chosen: bool) -> None:
        """Highlight the border, or stop highlighting it."""
        if chosen != self.has_class("chosen"):
            # By default Textual would restyle everything inside the column too, which makes the arrow keys lag.
            self.set_class(chosen, "chosen", update=False)
            self.app.stylesheet.apply(self)

    def show_title(self, hidden_before: int, hidden_after: int) -> None:
        """Set the title to the lane's label, between counts of the lanes that are out of view on each side."""
        left = quiet(f"‹{hidden_before} " if hidden_before else "")
        right = quiet(f" {hidden_after}›" if hidden_after else "")
        title = left + text.one_line(self.lane.label) + right
        if title != self.shown_title:
            self.shown_title = title
            self.border_title = title

    def on_click(self) -> None:
        self.post_message(self.Clicked(self))

    def draw(self) -> None:
        state = self.lane.state
        if not self.lane.begun or (not state.mid_turn and self.drawn == (state.seq, self.size.width)):
            return
        self.drawn = (state.seq, self.size.width)
        if self.turn_view is None:
            self.turn_view = TurnView(state)
            self.mount(VerticalGroup(self.turn_view, self.records, classes="page"))
            self.anchor()
        self.turn_view.show(state)
        width = max(self.size.width - RECORDS_MARGIN, MIN_RECORDS_WIDTH)
        self.records.show(lines(*approvals(state, width), *changed_records(state, width)))
        result = Content.styled(headline(state.latest), result_style(state.latest, self.lane.summary.verdict))
        if result != self.shown_result:
            self.shown_result = result
            self.border_subtitle = result


class LaneColumns(Horizontal):
    """A row of columns, of which as many are in view as stay readable."""

    def __init__(self) -> None:
        super().__init__(id="lanes")
        self.views: list[LaneView] = []
        self.chosen_index = 0
        self.first_visible = 0

    @property
    def lanes(self) -> list[Lane]:
        return [view.lane for view in self.views]

    @property
    def chosen_view(self) -> LaneView | None:
        return self.views[self.chosen_index] if self.views else None

    @property
    def focused_id(self) -> str | None:
        """The id of the lane that has the focus inside it, if any has."""
        return next((view.lane.id for view in self.views if view.has_focus_within), None)

    def replace_lanes(self, lanes: Sequence[Lane]) -> None:
        self.remove_children()
        self.views = [LaneView(lane) for lane in lanes]
        self.chosen_index = 0
        self.mount_all(self.views)

    def index_of(self, lane_id: str) -> int:
        return next((index for index, view in enumerate(self.views) if view.lane.id == lane_id), 0)

    def neighbour(self, lane_id: str, by: int) -> str:
        """Return the id of the lane that is some columns away from another."""
        return self.views[(self.index_of(lane_id) + by) % len(self.views)].lane.id if self.views else lane_id

    def show(self, chosen_id: str, capacity: int) -> None:
        """Show up to `capacity` columns, sliding along only as far as is needed to show the chosen one."""
        self.chosen_index = self.index_of(chosen_id)
        first = min(self.first_visible, self.chosen_index, len(self.views) - capacity)
        first = max(first, self.chosen_index - capacity + 1, 0)
        last = first + capacity - 1
        self.first_visible = first
        is_sliding = capacity > 1
        for index, view in enumerate(self.views):
            view.display = first <= index <= last
            if view.display:
                view.set_chosen(is_sliding and index == self.chosen_index)
                hidden_before = index if is_sliding and index == first else 0
                hidden_after = len(self.views) - index - 1 if is_sliding and index == last else 0
                view.show_title(hidden_before, hidden_after)

    def draw(self, only_chosen: bool) -> None:
        """Draw the columns that are in view."""
        for view in self.views if self.display else ():
            if view.display and view.is_mounted and (view is self.chosen_view or not only_chosen):
                view.draw()


def result_style(turn: TurnRecord, verdict: Verdict | None) -> str:
    """Return the style of a turn's result: its verdict's colour, or that of an error if it gave no answer."""
    if verdict:
        return f"bold {VERDICT_COLOURS[verdict.mark]}"
    return "" if turn.stop in (None, "answered") else VERDICT_COLOURS["wrong"]
