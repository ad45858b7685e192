"""Let a person give or correct the facts of a typed question, so that the calculator can work out its answer."""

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
from ...agents.reading.dialogue import Dialogue
from ...policies.calculation import Calculator, FunctionName, StatedFacts, Value
from ...policies.cases import Case, case_with_answer
from ...transcripts.display.text import safe
from ..widgets.label import Label
from ..widgets.line_input import LineInput
from .dialog import Dialog, Prompt


async def ask_for_answer(app: App[object], conversation: Conversation) -> Case | None:
    """Ask for the last question's facts or, in a store with no calculator, for the answer itself."""
    if conversation.store.calculator:
        return await app.push_screen_wait(FactsForm(conversation.store.calculator, conversation))
    answer = await app.push_screen_wait(Prompt("The right answer to the last question", ""))
    return case_with_answer(None, conversation.session.state.latest.message, answer) if answer else None


class FactsForm(Dialog[Case]):
    """A field for each fact that the calculator takes, above the figure that it gives. It closes with a case."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "attach", "attach")]

    def __init__(self, calculator: Calculator, conversation: Conversation) -> None:
        super().__init__()
        self.calculator = calculator
        self.message = conversation.session.state.latest.message
        self.guessed_function, self.guessed_facts = guess_question(calculator, conversation)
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


def guess_question(calculator: Calculator, conversation: Conversation) -> tuple[FunctionName, StatedFacts]:
    """Return the function and the facts that the form opens with: those on record, or else those in the dialogue."""
    turn = conversation.session.state.latest
    by_rules = Dialogue.up_to(turn.number, conversation.session, conversation.store).question_by_rules
    guessed_facts: StatedFacts = {**by_rules.facts} if by_rules else {}
    for function in calculator.functions:
        if turn.expected and turn.expected.function == function:
            return function, dict(turn.expected.facts)
        if turn.facts_read and turn.facts_read.function == function:
            certain = {fact.name: fact.value for fact in turn.facts_read.facts if fact.value is not None}
            return function, guessed_facts | certain
    # If no question was recognised, the form starts on the first function.
    return by_rules.function if by_rules else next(iter(calculator.functions)), guessed_facts
