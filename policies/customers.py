"""The customers that a person can sign in as, their orders, and the wording about them that agents read."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal

from ..frozen import Frozen
from .calculation import Facts, Value

# An order is `preparing` until the carrier scans it, and `stalled` if its tracking has stopped moving. It is `replaced`
# once a replacement has been sent for it.
OrderState = Literal["preparing", "in transit", "stalled", "delivered", "cancelled", "replaced"]

REFUND_STATUSES = {"pending": "is awaiting approval", "approved": "has been paid", "declined": "was declined"}
# An order as `Order.description` writes it. A tool may add a sentence about its refund.
ORDER_LINE = re.compile(
    r"^Order (?P<id>\S+) \((?P<item>[^)\n]*)\): (?P<details>.*)\. State: (?P<state>[a-z ]+)\. ?(?P<refund>.*)$",
    re.MULTILINE,
)


class Order(Frozen):
    """One purchase. `summary` is for a list, `details` are for an agent, and `facts` are for the calculator."""

    id: str
    item: str
    state: OrderState
    summary: str
    details: str
    facts: Facts

    @property
    def is_delivered(self) -> bool:
        return self.state == "delivered"

    @property
    def description(self) -> str:
        """The order on one line, as an agent is told of it."""
        return f"Order {self.id} ({self.item}): {self.details}. State: {self.state}."


class Customer(Frozen):
    """Someone with an account. `facts` are what agents are told of them, and `record` is their row in the records.

    `number` is their id, if their table is a list that gives it as a number.
    """

    id: str
    summary: str
    facts: Mapping[str, Any]
    orders: tuple[Order, ...]
    record: Mapping[str, Any]
    number: int | None = None

    def facts_for(self, order: Order | None) -> dict[str, Value]:
        """Return a calculator's facts from the account and one of its orders. With no order, that is only the tier."""
        return {**order.facts, **self.facts} if order else {"tier": self.facts["tier"]}

    def find_order(self, typed_id: str) -> Order | None:
        """Return the order that an id names, in any letter case and with or without its prefix."""
        wanted = re.sub(r"[\s#-]", "", typed_id).upper()
        for order in self.orders:
            prefix, _, number = order.id.upper().rpartition("-")
            if wanted in (prefix + number, number):
                return order
        return None


def describe_refund(order: str, amount: Decimal, status: str) -> str:
    """Return the sentence that tells an agent where a refund stands."""
    return f"The refund of ${amount:.2f} for order {order} {REFUND_STATUSES[status]}."
