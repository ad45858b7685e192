"""A replay's progress bar, which can be clicked to seek."""

from dataclasses import dataclass

from textual.content import Content
from textual.events import Click
from textual.message import Message

from ...transcripts.display import text
from ...transcripts.storage.playback import Playback
from .label import QUIET, Label, lines, quiet, row

MIN_CELLS_PER_TICK = 3


class Timeline(Label):
    """A track that shows a replay's position, above a line about the current event."""

    ALLOW_SELECT = False

    @dataclass
    class SeekRequested(Message):
        """The track was clicked. `progress` runs from 0 at its start to 1 at its end."""

        progress: float

    def show_playback(self, playback: Playback, playing: bool, speed: float) -> None:
        """Draw where the playback stands."""
        self.playback = playback
        self.playing = playing
        self.speed = speed
        self.draw()

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        playback = self.playback
        width = max(self.content_size.width, 2)
        position = quiet(f"turn {playback.turn}/{playback.turns} · step {playback.index + 1}/{len(playback.frames)}")
        self.show(lines(track(playback, width), row(self.status(), position, width)))

    def status(self) -> Content:
        """Return whether the replay is playing, its speed, and the event that it has reached."""
        if self.playing:
            mode = "▶ playing"
        elif self.playback.at_end:
            mode = "■ the end"
        else:
            mode = "‖ paused"
        event = self.playback.frame.event
        agent = f"{text.agent_name(event.agent)}: " if event.agent else ""
        return Content.styled(f"{mode} {self.speed:g}×  ", "bold") + quiet(agent + event.type.replace("_", " "))

    def on_click(self, click: Click) -> None:
        offset = click.get_content_offset(self)
        if offset:
            self.post_message(self.SeekRequested(offset.x / max(self.content_size.width - 1, 1)))


def track(playback: Playback, width: int) -> Content:
    """Return a line that is heavy up to the current position, with a tick between turns if there is room."""
    cells = ["─"] * width
    if playback.turns * MIN_CELLS_PER_TICK <= width:
        for turn in range(1, playback.turns):
            cells[round(turn / playback.turns * (width - 1))] = "┼"
    position = round(playback.progress * (width - 1))
    played = "".join(cells[:position]).replace("─", "━").replace("┼", "┿") + "●"
    remaining = "".join(cells[position + 1 :])
    return Content.assemble((played, "$primary"), (remaining, QUIET))
