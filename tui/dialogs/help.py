"""The help: the keys, how to read the panel, and how to connect a real model."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content

from ..widgets.label import Label, lines
from ..widgets.panel import POLICY_MARKS
from .dialog import Dialog

# The keys of the chat that are not bindings.
CHAT_KEYS = (
    ("enter", "Send the message"),
    ("ctrl+j", "Start a new line"),
    ("shift+tab", "Go up to the team's steps; enter opens one"),
)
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
Press F5, or start Kestrel with one of these:
  kestrel --model local
  kestrel --model ollama/NAME
  kestrel --base-url http://localhost:8080/v1
`kestrel doctor` takes the same options, and says what to fix."""


class Help(Dialog[None]):
    """Shows the help, with the tooltip of each binding as the meaning of its first key."""

    def __init__(self, bindings: Iterable[Binding], with_chat_keys: bool) -> None:
        super().__init__()
        self.keys = list(CHAT_KEYS) if with_chat_keys else []
        for binding in bindings:
            first_key = binding.key.split(",")[0]
            self.keys.append((first_key, binding.tooltip))
        self.keys.append(("pgup, pgdn", "Scroll"))

    def compose(self) -> ComposeResult:
        marks = [(f"{mark} {status}", POLICY_STATUS_MEANINGS[status]) for status, mark in POLICY_MARKS.items()]
        with self.frame("Help", "↑↓ scroll · esc close"), VerticalScroll():
            yield section("Keys", table(self.keys))
            yield section("A real model", Content(REAL_MODEL_ADVICE))
            yield section("The panel", table([*marks, ESTIMATE_MEANING]))


def section(title: str, body: Content) -> Label:
    return Label(lines(Content.styled(title, "bold $text-primary"), body), classes="section")


def table(rows: Iterable[tuple[str, str]]) -> Content:
    """Return two columns: names in bold, and their meanings."""
    return lines(*(Content.assemble((f"{name:<13}", "bold"), meaning) for name, meaning in rows))
