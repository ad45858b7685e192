"""The customers that a person can sign in as, their orders, and the wording about refunds that agents read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .calculation import Facts

NO_SUCH_ORDER = "This customer has no order"
REFUND_REQUESTED = "The refund of"
REFUND_REFUSED = "No refund was requested:"
REFUND_STATUSES = {"pending": "is awaiting approval", "approved": "has been paid", "declined": "was declined"}


@dataclass(frozen=True)
class Order:
    """One purchase. `summary` is for a list, `description` is for an agent, and `facts` are for the calculator."""

    id: str
    item: str
    summary: str
    description: str
    is_delivered: bool
    facts: Facts


@dataclass(frozen=True)
class Customer:
    """Someone with an account. `facts` are their tier, zone and postcode, and `record` is their row in the records."""

    id: str
    summary: str
    facts: Mapping[str, Any]
    orders: tuple[Order, ...]
    record: Mapping[str, Any]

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
    return f"{REFUND_REQUESTED} ${amount:.2f} for order {order} {REFUND_STATUSES[status]}."
