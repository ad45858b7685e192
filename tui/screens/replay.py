"""Play a saved session back on the same stage as a live one. It closes with a fork, if one is asked for."""

from dataclasses import dataclass
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.timer import Timer

from ...transcripts.storage.playback import Playback
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ..dialogs.export import export
from ..errors import report_errors
from ..widgets.keys import KeyFooter, border_hints
from ..widgets.session_view import SessionView
from ..widgets.timeline import Timeline
from .staged import Staged

SLOWEST, FASTEST = 0.25, 16


@dataclass(frozen=True)
class Fork:
    point: int
    again: TurnRecord | None = None


class ReplayScreen(Staged[Fork | None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "play", tooltip="Play or pause"),
        Binding("left", "step(-1)", "step back", show=False, priority=True, tooltip="Go back one event"),
        Binding("right", "step(1)", "step", key_display="←→", priority=True, tooltip="Go forward one event"),
        Binding("up", "jump(-1)", "turn back", show=False, priority=True, tooltip="Go to the end of the turn before"),
        Binding("down", "jump(1)", "turn", key_display="↑↓", priority=True, tooltip="Go to the next turn's end"),
        Binding("home", "seek(0)", "start", show=False, priority=True, tooltip="Go to the start"),
        Binding("end", "seek(1)", "end", show=False, priority=True, tooltip="Go to the end"),
        Binding("minus", "speed(0.5)", "slower", show=False, key_display="-", tooltip="Play at half the speed"),
        Binding("plus,equals_sign", "speed(2)", "speed", key_display="+-", tooltip="Play at twice the speed"),
        Binding("f", "fork(False)", "fork", tooltip="Carry on, live, from the end of this turn"),
        Binding("a", "fork(True)", "ask again", tooltip="Fork from before this turn, with its message in the box"),
        Binding("e", "export", "export", show=False, tooltip="Save this session to a file"),
        Binding("escape", "dismiss", "back", tooltip="Leave the replay"),
    ]

    def __init__(self, session: Session, from_the_end: bool = False) -> None:
        super().__init__()
        self.reel, self.timeline, self.foot = Playback(session), Timeline(), KeyFooter()
        self.stage = SessionView(self.pages, above=[], below=[self.timeline])
        self.speed = 1.0
        if from_the_end:
            self.reel.seek(self.reel.turns, share=1)
        self.timer: Timer | None = None

    @property
    def session(self) -> Session:
        return self.reel.session

    def clock(self) -> float:
        return self.reel.frame.event.at

    def compose(self) -> ComposeResult:
        yield from (self.stage, self.foot)

    def on_mount(self) -> None:
        self.timeline.border_subtitle = border_hints("f4 inspect · e export · f2 panel")
        self.settle(playing=True)

    def on_screen_suspend(self) -> None:
        self.settle(playing=False)

    def settle(self, playing: bool) -> None:
        """Draw the present frame and, if playing, arrange for the next."""
        if self.timer:
            self.timer.stop()
        playing = playing and not self.reel.at_end
        self.timer = self.set_timer(self.reel.gap / self.speed, self.advance) if playing else None
        self.stage.show(self.reel.frame.state, f"replay · {self.session.entry.title}")
        self.timeline.show_playback(self.reel, playing, self.speed)
        self.foot.set_descriptions(play="pause" if playing else "play")

    def advance(self) -> None:
        if self.timer:
            self.action_step(1, playing=True)

    def action_play(self) -> None:
        if self.reel.at_end:
            self.action_seek(0)
        self.settle(playing=self.timer is None)

    def action_step(self, by: int, playing: bool = False) -> None:
        with report_errors(self):
            self.reel.step(by)
            self.settle(playing)

    def action_jump(self, by: int) -> None:
        """Turn ends are where the verdicts are, so those are the stops."""
        reel = self.reel
        turn = reel.turn if by > 0 and reel.index < len(reel.frames) - 1 else reel.turn + by
        self.go_to(turn, share=turn > 0)

    def action_seek(self, progress: float) -> None:
        turn = min(int(progress * self.reel.turns), self.reel.turns - 1)
        self.go_to(turn + 1, share=progress * self.reel.turns - turn)

    @on(Timeline.SeekRequested)
    def seek_to_click(self, sought: Timeline.SeekRequested) -> None:
        self.action_seek(sought.progress)

    def go_to(self, turn: int, share: float) -> None:
        with report_errors(self):
            self.reel.seek(turn, share)
            self.stage.transcript.anchor()
            self.settle(playing=False)

    def action_speed(self, times: float) -> None:
        self.speed = min(max(self.speed * times, SLOWEST), FASTEST)
        self.settle(playing=self.timer is not None)

    def action_fork(self, again: bool) -> None:
        last = self.reel.frames[-1].state
        self.dismiss(Fork(last.turn.began.seq - 1, last.turn) if again and last.turn else Fork(last.seq))

    @work
    async def action_export(self) -> None:
        await export(self, self.session)
