"""The session list: search, open, rename and delete."""

from typing import ClassVar, Literal

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, OptionList

from ...transcripts.display import text
from ...transcripts.storage.catalogue import Catalogue, Entry
from ..errors import report_errors
from ..widgets.label import Label, lines
from .dialog import Confirm, Prompt, Searching

SHOWN = 100


class SessionList(Searching[tuple[Literal["open", "replay"], str]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "replay", "replay"),
        Binding("f2", "rename", "rename", tooltip="Give the session another title"),
        Binding("ctrl+d", "delete", "delete", priority=True, tooltip="Delete the session for good"),
    ]

    def __init__(self, catalogue: Catalogue, current: str) -> None:
        super().__init__("Search titles and messages")
        self.catalogue, self.current = catalogue, current
        self.note = Label(classes="note")
        self.entries: list[Entry] = []

    def compose(self) -> ComposeResult:
        with self.frame("Sessions", "enter open · ^r replay · f2 rename · ^d delete · esc close"):
            yield from (self.search, self.list, self.note)

    def on_mount(self) -> None:
        self.fill()

    @on(Input.Changed)
    def search_again(self) -> None:
        self.fill()

    def fill(self, place: int = 0) -> None:
        with report_errors(self):
            self.entries = self.catalogue.search(self.search.value, SHOWN)
        self.show_rows(map(self.describe, self.entries), place)
        self.say_under_list("")

    @on(OptionList.OptionHighlighted)
    def quote_match(self) -> None:
        with report_errors(self):
            if self.chosen and (passage := self.catalogue.snippet(self.chosen.id, self.search.value)):
                self.say_under_list(f"“{passage}”\n")
            else:
                self.say_under_list("")

    def say_under_list(self, quotation: str) -> None:
        empty = "No session matches." if self.search.value else "There are no sessions yet."
        full = f"These are the newest {SHOWN}. Search for the rest." if len(self.entries) == SHOWN else ""
        self.note.show((quotation + full).strip() if self.entries else empty)

    def describe(self, entry: Entry) -> Content:
        mark = "●" if entry.id == self.current else " "
        facts = (entry.architecture, text.describe_length(entry.turns), text.ago(entry.updated), entry.id)
        title = Content.styled(f"{mark} {text.one_line(entry.title)}", "bold")
        return lines(title, Content.styled("  " + text.one_line(" · ".join(facts)), "dim not bold"))

    @property
    def chosen(self) -> Entry | None:
        return None if self.list.highlighted is None else self.entries[self.list.highlighted]

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def open(self) -> None:
        if self.chosen:
            self.dismiss(("open", self.chosen.id))

    def action_replay(self) -> None:
        if self.chosen:
            self.dismiss(("replay", self.chosen.id))

    @work
    async def action_rename(self) -> None:
        if (entry := self.chosen) and (title := await self.app.push_screen_wait(Prompt("Rename", entry.title))):
            with report_errors(self):
                self.catalogue.rename(entry.id, title)
            self.fill(self.list.highlighted or 0)

    @work
    async def action_delete(self) -> None:
        if not (entry := self.chosen):
            return
        if await self.app.push_screen_wait(Confirm("Delete", f"Delete “{entry.title}” for good?")):
            with report_errors(self):
                self.catalogue.delete(entry.id)
            self.fill(self.list.highlighted or 0)
