"""The state of a session at one moment: a pure fold of its events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from . import events as e
from .events import Event
from .requests import estimate_tokens_cached
from .turns import Call, TurnRecord
from .values import Account, Refund, Scorecard, Shape, TeamMember, Usage

TRAIL, CHANGES = 4, 12
PolicyStatus = Literal["loaded", "in view", "quoted", "consulted", "lost", "unseen"]
Ledger = Mapping[str, Mapping[str, Usage]]


@dataclass(frozen=True)
class Desk:
    """The working state of one architecture. A switch clears it.

    `in_view` and `quoted` are what the agent facing the customer has before it. `faced` are the policies that
    such an agent has had at any time, and `seen` those that anyone has.
    """

    architecture: str = ""
    team: tuple[TeamMember, ...] = ()
    era: int = 0
    active_agent: str = ""
    shape: Shape = "tree"
    carried: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    trail: tuple[tuple[str, str], ...] = ()
    handoff_count: int = 0
    in_view: tuple[str, ...] = ()
    quoted: tuple[str, ...] = ()
    faced: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()


@dataclass(frozen=True)
class State:
    """All but `turn` stays small however long the session runs, and is saved at each turn's end."""

    seq: int = 0
    turns: int = 0
    store: str = ""
    policies: Mapping[str, int] = field(default_factory=dict)
    model: str = ""
    rule_based: bool = False
    desk: Desk = Desk()
    first_turn: int = 1
    account: Account | None = None
    order: str | None = None
    refunds: Mapping[str, Refund] = field(default_factory=dict)
    escalated: str | None = None
    customer_usage: Usage = field(default_factory=Usage)
    card: Scorecard | None = None
    settled: Ledger = field(default_factory=dict)
    compared: Usage = field(default_factory=Usage)
    changes: tuple[str, ...] = ()
    turn: TurnRecord | None = None

    @property
    def latest(self) -> TurnRecord:
        """`turn`, where there is sure to be one."""
        assert self.turn is not None
        return self.turn

    @property
    def mid_turn(self) -> bool:
        return self.turn is not None and self.turn.ended is None

    @property
    def running(self) -> list[Call]:
        return [call for call in self.turn.calls.values() if not call.ended] if self.turn else []

    @property
    def ledger(self) -> Ledger:
        """Tokens by architecture and agent, with an estimate for the calls still running."""
        ledger = self.settled
        for call in self.running:
            ledger = charge(ledger, self.desk.architecture, call.agent, call.usage)
        return ledger

    @property
    def usage(self) -> Usage:
        return sum((usage for agents in self.ledger.values() for usage in agents.values()), self.compared)

    @property
    def variables(self) -> dict[str, str | None]:
        """The context variables."""
        customer, tier = (self.account.customer, self.account.tier) if self.account else (None, None)
        return {"customer": customer, "tier": tier, "order": self.order}

    @property
    def pending(self) -> list[Refund]:
        return [refund for refund in self.refunds.values() if refund.status == "pending"]

    def policy_status(self, policy: str) -> PolicyStatus:
        desk = self.desk
        if policy in desk.skills:
            return "loaded"
        if policy in desk.in_view or any(policy in call.began.policies for call in self.running):
            return "in view"
        if policy in desk.quoted:
            return "quoted"
        if policy in desk.faced:
            return "lost"
        return "consulted" if policy in desk.seen else "unseen"


def fold(state: State, event: Event) -> State:
    turn = state.turn and state.turn.fold(event)
    state = replace(state, seq=event.seq, turns=event.turn, desk=fold_desk(state.desk, event), turn=turn)
    match event:
        case e.StoreOpened():
            sizes = {policy.name: estimate_tokens_cached(policy.text) for policy in event.policies}
            state = replace(state, store=event.name, policies=sizes)
            return announce(state, f"The policies are now {event.name}'s current ones")
        case e.Switched():
            return announce(state, f"Switched to {event.architecture}: the dialogue carries over, working notes don't")
        case e.ModelChosen():
            state = replace(state, model=event.model, rule_based=event.rule_based)
            return announce(state, f"The model is now {event.model}")
        case e.Trimmed():
            gone = f", and with them the {' and '.join(event.unloaded)} policy" if event.unloaded else ""
            return announce(replace(state, first_turn=event.first), f"Turns before {event.first} are left out{gone}")
        case e.CustomerSaid():
            desk = state.desk
            turn = TurnRecord(
                event, desk.architecture, desk.era, state.changes, (*state.policies,), desk.seen, desk.faced
            )
            turn = replace(turn, order=state.order, refunds=tuple(state.refunds.values()))
            return replace(state, turn=turn, changes=(), escalated=None)
        case e.LaneEnded():
            return replace(state, compared=state.compared + event.usage)
        case e.CallEnded():
            return replace(state, settled=charge(state.settled, state.desk.architecture, event.agent, event.usage))
    return fold_role_play(state, event)


def fold_role_play(state: State, event: Event) -> State:
    """The customer and what the store has done for them, which a switch leaves as they are."""
    match event:
        case e.SignedIn():
            return replace(state, account=event.account)
        case e.OrderOpened():
            return replace(state, order=event.order)
        case e.RefundRequested():
            return replace(state, refunds={**state.refunds, event.refund.order: event.refund})
        case e.RefundDecided():
            refund = replace(state.refunds[event.order], status="approved" if event.approved else "declined")
            state = replace(state, refunds={**state.refunds, event.order: refund})
            return announce(state, f"The refund of ${refund.amount:,.2f} for {event.order} was {refund.status}")
        case e.Escalated():
            return replace(state, escalated=event.reason)
        case e.HumanReplied():
            return replace(state, escalated=None)
        case e.CustomerPlayed():
            return replace(state, customer_usage=state.customer_usage + event.usage)
        case e.Scored():
            return replace(state, card=event.card)
    return state


def fold_desk(desk: Desk, event: Event) -> Desk:
    match event:
        case e.Switched(team=(entry, *_)):
            return Desk(event.architecture, event.team, event.seq, entry.name, event.shape, in_view=entry.policies)
        case e.CallBegan(facing=True):
            quoted = unique(section.split("/")[0] for section in event.sections)
            faced, seen = unique(desk.faced, event.policies), unique(desk.seen, event.policies)
            return replace(desk, in_view=event.policies, quoted=quoted, faced=faced, seen=seen)
        case e.CallBegan():
            return replace(desk, seen=unique(desk.seen, event.policies))
        case e.SkillLoaded():
            return replace(desk, skills=unique(desk.skills, [event.skill]))
        case e.Trimmed():
            kept = tuple(name for name in desk.in_view if name not in event.unloaded)
            return replace(desk, skills=tuple(name for name in desk.skills if name not in event.unloaded), in_view=kept)
        case e.HandedOff() | e.HandedBack():
            if isinstance(event, e.HandedOff) and not event.returns:
                held = unique(event.carried, *(seat.policies for seat in desk.team if seat.name == event.to))
                desk = replace(desk, active_agent=event.to, carried=event.carried, in_view=held)
            trail = (*desk.trail, (event.agent or "", event.to))[-TRAIL:]
            return replace(desk, trail=trail, handoff_count=desk.handoff_count + 1)
    return desk


def stamp(state: State, event: Event) -> Event:
    """Number an event to follow a state."""
    return replace(event, seq=state.seq + 1, turn=state.turns + isinstance(event, e.CustomerSaid))


def states_after_turns(state: State, events: Iterable[Event]) -> list[State]:
    """The state as each turn left it, or as it stands in a turn that has not ended."""
    ends: dict[int, State] = {}
    for event in events:
        state = fold(state, event)
        if state.mid_turn or isinstance(event, e.TurnEnded):
            ends[state.turns] = state
        elif isinstance(event, e.AnswerKnown | e.Tested | e.HumanReplied) and state.turns in ends:
            ends[state.turns] = replace(ends[state.turns], turn=state.turn)
    return list(ends.values())


def announce(state: State, change: str) -> State:
    """Setting up before the first message is not news."""
    if state.turn and state.mid_turn:
        turn = state.turn
        return replace(state, turn=replace(turn, changes=(*turn.changes, change))) if turn.number > 1 else state
    return replace(state, changes=(*state.changes, change)[-CHANGES:]) if state.turns else state


def charge(ledger: Ledger, architecture: str, agent: str | None, usage: Usage) -> Ledger:
    agents, name = ledger.get(architecture, {}), agent or ""
    return {**ledger, architecture: {**agents, name: agents.get(name, Usage()) + usage}}


def unique(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))
