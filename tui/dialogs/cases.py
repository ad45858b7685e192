"""Pick a case, which is a question whose answer is known."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList

from ...policies.cases import Case
from ...transcripts.display.text import one_line
from ..widgets.label import Label, lines, quiet
from .dialog import Dialog

MAX_ANSWER_LENGTH = 30
NOTE = "It starts a new session, so that nothing said earlier can change the answer."


class CasePicker(Dialog[tuple[Literal["ask", "compare"], Case]]):
    """Lists the store's cases. It closes with one, and with whether to ask it or to compare architectures on it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+g", "compare", "compare")]

    def __init__(self, cases: Sequence[Case]) -> None:
        super().__init__()
        self.cases = cases
        self.choices = OptionList(*map(case_row, cases))
        self.preview = Label(classes="preview")

    def compose(self) -> ComposeResult:
        with self.frame("Cases", "enter ask · ^g compare · esc close"):
            yield self.choices
            yield self.preview

    @property
    def highlighted_case(self) -> Case:
        return self.cases[self.choices.highlighted or 0]

    @on(OptionList.OptionHighlighted)
    def show_preview(self) -> None:
        messages = [Content(one_line(message)) for message in self.highlighted_case.messages]
        self.preview.show(lines(*messages, quiet(NOTE)))

    @on(OptionList.OptionSelected)
    def ask(self) -> None:
        self.dismiss(("ask", self.highlighted_case))

    def action_compare(self) -> None:
        self.dismiss(("compare", self.highlighted_case))


def case_row(case: Case) -> Content:
    """Return a line with a case's id, its answer and the policies that it needs."""
    name = one_line(case.id or "")
    answer = one_line(case.answer)[:MAX_ANSWER_LENGTH]
    needs = ", ".join(case.needs)
    if len(case.messages) > 1:
        needs += ", with a follow-up"
    return Content.assemble((f"{name:<17} ", "bold"), f"{answer:<16} ", quiet(needs))
