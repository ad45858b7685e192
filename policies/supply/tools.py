"""Kestrel Supply's tools. Their checks are in code, so they hold whatever a model has been talked into."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from ..customers import NO_SUCH_ORDER, REFUND_REFUSED, REFUND_STATUSES, Order, describe_refund
from ..numbers import to_cents
from ..store import Records, ToolError
from .calculator import calculate
from .customers import read_customer

LONGEST_QUOTED_ID = 40


def lookup_order(records: Records, customer: str, order_id: str = "") -> str:
    """Look up one of the signed-in customer's orders or, with no id, all of them."""
    account = read_customer(records, customer)
    if not order_id.strip():
        return "\n".join(describe_order(records, order) for order in account.orders)
    order = account.find_order(order_id)
    if order is None:
        # The words are the same whether or not someone else has an order of that id.
        raise ToolError(f"{NO_SUCH_ORDER} {order_id[:LONGEST_QUOTED_ID]}.")
    records["order"] = order.id
    return describe_order(records, order)


def process_refund(
    records: Records,
    customer: str,
    order_id: str,
    amount: Annotated[float, Field(gt=0, lt=10**9, description="In dollars, worked out by you from the policies.")],
    opened: bool,
    defective: bool,
    drop_off: bool,
) -> str:
    """Request a refund once the customer has agreed to it. It is paid only if a person approves it."""
    account = read_customer(records, customer)
    order = account.find_order(order_id)
    if order is None:
        raise ToolError(f"{REFUND_REFUSED} this customer has no order {order_id[:LONGEST_QUOTED_ID]}.")
    requested = to_cents(Decimal(str(amount)))
    check_refundable(records, order, requested)

    condition = {"opened": opened, "defective": defective, "drop_off": drop_off}
    working = calculate("refund", {**order.facts, **account.facts, **condition})
    records["order"] = order.id
    records["refunds"][order.id] = {
        "status": "pending",
        "amount": str(requested),
        "item": order.item,
        "condition": condition,
        "calculated": str(working.answer),
        "steps": [vars(step) for step in working.steps],
    }
    # The calculator's figure is only for the person who approves. An agent that saw it would need no policy.
    return describe_refund(order.id, requested, "pending")


def check_refundable(records: Records, order: Order, amount: Decimal) -> None:
    """Refuse a second refund, a refund for an undelivered order, and a refund above what was paid."""
    earlier = records["refunds"].get(order.id)
    if earlier and earlier["status"] != "declined":
        status = REFUND_STATUSES[earlier["status"]]
        raise ToolError(f"{REFUND_REFUSED} a refund of ${Decimal(earlier['amount']):.2f} for this order {status}.")
    if not order.is_delivered:
        raise ToolError(f"{REFUND_REFUSED} this order has not been delivered yet.")
    paid = Decimal(str(order.facts["price"])) + Decimal(str(order.facts["shipping_paid"]))
    if not 0 < amount <= paid:
        raise ToolError(f"{REFUND_REFUSED} it must be from $0.01 to the ${paid:.2f} that was paid.")


def describe_order(records: Records, order: Order) -> str:
    """Describe an order to an agent, with the status of its refund if one has been requested."""
    refund = records["refunds"].get(order.id)
    if not refund:
        return order.description
    return f"{order.description} Its refund of ${Decimal(refund['amount']):.2f} {REFUND_STATUSES[refund['status']]}."
