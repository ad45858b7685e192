"""The session list: search, filter, open, replay, rename and delete."""

import asyncio
from typing import ClassVar, Literal

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, OptionList

from ...transcripts.display import text
from ...transcripts.display.origin import format_reward
from ...transcripts.display.scorecard import OUTCOMES
from ...transcripts.origin import IMPORTED_ARCHITECTURE, KESTREL
from ...transcripts.storage.catalogue import Catalogue, Entry
from ...transcripts.storage.filters import FilterError, Query, parse_query
from ..errors import report_errors
from ..session_search import Bookmark, find_sessions
from ..widgets.assessment import VERDICT_COLOURS
from ..widgets.label import Label, lines
from .dialog import Confirm, Prompt, SearchDialog

MAX_SESSIONS = 100
# Sessions from an earlier release are summarised this many at a time, with a pause for keys and drawing in between.
SESSIONS_PER_STEP = 200
PAUSE_SECONDS = 0.005
FILTER_HINT = "Try: verdict:wrong  reward:<1  source:tau2  arch:skills  task:12"


class SessionList(SearchDialog[tuple[Literal["open", "replay"], str]]):
    """Lists the saved sessions. It closes with what to do with one of them, and that session's id.

    It opens at `bookmark`, and moves that to a session that is chosen from a filtered list.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "replay", "replay"),
        Binding("ctrl+t,f2", "rename", "rename", tooltip="Give the session another title"),
        Binding("ctrl+d", "delete", "delete", priority=True, tooltip="Delete the session for good"),
    ]

    def __init__(self, catalogue: Catalogue, current_id: str, bookmark: Bookmark | None = None) -> None:
        super().__init__("Search titles and messages, or type a filter")
        self.catalogue = catalogue
        self.current_id = current_id
        self.bookmark = bookmark or Bookmark()
        with self.search.prevent(Input.Changed):
            self.search.value = self.bookmark.search
        self.hint = Label(FILTER_HINT, classes="hint")
        self.note = Label(classes="note")
        self.search_query = Query()
        self.entries: list[Entry] = []
        self.can_filter = False  # Whether the summaries that filters need are up to date, or nearly so.

    @property
    def highlighted_entry(self) -> Entry | None:
        index = self.choices.highlighted
        return None if index is None else self.entries[index]

    @property
    def is_waiting(self) -> bool:
        """Whether the search has a filter that cannot be applied yet."""
        return bool(self.search_query.filters) and not self.can_filter

    def compose(self) -> ComposeResult:
        with self.frame("Sessions", "enter open · ^r replay · ^t rename · ^d delete · esc close"):
            yield self.search
            yield self.hint
            yield self.choices
            yield self.note

    def on_mount(self) -> None:
        self.list_sessions(self.bookmark.row)
        self.bookmark.move_to("", 0)

    @on(Input.Changed)
    def search_again(self) -> None:
        self.list_sessions()

    def list_sessions(self, highlighted: int = 0) -> None:
        """List the sessions that match. If a filter is wrong or half typed, list none and say what it takes."""
        mistake = ""
        with report_errors(self):
            try:
                self.search_query = parse_query(self.search.value)
                self.entries = self.find_entries()
            except FilterError as error:
                self.entries = []
                mistake = str(error)
            self.show_rows([self.row(entry) for entry in self.entries], highlighted)
        self.hint.show(mistake or FILTER_HINT)
        self.hint.set_class(bool(mistake), "mistake")
        self.show_note()

    def find_entries(self) -> list[Entry]:
        """Return the sessions that match, or none for now if a filter must wait for many to be summarised."""
        if self.is_waiting:
            outdated = self.catalogue.outdated()
            if len(outdated) > SESSIONS_PER_STEP:
                self.summarise(outdated)
                return []
            self.can_filter = True
        return find_sessions(self.catalogue, self.search_query, MAX_SESSIONS)

    @work(exclusive=True, group="summaries")
    async def summarise(self, outdated: list[str]) -> None:
        """Summarise sessions while the list stays usable, and then list those that pass the filters."""
        with report_errors(self):
            for start in range(0, len(outdated), SESSIONS_PER_STEP):
                await asyncio.sleep(PAUSE_SECONDS)
                self.catalogue.summarise(outdated[start : start + SESSIONS_PER_STEP])
            was_waiting = self.is_waiting
            self.can_filter = True
            if was_waiting:
                self.list_sessions()

    def row(self, entry: Entry) -> Content:
        """Return a session's two lines in the list: its title, and then its details."""
        mark = "●" if entry.id == self.current_id else " "
        origin = self.catalogue.origin_of(entry)
        fork_mark = "↳ " if origin else ""
        title = Content.styled(f"{mark} {fork_mark}{text.one_line(entry.title)}", "bold")
        return lines(title, Content("  ") + describe_entry(entry, origin))

    @on(OptionList.OptionHighlighted)
    def quote_match(self) -> None:
        entry = self.highlighted_entry
        with report_errors(self):
            self.show_note(self.catalogue.snippet(entry.id, self.search_query.words) if entry else "")

    def show_note(self, matching_passage: str = "") -> None:
        """Under the list, quote the passage that matches the search, and say if the list is empty or cut short."""
        if self.is_waiting:
            self.note.show("Reading the verdicts of earlier sessions, which is needed only once…")
            return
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
        self.choose("open")

    def action_replay(self) -> None:
        self.choose("replay")

    def choose(self, action: Literal["open", "replay"]) -> None:
        if not self.highlighted_entry:
            return
        if self.search_query.filters:
            self.bookmark.move_to(self.search.value, self.choices.highlighted or 0)
        self.dismiss((action, self.highlighted_entry.id))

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


def describe_entry(entry: Entry, forked_from: Entry | None) -> Content:
    """Return a session's details in a line. Its verdict and reward come first, so that they are never cut off."""
    results = []
    if entry.verdict:
        results.append(Content.styled(OUTCOMES[entry.verdict], VERDICT_COLOURS[entry.verdict]))
    if entry.reward is not None:
        results.append(Content(f"reward {format_reward(entry.reward)}"))
    details = [
        "" if entry.source == KESTREL else entry.source,
        "" if entry.architecture == IMPORTED_ARCHITECTURE else entry.architecture,
        text.describe_length(entry.turns),
        text.ago(entry.updated),
        entry.id,
        f"forked from {forked_from.id}" if forked_from else "",
    ]
    quiet_details = (Content.styled(text.one_line(detail), "dim not bold") for detail in details if detail)
    return Content.styled(" · ", "dim not bold").join([*results, *quiet_details])
