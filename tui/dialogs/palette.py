"""The command palette. Textual's own searches in the background, and crashes on keys that arrive meanwhile."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList

from ..widgets.label import Label, quiet
from .dialog import Searching


@dataclass(frozen=True)
class Command:
    title: str
    meaning: str
    run: Callable[[], object]
    key: str = ""

    @property
    def text(self) -> str:
        return f"{self.title} {self.meaning} {self.key}"


class Palette(Searching[Command]):
    def __init__(self, title: str, commands: Iterable[Command]) -> None:
        super().__init__("Type to search")
        self.heading, self.commands = title, list(commands)
        self.found: list[Command] = []
        self.note = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, "enter run · esc close"):
            yield from (self.search, self.list, self.note)

    def on_mount(self) -> None:
        self.fill()

    @on(Input.Changed)
    def fill(self) -> None:
        self.found = self.matching(self.commands, lambda one: one.title, lambda one: one.text)
        self.show_rows(map(describe, self.found))
        self.note.show("" if self.found else "No command matches.")

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def pick(self) -> None:
        if self.list.highlighted is not None:
            self.dismiss(self.found[self.list.highlighted])


def describe(command: Command) -> Content:
    name = f"{command.title} ".ljust(23 - len(command.key))
    return Content.assemble((name, "bold"), (command.key, "$text-primary"), "  ", quiet(command.meaning))
