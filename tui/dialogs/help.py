"""The help: the commands and keys, how to read the panel, and how to connect a real model."""

from collections.abc import Iterable, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from ..commands import Command
from ..widgets.label import Label, labelled, lines
from ..widgets.panel import POLICY_MARKS
from .dialog import Dialog

# The keys of the chat that are not commands.
CHAT_KEYS = (
    ("enter", "Send the message, or queue it during a reply"),
    ("ctrl+j", "Start a new line"),
    ("/", "List the commands; tab completes one, and // sends a slash"),
    ("↑ ↓", "Choose a suggested reply, while the box is empty"),
    ("shift+tab", "Go up to the team's steps; enter opens one"),
)
COMMON_KEYS = (("ctrl+p", "Search every command"), ("pgup, pgdn", "Scroll"))
MAX_WIDTH = 84  # The dialog's width in the stylesheet.
MARGIN = 7  # The cells that its border, padding and scrollbar take.
POLICY_STATUS_MEANINGS = {
    "loaded": "Loaded as a skill, and still in view",
    "in view": "Whole, in the request of an agent that is speaking",
    "quoted": "The speaker has only passages that a colleague quoted",
    "consulted": "A colleague read it, and the speaker did not",
    "lost": "An earlier speaker had it, and this one does not",
    "unseen": "Nobody has seen it",
}
ESTIMATE_MEANING = ("~1,200", "An estimate; without the ~ it is the server's count")
REAL_MODEL_ADVICE = """\
Type /model, or start Kestrel with one of these:
  kestrel --model local
  kestrel --model ollama/NAME
  kestrel --base-url http://localhost:8080/v1
`kestrel doctor` takes the same options, and says what to fix."""


class Help(Dialog[None]):
    """Shows the help, with each of a screen's commands and its key."""

    def __init__(self, commands: Iterable[Command], with_chat_keys: bool) -> None:
        super().__init__()
        self.commands = list(commands)
        self.keys = (*CHAT_KEYS, *COMMON_KEYS) if with_chat_keys else COMMON_KEYS

    def compose(self) -> ComposeResult:
        width = min(self.app.size.width, MAX_WIDTH) - MARGIN
        commands = [(f"{command.usage:<19}{command.key}", command.description) for command in self.commands]
        marks = [(f"{mark} {status}", POLICY_STATUS_MEANINGS[status]) for status, mark in POLICY_MARKS.items()]
        with self.frame("Help", "↑↓ scroll · esc close"), VerticalScroll():
            yield section("Keys", table(self.keys, width))
            yield section("Commands, and their keys (^ is ctrl)", table(commands, width))
            yield section("A real model", Content(REAL_MODEL_ADVICE))
            yield section("The panel", table([*marks, ESTIMATE_MEANING], width))


def section(title: str, body: Content) -> Label:
    return Label(lines(Content.styled(title, "bold $text-primary"), body), classes="section")


def table(rows: Sequence[tuple[str, str]], width: int) -> Content:
    """Return two columns that fill `width`: names in bold, and their meanings, which wrap within their column."""
    name_width = max(len(name) for name, _ in rows) + 2
    return lines(*(labelled(Content.styled(name.ljust(name_width), "bold"), meaning, width) for name, meaning in rows))
