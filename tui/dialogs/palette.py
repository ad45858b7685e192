"""The command palette."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList

from ..widgets.label import Label, quiet
from .dialog import SearchDialog

TITLE_AND_KEY_WIDTH = 23


@dataclass(frozen=True)
class Command:
    """An entry in the palette. `key` is the label of the key that does the same, if there is one."""

    title: str
    description: str
    run: Callable[[], object]
    key: str = ""

    @property
    def searchable_text(self) -> str:
        return f"{self.title} {self.description} {self.key}"


class Palette(SearchDialog[Command]):
    """Searches a list of commands, and closes with the one to run.

    Textual's own palette is not used because it searches in the background, and crashes on keys that arrive meanwhile.
    """

    def __init__(self, title: str, commands: Iterable[Command]) -> None:
        super().__init__("Type to search")
        self.heading = title
        self.commands = list(commands)
        self.matches: list[Command] = []
        self.note = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "enter run · esc close"):
            yield self.search
            yield self.choices
            yield self.note

    def on_mount(self) -> None:
        self.list_matches()

    @on(Input.Changed)
    def list_matches(self) -> None:
        self.matches = self.matching(
            self.commands, name=lambda command: command.title, text=lambda command: command.searchable_text
        )
        self.show_rows(map(command_row, self.matches))
        self.note.show("" if self.matches else "No command matches.")

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def pick(self) -> None:
        if self.choices.highlighted is not None:
            self.dismiss(self.matches[self.choices.highlighted])


def command_row(command: Command) -> Content:
    title = f"{command.title} ".ljust(TITLE_AND_KEY_WIDTH - len(command.key))
    return Content.assemble((title, "bold"), (command.key, "$text-primary"), "  ", quiet(command.description))
