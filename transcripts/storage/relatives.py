"""Find what a session's relatives have already approved. Relatives are all the lanes and forks of one first session."""

from collections.abc import Iterator

from ..events import ApprovalDecided, Event, RefundDecided
from ..values import Approval, Refund
from .schema import ancestry_cte
from .session import Session

SELECT_DECISIONS = f"""{ancestry_cte(":session")}, family (id) as (
        select id from line where parent is null
        union all
        select s.id from family join sessions s on s.parent = family.id
    )
    select e.session, e.seq from family
    cross join events e on e.session = family.id and e.session != :session and e.parent is null
    join bodies on bodies.id = e.body
    where json_extract(json, '$.type') in ('refund_decided', 'approval_decided') and json_extract(json, '$.approved')
    order by e.at"""


def relatives_that_approved(session: Session, request: Refund | Approval) -> list[str]:
    """Return the ids of the relatives that have paid a refund for the same order, or approved the same tool call."""
    approvals = approvals_by_relatives(session)
    return list(dict.fromkeys(relative.id for relative, event in approvals if approves(event, relative, request)))


def approvals_by_relatives(session: Session) -> Iterator[tuple[Session, Event]]:
    """Yield each approval that a relative has recorded, with that relative, unless the session has inherited it."""
    log = session.log
    with log.connection.reading() as db:
        places = db.execute(SELECT_DECISIONS, {"session": session.id}).fetchall()
    for relative_id, seq in places:
        [event] = log.events(relative_id, seq - 1, seq)
        if event not in log.events(session.id, seq - 1, seq):
            yield Session(log, log.sessions.find(relative_id)), event


def approves(event: Event, relative: Session, request: Refund | Approval) -> bool:
    """Return whether an approval in a relative is of the same thing as a request."""
    match event, request:
        case RefundDecided() as decided, Refund() as refund:
            return decided.order == refund.order
        case ApprovalDecided() as decided, Approval() as call:
            approved = relative.state.approvals[decided.number - 1]
            return (approved.tool, approved.arguments) == (call.tool, call.arguments)
    return False
