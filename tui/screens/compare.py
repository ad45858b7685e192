"""Several variants answering one message, each in a lane: where they parted, and the lanes side by side."""

from functools import partial
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from ...agents.comparison import Comparison, Lane
from ...agents.models.protocol import Progress
from ...agents.variants import Axes
from ...policies.cases import Case
from ...transcripts.display import text
from ...transcripts.grading.agreement import agreeing_groups
from ...transcripts.grading.lanes import describe_models
from ...transcripts.grading.parting import find_parting
from ..background import Background
from ..compat.closable import Closable
from ..compat.frames import Typing, each_frame
from ..dialogs.facts import ask_for_answer
from ..dialogs.lanes import LanePicker
from ..dialogs.overrule import OverruleDialog
from ..dialogs.records import RecordsViewer
from ..errors import report_errors
from ..widgets.keys import KeyFooter
from ..widgets.label import Label, quiet
from ..widgets.lanes import LaneColumns, LaneView
from ..widgets.scoreboard_view import ScoreboardView
from ..widgets.session_view import heading
from ..widgets.status import Status
from .inspector import Inspector

MIN_LANE_WIDTH = 24
MIN_HEIGHT_FOR_A_LANE = 32  # A screen of this height has room for the chosen lane below the scoreboard.
READING = Progress("Reading the replies for their verdicts…")
GIVE_THE_ANSWER = "Press ctrl+s to give the right answer."
OFFLINE_REMARK = "no evidence of quality"


class CompareScreen(Closable[Lane | None]):
    """Runs a comparison, and shows its answer or its lanes in full. It closes with the lane that is adopted, if any."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "vertical(-1)", "up", show=False, priority=True),
        Binding("down", "vertical(1)", "lane", key_display="↑↓", priority=True),
        Binding("left", "move(-1)", "previous lane", show=False, priority=True, tooltip="Choose the previous lane"),
        Binding("right", "next_column", "lane", key_display="←→", priority=True),
        Binding("right", "move(1)", "next lane", show=False, priority=True, tooltip="Choose the next lane"),
        Binding("pageup", "scroll('page_up')", "pageup", show=False),
        Binding("pagedown", "scroll('page_down')", "pagedown", show=False),
        Binding("f", "full", "full lanes", tooltip="Switch between the answer and the lanes side by side"),
        Binding("enter", "adopt", "adopt", tooltip="Carry on the conversation from this lane"),
        Binding("l", "lanes", "pick", tooltip="Choose what to compare, and run again"),
        Binding("i", "inspect", "inspect", tooltip="See this lane's requests, responses and timing"),
        Binding("f4", "inspect", "inspect", show=False),
        Binding("space", "fold", "fold", tooltip="Fold or unfold the lanes that agree with this one"),
        Binding("z", "zoom", "zoom", tooltip="Give this lane the whole screen"),
        Binding("ctrl+s", "check", "check", tooltip="Give or correct the question's facts, for every lane"),
        Binding("o", "overrule", "overrule", show=False, tooltip="Replace this lane's verdict with your own"),
        Binding("r", "records", "records", show=False, tooltip="Read what this lane's tools have changed"),
        Binding("escape", "leave", "back", tooltip="Stop the lanes or, once they have stopped, go back"),
    ]

    def __init__(self, comparison: Comparison, axes: Axes) -> None:
        super().__init__()
        self.comparison = comparison
        self.axes = axes
        self.lanes_task = Background()
        self.heading = Label(id="heading")
        self.status = Status()
        self.parting = Label(id="parting")
        self.scoreboard = ScoreboardView()
        self.columns = LaneColumns()
        self.footer = KeyFooter()
        self.picked_id: str | None = None
        self.suggested_id = ""
        self.shows_full_lanes = False
        self.is_zoomed = False

    def compose(self) -> ComposeResult:
        yield self.heading
        yield Label(Content.styled("You  ", "bold") + Content(text.one_line(self.comparison.message)), id="question")
        yield self.status
        yield self.parting
        yield self.scoreboard
        yield self.columns
        yield self.footer

    def on_mount(self) -> None:
        if not self.comparison.lanes:  # A comparison that is reopened has them already.
            self.lanes_task.start(self.run_lanes())
        each_frame(self, self.draw)

    async def on_unmount(self) -> None:
        await self.lanes_task.stop()

    async def run_lanes(self) -> None:
        """Run the comparison, and close the screen if it fails before there is any lane to show."""
        with report_errors(self):
            await self.comparison.run(self.axes)
        if not self.comparison.lanes:
            self.dismiss()

    @property
    def chosen_id(self) -> str:
        """The id of the lane that the user has picked or, until they pick one, of the one that parted from the rest."""
        return self.picked_id or self.suggested_id

    @property
    def chosen_lane(self) -> Lane | None:
        """The chosen lane, once its turn has begun."""
        return next((lane for lane in self.comparison.lanes if lane.id == self.chosen_id and lane.begun), None)

    def draw(self) -> None:
        if self.columns.lanes != self.comparison.lanes:
            self.columns.replace_lanes(self.comparison.lanes)
            self.picked_id = None
        self.draw_answer()
        self.show_choice()
        self.columns.draw(only_chosen=Typing.in_progress())  # Drawing every lane would hold up the keys.
        is_reading = self.lanes_task.running and self.comparison.lanes and not self.comparison.is_answering
        progress = next(filter(None, (lane.conversation.model.progress for lane in self.comparison.lanes)), None)
        self.status.draw(READING if is_reading else progress)

    def draw_answer(self) -> None:
        """Draw the heading and the scoreboard and, once every lane has ended, say where they parted."""
        lanes = self.comparison.summaries
        remark = OFFLINE_REMARK if lanes and all(lane.state.rule_based for lane in lanes) else ""
        state = self.comparison.origin.state
        self.heading.show(heading(state, "compare", remark, models=describe_models(lanes)))
        if self.comparison.is_answering or not lanes:
            ended = sum(lane.turn.ended is not None for lane in lanes)
            self.parting.show(quiet(f"{ended} of {text.count(len(lanes), 'lane')} finished…"))
            self.scoreboard.show_lanes(lanes)
            self.suggested_id = lanes[0].session if lanes else ""
        else:
            groups = agreeing_groups(lanes)
            parting = find_parting(groups)
            hint = quiet("" if lanes[0].turn.expected or len(groups) == 1 else f" {GIVE_THE_ANSWER}")
            self.parting.show(Content(text.safe(parting.sentence)) + hint)
            self.scoreboard.show_groups(groups)
            self.suggested_id = parting.group[0].session

    def show_choice(self) -> None:
        """Show the answer or the full lanes, with the chosen lane marked."""
        if not self.footer.is_attached:
            return  # A key has come before the screen was composed, or as the app is closing.
        has_room_for_a_lane = self.size.height >= MIN_HEIGHT_FOR_A_LANE
        self.scoreboard.display = not self.shows_full_lanes
        self.scoreboard.set_class(has_room_for_a_lane, "above-a-lane")
        self.columns.display = self.shows_full_lanes or has_room_for_a_lane
        side_by_side = self.shows_full_lanes and not self.is_zoomed
        self.columns.show(self.chosen_id, capacity=max(self.size.width // MIN_LANE_WIDTH, 1) if side_by_side else 1)
        if self.scoreboard.display:
            self.scoreboard.point_at(self.chosen_id)
        self.footer.set_descriptions(
            **{"vertical(1)": "scroll" if self.shows_full_lanes else "lane"},
            full="answer" if self.shows_full_lanes else "full lanes",
            zoom="all" if self.is_zoomed else "zoom",
            leave="stop" if self.lanes_task.running else "back",
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "next_column":  # Its hint is for the full lanes, where ↑ and ↓ do not choose a lane.
            return self.shows_full_lanes
        return action != "fold" or not self.shows_full_lanes

    def choose(self, lane_id: str) -> None:
        """Move to a lane. Under the scoreboard, its column waits for the next frame, so that held keys keep up."""
        self.picked_id = lane_id
        if self.shows_full_lanes:
            self.show_choice()
        elif self.is_attached:
            self.scoreboard.point_at(lane_id)

    def on_descendant_focus(self) -> None:
        self.picked_id = self.columns.focused_id or self.picked_id

    @on(LaneView.Clicked)
    def choose_column(self, click: LaneView.Clicked) -> None:
        self.choose(click.view.lane.id)

    @on(ScoreboardView.Clicked)
    def choose_row(self, click: ScoreboardView.Clicked) -> None:
        self.draw_answer()  # A click on a heading has folded its group.
        self.choose(click.session)

    def action_move(self, by: int) -> None:
        """Choose the next or the previous lane, in the order that they are shown."""
        if self.focused:
            self.set_focus(None)
        shown = self.columns if self.shows_full_lanes else self.scoreboard
        self.choose(shown.neighbour(self.chosen_id, by))

    def action_next_column(self) -> None:
        self.action_move(1)

    async def action_vertical(self, by: int) -> None:
        if self.shows_full_lanes:
            await self.action_scroll("scroll_up" if by < 0 else "scroll_down")
        else:
            self.action_move(by)

    async def action_scroll(self, action: str) -> None:
        """Scroll the chosen lane or, if it is not in view, the scoreboard."""
        scrolled = self.columns.chosen_view if self.columns.display else self.scoreboard
        if scrolled:
            await scrolled.run_action(action)

    def action_fold(self) -> None:
        self.scoreboard.toggle_group(self.chosen_id)
        self.draw_answer()
        self.show_choice()

    def action_full(self) -> None:
        self.shows_full_lanes = not self.shows_full_lanes
        self.is_zoomed = False
        self.refresh_bindings()
        self.show_choice()

    def action_zoom(self) -> None:
        self.is_zoomed = not self.is_zoomed
        self.shows_full_lanes = True
        self.refresh_bindings()
        self.show_choice()

    def action_inspect(self) -> None:
        if self.chosen_lane:
            lane = self.chosen_lane
            session = lane.conversation.session
            load_turns = partial(session.log.turns, session.id)
            self.app.push_screen(Inspector(session.history.archive, lambda: lane.state, load_turns))

    def action_records(self) -> None:
        if self.chosen_lane:
            self.app.push_screen(RecordsViewer(self.chosen_lane.state))

    @work
    async def action_check(self) -> None:
        lanes = (lane for lane in (self.chosen_lane, *self.comparison.lanes) if lane and lane.begun and not lane.ended)
        lane = next(lanes, None)
        if lane and not self.warn_if_answering():
            case = await ask_for_answer(self.app, lane.conversation)
            if case:
                await self.lanes_task.stop()
                self.lanes_task.start(self.grade_lanes(case))

    async def grade_lanes(self, case: Case) -> None:
        with report_errors(self):
            await self.comparison.grade(case)

    def action_overrule(self) -> None:
        lane = self.chosen_lane
        if lane and lane.ended:
            self.notify("This lane has become a chat. Open it to overrule a verdict.")
        elif lane and not self.warn_if_answering():
            self.app.push_screen(OverruleDialog(lane.conversation.session))

    def warn_if_answering(self) -> bool:
        """Return whether any lane is still answering, and tell the user if one is."""
        if self.comparison.is_answering:
            self.notify("The lanes are still answering. Esc stops them.")
        return self.comparison.is_answering

    @work
    async def action_lanes(self) -> None:
        picker = LanePicker(self.comparison.workspace, self.comparison.origin.variant, self.axes)
        axes = await self.app.push_screen_wait(picker)
        if axes:
            await self.lanes_task.stop()
            self.axes = axes
            self.lanes_task.start(self.run_lanes())

    async def action_adopt(self) -> None:
        """Close with the chosen lane if it has finished, and stop the others."""
        lane = self.chosen_lane
        if not lane:
            return
        if lane.conversation.is_busy:
            self.notify("This lane is still answering.")
            return
        await self.lanes_task.stop()
        self.dismiss(lane)

    async def action_leave(self) -> None:
        if self.lanes_task.running:
            await self.lanes_task.stop()
        elif self.shows_full_lanes:
            self.action_full()
        else:
            self.dismiss()
