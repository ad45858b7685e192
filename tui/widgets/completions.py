"""The list of completions that opens above the message box while a slash command is typed."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import on
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList

from ...transcripts.display.text import one_line
from ..slash import Completion
from .keys import border_hints
from .label import quiet


class CompletionList(OptionList, can_focus=False):
    """Lists completions over the end of the chat. The focus stays in `box`, which is told of a click."""

    @dataclass
    class Clicked(Message):
        """A completion was clicked, and is now the chosen one."""

    def __init__(self, box: Widget) -> None:
        super().__init__()
        self.box = box
        self.completions: Sequence[Completion] = ()
        self.border_subtitle = border_hints("↑↓ choose · tab complete · enter run · esc close")

    @property
    def chosen(self) -> Completion | None:
        return None if self.highlighted is None else self.completions[self.highlighted]

    def show(self, completions: Sequence[Completion], choose_first: bool = False) -> None:
        """Replace the completions, or hide the list if there are none."""
        self.completions = completions
        self.display = bool(completions)
        label_width = max((len(completion.label) for completion in completions), default=0)
        self.set_options(completion_row(completion, label_width) for completion in completions)
        self.highlighted = 0 if completions and choose_first else None

    @on(OptionList.OptionSelected)
    def report_click(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.box.post_message(self.Clicked())

    @on(OptionList.OptionHighlighted)
    def keep_from_screen(self, event: OptionList.OptionHighlighted) -> None:
        """Stop the event, which the screen could mistake for one from a list of its own."""
        event.stop()


def completion_row(completion: Completion, label_width: int) -> Content:
    label = one_line(completion.label).ljust(label_width)
    return Content.assemble((label, "bold"), "  ", quiet(one_line(completion.description)))
