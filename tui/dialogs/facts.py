"""Ask for the facts of a question that was typed freely, so that the calculator can say what the right answer is."""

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
from ...policies.calculation import Calculator, FunctionName, StatedFacts, Value
from ...policies.cases import Case, case_with_answer
from ...transcripts.display.text import safe
from ...transcripts.storage.session import Session
from ..widgets.label import Label
from .dialog import Dialog, LineInput, Prompt


async def ask_for_answer(app: App[object], conversation: Conversation) -> Case | None:
    """Ask for the last question's facts or, in a store with no calculator, for the answer itself."""
    if conversation.store.calculator:
        return await app.push_screen_wait(FactsForm(conversation.store.calculator, conversation.session))
    answer = await app.push_screen_wait(Prompt("The right answer to the last question", ""))
    return case_with_answer(None, conversation.session.state.latest.message, answer) if answer else None


class FactsForm(Dialog[Case]):
    """A field for each fact that the calculator takes, above the figure that it gives. It closes with a case."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "attach", "attach")]

    def __init__(self, calculator: Calculator, session: Session) -> None:
        super().__init__()
        self.calculator = calculator
        self.message = session.state.latest.message
        self.guessed_function, self.guessed_facts = guess_question(calculator, session)
        functions = [(function.title.lower(), name) for name, function in calculator.functions.items()]
        self.function_select = Select[FunctionName](
            functions, value=self.guessed_function, allow_blank=False, compact=True
        )
        self.result = Label(classes="note")

    @property
    def chosen_function(self) -> FunctionName:
        return self.function_select.selection or self.guessed_function

    def compose(self) -> ComposeResult:
        with self.frame("The facts of the last question", "tab next · ^s attach · esc close"):
            yield Grid(HorizontalGroup(Label("asks for"), self.function_select), *self.fields())
            yield self.result

    def fields(self) -> Iterator[Widget]:
        """Yield a labelled field for every fact, filled in with any guess. Its id is the fact's name."""
        for name, fact in self.calculator.facts.items():
            value = self.guessed_facts.get(name)
            if fact.choices:
                chosen = value if value in fact.choices.values() else Select.NULL
                box: Widget = Select(fact.choices.items(), value=chosen, prompt="not given", compact=True)
            else:
                box = LineInput("" if value is None else safe(str(value)), placeholder="not given", compact=True)
            yield HorizontalGroup(Label(fact.label), box, id=name)

    @on(Input.Changed)
    @on(Select.Changed)
    def recalculate(self) -> None:
        """Show only the fields that the chosen function takes, and its figure or the reason why there is none."""
        accepted = self.calculator.functions[self.chosen_function].accepts
        for name in self.calculator.facts:
            self.query_one(f"#{name}").display = name in accepted
        try:
            figure = self.build_case().working.figure
        except ValueError as error:
            self.result.show(Content.styled(safe(f"No figure yet: {error}."), "$text-warning"))
        else:
            self.result.show(Content.styled(f"The policy gives {figure}.", "bold $text-success"))

    def read_field(self, name: str) -> Value | None:
        """Return the value that is given for a fact, or None."""
        fact = self.calculator.facts[name]
        field = self.query_one(f"#{name}")
        if fact.choices:
            return field.query_one(Select).selection
        return fact.parse(field.query_one(LineInput).value)

    def build_case(self) -> Case:
        """Return the case that the form describes. It raises ValueError if a field cannot be read."""
        accepted = self.calculator.functions[self.chosen_function].accepts
        values = {name: self.read_field(name) for name in accepted}
        facts = {name: value for name, value in values.items() if value is not None}
        return Case(None, (self.message,), self.chosen_function, facts, self.calculator.calculate)

    @on(Input.Submitted)
    def action_attach(self) -> None:
        try:
            case = self.build_case()
            _ = case.working  # This raises if the calculator rejects the facts.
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
    account_facts: StatedFacts = {}
    if account:
        account_facts = {"tier": account.tier, "zone": account.zone, "postcode": account.postcode}
    messages = (turn.message for turn in session.history.turns.values())
    question = calculator.phrasebook.read_question(messages, account_facts)
    if isinstance(question, str):  # No question was recognised, so start on the first function.
        return next(iter(calculator.functions)), {}
    return question.function, question.stated | question.facts
