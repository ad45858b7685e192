"""Play a saved session back, in the same view as a live one."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.timer import Timer

from ...frozen import Frozen
from ...transcripts.storage.playback import Playback
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ..compat.closable import Closable
from ..dialogs.export import export_session
from ..errors import report_errors
from ..widgets.keys import KeyFooter, border_hints
from ..widgets.session_view import SessionView
from ..widgets.timeline import Timeline

MIN_SPEED = 0.25
MAX_SPEED = 16


class Fork(Frozen):
    """A request to carry on, live, from a point in a saved session."""

    session: Session
    point: int  # The sequence number of the last event to keep.
    turn_to_repeat: TurnRecord | None = None  # The turn whose message goes back in the box, if any.


class ReplayScreen(Closable[Fork | None]):
    """Plays a session event by event, above a timeline. It closes with a fork if the user asks for one."""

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
        self.session = session
        self.playback = Playback(session)
        if from_the_end:
            self.playback.seek(self.playback.turns, share=1)
        self.timeline = Timeline()
        self.view = SessionView(session, below=[self.timeline], clock=lambda: self.playback.frame.event.at)
        self.footer = KeyFooter()
        self.speed = 1.0
        self.next_frame_timer: Timer | None = None

    @property
    def playing(self) -> bool:
        return self.next_frame_timer is not None

    def compose(self) -> ComposeResult:
        yield self.view
        yield self.footer

    def on_mount(self) -> None:
        self.timeline.border_subtitle = border_hints("/inspect · e export · /panel")
        self.show_frame(play=True)

    def on_screen_suspend(self) -> None:
        self.show_frame(play=False)

    def show_frame(self, play: bool) -> None:
        """Draw the current frame. Then schedule the next one if `play` is true, and otherwise pause."""
        if self.next_frame_timer:
            self.next_frame_timer.stop()
            self.next_frame_timer = None
        if play and not self.playback.at_end:
            self.next_frame_timer = self.set_timer(self.playback.gap / self.speed, self.advance)
        self.view.show(self.playback.frame.state, f"replay · {self.session.entry.title}")
        self.timeline.show_playback(self.playback, self.playing, self.speed)
        self.footer.set_descriptions(play="pause" if self.playing else "play")

    def advance(self) -> None:
        if self.playing:  # A timer may have fired just before a pause.
            self.action_step(1, play=True)

    def action_play(self) -> None:
        if self.playback.at_end:
            self.action_seek(0)
        self.show_frame(play=not self.playing)

    def action_step(self, by: int, play: bool = False) -> None:
        with report_errors(self):
            self.playback.step(by)
            self.show_frame(play)

    def action_jump(self, by: int) -> None:
        """Go to the end of the next turn (1) or the one before (-1), because a turn's verdict is at its end."""
        playback = self.playback
        mid_turn = playback.index < len(playback.frames) - 1
        turn = playback.turn if by > 0 and mid_turn else playback.turn + by
        if turn > 0:
            self.go_to(turn, share=1)
        else:
            self.go_to(1, share=0)

    def action_seek(self, progress: float) -> None:
        """Go to a point between the start of the session (0) and its end (1)."""
        position = progress * self.playback.turns
        whole_turns = min(int(position), self.playback.turns - 1)
        self.go_to(whole_turns + 1, share=position - whole_turns)

    @on(Timeline.SeekRequested)
    def seek_to_click(self, request: Timeline.SeekRequested) -> None:
        self.action_seek(request.progress)

    def go_to(self, turn: int, share: float) -> None:
        """Pause in a turn. `share` is how far through it, from 0 to 1."""
        with report_errors(self):
            self.playback.seek(turn, share)
            self.view.transcript.anchor()
            self.show_frame(play=False)

    def action_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, MIN_SPEED), MAX_SPEED)
        self.show_frame(play=self.playing)

    def action_fork(self, ask_again: bool) -> None:
        """Close with a fork from the end of the current turn or, to ask its message again, from just before it."""
        state = self.playback.frames[-1].state
        if ask_again and state.turn:
            self.dismiss(Fork(self.session, state.turn.began.seq - 1, state.turn))
        else:
            self.dismiss(Fork(self.session, state.seq))

    @work
    async def action_export(self) -> None:
        await export_session(self, self.session)
