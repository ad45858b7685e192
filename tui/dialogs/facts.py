"""The calculator as a form: give the facts of a question that was typed freely, to get a verdict."""

from collections.abc import Iterator
from typing import ClassVar, get_args

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Select

from ...agents.engine.conversation import Conversation
from ...policies.cases import Case, given
from ...policies.supply import figures
from ...policies.supply.extraction import Stated
from ...policies.supply.facts import ACCEPTED, LABELS, Function, Value, typed
from ...policies.supply.questions import TITLES, Question, follow
from ...transcripts.display.text import safe
from ...transcripts.storage.session import Session
from ..widgets.label import Label
from .dialog import Dialog, Line, Prompt

YES_OR_NO: dict[str, Value] = {"no": False, "yes": True}
CHOICES: dict[str, dict[str, Value]] = {
    "service": {name: name for name in figures.MULTIPLIERS},
    "tier": {name: name for name in figures.TIERS},
    "category": {name: name for name in figures.CATEGORIES},
    **dict.fromkeys(("opened", "defective", "drop_off"), YES_OR_NO),
}


async def ask_for_answer(app: App[object], chat: Conversation) -> Case | None:
    """Someone's own store has no calculator, so there the answer is simply typed."""
    if chat.store.built_in:
        return await app.push_screen_wait(FactsForm(chat.session))
    answer = await app.push_screen_wait(Prompt("The right answer to the last question", ""))
    return given(None, chat.session.state.latest.message, answer) if answer else None


class FactsForm(Dialog[Case]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "attach", "attach")]

    def __init__(self, session: Session) -> None:
        super().__init__()
        last, account = session.state.latest, session.state.account
        on_file: Stated = {"tier": account.tier, "zone": account.zone, "postcode": account.postcode} if account else {}
        heard = follow((turn.message for turn in session.memory.turns.values()), on_file)
        if last.expected and last.expected.function != "amount" and last.expected.function != "words":
            heard = Question(last.expected.function, dict(last.expected.facts))
        self.heard = heard if isinstance(heard, Question) else Question("shipping_fee", {})
        self.message = last.message
        functions = ((TITLES[name].lower(), name) for name in get_args(Function))
        self.function = Select[Function](functions, value=self.heard.function, allow_blank=False, compact=True)
        self.result = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame("The facts of the last question", "tab next · ^s attach · esc close"):
            yield Grid(HorizontalGroup(Label("asks for"), self.function), *self.fields())
            yield self.result

    def fields(self) -> Iterator[Widget]:
        known = self.heard.known | self.heard.facts
        for name, label in LABELS.items():
            value = known.get(name)
            if name in CHOICES:
                chosen = value if value in CHOICES[name].values() else Select.NULL
                box: Widget = Select(CHOICES[name].items(), value=chosen, prompt="not given", compact=True)
            else:
                box = Line("" if value is None else safe(str(value)), placeholder="not given", compact=True)
            yield HorizontalGroup(Label(label), box, id=name)

    @on(Input.Changed)
    @on(Select.Changed)
    def recalculate(self) -> None:
        for name in LABELS:
            self.query_one(f"#{name}").display = name in ACCEPTED[self.function.selection or "shipping_fee"]
        try:
            self.result.show(Content.styled(f"The policy gives {self.case().working.figure}.", "bold $text-success"))
        except ValueError as error:
            self.result.show(Content.styled(safe(f"No figure yet: {error}."), "$text-warning"))

    def case(self) -> Case:
        function, facts = self.function.selection or "shipping_fee", {}
        for name in ACCEPTED[function]:
            field = self.query_one(f"#{name}")
            value = field.query_one(Select).selection if name in CHOICES else typed(name, field.query_one(Line).value)
            if value is not None:
                facts[name] = value
        return Case(None, (self.message,), function, facts)

    @on(Input.Submitted)
    def action_attach(self) -> None:
        try:
            case = self.case()
            _ = case.working
        except ValueError:
            self.app.bell()  # The cause is already on show.
        else:
            self.dismiss(case)
