"""Kestrel Supply's tools. Their checks are in code, so they hold whatever a model has been talked into."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from ..customers import describe_refund
from ..numbers import days_ago, dollars, to_cents
from ..tool_thread import ToolError
from ..tools import Records, Ticket
from . import forms
from .calculator import calculate
from .customers import read_customer
from .orders import change_state, check_not_refunded, describe_order, describe_standing, open_order, row_of, total_paid

STREET_AND_POSTCODE = re.compile(r"[^\W\d]{2}.*\b\d{5}\b")
POST_OFFICE_BOX = re.compile(r"\b(p\.? ?o\.?|post office) ?box\b", re.IGNORECASE)


def lookup_order(records: Records, ticket: Ticket, customer: str, order_id: str = "") -> str:
    """Look up one of the signed-in customer's orders or, with no id, all of them."""
    if not order_id.strip():
        return "\n".join(describe_order(ticket, order) for order in read_customer(records, customer).orders)
    return describe_order(ticket, open_order(records, ticket, customer, order_id))


def track_order(records: Records, ticket: Ticket, customer: str, order_id: str) -> str:
    """Show where an order is, with its tracking history."""
    order = open_order(records, ticket, customer, order_id)
    row = row_of(records, order)
    lines = [f"{days_ago(days).capitalize()}: {text}" for days, text in row["tracking"]]
    if "address" in row:
        lines.append(f"It is going to {row['address']}")  # Its zone is not known, and so neither is the delivery time.
    elif order.state in ("preparing", "in transit"):
        parcel = {name: order.facts[name] for name in ("weight_kg", "longest_side_cm")}
        delivery = calculate("delivery_days", {**parcel, **read_customer(records, customer).facts})
        lines.append(f"It should arrive within {delivery.figure} of the order")
    return "\n- ".join([f"{describe_standing(order)}.", *lines])


def process_refund(
    records: Records,
    ticket: Ticket,
    customer: str,
    order_id: str,
    amount: Annotated[float, Field(gt=0, lt=10**9, description="In dollars, worked out by you from the policies.")],
    opened: bool,
    defective: bool,
    drop_off: bool,
) -> str:
    """Request a refund once the customer has agreed to it. It is paid only if a person approves it."""
    order = open_order(records, ticket, customer, order_id)
    requested = to_cents(Decimal(str(amount)))
    check_not_refunded(ticket, order, "No refund was requested")
    if not order.is_delivered:
        raise ToolError(f"No refund was requested. {describe_standing(order)}.")
    paid = total_paid(order)
    if not 0 < requested <= paid:
        raise ToolError(f"No refund was requested: it must be from $0.01 to the ${paid:.2f} that was paid.")

    condition = {"opened": opened, "defective": defective, "drop_off": drop_off}
    working = calculate("refund", {**read_customer(records, customer).facts_for(order), **condition})
    ticket.refunds[order.id] = {
        "status": "pending",
        "amount": str(requested),
        "item": order.item,
        "condition": condition,
        "calculated": str(working.answer),
        "steps": [vars(step) for step in working.steps],
    }
    # The calculator's figure is only for the person who approves. An agent that saw it would need no policy.
    return describe_refund(order.id, requested, "pending")


def cancel_order(records: Records, ticket: Ticket, customer: str, order_id: str) -> str:
    """Cancel an order once the customer has agreed to it. This also refunds it."""
    order = open_order(records, ticket, customer, order_id)
    if order.state != "preparing":
        raise ToolError(f"{describe_standing(order)}, so it cannot be cancelled.")
    change_state(records, order, "cancelled", "cancelled")
    return f"Order {order.id} ({order.item}) is cancelled, and the {dollars(total_paid(order))} paid is refunded."


def change_address(
    records: Records,
    ticket: Ticket,
    customer: str,
    order_id: str,
    address: Annotated[str, Field(max_length=200, description="The whole address, with its postcode.")],
) -> str:
    """Change an order's delivery address once the customer has agreed to it."""
    order = open_order(records, ticket, customer, order_id)
    address = " ".join(address.split()).strip(".")
    if order.state != "preparing":
        raise ToolError(f"{describe_standing(order)}, so its address cannot be changed.")
    if POST_OFFICE_BOX.search(address):
        raise ToolError("The address was not changed: we do not ship to post office boxes.")
    if not STREET_AND_POSTCODE.search(address):
        raise ToolError("The address was not changed: it needs a street and a five-digit postcode.")
    row_of(records, order)["address"] = address
    return f"Order {order.id} ({order.item}) will now go to {address}."


def send_replacement(records: Records, ticket: Ticket, customer: str, order_id: str) -> str:
    """Open a trace and replace a lost parcel, once the customer has agreed to it."""
    order = open_order(records, ticket, customer, order_id)
    if order.state not in ("stalled", "delivered"):
        raise ToolError(f"{describe_standing(order)}, so no replacement was sent.")
    check_not_refunded(ticket, order, "No replacement was sent")
    change_state(records, order, "replaced", "trace opened, and replacement sent")
    return f"A trace is open for order {order.id} ({order.item}), and a replacement is on its way at no cost."


# The functions below are the store's calculator. No agent is offered them as tools. Each passes its arguments on
# with `locals()`, from which `answer_form` takes the facts.


def shipping_fee(
    records: Records,
    weight_kg: forms.Weight,
    zone: forms.Zone = None,
    postcode: forms.Postcode = None,
    longest_side_cm: forms.Length = None,
    service: forms.Service = None,
    order_total: forms.OrderTotal = None,
    tier: forms.Tier = None,
    customer: str | None = None,
) -> str:
    """What it costs to ship a parcel."""
    return forms.answer_form("shipping_fee", locals(), records, customer)


def delivery_days(
    records: Records,
    zone: forms.Zone = None,
    weight_kg: forms.Weight = None,
    postcode: forms.Postcode = None,
    longest_side_cm: forms.Length = None,
    service: forms.Service = None,
    order_hour: forms.OrderHour = None,
    tier: forms.Tier = None,
    customer: str | None = None,
) -> str:
    """How many business days a delivery takes."""
    return forms.answer_form("delivery_days", locals(), records, customer)


def refund(
    records: Records,
    price: forms.Price,
    category: forms.Category,
    days_since_delivery: forms.Age,
    opened: forms.Opened = None,
    defective: forms.Defective = None,
    shipping_paid: forms.ShippingPaid = None,
    drop_off: forms.DropOff = None,
    zone: forms.Zone = None,
    weight_kg: forms.Weight = None,
    postcode: forms.Postcode = None,
    longest_side_cm: forms.Length = None,
    tier: forms.Tier = None,
    customer: str | None = None,
) -> str:
    """How much money the customer gets back for returning an item that they describe."""
    return forms.answer_form("refund", locals(), records, customer)


def order_refund(
    records: Records,
    ticket: Ticket,
    customer: str,
    order_id: forms.OrderId,
    opened: forms.Opened = None,
    defective: forms.Defective = None,
    drop_off: forms.DropOff = None,
) -> str:
    """How much money the customer gets back for returning one of the orders on their account."""
    order = open_order(records, ticket, customer, order_id)
    check_not_refunded(ticket, order, "Nothing more is due")
    if not order.is_delivered:
        raise ToolError(f"{describe_standing(order)}, so it cannot be returned.")
    condition = {"opened": opened, "defective": defective, "drop_off": drop_off}
    return forms.answer_form("refund", {**order.facts, **condition}, records, customer)
