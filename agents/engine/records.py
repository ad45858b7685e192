"""Give a store's tools the session's records, and turn the changes that they make into events.

The log has events for two parts of the records: the order under discussion, and refunds.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from pydantic_core import from_json, to_json

from ...policies.customers import describe_refund
from ...policies.store import Records, Store
from ...transcripts.events import Event, OrderOpened, RefundRequested
from ...transcripts.state import State
from ...transcripts.values import Refund, Step


def current_records(store: Store, state: State) -> Records:
    """Return a copy of the store's records, with what has happened in the session added."""
    records: Records = from_json(to_json(store.records))
    records["order"] = state.order
    records["refunds"] = {order: as_record(refund) for order, refund in state.refunds.items()}
    return records


def as_record(refund: Refund) -> Records:
    """Return a refund as a store's tools see it."""
    return {"status": refund.status, "amount": str(refund.amount)}


def events_for_changes(state: State, records: Records) -> Iterator[Event]:
    """Yield the events that take a state to the records that a tool has left."""
    if records["order"] != state.order:
        yield OrderOpened(records["order"])
    for order, record in records["refunds"].items():
        if order not in state.refunds or record != as_record(state.refunds[order]):
            refund = Refund(order, Decimal(record["amount"]), Decimal(record["calculated"]))
            steps = tuple(Step(**step) for step in record["steps"])
            yield RefundRequested(refund, record["item"], record["condition"], steps)


def describe_records(order: str | None, refunds: Iterable[Refund]) -> str:
    """Tell an agent which order is under discussion, and where each refund stands."""
    lines = [f"The order under discussion is {order}."] if order else []
    lines += (describe_refund(refund.order, refund.amount, refund.status) for refund in refunds)
    return "\n".join(lines)
