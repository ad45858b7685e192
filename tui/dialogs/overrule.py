"""Let a person overrule a verdict."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList

from ...agents.overruling import overrule
from ...transcripts.display import scorecard, text
from ...transcripts.grading.verdict import MARKS, judge
from ...transcripts.storage.session import Session
from ...transcripts.values import Mark
from ..errors import report_errors
from ..widgets.label import quiet
from .dialog import Dialog

MAX_TURNS = 200  # Earlier ones are left to `kestrel overrule`.


class OverruleDialog(Dialog[None]):
    """Lists a session's scorecard and turns, newest first. One key sets the verdict on the highlighted one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "decide('right')", "right"),
        Binding("w", "decide('wrong')", "wrong"),
        Binding("n", "decide(None)", "no verdict"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.rows = dict(verdict_rows(session))
        self.choices = OptionList(*self.rows.values())

    def compose(self) -> ComposeResult:
        with self.frame("Overrule a verdict", "r right · w wrong · n no verdict · esc close"):
            yield self.choices

    def action_decide(self, mark: Mark | None) -> None:
        turn = list(self.rows)[self.choices.highlighted or 0]
        with report_errors(self):
            overrule(self.session, mark, turn)
        self.dismiss()


def verdict_rows(session: Session) -> Iterator[tuple[int | None, Content]]:
    """Yield a line for each thing that can be overruled, after its turn's number. The scorecard has none."""
    if session.state.card:
        yield None, Content(f"{scorecard.OUTCOMES[session.state.card.outcome]:<14}The scorecard")
    for turn in reversed(list(session.history.turns.values())[-MAX_TURNS:]):
        verdict = judge(turn)
        mark = MARKS[verdict.mark] if verdict else "not graded"
        yield turn.number, Content(f"{mark:<14}") + quiet(f"{turn.number} ") + Content(text.one_line(turn.message))
