"""The state of a session at one moment, computed by applying its events in order with the pure function `fold`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import GetPydanticSchema

from ..frozen import Frozen, replace
from . import events as e
from .events import Event
from .requests import estimate_tokens_cached
from .turns import BOT_ARCHITECTURE, Call, TurnRecord
from .values import Account, Approval, Document, RecordChange, Refund, Scorecard, Shape, TeamMember, Usage

MAX_RECENT_HANDOFFS = 4
MAX_PENDING_NOTICES = 12
PolicyStatus = Literal["loaded", "in view", "quoted", "consulted", "lost", "unseen"]
# Usage by architecture, and then by agent.
Ledger = Mapping[str, Mapping[str, Usage]]


# Marks a field that is None in a checkpoint, so that pydantic builds no schema for its type.
NOT_SAVED = GetPydanticSchema(lambda _, handler: handler(None))


class Desk(Frozen):
    """The working state of the current architecture. Switching architecture resets it.

    These fields are saved in checkpoints, so their names cannot change.
    - `architecture`: its label. `team`: its agents. `shape`: how the panel lays them out, such as "tree".
    - `era`: the `seq` of the switch to it, which identifies the stretch of the session until the next switch.
    - `active_agent`: the agent that takes the next message.
    - `carried`: the policies that the latest handoff added to the next agent's system prompt.
    - `skills`: the policies that are loaded as skills.
    - `trail`: the most recent handoffs, as (from, to). `handoff_count` counts all of them.
    - `in_view`: the policies that the customer-facing agent has in full in its context.
    - `quoted`: the policies of which its context has only some sections.
    - `faced`: the policies that any customer-facing call has had in full since the switch.
    - `seen`: the policies that any call at all has had in full since the switch.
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


class State(Frozen):
    """Everything that is known about a session after the event numbered `seq`.

    Every field except `turn` stays small however long the session runs, and is saved as a checkpoint when a turn ends.
    - `turns`: how many turns have begun. `turn` is the record of the latest.
    - `store`, `policies`: the store's name, and the estimated tokens in each of its policies.
    - `model`, `rule_based`: the model's name, and whether it is the offline model.
    - `has_instructions`: whether the store has a prompt of the company's own.
    - `variant_label`: what tells the session from those that it is compared with, if its architecture does not.
    - `desk`: the working state of the current architecture.
    - `first_turn`: the oldest turn that is still sent to the model.
    - `account`, `order`, `refunds`: the signed-in customer, the current order's id, and refunds by order id.
    - `record_changes`: what tools have changed in the store's records, in order.
    - `approvals`: the tool calls that have needed a person's approval, in order.
    - `escalated`: the reason for an escalation that is waiting for a person.
    - `customer_usage`: the tokens used by the model that plays the customer.
    - `reader_usage`: the tokens used by the reader.
    - `late_gradings`: how many events have graded a turn after a later one had begun.
    - `task`, `card`: the id of the scenario that is being played, and its scorecard once it has been scored.
    - `source`, `reward`: the format that the conversation was imported from, and the score that it came with.
    - `settled`: the tokens used by the calls that have ended.
    - `compared`: the tokens used by the lanes of comparisons.
    - `changes`: notices of what has changed since the latest turn, such as a new model.
    """

    seq: int = 0
    turns: int = 0
    store: str = ""
    policies: Mapping[str, int] = field(default_factory=dict)
    model: str = ""
    rule_based: bool = False
    has_instructions: bool = False
    variant_label: str = ""
    desk: Desk = Desk()
    first_turn: int = 1
    account: Account | None = None
    order: str | None = None
    refunds: Mapping[str, Refund] = field(default_factory=dict)
    record_changes: tuple[RecordChange, ...] = ()
    approvals: tuple[Approval, ...] = ()
    escalated: str | None = None
    customer_usage: Usage = field(default_factory=Usage)
    reader_usage: Usage = field(default_factory=Usage)
    late_gradings: int = 0
    task: str | None = None
    card: Scorecard | None = None
    source: str = ""
    reward: float | None = None
    settled: Ledger = field(default_factory=dict)
    compared: Usage = field(default_factory=Usage)
    changes: tuple[str, ...] = ()
    turn: Annotated[TurnRecord | None, NOT_SAVED] = None

    @property
    def latest(self) -> TurnRecord:
        """The latest turn, for callers that know there is one."""
        assert self.turn is not None
        return self.turn

    @property
    def variant(self) -> str:
        """The name that the session goes by in a comparison."""
        return self.variant_label or (self.turn.architecture if self.turn else self.desk.architecture)

    @property
    def is_bot(self) -> bool:
        """Whether somebody's own bot is answering, whose prompt, policies and tools cannot be seen."""
        return self.desk.architecture == BOT_ARCHITECTURE

    @property
    def has_comparison(self) -> bool:
        """Whether lanes have been run from the session."""
        return bool(self.compared.total or self.compared.unreported)

    @property
    def mid_turn(self) -> bool:
        """Whether a turn has begun and not ended."""
        return self.turn is not None and self.turn.ended is None

    @property
    def running(self) -> list[Call]:
        """The calls that have begun and not ended."""
        if not self.turn:
            return []
        return [call for call in self.turn.calls.values() if not call.ended]

    @property
    def ledger(self) -> Ledger:
        """Usage by architecture and agent, with estimates for the calls that are still running."""
        ledger = self.settled
        for call in self.running:
            ledger = add_to_ledger(ledger, self.desk.architecture, call.agent, call.usage)
        return ledger

    @property
    def usage(self) -> Usage:
        """The total usage of the agents, including the lanes of comparisons."""
        by_agent = [usage for agents in self.ledger.values() for usage in agents.values()]
        return Usage.sum([self.compared, *by_agent])

    @property
    def variables(self) -> dict[str, str | None]:
        """The values that every agent is told: the customer, their membership tier and the current order."""
        customer = self.account.customer if self.account else None
        tier = (self.account.tier or None) if self.account else None
        return {"customer": customer, "tier": tier, "order": self.order}

    @property
    def pending_refunds(self) -> list[Refund]:
        """The refunds that are waiting for a decision."""
        return [refund for refund in self.refunds.values() if refund.status == "pending"]

    @property
    def pending_approvals(self) -> list[Approval]:
        """The tool calls that are waiting for a decision."""
        return [approval for approval in self.approvals if approval.status == "pending"]

    def policy_status(self, policy: str) -> PolicyStatus:
        """Return how much of a policy the customer-facing agent has.

        It is `loaded` as a skill, whole and `in view`, or `quoted` in part. Failing those, it is `lost` if a
        customer-facing agent once had it, `consulted` if only other agents have, and otherwise `unseen`.
        """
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
    """Return the state that results from applying `event` to `state`."""
    old_architecture = state.desk.architecture
    turn = state.turn.fold(event) if state.turn else None
    state = replace(state, seq=event.seq, turns=event.turn, desk=fold_desk(state.desk, event), turn=turn)
    if event.about:
        state = replace(state, late_gradings=state.late_gradings + 1)
    match event:
        case e.StoreOpened():
            sizes = policy_sizes(event.policies)
            state = replace(state, store=event.name, policies=sizes, has_instructions=bool(event.instructions))
            return announce(state, f"The policies are now {event.name}'s current ones")
        case e.Switched():
            is_same = event.architecture == old_architecture
            change = "The agents start afresh" if is_same else f"Switched to {event.architecture}"
            return announce(state, f"{change}: the dialogue carries over, working notes don't")
        case e.ModelChosen():
            state = replace(state, model=event.model, rule_based=event.rule_based)
            return announce(state, f"The model is now {event.model}")
        case e.VariantLabelled():
            return replace(state, variant_label=event.label)
        case e.Trimmed():
            change = f"Turns before {event.first} are left out"
            if event.unloaded:
                change += f", and with them the {' and '.join(event.unloaded)} policy"
            return announce(replace(state, first_turn=event.first), change)
        case e.CustomerSaid():
            return begin_turn(state, event)
        case e.Reading():
            return replace(state, reader_usage=state.reader_usage + event.usage)
        case e.LaneEnded():
            return replace(state, compared=state.compared + event.usage)
        case e.CallEnded():
            settled = add_to_ledger(state.settled, state.desk.architecture, event.agent, event.usage)
            return replace(state, settled=settled)
    return fold_customer_event(state, event)


def begin_turn(state: State, message: e.CustomerSaid) -> State:
    """Return the state with a new turn, which receives the notices of any changes since the last one."""
    turn = TurnRecord(
        began=message,
        architecture=state.desk.architecture,
        era=state.desk.era,
        changes=state.changes,
        policies=tuple(state.policies),
        seen=state.desk.seen,
        faced=state.desk.faced,
        order=state.order,
        refunds=tuple(state.refunds.values()),
        approvals=state.approvals,
    )
    return replace(state, turn=turn, changes=(), escalated=None)


def fold_customer_event(state: State, event: Event) -> State:
    """Apply an event about the customer or what the store has done for them. This state outlasts a switch."""
    match event:
        case e.SignedIn():
            return replace(state, account=event.account)
        case e.OrderOpened():
            return replace(state, order=event.order)
        case e.RecordsChanged():
            return replace(state, record_changes=(*state.record_changes, event.change))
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
    return fold_approval_event(state, event)


def fold_approval_event(state: State, event: Event) -> State:
    """Apply an event about a tool call that needs a person's approval."""
    match event:
        case e.ApprovalRequested():
            return with_approval(state, Approval(len(state.approvals) + 1, event.tool, event.arguments))
        case e.ApprovalDecided():
            # An approved call counts as failed until it returns, so one that is interrupted is never run twice.
            approval = replace(state.approvals[event.number - 1], status="failed" if event.approved else "declined")
            decision = "approved" if event.approved else "declined"
            return announce(with_approval(state, approval), f"The call of {approval.tool} was {decision}")
        case e.ApprovedCallReturned():
            approval = replace(state.approvals[event.number - 1], result=event.content)
            if event.ok:
                return with_approval(state, replace(approval, status="approved"))
            return announce(with_approval(state, approval), f"The call of {approval.tool} failed")
    return fold_scenario_event(state, event)


def with_approval(state: State, approval: Approval) -> State:
    """Return the state with an approval added, or put in the place of the one with its number."""
    earlier = state.approvals[: approval.number - 1]
    return replace(state, approvals=(*earlier, approval, *state.approvals[approval.number :]))


def fold_scenario_event(state: State, event: Event) -> State:
    """Apply an event that only a role-play scenario or an imported conversation has."""
    match event:
        case e.TaskNamed():
            return replace(state, task=event.task)
        case e.Imported():
            return replace(state, source=event.source, reward=event.reward)
        case e.CustomerPlayed():
            return replace(state, customer_usage=state.customer_usage + event.usage)
        case e.MoodChanged():
            return announce(state, f"Mood: {event.mood} ({event.reason})")
        case e.Scored():
            return replace(state, card=event.card)
    return state


def fold_desk(desk: Desk, event: Event) -> Desk:
    """Return the architecture's working state after `event`."""
    match event:
        case e.Switched(team=(first_agent, *_)):
            return Desk(
                architecture=event.architecture,
                team=event.team,
                era=event.seq,
                active_agent=first_agent.name,
                shape=event.shape,
                in_view=first_agent.policies,
            )
        case e.CallBegan(facing=True):
            return replace(
                desk,
                in_view=event.policies,
                quoted=unique(section.split("/")[0] for section in event.sections),
                faced=unique(desk.faced, event.policies),
                seen=unique(desk.seen, event.policies),
            )
        case e.CallBegan():
            return replace(desk, seen=unique(desk.seen, event.policies))
        case e.SkillLoaded():
            return replace(desk, skills=unique(desk.skills, [event.skill]))
        case e.Trimmed():
            skills = tuple(name for name in desk.skills if name not in event.unloaded)
            in_view = tuple(name for name in desk.in_view if name not in event.unloaded)
            return replace(desk, skills=skills, in_view=in_view)
        case e.HandedOff(returns=False):
            own_policies = (member.policies for member in desk.team if member.name == event.to)
            in_view = unique(event.carried, *own_policies)
            desk = replace(desk, active_agent=event.to, carried=event.carried, in_view=in_view)
            return count_handoff(desk, event)
        case e.HandedOff() | e.HandedBack():
            return count_handoff(desk, event)
    return desk


def count_handoff(desk: Desk, handoff: e.HandedOff | e.HandedBack) -> Desk:
    """Return the working state with a handoff added to its count and to its list of recent ones."""
    trail = (*desk.trail, (handoff.agent or "", handoff.to))
    return replace(desk, trail=trail[-MAX_RECENT_HANDOFFS:], handoff_count=desk.handoff_count + 1)


def number_event(state: State, event: Event) -> Event:
    """Return `event` with the `seq` and `turn` that come next after `state`."""
    turn = state.turns + 1 if isinstance(event, e.CustomerSaid) else state.turns
    return replace(event, seq=state.seq + 1, turn=turn)


def with_states(events: Iterable[Event]) -> Iterator[tuple[Event, State]]:
    """Yield each of a session's events with the state that it leads to."""
    state = State()
    for event in events:
        state = fold(state, event)
        yield event, state


def states_after_turns(state: State, events: Iterable[Event], later_gradings: Iterable[Event] = ()) -> list[State]:
    """Apply `events` to `state`, and return the state at the end of each turn, or so far in an unfinished turn.

    `later_gradings` are events from further on in the log that are about these turns.
    """
    state_by_turn: dict[int, State] = {}
    for event in events:
        state = fold(state, event)
        if state.mid_turn or isinstance(event, e.TurnEnded):
            state_by_turn[state.turns] = state
        elif isinstance(event, e.GradingEvent | e.Tested | e.HumanReplied):
            # These arrive after a turn has ended, and are added to its state. Others, such as a switch, are not.
            add_to_ended_turn(state_by_turn, event)
    for event in later_gradings:
        add_to_ended_turn(state_by_turn, event)
    return list(state_by_turn.values())


def add_to_ended_turn(state_by_turn: dict[int, State], event: Event) -> None:
    """Apply an event to the record of the turn that it is about, if that turn is among the states."""
    number = event.about or event.turn
    if number in state_by_turn:
        state = state_by_turn[number]
        state_by_turn[number] = replace(state, turn=state.latest.fold(event))


@lru_cache(maxsize=8)  # A help centre has more policies than the cache of estimates holds.
def policy_sizes(policies: tuple[Document, ...]) -> Mapping[str, int]:
    """Return the estimated tokens of each policy, by name."""
    return {policy.name: estimate_tokens_cached(policy.text) for policy in policies}


def announce(state: State, change: str) -> State:
    """Add a notice of a change to the turn in progress, or else keep it for the next turn.

    Changes before the end of the first turn are part of setting up, and get no notice.
    """
    if state.turn and state.mid_turn:
        if state.turn.number <= 1:
            return state
        turn = replace(state.turn, changes=(*state.turn.changes, change))
        return replace(state, turn=turn)
    if not state.turns:
        return state
    changes = (*state.changes, change)
    return replace(state, changes=changes[-MAX_PENDING_NOTICES:])


def add_to_ledger(ledger: Ledger, architecture: str, agent: str | None, usage: Usage) -> Ledger:
    """Return a copy of `ledger` with `usage` added to an agent's total."""
    name = agent or ""
    usage_by_agent = ledger.get(architecture, {})
    total = usage_by_agent.get(name, Usage()) + usage
    return {**ledger, architecture: {**usage_by_agent, name: total}}


def unique(*groups: Iterable[str]) -> tuple[str, ...]:
    """Return the names in all the groups, once each, in order of first appearance."""
    return tuple(dict.fromkeys(name for group in groups for name in group))
