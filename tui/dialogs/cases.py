"""Pick a question whose answer is known."""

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

NOTE = "It starts a new session, so that nothing said earlier can change the answer."


class CasePicker(Dialog[tuple[Literal["ask", "compare"], Case]]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+g", "compare", "compare")]

    def __init__(self, cases: Sequence[Case]) -> None:
        super().__init__()
        self.cases = cases
        self.list, self.preview = OptionList(*map(describe, cases)), Label(classes="preview")

    def compose(self) -> ComposeResult:
        with self.frame("Cases", "enter ask · ^g compare · esc close"):
            yield from (self.list, self.preview)

    @property
    def chosen(self) -> Case:
        return self.cases[self.list.highlighted or 0]

    @on(OptionList.OptionHighlighted)
    def read_out(self) -> None:
        self.preview.show(lines(*(Content(one_line(one)) for one in self.chosen.messages), quiet(NOTE)))

    @on(OptionList.OptionSelected)
    def ask(self) -> None:
        self.dismiss(("ask", self.chosen))

    def action_compare(self) -> None:
        self.dismiss(("compare", self.chosen))


def describe(case: Case) -> Content:
    needs = ", ".join(case.needs) + (", with a follow-up" if case.messages[1:] else "")
    name, answer = one_line(case.id or ""), one_line(case.answer)[:30]
    return Content.assemble((f"{name:<17} ", "bold"), f"{answer:<16} ", quiet(needs))
