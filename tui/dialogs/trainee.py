"""What a trainee has to hand: the policies to search, a refund form, and colleagues to transfer to."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Input, OptionList, Select
from textual.widgets.option_list import Option

from ...policies.numbers import read_form_number
from ...policies.store import Section, Store
from ..paged import PagedScreen
from ..widgets.label import Label, quiet
from ..widgets.prose import Prose
from .dialog import Dialog, Line, Searching

FLAGS = {"opened": "opened", "defective": "defective", "drop_off": "dropped off"}


class Library(Searching[None], PagedScreen[None]):
    """`opened` gathers the policies whose passages were read."""

    BINDINGS = PagedScreen.BINDINGS  # The page keys are for the passage, and not for the list.

    def __init__(self, store: Store) -> None:
        super().__init__("Search the policies")
        self.store, self.opened = store, dict[str, None]()
        self.passage = Prose()
        self.page = VerticalScroll(self.passage, can_focus=False)
        self.found: list[Section] = []

    def compose(self) -> ComposeResult:
        with self.frame("Policies", "enter read · pgdn scroll · esc close"):
            yield from (self.search, self.list, self.page)

    def on_mount(self) -> None:
        self.fill()

    @on(Input.Changed)
    def fill(self) -> None:
        self.found = self.matching(self.store.sections.values(), lambda one: one.id, lambda one: one.id + one.text)
        self.show_rows(quiet(f"{one.policy:<12}") + Content(one.heading) for one in self.found)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def read(self) -> None:
        if self.list.highlighted is not None:
            section = self.found[self.list.highlighted]
            self.opened[section.policy] = None
            self.passage.show(section.text)
            self.page.scroll_home(animate=False)


class RefundForm(Dialog[dict[str, object]]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "request", "request")]

    def __init__(self, order: str, choices: str) -> None:
        super().__init__()
        self.order, self.amount = Line(order, placeholder=choices, compact=True), Line(placeholder="0.00", compact=True)
        self.flags = {name: Select([("no", False), ("yes", True)], allow_blank=False, compact=True) for name in FLAGS}
        self.note = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame("Request a refund", "tab next · ^s request · esc close"):
            fields = {"order": self.order, "amount": self.amount, **{FLAGS[n]: box for n, box in self.flags.items()}}
            yield from (HorizontalGroup(Label(label), box) for label, box in fields.items())
            yield self.note

    @on(Input.Submitted)
    def action_request(self) -> None:
        amount = read_form_number(self.amount.value)
        if not self.order.value.strip():
            self.note.show("Give the order's number.")
        elif amount is not None and amount > 0:
            flags = {name: bool(box.selection) for name, box in self.flags.items()}
            self.dismiss({"order_id": self.order.value, "amount": amount, **flags})
        else:
            self.note.show("The amount must be a number of dollars, such as 28.40.")


class Transfer(Dialog[str]):
    """It closes with a team's name, or with an empty one for a human agent."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store

    def compose(self) -> ComposeResult:
        teams = (Option(f"The {team} specialist, who finishes the chat", id=team) for team in self.store.teams)
        with self.frame("Transfer", "enter transfer · esc close"):
            yield OptionList(*teams, Option("Escalate to a senior human agent"))

    @on(OptionList.OptionSelected)
    def pick(self, chosen: OptionList.OptionSelected) -> None:
        self.dismiss(chosen.option_id or "")
