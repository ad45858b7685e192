"""Describe changes to a store's records, and tool calls, in the same words wherever they are shown."""

import json
from collections.abc import Sequence

from ..patches import ABSENT, Edit
from ..requests import Json
from ..values import Approval, Refund
from .text import OWN_WORLD, count, one_line

MAX_VALUE_LENGTH = 120
WAITING = "is waiting for a person's approval, and has not been run."


def describe_call(tool: str, arguments: Json) -> str:
    """Return a tool call in full, such as `cancel_booking(booking_id="B-204")`."""
    values = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
    return f"{tool}({values})"


def describe_path(edit: Edit) -> str:
    return one_line("/".join(edit.path))


def describe_value(value: object) -> str:
    """Return a value as JSON on one line, shortened if it is long."""
    if value is ABSENT:
        return "absent"
    written = one_line(json.dumps(value, ensure_ascii=False))
    return written if len(written) <= MAX_VALUE_LENGTH else written[: MAX_VALUE_LENGTH - 1] + "…"


def describe_edit(edit: Edit) -> str:
    """Return an edit such as `bookings/B-204/status: "booked" → "cancelled"`."""
    if edit.new is ABSENT:
        return f"{describe_path(edit)}: removed"
    if edit.old is ABSENT:
        return f"{describe_path(edit)}: {describe_value(edit.new)}"
    return f"{describe_path(edit)}: {describe_value(edit.old)} → {describe_value(edit.new)}"


def describe_approval(approval: Approval) -> str:
    """Return a sentence that says where a call that needs approval stands, with its result if it has one."""
    standing = {
        "pending": WAITING,
        "declined": "was declined by a person, and was not run.",
        "approved": f"was approved, and returned: {approval.result}",
        "failed": f"was approved, but failed: {approval.result or 'it was interrupted, and its outcome is unknown.'}",
    }
    return f"The call {describe_call(approval.tool, approval.arguments)} {standing[approval.status]}"


def warn_of_repeat(request: Refund | Approval, relatives: Sequence[str]) -> str:
    """Return a warning that the sessions with some ids have approved a request already, or "" if there are none."""
    if not relatives:
        return ""
    deed = "refunded this order" if isinstance(request, Refund) else "approved this same call"
    first, *others = relatives
    also = f" So {'has' if len(others) == 1 else 'have'} {count(len(others), 'other')}." if others else ""
    return f"A related session, {first}, has {deed} already.{also} {OWN_WORLD}"
