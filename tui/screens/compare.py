"""Several architectures answering the same message, side by side. It closes with the id of an adopted lane."""

from functools import partial
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.events import Click
from textual.geometry import Region

from ...agents.comparison import Comparison, Lane
from ...agents.engine.architecture import Architecture
from ...transcripts.display import text
from ..background import Background
from ..compat.closable import Closable
from ..compat.frames import Typing, each_frame
from ..dialogs.architectures import LanePicker
from ..dialogs.facts import ask_for_answer
from ..errors import report_errors
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, lines
from ..widgets.lanes import LaneView, scoreboard
from ..widgets.session_view import heading
from ..widgets.status import Status
from .inspector import Inspector

LANE_WIDTH = 24
SCROLLING = {"up": "scroll_up", "pageup": "page_up", "pagedown": "page_down"}
RULE_BASED = "costs, not quality"


class CompareScreen(Closable[str | None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)", "previous lane", show=False, priority=True, tooltip="Choose the lane to the left"),
        Binding("right", "move(1)", "lane", key_display="←→", priority=True, tooltip="Choose the lane to the right"),
        Binding("down", "scroll('scroll_down')", "scroll", key_display="↑↓", tooltip="Scroll this lane"),
        *(Binding(key, f"scroll('{action}')", key, show=False) for key, action in SCROLLING.items()),
        Binding("enter", "adopt", "adopt", tooltip="Carry on the conversation from this lane"),
        Binding("z", "zoom", "zoom", tooltip="Give this lane the whole width"),
        Binding("ctrl+s", "check", "check", tooltip="Give the question's facts, for a verdict on every lane"),
        Binding("f4", "inspect", "inspect", tooltip="See this lane's requests, responses and timing"),
        Binding("l", "lanes", "pick", tooltip="Choose architectures, and run again"),
        Binding("escape", "leave", "back", tooltip="Stop the lanes or, once they have stopped, go back"),
    ]

    def __init__(self, comparison: Comparison, architectures: list[Architecture]) -> None:
        super().__init__()
        self.comparison, self.architectures = comparison, architectures
        self.board, self.columns = Label(id="board"), Horizontal(id="lanes")
        self.scores = VerticalScroll(self.board, id="scores", can_focus=False)
        self.views: list[LaneView] = []
        self.place = self.first = 0
        self.status, self.foot = Status(), KeyFooter()
        self.zoomed = False
        self.job = Background()

    def compose(self) -> ComposeResult:
        state = self.comparison.origin.state
        yield Label(heading(state, "compare", RULE_BASED if state.rule_based else ""), id="heading")
        yield Label(Content.styled("You  ", "bold") + Content(text.one_line(self.comparison.message)), id="question")
        yield from (self.status, self.scores, self.columns, self.foot)

    def on_mount(self) -> None:
        if not self.comparison.lanes:
            self.job.start(self.run_lanes())
        each_frame(self, self.draw)

    async def on_unmount(self) -> None:
        await self.job.stop()

    async def run_lanes(self) -> None:
        with report_errors(self):
            await self.comparison.run(self.architectures)
        if not self.comparison.lanes:
            self.dismiss()

    @property
    def lane(self) -> Lane | None:
        return next((view.lane for view in self.views[self.place :][:1] if view.lane.begun), None)

    def draw(self) -> None:
        if [view.lane for view in self.views] != self.comparison.lanes:
            self.columns.remove_children()
            self.views, self.place = [LaneView(lane) for lane in self.comparison.lanes], 0
            self.columns.mount_all(self.views)
        self.show_choice()
        for view in self.views[self.place :][:1] if Typing.in_progress() else self.views:
            if view.display and view.is_mounted:
                view.draw()
        self.status.draw(self.comparison.origin.model.progress)

    def show_choice(self) -> None:
        """As many columns as stay readable, sliding along with the choice. The scoreboard always has them all."""
        fit = 1 if self.zoomed else max(self.size.width // LANE_WIDTH, 1)
        self.first = max(min(self.first, self.place, len(self.views) - fit), self.place - fit + 1, 0)
        for place, view in enumerate(self.views):
            view.display = self.first <= place < self.first + fit
            view.set_chosen(place == self.place)
            hidden_after = len(self.views) - place - 1 if place == self.first + fit - 1 else 0
            view.show_title(place if place == self.first else 0, hidden_after)
        self.foot.set_descriptions(zoom="all" if self.zoomed else "zoom", leave="stop" if self.job.running else "back")
        self.board.show(lines(*scoreboard(self.comparison.lanes, self.lane, self.size.width - 5)))
        self.scores.scroll_to_region(Region(0, self.place, 1, 2), animate=False)

    def on_descendant_focus(self) -> None:
        self.place = next((place for place, view in enumerate(self.views) if view.has_focus_within), self.place)

    def on_lane_view_clicked(self, clicked: LaneView.Clicked) -> None:
        self.place = self.views.index(clicked.view)

    @on(Click, "#board")
    def choose_row(self, click: Click) -> None:
        if (row := click.screen_y - self.board.region.y - 1) in range(len(self.views)):
            self.place = row

    def action_move(self, by: int) -> None:
        if self.views:
            self.place = (self.place + by) % len(self.views)
            if self.focused:
                self.set_focus(None)
            self.show_choice()

    async def action_scroll(self, action: str) -> None:
        for view in self.views[self.place :][:1]:
            await view.run_action(action)

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.show_choice()

    def action_inspect(self) -> None:
        if self.lane:
            chat = self.lane.conversation
            pages = partial(chat.session.log.turns, chat.session.id)
            self.app.push_screen(Inspector(chat.session.history.archive, lambda: chat.state, pages))

    @work
    async def action_check(self) -> None:
        if self.job.running:
            self.notify("The lanes are still answering. Esc stops them.")
        elif self.lane and (case := await ask_for_answer(self.app, self.lane.conversation)):
            with report_errors(self):
                self.comparison.grade(case)

    @work
    async def action_lanes(self) -> None:
        picker = LanePicker(
            self.comparison.origin.store, self.architectures, self.comparison.workspace.user_architectures
        )
        if chosen := await self.app.push_screen_wait(picker):
            await self.job.stop()
            self.architectures = chosen
            self.job.start(self.run_lanes())

    async def action_adopt(self) -> None:
        """Adopting a lane that has finished stops the others."""
        if lane := self.lane:
            if lane.conversation.is_busy:
                self.notify("This lane is still answering.")
                return
            await self.job.stop()
            self.dismiss(lane.conversation.session.id)

    async def action_leave(self) -> None:
        if self.job.running:
            await self.job.stop()
        else:
            self.dismiss()
