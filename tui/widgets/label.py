"""The small pieces that other widgets are drawn with."""

from textual.content import Content
from textual.widgets import Static

from ...transcripts.display import text
from ...transcripts.state import State
from ..theme import colour

SAME_WIDTH = str.maketrans("123456789━╸", "000000000  ")
QUIET = "$foreground 65%"


class Label(Static):
    """Text that is never read as markup, is hidden while empty, and is redrawn only when it changes."""

    def __init__(self, content: Content | str = "", id: str | None = None, classes: str | None = None) -> None:
        super().__init__(markup=False, id=id, classes=classes)
        self.shown: Content | None = None
        self.show(content)

    def show(self, content: Content | str) -> None:
        content = Content(text.safe(content)) if isinstance(content, str) else content
        if self.shown is None or not content.is_same(self.shown):
            self.display = bool(content)
            self.update(content, layout=self.shown is None or outline(content) != outline(self.shown))
            self.shown = content


def outline(content: Content) -> str:
    """Text in which only digits and bars have changed takes the same room, and needs no new layout."""
    return content.plain.translate(SAME_WIDTH)


def named(agent: str, state: State, style: str = "") -> Content:
    return Content.styled(text.agent_name(agent), f"{colour(agent, state.policies)} {style}")


def short(agent: str, state: State, style: str = "") -> Content:
    """Without the path, where there is no room for it."""
    return named(agent.rpartition("/")[2] or agent, state, style)


def quiet(words: str) -> Content:
    return Content.styled(text.safe(words), QUIET)


def row(left: Content, right: Content, width: int) -> Content:
    """The left gives way when the two do not fit."""
    return left.truncate(max(width - right.cell_length - 1, 1), ellipsis=True, pad=True) + " " + right


def bar(share: float, width: int, style: str) -> Content:
    full, half = divmod(max(round(share * width * 2), share > 0), 2)
    return Content.styled(("━" * full + "╸" * half).ljust(width), style)


def lines(*rows: Content) -> Content:
    return Content("\n").join(rows)
