"""The tools of a trainee in the agent's seat: the policies to search, a refund form, and colleagues to transfer to."""

from collections.abc import Iterable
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
from .dialog import Dialog, LineInput, SearchDialog

# The label of each yes-or-no argument of the refund tool.
FLAG_LABELS = {"opened": "opened", "defective": "defective", "drop_off": "dropped off"}


class PolicyLibrary(SearchDialog[None], PagedScreen[None]):
    """Searches the sections of the store's policies, and shows one to read. `policies_read` records whose they were."""

    BINDINGS = PagedScreen.BINDINGS  # The page keys are for the passage, and not for the list.

    def __init__(self, store: Store) -> None:
        super().__init__("Search the policies")
        self.store = store
        self.policies_read: set[str] = set()
        self.matches: list[Section] = []
        self.passage = Prose()
        self.page = VerticalScroll(self.passage, can_focus=False)

    def compose(self) -> ComposeResult:
        with self.frame("Policies", "enter read · pgdn scroll · esc close"):
            yield self.search
            yield self.choices
            yield self.page

    def on_mount(self) -> None:
        self.list_matches()

    @on(Input.Changed)
    def list_matches(self) -> None:
        self.matches = self.matching(
            self.store.sections.values(),
            name=lambda section: section.id,
            text=lambda section: section.id + section.text,
        )
        self.show_rows(quiet(f"{section.policy:<12}") + Content(section.heading) for section in self.matches)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def read(self) -> None:
        if self.choices.highlighted is not None:
            section = self.matches[self.choices.highlighted]
            self.policies_read.add(section.policy)
            self.passage.show(section.text)
            self.page.scroll_home(animate=False)


class RefundForm(Dialog[dict[str, object]]):
    """Asks for the details of a refund, and closes with them as the arguments of the refund tool."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "request", "request")]

    def __init__(self, current_order: str, orders: Iterable[str]) -> None:
        super().__init__()
        self.order = LineInput(current_order, placeholder=" or ".join(orders), compact=True)
        self.amount = LineInput(placeholder="0.00", compact=True)
        no_or_yes = [("no", False), ("yes", True)]
        self.flags = {name: Select(no_or_yes, allow_blank=False, compact=True) for name in FLAG_LABELS}
        self.note = Label(classes="note")

    def compose(self) -> ComposeResult:
        with self.frame("Request a refund", "tab next · ^s request · esc close"):
            yield HorizontalGroup(Label("order"), self.order)
            yield HorizontalGroup(Label("amount"), self.amount)
            for name, select in self.flags.items():
                yield HorizontalGroup(Label(FLAG_LABELS[name]), select)
            yield self.note

    @on(Input.Submitted)
    def action_request(self) -> None:
        amount = read_form_number(self.amount.value)
        if not self.order.value.strip():
            self.note.show("Give the order's number.")
        elif amount is not None and amount > 0:
            flags = {name: bool(select.selection) for name, select in self.flags.items()}
            self.dismiss({"order_id": self.order.value, "amount": amount, **flags})
        else:
            self.note.show("The amount must be a number of dollars, such as 28.40.")


class TransferPicker(Dialog[str]):
    """Closes with the name of the team to transfer to, or with `HUMAN` to escalate."""

    HUMAN = ""  # No team has an empty name.

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store

    def compose(self) -> ComposeResult:
        teams = [Option(f"The {team} specialist, who finishes the chat", id=team) for team in self.store.teams]
        with self.frame("Transfer", "enter transfer · esc close"):
            yield OptionList(*teams, Option("Escalate to a senior human agent"))

    @on(OptionList.OptionSelected)
    def pick(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_id or self.HUMAN)
