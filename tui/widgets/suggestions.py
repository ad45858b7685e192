"""The replies that are suggested to the customer, above the message box."""

from dataclasses import dataclass
from typing import cast

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ...transcripts.display.suggestions import suggested_replies
from ...transcripts.display.text import one_line
from ...transcripts.state import State
from .label import lines, quiet
from .links import LinkLabel, link

CHOSEN_STYLE = "bold $text-primary reverse"
OTHER_STYLE = "$foreground on $panel"


class Suggestions(LinkLabel):
    """A button for each suggested reply: side by side if they fit, and otherwise one to a line."""

    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        """A suggested reply was clicked."""

        text: str

    def __init__(self) -> None:
        super().__init__()
        self.replies: tuple[str, ...] = ()
        self.chosen_index: int | None = None

    @property
    def chosen(self) -> str | None:
        return None if self.chosen_index is None else self.replies[self.chosen_index]

    def offer(self, replies: tuple[str, ...]) -> None:
        """Show these replies, or nothing if there are none."""
        if replies != self.replies:
            self.replies = replies
            self.chosen_index = None
            self.draw()

    def move(self, by: int) -> None:
        """Choose the next reply (1) or the one before (-1). With none chosen, start from the first or the last."""
        if not self.replies:
            return
        if self.chosen_index is None:
            self.chosen_index = 0 if by > 0 else len(self.replies) - 1
        else:
            self.chosen_index = (self.chosen_index + by) % len(self.replies)
        self.draw()

    def choose_none(self) -> None:
        if self.chosen_index is not None:
            self.chosen_index = None
            self.draw()

    def action_send(self, index: int) -> None:
        if index < len(self.replies):  # The replies may have changed since they were painted.
            self.post_message(self.Clicked(self.replies[index]))

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        if not self.replies:
            self.show("")
            return
        hint = quiet("↑↓ choose, enter send, or click")
        parts = [*map(self.button, range(len(self.replies))), hint]
        side_by_side = Content("  ").join(parts)
        # The label has no width of its own while it is hidden.
        width = cast(Widget, self.parent).size.width - self.styles.margin.width - self.styles.padding.width
        self.show(side_by_side if side_by_side.cell_length <= width else lines(*parts))

    def button(self, index: int) -> Content:
        is_chosen = index == self.chosen_index
        mark = "●" if is_chosen else "○"
        label = Content.styled(f" {mark} {one_line(self.replies[index])} ", CHOSEN_STYLE if is_chosen else OTHER_STYLE)
        return link(label, "send", index)


def replies_to_suggest(state: State) -> tuple[str, ...]:
    """Return the replies to the team's last answer. There are none once a person has been called in."""
    turn = state.turn
    if not turn or turn.stop != "answered" or state.escalated is not None or turn.human_reply:
        return ()
    return suggested_replies(turn.reply)
