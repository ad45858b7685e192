"""The lanes of a comparison: a scoreboard with bars, and a column for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message

from ...agents.comparison import Lane
from ...transcripts.display import text
from ...transcripts.grading.verdict import headline, judge
from ...transcripts.state import State
from ...transcripts.storage.session import now
from ...transcripts.turns import TurnRecord
from .assessment import TONES
from .label import bar, quiet, short
from .turn import TurnView


class LaneView(VerticalScroll, can_focus=False):
    @dataclass
    class Clicked(Message):
        view: "LaneView"

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane
        self.view: TurnView | None = None
        self.result = self.name_shown = Content()

    def choose(self, chosen: bool) -> None:
        """Only the border changes, and restyling all that is inside it would make the arrow keys lag."""
        if chosen != self.has_class("chosen"):
            self.set_class(chosen, "chosen", update=False)
            self.app.stylesheet.apply(self)

    def point_beyond(self, before: int, after: int) -> None:
        """Say how many lanes are out of view on either side."""
        left, right = quiet(f"‹{before} " if before else ""), quiet(f" {after}›" if after else "")
        if (name := left + text.one_line(str(self.lane.architecture)) + right) != self.name_shown:
            self.border_title = self.name_shown = name

    def on_click(self) -> None:
        self.post_message(self.Clicked(self))

    def draw(self) -> None:
        state = self.lane.conversation.state
        if not self.lane.begun:
            return
        if self.view is None:
            self.view = TurnView(state)
            self.mount(self.view)
            self.anchor()
        self.view.show(state)
        if (result := outcome(state.latest)) != self.result:
            self.border_subtitle = self.result = result


def outcome(turn: TurnRecord) -> Content:
    verdict = judge(turn)
    plain = "" if turn.stop in (None, "answered") else TONES["wrong"]
    return Content.styled(headline(turn), f"bold {TONES[verdict.mark]}" if verdict else plain)


def path(state: State) -> Content:
    """Who worked, in order. Those who worked at once are joined by a plus."""
    drawn, last = Content(), None
    for call in state.latest.calls.values():
        if last is None or call.agent != last.agent:
            at_once = last and not (last.ended and last.ended.seq < call.id)
            drawn += quiet(" + " if at_once else " → " if last else "") + short(call.agent, state)
        last = call
    return drawn


def scoreboard(lanes: Sequence[Lane], chosen: Lane | None, width: int) -> Iterator[Content]:
    turns = [(lane, lane.conversation.state.latest) for lane in lanes if lane.begun]
    if not turns:
        return
    seconds = [turn.seconds if turn.ended else now() - turn.began.at for _, turn in turns]
    most, longest = max(1, *(turn.usage.total for _, turn in turns)), max(0.1, *seconds)
    names = max(len(str(lane.architecture)) for lane, _ in turns) + 2
    room = min(max((width - names - 44) // 2, 1), 12)
    paths = width - names - 44 - 2 * room
    figures = f"{'calls':>5}{'tokens':>10} {'':<{room}}{'time':>9} {'':<{room}}"
    yield quiet(f"  {'':<{names}}{'result':<14}{figures}  {'path' if paths > 12 else ''}")
    for (lane, turn), took in zip(turns, seconds, strict=True):
        name = f"{'▸' if lane is chosen else ' '} {lane.architecture!s:<{names}}"
        yield Content.assemble(
            (name, "bold $text-primary" if lane is chosen else "bold"),
            outcome(turn).truncate(14, pad=True),
            f"{len(turn.calls):>5}{text.total_tokens(turn.usage):>10} ",
            bar(turn.usage.total / most, room, "$primary"),
            f"{took:>7.1f} s ",
            bar(took / longest, room, "$secondary"),
            Content("  ") + path(lane.conversation.state).truncate(paths, ellipsis=True) if paths > 12 else "",
        )
