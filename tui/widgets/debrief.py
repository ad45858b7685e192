"""The body of a scorecard: the outcome, the habits, the passages to review, the advice, and the chat itself."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from ...transcripts.display import scorecard, text
from ...transcripts.display.scorecard import Row
from ...transcripts.turns import TurnRecord
from ...transcripts.values import Scorecard
from .label import QUIET, Label, labelled, lines
from .prose import Prose

LABEL_STYLES = {True: "$text-success", False: "$text-error", None: QUIET}
WIDTH_BEFORE_LAYOUT = 74


class Rows(Label):
    """Labelled lines, whose words wrap within a column of their own."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()

    def draw(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        label_width = max((len(row.label) for row in rows), default=0) + 2
        width = self.size.width or WIDTH_BEFORE_LAYOUT
        self.show(lines(*(labelled(label_of(row, label_width), row.words, width) for row in rows)))

    def on_resize(self) -> None:
        self.draw(self.rows)


def label_of(row: Row, width: int) -> Content:
    return Content.styled(text.safe(row.label).ljust(width), LABEL_STYLES[row.kept])


class Debrief(VerticalScroll, can_focus=False):
    """One player's scorecard. The chat comes first if the user has not seen it, and otherwise last."""

    def __init__(self) -> None:
        super().__init__()
        self.unseen_chat = Rows()
        self.seen_chat = Rows()
        self.outcome = Rows()
        self.habits = Rows()
        self.passages = Prose()
        self.advice = Rows(id="advice")

    def compose(self) -> ComposeResult:
        yield self.unseen_chat
        yield self.outcome
        yield self.habits
        yield self.passages
        yield self.seen_chat
        yield self.advice

    def show(self, card: Scorecard | None, turns: Sequence[TurnRecord], was_seen: bool) -> None:
        chat = [row for turn in turns for row in scorecard.turn_rows(turn)] if card else []
        self.unseen_chat.draw(() if was_seen else chat)
        self.seen_chat.draw(chat if was_seen else ())
        self.outcome.draw(scorecard.outcome_rows(card) if card else ())
        self.habits.draw(scorecard.habit_rows(card) if card else ())
        self.passages.show("\n\n".join(card.passages.values()) if card else "")
        self.advice.draw(scorecard.advice_rows(card) if card else ())
