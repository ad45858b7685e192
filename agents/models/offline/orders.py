"""Read the orders in a result of `lookup_order`, and choose the one that a customer means."""

from collections.abc import Sequence

from ....frozen import Frozen
from ....policies.customers import ORDER_LINE, REFUND_STATUSES
from ....policies.language.intents import Intent, OrderCase


class KnownOrder(Frozen):
    """An order as a tool has described it. `refund` is a sentence about its refund, if it has one."""

    id: str
    item: str
    details: str
    state: str
    refund: str

    def __str__(self) -> str:
        return f"{self.id} ({self.item})"

    @property
    def standing(self) -> str:
        """The order's state, or `refunded` if a refund for it is waiting or has been paid."""
        return "refunded" if self.refund and REFUND_STATUSES["declined"] not in self.refund else self.state

    @property
    def age(self) -> str:
        """How long ago it was delivered, in words."""
        return self.details.rpartition("delivered ")[2]


def read_orders(result: str) -> list[KnownOrder]:
    return [KnownOrder(**match.groupdict()) for match in ORDER_LINE.finditer(result)]


def likeliest_case(intent: Intent, orders: Sequence[KnownOrder]) -> tuple[OrderCase, list[KnownOrder]]:
    """Return an intent's first case that fits any of the orders, with the orders that it fits."""
    fits = ((case, [order for order in orders if order.standing in case.states]) for case in intent.cases)
    return next((case, fitting) for case, fitting in fits if fitting)
