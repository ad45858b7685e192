"""What the store lets an agent do. A policy's front matter names the tools that come with it.

The rules here are the store's own, so they hold whatever a model has been told or talked into.
"""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ...policies.store import Store
from ...policies.supply.calculator import calculate, to_cents
from ...policies.supply.customers import CUSTOMERS, Customer, Order
from ...transcripts.events import Escalated, OrderOpened, RefundRequested
from ...transcripts.state import State
from ...transcripts.storage.recall import passages
from ...transcripts.values import Refund, Step
from ..tools import Effect, Refusal, Tool, tool

if TYPE_CHECKING:
    from .turn import Turn

REQUESTED, NOT_REQUESTED = "The refund of", "No refund was requested:"
ESCALATED = "A human agent has been called, and will write the next reply."
RECALLED = "From this customer's earlier chats:"
NO_SUCH_ORDER = "This customer has no order"
STATUS = {"pending": "is awaiting approval", "approved": "has been paid", "declined": "was declined"}


def customer_of(turn: "Turn") -> Customer:
    account = turn.state.account
    assert account is not None
    return CUSTOMERS[account.customer]


async def lookup_order(turn: "Turn", order_id: str = "") -> Effect | Refusal:
    """Look up one of the signed-in customer's orders or, with no id, all of them."""
    customer = customer_of(turn)
    if not order_id.strip():
        return Effect("\n".join(described(order, turn.state) for order in customer.orders))
    if order := customer.order(order_id):
        return Effect(described(order, turn.state), (OrderOpened(order.id),))
    return Refusal(f"{NO_SUCH_ORDER} {order_id[:40]}.")  # The same words whether or not someone else has it.


async def process_refund(
    turn: "Turn",
    order_id: str,
    amount: Annotated[float, Field(gt=0, lt=10**9, description="In dollars, worked out by you from the policies.")],
    opened: bool,
    defective: bool,
    drop_off: bool,
) -> Effect | Refusal:
    """Request a refund once the customer has agreed to it. It is paid only if a person approves it."""
    customer, asked = customer_of(turn), to_cents(Decimal(str(amount)))
    order = customer.order(order_id)
    if order is None:
        return Refusal(f"{NOT_REQUESTED} this customer has no order {order_id[:40]}.")
    if obstacle := why_not(order, asked, turn.state):
        return Refusal(f"{NOT_REQUESTED} {obstacle}.")
    told = {"opened": opened, "defective": defective, "drop_off": drop_off}
    working = calculate("refund", customer.facts(order) | told)
    steps = tuple(Step(step.section, step.text) for step in working.steps)
    refund = Refund(order.id, asked, working.answer)
    # The calculator's figure is for whoever approves. An agent that heard it would need no policy.
    return Effect(standing(refund), (OrderOpened(order.id), RefundRequested(refund, order.item, told, steps)))


def why_not(order: Order, amount: Decimal, state: State) -> str | None:
    earlier = state.refunds.get(order.id)
    if earlier and earlier.status != "declined":
        return f"a refund of ${earlier.amount:.2f} for this order {STATUS[earlier.status]}"
    if order.days is None:
        return "this order has not been delivered yet"
    return None if 0 < amount <= order.paid else f"it must be from $0.01 to the ${order.paid:.2f} that was paid"


async def escalate_to_human(turn: "Turn", reason: str) -> Effect:
    """Call in a human agent, when the customer asks for one or no policy covers their problem."""
    return Effect(ESCALATED, (Escalated(reason),))


async def recall(turn: "Turn", words: str) -> str:
    """Search the signed-in customer's earlier chats for any of some words."""
    session = turn.caller.recorder.session
    found = passages(session.log.connection, session.entry, customer_of(turn).id, words, echo=RECALLED)
    return "\n".join([RECALLED, *(f"- {line}" for line in found or ["nothing matches"])])


ESCALATE = tool(escalate_to_human)
LOOK_UPS = [replace(tool(function), read_only=True) for function in (lookup_order, recall)]
TOOLS = {one.spec.name: one for one in (*LOOK_UPS, tool(process_refund), ESCALATE)}


def offered(store: Store, state: State) -> dict[str, tuple[Tool, ...]]:
    """Each team's tools. Without an account there are no orders and no earlier chats."""
    signed_in = store.built_in and state.account is not None and state.account.customer in CUSTOMERS
    usable = TOOLS if signed_in else {ESCALATE.spec.name: ESCALATE}
    return {one.name: tools for one in store.policies if (tools := tuple(usable[t] for t in one.tools if t in usable))}


def described(order: Order, state: State) -> str:
    refund = state.refunds.get(order.id)
    return f"{order} Its refund of ${refund.amount:.2f} {STATUS[refund.status]}." if refund else str(order)


def standing(refund: Refund) -> str:
    return f"{REQUESTED} ${refund.amount:.2f} for order {refund.order} {STATUS[refund.status]}."


def describe_records(order: str | None, refunds: Iterable[Refund]) -> str:
    """Describe the state that changes in the course of a session."""
    lines = [f"The order under discussion is {order}."] if order else []
    return "\n".join([*lines, *map(standing, refunds)])
