"""Choose who to be, and see their orders."""

from collections.abc import Mapping

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from ...policies.customers import Customer
from ..widgets.label import Label, lines, quiet
from .dialog import Dialog

NOTE = "Being someone else starts a new session."


class CustomerPicker(Dialog[str]):
    def __init__(self, customers: Mapping[str, Customer], current: str) -> None:
        super().__init__()
        self.customers = customers
        self.current, self.preview = current, Label(classes="preview")

    def compose(self) -> ComposeResult:
        names = ["guest", *self.customers]
        choices = OptionList(*(Option(self.describe(name), id=name) for name in names))
        choices.highlighted = names.index(self.current) if self.current in names else 0
        with self.frame("Customer", "enter choose · esc close"):
            yield from (choices, self.preview)

    def describe(self, name: str) -> Content:
        about = self.customers[name].summary if name in self.customers else "no account and no orders"
        return Content.assemble((f"{'●' if name == self.current else ' '} {name:<11}", "bold"), about)

    @on(OptionList.OptionHighlighted)
    def list_orders(self, chosen: OptionList.OptionHighlighted) -> None:
        customer = self.customers.get(chosen.option_id or "")
        orders = customer.orders if customer else ()
        rows = (Content(f"{one.id}  {one.item:<15}{one.summary}") for one in orders)
        self.preview.show(lines(*rows, quiet(NOTE)))

    @on(OptionList.OptionSelected)
    def pick(self, chosen: OptionList.OptionSelected) -> None:
        self.dismiss(None if chosen.option_id == self.current else chosen.option_id)
