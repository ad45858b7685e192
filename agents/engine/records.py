"""Call a store's tool on a session's records, and turn the changes that it makes into events."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal

from pydantic_core import from_json, to_json

from ...policies.customers import describe_refund
from ...policies.store import Store
from ...policies.tools import StoreTool, Ticket
from ...transcripts.display.records import describe_approval
from ...transcripts.events import Event, OrderOpened, RecordsChanged, RefundRequested, storable
from ...transcripts.records import WorkingRecords
from ...transcripts.requests import Json
from ...transcripts.state import State
from ...transcripts.storage.rewriting import Substitution
from ...transcripts.turns import TurnRecord
from ...transcripts.values import RecordChange, Refund, Step
from ..tools import Result, ToolError, as_text

MaskSecrets = Callable[[str], str]


async def call_on_records(
    tool: StoreTool,
    arguments: Mapping[str, object],
    records: WorkingRecords,
    state: State,
    store: Store,
    mask_secrets: MaskSecrets = str,
) -> Result:
    """Call a tool on a draft of the records as a state has them. Raise ToolError, and change nothing, if it fails."""
    records.catch_up(state.record_changes)
    draft = records.take_draft() if tool.takes("records") else None
    ticket = ticket_of(state)
    returned = await tool.call(arguments, records=draft, customer=customer_id(state, store), ticket=ticket)
    try:
        text = as_text(returned)
        patch = () if draft is None else records.patch_for(draft)
    except (ValueError, TypeError, RecursionError) as error:
        raise ToolError(f"The tool's result, or its change to the records, is not JSON: {error}") from None

    events = list(ticket_events(state, ticket))
    if patch and tool.read_only:
        raise ToolError("That call would change the records, which you may only read. It was undone.")
    if patch:
        change = RecordChange(
            tool.name, as_loggable(arguments, mask_secrets), masked_patch(patch, mask_secrets), ticket.order
        )
        events.append(RecordsChanged(change))
    return Result(mask_secrets(storable(text)), tuple(events))


def is_signed_in(state: State, store: Store) -> bool:
    """Return whether a session is signed in as one of a store's customers."""
    return state.account is not None and state.account.customer in store.customers


def customer_id(state: State, store: Store) -> str | int | None:
    """Return the id of the signed-in customer as the records have it, which may be as a number."""
    if state.account is None:
        return None
    customer = store.customers.get(state.account.customer)
    return state.account.customer if customer is None or customer.number is None else customer.number


def masked_patch(patch: tuple[Json, ...], mask_secrets: MaskSecrets) -> tuple[Json, ...]:
    """Return a patch with any key in it masked. A test of a masked value could never pass, and is left out."""
    pairs = ((operation, as_loggable(operation, mask_secrets)) for operation in patch)
    return tuple(masked for operation, masked in pairs if masked == operation or operation["op"] != "test")


def as_loggable(values: Mapping[str, object], mask_secrets: MaskSecrets) -> Json:
    """Return values as JSON, with any key in them masked."""
    masked: Json = Substitution(mask_secrets).value(from_json(to_json(values, fallback=str, inf_nan_mode="null")))
    return masked


def ticket_of(state: State) -> Ticket:
    return Ticket(state.order, {order: as_record(refund) for order, refund in state.refunds.items()})


def as_record(refund: Refund) -> Json:
    """Return a refund as a store's tools see it."""
    return {"status": refund.status, "amount": str(refund.amount)}


def ticket_events(state: State, ticket: Ticket) -> Iterator[Event]:
    """Yield the events for the order that a tool has opened, and for the refunds that it has requested."""
    if ticket.order and ticket.order != state.order:
        yield OrderOpened(ticket.order)
    for order, record in ticket.refunds.items():
        if order not in state.refunds or record != as_record(state.refunds[order]):
            refund = Refund(order, Decimal(record["amount"]), Decimal(record["calculated"]))
            steps = tuple(Step(**step) for step in record["steps"])
            yield RefundRequested(refund, record["item"], record["condition"], steps)


def describe_records(turn: TurnRecord) -> str:
    """Tell an agent which order is under discussion as a turn begins, and where each refund and approval stands."""
    lines = [f"The order under discussion is {turn.order}."] if turn.order else []
    lines += (describe_refund(refund.order, refund.amount, refund.status) for refund in turn.refunds)
    lines += map(describe_approval, turn.approvals)
    return "\n".join(lines)
