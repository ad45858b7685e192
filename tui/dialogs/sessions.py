"""The session list: search, open, replay, rename and delete."""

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
from .dialog import Confirm, Prompt, SearchDialog

MAX_SESSIONS = 100


class SessionList(SearchDialog[tuple[Literal["open", "replay"], str]]):
    """Lists the saved sessions. It closes with what to do with one of them, and that session's id."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "replay", "replay"),
        Binding("ctrl+t,f2", "rename", "rename", tooltip="Give the session another title"),
        Binding("ctrl+d", "delete", "delete", priority=True, tooltip="Delete the session for good"),
    ]

    def __init__(self, catalogue: Catalogue, current_id: str) -> None:
        super().__init__("Search titles and messages")
        self.catalogue = catalogue
        self.current_id = current_id
        self.note = Label(classes="note")
        self.entries: list[Entry] = []

    @property
    def highlighted_entry(self) -> Entry | None:
        index = self.choices.highlighted
        return None if index is None else self.entries[index]

    def compose(self) -> ComposeResult:
        with self.frame("Sessions", "enter open · ^r replay · ^t rename · ^d delete · esc close"):
            yield self.search
            yield self.choices
            yield self.note

    def on_mount(self) -> None:
        self.list_sessions()

    @on(Input.Changed)
    def search_again(self) -> None:
        self.list_sessions()

    def list_sessions(self, highlighted: int = 0) -> None:
        with report_errors(self):
            self.entries = self.catalogue.search(self.search.value, MAX_SESSIONS)
            self.show_rows([self.row(entry) for entry in self.entries], highlighted)
        self.show_note()

    def row(self, entry: Entry) -> Content:
        """Return a session's two lines in the list: its title, and then its details."""
        mark = "●" if entry.id == self.current_id else " "
        origin = self.catalogue.origin_of(entry)
        fork_mark = "↳ " if origin else ""
        title = Content.styled(f"{mark} {fork_mark}{text.one_line(entry.title)}", "bold")
        details = [entry.architecture, text.describe_length(entry.turns), text.ago(entry.updated), entry.id]
        if origin:
            details.append(f"forked from {origin.id}")
        return lines(title, Content.styled("  " + text.one_line(" · ".join(details)), "dim not bold"))

    @on(OptionList.OptionHighlighted)
    def quote_match(self) -> None:
        entry = self.highlighted_entry
        with report_errors(self):
            self.show_note(self.catalogue.snippet(entry.id, self.search.value) if entry else "")

    def show_note(self, matching_passage: str = "") -> None:
        """Under the list, quote the passage that matches the search, and say if the list is empty or cut short."""
        if not self.entries:
            self.note.show("No session matches." if self.search.value else "There are no sessions yet.")
            return
        notes = []
        if matching_passage:
            notes.append(f"“{matching_passage}”")
        if len(self.entries) == MAX_SESSIONS:
            notes.append(f"These are the newest {MAX_SESSIONS}. Search for the rest.")
        self.note.show("\n".join(notes))

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def open(self) -> None:
        if self.highlighted_entry:
            self.dismiss(("open", self.highlighted_entry.id))

    def action_replay(self) -> None:
        if self.highlighted_entry:
            self.dismiss(("replay", self.highlighted_entry.id))

    @work
    async def action_rename(self) -> None:
        entry = self.highlighted_entry
        if not entry:
            return
        title = await self.app.push_screen_wait(Prompt("Rename", entry.title))
        if title:
            with report_errors(self):
                self.catalogue.rename(entry.id, title)
            self.list_sessions(self.choices.highlighted or 0)

    @work
    async def action_delete(self) -> None:
        entry = self.highlighted_entry
        if not entry:
            return
        confirmed = await self.app.push_screen_wait(Confirm("Delete", f"Delete “{entry.title}” for good?"))
        if confirmed:
            with report_errors(self):
                self.catalogue.delete(entry.id)
            self.list_sessions(self.choices.highlighted or 0)
