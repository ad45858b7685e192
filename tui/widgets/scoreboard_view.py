"""The widget that shows a comparison's scoreboard, with its pointer and its folds."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.containers import VerticalScroll
from textual.events import Click
from textual.geometry import Region
from textual.message import Message

from ...transcripts.grading.agreement import Group
from ...transcripts.grading.lanes import LaneSummary
from .long_text import LongText
from .scoreboard import Row, Scoreboard, rows_for

MARGIN = 5  # The cells that padding and a scrollbar take.
HEADING_LINES = 5  # About how many lines are not lanes.


class ScoreboardView(VerticalScroll, can_focus=False):
    """Shows the scoreboard, and keeps which groups of lanes are `folded`, each by the session of its first lane."""

    @dataclass
    class Clicked(Message):
        """The row of the lane with this session's id was clicked."""

        session: str

    def __init__(self) -> None:
        super().__init__(id="scores")
        self.table = LongText()
        self.board: Scoreboard | None = None
        self.groups: Sequence[Group] = ()
        self.folded: set[str] = set()
        self.pointed_at: tuple[str, int] | None = None

    def on_mount(self) -> None:
        self.mount(self.table)

    def show_lanes(self, lanes: Sequence[LaneSummary]) -> None:
        """Show lanes that are still running, in their own order."""
        self.groups = ()
        self.lay_out([Row([lane]) for lane in lanes], is_timing=True)

    def show_groups(self, groups: Sequence[Group]) -> None:
        """Show lanes that have ended, in groups that agree."""
        if sessions_in(groups) != sessions_in(self.groups):  # New lanes may all end before they are first drawn.
            # If the lanes do not all fit, the first group starts out folded, so that those that parted are in view.
            is_long = sum(map(len, groups)) + HEADING_LINES > self.screen.size.height // 2
            self.folded = {groups[0][0].session} if is_long and len(groups) > 1 and len(groups[0]) > 1 else set()
        self.groups = groups
        self.lay_out(list(rows_for(groups, self.folded)), is_timing=False)

    def lay_out(self, rows: list[Row], is_timing: bool) -> None:
        board = Scoreboard(rows, self.screen.size.width - MARGIN) if rows else None
        if is_timing or board != self.board:
            self.board = board

    def point_at(self, session: str) -> None:
        """Draw the scoreboard with a pointer on a lane, and scroll to that lane if it has moved."""
        if self.board is None:
            self.table.show_lines([])
            return
        self.table.show_lines(self.board.with_pointer(session))
        chosen = self.board.row_of(session)
        line = next((number for number, (row, _) in enumerate(self.board.lines) if row is chosen), 0)
        if (session, line) != self.pointed_at:
            self.pointed_at = (session, line)
            # The lines above it may be its group's heading and the names of the columns.
            self.call_after_refresh(self.scroll_to_region, Region(0, max(line - 3, 0), 1, 4), animate=False)

    def neighbour(self, session: str, by: int) -> str:
        """Return the session of the lane that is some rows away from another."""
        chosen = self.board.row_of(session) if self.board else None
        if not (self.board and chosen):
            return session
        rows = [row for row in self.board.rows if row.can_be_chosen]
        return rows[(rows.index(chosen) + by) % len(rows)].lanes[0].session

    def toggle_group(self, session: str) -> None:
        """Fold or unfold the group that a lane is in."""
        for group in self.groups:
            if len(group) > 1 and any(lane.session == session for lane in group):
                self.folded ^= {group[0].session}

    def on_click(self, click: Click) -> None:
        line = click.screen_y - self.table.region.y
        row = self.board.lines[line][0] if self.board and 0 <= line < len(self.board.lines) else None
        if row:
            session = row.lanes[0].session
            if row.is_heading:
                self.toggle_group(session)
            self.post_message(self.Clicked(session))


def sessions_in(groups: Sequence[Group]) -> set[str]:
    return {lane.session for group in groups for lane in group}
