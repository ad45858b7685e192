"""The calculator as a form: give the facts of a question that was typed freely, to get a verdict."""

from collections.abc import Iterator
from typing import ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Select

from ...agents.engine.conversation import Conversation
from ...policies.calculation import Calculator, FunctionName, StatedFacts
from ...policies.cases import Case, case_with_answer
from ...transcripts.display.text import safe
from ...transcripts.storage.session import Session
from ..widgets.label import Label
from .dialog import Dialog, Line, Prompt


async def ask_for_answer(app: App[object], chat: Conversation) -> Case | None:
    """Ask for the last question's facts or, in a store with no calculator, for the answer itself."""
    if chat.store.calculator:
        return await app.push_screen_wait(FactsForm(chat.store.calculator, chat.session))
    answer = await app.push_screen_wait(Prompt("The right answer to the last question", ""))
    return case_with_answer(None, chat.session.state.latest.message, answer) if answer else None


class FactsForm(Dialog[Case]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "attach", "attach")]

    def __init__(self, calculator: Calculator, session: Session) -> None:
        super().__init__()
        self.calculator = calculator
        self.message = session.state.latest.message
        self.first_function, self.first_facts = guess_question(calculator, session)
        functions = [(function.title.lower(), name) for name, function in calculator.functions.items()]
        self.function = Select[FunctionName](functions, value=self.first_function, allow_blank=False, compact=True)
        self.result = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame("The facts of the last question", "tab next · ^s attach · esc close"):
            yield Grid(HorizontalGroup(Label("asks for"), self.function), *self.fields())
            yield self.result

    def fields(self) -> Iterator[Widget]:
        for name, fact in self.calculator.facts.items():
            value = self.first_facts.get(name)
            if fact.choices:
                chosen = value if value in fact.choices.values() else Select.NULL
                box: Widget = Select(fact.choices.items(), value=chosen, prompt="not given", compact=True)
            else:
                box = Line("" if value is None else safe(str(value)), placeholder="not given", compact=True)
            yield HorizontalGroup(Label(fact.label), box, id=name)

    @on(Input.Changed)
    @on(Select.Changed)
    def recalculate(self) -> None:
        accepted = self.calculator.functions[self.function.selection or self.first_function].accepts
        for name in self.calculator.facts:
            self.query_one(f"#{name}").display = name in accepted
        try:
            self.result.show(Content.styled(f"The policy gives {self.case().working.figure}.", "bold $text-success"))
        except ValueError as error:
            self.result.show(Content.styled(safe(f"No figure yet: {error}."), "$text-warning"))

    def case(self) -> Case:
        function, facts = self.function.selection or self.first_function, {}
        for name in self.calculator.functions[function].accepts:
            fact = self.calculator.facts[name]
            field = self.query_one(f"#{name}")
            value = field.query_one(Select).selection if fact.choices else fact.parse(field.query_one(Line).value)
            if value is not None:
                facts[name] = value
        return Case(None, (self.message,), function, facts, self.calculator.calculate)

    @on(Input.Submitted)
    def action_attach(self) -> None:
        try:
            case = self.case()
            _ = case.working
        except ValueError:
            self.app.bell()  # The cause is already on show.
        else:
            self.dismiss(case)


def guess_question(calculator: Calculator, session: Session) -> tuple[FunctionName, StatedFacts]:
    """Return the function and the facts that the form opens with: those on record, or else those in the dialogue."""
    expected = session.state.latest.expected
    if expected and expected.function != "amount" and expected.function != "words":
        return expected.function, dict(expected.facts)
    account = session.state.account
    on_file: StatedFacts = {"tier": account.tier, "zone": account.zone, "postcode": account.postcode} if account else {}
    messages = (turn.message for turn in session.history.turns.values())
    question = calculator.phrasebook.read_question(messages, on_file)
    if isinstance(question, str):
        return next(iter(calculator.functions)), {}
    return question.function, question.stated | question.facts
