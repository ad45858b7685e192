"""Give a store's tools the session's records, and turn the changes that they make into events.

The order under discussion and the refunds have events of their own. Any other change is recorded as a JSON Patch.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from pydantic_core import from_json, to_json

from ...policies.customers import describe_refund
from ...policies.store import Records, Store
from ...transcripts.events import Event, OrderOpened, RecordsChanged, RefundRequested
from ...transcripts.requests import Json
from ...transcripts.state import State
from ...transcripts.values import RecordChange, Refund, Step

# The keys that Kestrel adds to a store's records.
SESSION_KEYS = ("order", "refunds")


def current_records(store: Store, state: State) -> Records:
    """Return a copy of the store's records, with what has happened in the session added."""
    records: Records = from_json(to_json(store.records))
    if state.record_changes:
        import jsonpatch  # Most sessions change nothing, and start sooner without it.

        # The patch is copied, or a later operation could change a value that an event holds.
        patch = from_json(to_json([operation for change in state.record_changes for operation in change.patch]))
        jsonpatch.apply_patch(records, patch, in_place=True)
    records["order"] = state.order
    records["refunds"] = {order: as_record(refund) for order, refund in state.refunds.items()}
    return records


def store_records(records: Records) -> Records:
    """Return the records without the keys that Kestrel added."""
    return {key: value for key, value in records.items() if key not in SESSION_KEYS}


def as_record(refund: Refund) -> Records:
    """Return a refund as a store's tools see it."""
    return {"status": refund.status, "amount": str(refund.amount)}


def session_events(state: State, records: Records) -> Iterator[Event]:
    """Yield the events for the order that a tool has opened, and for the refunds that it has requested."""
    if records["order"] != state.order:
        yield OrderOpened(records["order"])
    for order, record in records["refunds"].items():
        if order not in state.refunds or record != as_record(state.refunds[order]):
            refund = Refund(order, Decimal(record["amount"]), Decimal(record["calculated"]))
            steps = tuple(Step(**step) for step in record["steps"])
            yield RefundRequested(refund, record["item"], record["condition"], steps)


def change_events(before: Records, after: Records, tool: str, arguments: Json) -> Iterator[RecordsChanged]:
    """Yield the event for a tool call's change to the store's own records, if it made one."""
    import jsonpatch

    patch = jsonpatch.make_patch(store_records(before), store_records(after)).patch
    if patch:
        yield RecordsChanged(RecordChange(tool, arguments, tuple(patch), after["order"]))


def describe_records(order: str | None, refunds: Iterable[Refund]) -> str:
    """Tell an agent which order is under discussion, and where each refund stands."""
    lines = [f"The order under discussion is {order}."] if order else []
    lines += (describe_refund(refund.order, refund.amount, refund.status) for refund in refunds)
    return "\n".join(lines)
