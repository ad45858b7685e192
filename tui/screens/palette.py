"""The command palette. Textual's own searches in the background, and crashes on keys that arrive meanwhile."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList

from ..widgets.label import Label, quiet
from .dialogs import Searching


@dataclass(frozen=True)
class Command:
    title: str
    meaning: str
    run: Callable[[], object]
    key: str = ""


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
        words = self.search.value.lower().split()

        def fits(*texts: str) -> bool:
            return all(word in " ".join(texts).lower() for word in words)

        found = (one for one in self.commands if fits(one.title, one.meaning, one.key))
        self.found = sorted(found, key=lambda one: not fits(one.title))
        self.list.set_options(map(describe, self.found))
        self.list.highlighted = 0 if self.found else None
        self.note.show("" if self.found else "No command matches.")

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def pick(self) -> None:
        if self.list.highlighted is not None:
            self.dismiss(self.found[self.list.highlighted])


def describe(command: Command) -> Content:
    name = f"{command.title} ".ljust(23 - len(command.key))
    return Content.assemble((name, "bold"), (command.key, "$text-primary"), "  ", quiet(command.meaning))
