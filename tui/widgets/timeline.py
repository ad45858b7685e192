"""Where a replay stands, as a line to click on."""

from dataclasses import dataclass

from textual.content import Content
from textual.events import Click
from textual.message import Message

from ...transcripts.display import text
from ...transcripts.storage.playback import Playback
from .label import QUIET, Label, lines, quiet, row


class Timeline(Label):
    ALLOW_SELECT = False

    @dataclass
    class Sought(Message):
        progress: float

    def show_reel(self, reel: Playback, playing: bool, speed: float) -> None:
        self.showing = (reel, playing, speed)
        width = max(self.content_size.width, 2)
        cells = ["─"] * width
        for turn in range(1, reel.turns) if reel.turns * 3 <= width else ():
            cells[round(turn / reel.turns * (width - 1))] = "┼"
        place = round(reel.progress * (width - 1))
        played = "".join(cells[:place]).replace("─", "━").replace("┼", "┿") + "●"
        mode = "▶ playing" if playing else "■ the end" if reel.at_end else "‖ paused"
        event = reel.frame.event
        happened = f"{text.agent_name(event.agent)}: " if event.agent else ""
        status = Content.styled(f"{mode} {speed:g}×  ", "bold") + quiet(happened + event.type.replace("_", " "))
        position = quiet(f"turn {reel.turn}/{reel.turns} · step {reel.index + 1}/{len(reel.frames)}")
        track = Content.assemble((played, "$primary"), ("".join(cells[place + 1 :]), QUIET))
        self.show(lines(track, row(status, position, width)))

    def on_resize(self) -> None:
        self.show_reel(*self.showing)

    def on_click(self, click: Click) -> None:
        if offset := click.get_content_offset(self):
            self.post_message(self.Sought(offset.x / max(self.content_size.width - 1, 1)))
