"""Check that events from a file are ones that a session could have produced, before anything relies on them."""

from .. import events as e
from ..events import Event
from ..state import State, fold, stamp
from ..storage.request_archive import WORTH_QUOTING, quotable
from ..turns import Call, TurnRecord

BETWEEN_TURNS = (e.StoreOpened, e.SignedIn, e.Switched, e.Trimmed, e.LaneEnded, e.RefundDecided, e.CustomerSaid)


class Coherence:
    def __init__(self) -> None:
        self.state = State()
        self.briefs: set[int] = set()
        self.quotable: set[int] = set()
        self.lengths: dict[int | None, int] = {None: 0}

    def admit(self, event: Event) -> str | None:
        """Take in the next event, or say what is wrong with it."""
        if fault := self.fault(event):
            return fault
        self.state = fold(self.state, event)
        if isinstance(event, e.Briefed):
            self.briefs.add(event.seq)
        if len(quotable(event)) >= WORTH_QUOTING:
            self.quotable.add(event.seq)
        if isinstance(event, e.CallBegan):
            self.lengths[event.seq] = event.request.kept + len(event.request.added)
        return None

    def fault(self, event: Event) -> str | None:
        expected, turn = stamp(self.state, event), self.state.turn
        if event != expected:
            return f"expected event {expected.seq} of turn {expected.turn}, not event {event.seq} of turn {event.turn}"
        if event.parent is not None and not (turn and event.parent in turn.calls):
            return f"its parent, {event.parent}, is not a call of this turn"
        if isinstance(event, e.ModelChosen):
            return None
        if isinstance(event, e.AnswerKnown | e.Tested | e.HumanReplied | e.CustomerPlayed | e.Scored):
            return None if turn else "it follows no turn"
        if isinstance(event, BETWEEN_TURNS):
            return "the turn before it has not ended" if self.state.mid_turn else self.fault_between_turns(event)
        return self.fault_in_turn(event, turn) if turn and self.state.mid_turn else "it is outside any turn"

    def fault_between_turns(self, event: Event) -> str | None:
        if isinstance(event, e.Trimmed) and event.first > self.state.turns + 1:
            return "it leaves out turns that are not there"
        if isinstance(event, e.CustomerSaid) and not self.state.desk.team:
            return "no team has been named yet"
        if isinstance(event, e.RefundDecided) and event.order not in [one.order for one in self.state.pending]:
            return "no refund is waiting for this decision"
        names: list[str] = []
        for seat in event.team if isinstance(event, e.Switched) else ():
            if seat.name in names or seat.lead not in (None, *names):
                return f"the seat '{seat.name}' is there twice, or comes before its lead"
            names.append(seat.name)
        return None

    def fault_in_turn(self, event: Event, turn: TurnRecord) -> str | None:
        match event:
            case e.Briefed() | e.Waited() | e.Acted():
                return None
            case e.CallBegan(request=recipe):
                sound = recipe.brief in self.briefs and recipe.kept <= self.lengths.get(recipe.base, -1)
                sound &= self.quotable.issuperset(recipe.quoting.values())
                return None if sound else "its request builds on a brief, a call or a text that is not there"
            case e.TurnEnded():
                unfinished = any(call.unanswered or not call.ended for call in turn.calls.values())
                return "a call of this turn has no end, or no result" if unfinished else None
            case e.HandedOff() | e.HandedBack() if event.to not in [seat.name for seat in self.state.desk.team]:
                return f"'{event.to}' is not in the team"
        return "it needs a parent" if event.parent is None else fault_in_call(event, turn.calls[event.parent])


def fault_in_call(event: Event, call: Call) -> str | None:
    if isinstance(event, e.Streamed | e.CallEnded):
        return "its call has already ended" if call.ended else None
    if isinstance(event, e.ToolReturned) and event.tool_call_id not in [use.id for use in call.unanswered]:
        return "no tool call is waiting for this result"
    if isinstance(event, e.Planned) and (call.plan or call.results):
        return "its call already has a plan, or a result"
    return None if call.ended else "its call has not ended"
