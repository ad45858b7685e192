"""Pick the customer to chat as."""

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
    """Lists the customers and shows their orders. It closes with a customer's id, or None for the current one."""

    def __init__(self, customers: Mapping[str, Customer], current: str) -> None:
        super().__init__()
        self.customers = customers
        self.current = current
        self.preview = Label(classes="preview")

    def compose(self) -> ComposeResult:
        names = ["guest", *self.customers]
        choices = OptionList(*(Option(self.row(name), id=name) for name in names))
        choices.highlighted = names.index(self.current) if self.current in names else 0
        with self.frame("Customer", "enter choose · esc close"):
            yield choices
            yield self.preview

    def row(self, name: str) -> Content:
        mark = "●" if name == self.current else " "
        summary = self.customers[name].summary if name in self.customers else "no account and no orders"
        return Content.assemble((f"{mark} {name:<11}", "bold"), summary)

    @on(OptionList.OptionHighlighted)
    def list_orders(self, event: OptionList.OptionHighlighted) -> None:
        customer = self.customers.get(event.option_id or "")
        orders = customer.orders if customer else ()
        rows = [Content(f"{order.id}  {order.item:<15}{order.summary}") for order in orders]
        self.preview.show(lines(*rows, quiet(NOTE)))

    @on(OptionList.OptionSelected)
    def pick(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(None if event.option_id == self.current else event.option_id)
