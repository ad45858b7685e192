"""The plain-text label, and the small pieces of styled text that other widgets are drawn with."""

import textwrap
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widgets import Static

from ...transcripts.display import text
from ..theme import agent_colour

if TYPE_CHECKING:
    from ...transcripts.state import State

QUIET = "$foreground 65%"
MIN_COLUMN_WIDTH = 20
MASK_DIGITS_AND_BARS = str.maketrans("123456789━╸", "000000000  ")


class Label(Static):
    """Text that is never read as markup, is hidden while empty, and is redrawn only when it changes."""

    def __init__(self, content: Content | str = "", id: str | None = None, classes: str | None = None) -> None:
        super().__init__(markup=False, id=id, classes=classes)
        self.auto_links = False  # Textual would paint every link in one colour.
        self.shown: Content | None = None
        self.show(content)

    def show(self, content: Content | str) -> None:
        """Replace the text. Control characters in a plain string are made harmless."""
        if isinstance(content, str):
            content = Content(text.safe(content))
        if self.shown is not None and content.is_same(self.shown):
            return
        needs_layout = self.shown is None or not same_size(content, self.shown)
        self.display = bool(content)
        self.update(content, layout=needs_layout)
        self.shown = content


def same_size(first: Content, second: Content) -> bool:
    """Return whether two texts differ only in their digits and bars, and so take up the same room."""
    return first.plain.translate(MASK_DIGITS_AND_BARS) == second.plain.translate(MASK_DIGITS_AND_BARS)


def coloured_name(agent: str, state: "State", style: str = "") -> Content:
    """Return the name of an agent or a policy, in its own colour."""
    return Content.styled(text.agent_name(agent), f"{agent_colour(agent, state.policies)} {style}")


def short_name(agent: str, state: "State", style: str = "") -> Content:
    """Return an agent's coloured name without its path, such as `shipping` for `top/policy_team/shipping`."""
    last_part = agent.rpartition("/")[2]
    return coloured_name(last_part or agent, state, style)


def quiet(words: str) -> Content:
    """Return dimmed text, with its control characters made harmless."""
    return Content.styled(text.safe(words), QUIET)


def row(left: Content, right: Content, width: int) -> Content:
    """Return a line with a text at each end. The left one is cut short if the two do not fit."""
    left_width = max(width - right.cell_length - 1, 1)
    return left.truncate(left_width, ellipsis=True, pad=True) + " " + right


def labelled(label: Content, words: str, width: int) -> Content:
    """Return a padded label and some words, which wrap in a column of their own to fill `width`."""
    column_width = max(width - len(label), MIN_COLUMN_WIDTH)
    parts = [part for line in text.safe(words).splitlines() for part in textwrap.wrap(line, column_width)]
    return label + f"\n{' ' * len(label)}".join(parts)


def bar(share: float, width: int, style: str) -> Content:
    """Return a bar that fills `share` (0 to 1) of `width`, to the nearest half cell. Any share above 0 shows."""
    half_cells = round(share * width * 2)
    if share > 0:
        half_cells = max(half_cells, 1)
    full_cells, remainder = divmod(max(half_cells, 0), 2)
    tip = "╸" if remainder else ""
    return Content.styled(("━" * full_cells + tip).ljust(width), style)


def lines(*rows: Content) -> Content:
    """Join rows into one text, with a line for each."""
    return Content("\n").join(rows)
