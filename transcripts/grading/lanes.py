"""Sum up one lane of a comparison: what it answered, what that cost, and which of its agents saw which policy."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..display import text
from ..state import State, unique
from ..turns import Call, TurnRecord
from ..values import Approval, Mark, RecordChange
from .answers.words import FreeText
from .diagnosis import Finding, diagnose
from .verdict import MARKS, Verdict, judge

Table = list[tuple[str, ...]]  # The first row holds the column headings.

COLUMNS = ("verdict", "figure", "calls", "tokens", "cost", "time")
GRID_TITLE = "who saw each policy"
MAX_GRID_POLICIES = 6
NO_VALUE = "–"


@dataclass(frozen=True, eq=False)
class LaneSummary:
    """The latest turn in the `state` of the lane whose id is `session`."""

    session: str
    state: State

    @property
    def turn(self) -> TurnRecord:
        return self.state.latest

    @cached_property
    def label(self) -> str:
        return text.one_line(self.state.variant)

    @cached_property
    def verdict(self) -> Verdict | None:
        return judge(self.turn)

    @property
    def mark(self) -> Mark | None:
        return self.verdict.mark if self.verdict else None

    @property
    def is_right(self) -> bool:
        return self.mark == "right"

    @property
    def is_wrong(self) -> bool:
        return self.mark == "wrong"

    @cached_property
    def findings(self) -> list[Finding]:
        return diagnose(self.turn)

    @cached_property
    def result(self) -> str:
        """The verdict in a word or two or, if there is none, how the turn stopped."""
        stop = (self.turn.stop or "working…").replace("_", " ")
        if self.verdict is None or not (self.verdict.mark or stop == "answered"):
            return stop
        return MARKS[self.verdict.mark].lower()

    @cached_property
    def figure(self) -> str:
        """The answer that the reply gave, if it is a short one such as an amount or a date, or else ""."""
        stated = self.verdict.stated if self.verdict else None
        return "" if stated is None or isinstance(stated, FreeText) else text.one_line(str(stated))

    @cached_property
    def actions(self) -> Hashable:
        """All that has been done for the customer, in a form that is equal for lanes that did the same."""
        state = self.state
        calls: list[RecordChange | Approval] = [*state.record_changes, *state.approvals]
        tool_calls = frozenset((call.tool, json.dumps(call.arguments, sort_keys=True)) for call in calls)
        return tool_calls, frozenset(state.refunds.values()), state.escalated is not None

    @cached_property
    def answer(self) -> Hashable:
        """What the lane came to, in a form that is equal for lanes that agree.

        Replies agree if they give the same figure or are both right. Otherwise only the same words are sure to.
        """
        if self.turn.stop != "answered":
            return self.turn.stop
        words = "" if self.figure or self.is_right else " ".join(self.turn.reply.split())
        return self.result, "" if self.is_right else self.figure, words, self.actions

    def cells(self, seconds: float | None = None) -> tuple[str, ...]:
        """Return the lane's row, with a cell for each of `COLUMNS`. A lane that is running is told its `seconds`."""
        usage = self.turn.usage
        return (
            self.result,
            self.figure or NO_VALUE,
            str(len(self.turn.calls)),
            text.total_tokens(usage),
            text.money(usage),
            f"{self.turn.seconds if seconds is None else seconds:.1f} s",
        )

    @cached_property
    def needed_policies(self) -> tuple[str, ...]:
        """The policies that the right answer needs, if it is known."""
        passages = self.turn.expected.passages if self.turn.expected else ()
        return unique(policy for id in passages if (policy := id.partition("/")[0]) in self.turn.policies)

    @cached_property
    def viewers(self) -> dict[str, tuple[str, ...]]:
        """The agents that had each policy in a request. Those that had all of it come before those given passages."""
        calls = self.turn.calls.values()
        sightings = [(policy, call.agent) for call in calls for policy in call.began.policies]
        sightings += [(id.partition("/")[0], call.agent) for call in calls for id in call.began.sections]
        agents_by_policy: dict[str, tuple[str, ...]] = {}
        for policy, agent in sightings:
            agents_by_policy[policy] = unique(agents_by_policy.get(policy, ()), [agent])
        return agents_by_policy

    def describe_viewers(self, policy: str) -> str:
        """Return the lane's cell for a policy in the grid of who saw what."""
        if self.turn.is_bot:
            return "unknown"
        if policy in self.viewers:
            return ", ".join(map(text.agent_name, self.viewers[policy]))
        return "✗ nobody" if self.lacks(policy) else NO_VALUE

    def lacks(self, policy: str) -> bool:
        """Return whether the lane answered without any agent seeing a policy that the answer needs."""
        is_unseen = policy in self.needed_policies and policy not in self.viewers
        return is_unseen and self.turn.stop == "answered" and not self.turn.is_bot

    def number_of(self, call: Call) -> int:
        """Return a call's place in the turn, from 1."""
        return list(self.turn.calls).index(call.id) + 1


def grid_policies(lanes: Sequence[LaneSummary], limit: int) -> tuple[str, ...]:
    """Return the columns of the grid: the policies that the answer needs, and then those that most lanes saw."""
    seen = unique(*(lane.viewers for lane in lanes))
    most_seen = sorted(seen, key=lambda policy: -sum(policy in lane.viewers for lane in lanes))
    return unique(*(lane.needed_policies for lane in lanes), most_seen)[:limit]


def results_table(lanes: Sequence[LaneSummary]) -> Table:
    """Return a row for each lane, which ends with its session's id."""
    return [("lane", *COLUMNS, "session"), *((lane.label, *lane.cells(), lane.session) for lane in lanes)]


def viewers_table(lanes: Sequence[LaneSummary]) -> Table:
    """Return the grid of which agents saw which policy in each lane. It is empty if there is no policy to show."""
    policies = grid_policies(lanes, MAX_GRID_POLICIES)
    if not policies:
        return []
    rows = ((lane.label, *map(lane.describe_viewers, policies)) for lane in lanes)
    return [("who saw", *map(text.agent_name, policies)), *rows]


def describe_models(lanes: Sequence[LaneSummary]) -> str:
    """Return the names of the models that answered in some lanes."""
    return text.model_labels(lane.state for lane in lanes)
