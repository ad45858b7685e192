"""Sum up one lane of a comparison: what it answered, what that cost, and which of its agents saw which policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...frozen import Frozen
from ..display import text
from ..display.records import describe_call
from ..state import State, unique
from ..turns import TurnRecord
from ..values import Approval, Mark, RecordChange, Stop, Usage
from .answers.words import FreeText
from .diagnosis import Finding, diagnose
from .known import needed_policies, right_answer
from .stated import only_amount
from .verdict import MARKS, Verdict, judge

Table = list[tuple[str, ...]]  # The first row holds the column headings.

COLUMNS = ("verdict", "figure", "calls", "tokens", "cost", "time")
GRID_TITLE = "who saw each policy"
MAX_GRID_POLICIES = 6
NO_VALUE = "–"


class Outcome(Frozen):
    """What a lane came to. Lanes agree if their outcomes are equal.

    `words` is the reply, and is kept only if neither a figure nor a right verdict shows what it means. For a lane
    that gave no answer, it is the reason.
    """

    stop: Stop | None
    mark: Mark | None = None
    figure: str = ""
    right_answer: str = ""
    words: str = ""
    actions: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class LaneSummary:
    """The latest turn in the `state` of the lane whose id is `session`.

    A question of several messages also has the lane's `earlier_turns`, which count towards its cost.
    """

    session: str
    state: State
    earlier_turns: Sequence[TurnRecord] = ()

    @property
    def turn(self) -> TurnRecord:
        return self.state.latest

    @property
    def has_answered(self) -> bool:
        return self.turn.stop == "answered"

    @cached_property
    def label(self) -> str:
        return text.one_line(self.state.variant)

    @property
    def label_parts(self) -> list[str]:
        return self.label.split(text.LABEL_SEPARATOR)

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
        """The short answer that the reply was graded on or, if no answer is known, its only amount. It may be ""."""
        stated = self.verdict.stated if self.verdict else None
        if self.turn.expected is None and self.has_answered:
            stated = only_amount(self.turn)
        return "" if stated is None or isinstance(stated, FreeText) else text.one_line(str(stated))

    @cached_property
    def actions(self) -> frozenset[str]:
        """A phrase for each thing that is known to have been done for the customer."""
        state = self.state
        calls: list[RecordChange | Approval] = [*state.record_changes, *state.approvals]
        phrases = [f"the call {describe_call(call.tool, dict(sorted(call.arguments.items())))}" for call in calls]
        phrases += [f"a refund of ${refund.amount:,.2f} for {refund.order}" for refund in state.refunds.values()]
        if state.escalated is not None:
            phrases.append("an escalation to a person")
        return frozenset(phrases)

    @cached_property
    def outcome(self) -> Outcome:
        turn = self.turn
        if not self.has_answered:
            return Outcome(turn.stop, self.mark, words=text.why_stopped(turn))
        expected = str(right_answer(turn.expected)) if turn.expected else ""
        figure = "" if expected and self.is_right else self.figure  # One right answer can be written in several ways.
        words = "" if self.figure or self.is_right else " ".join(turn.reply.split())
        return Outcome(turn.stop, self.mark, figure, expected, words, self.actions)

    def cells(self, now: float = 0) -> tuple[str, ...]:
        """Return the lane's row, with a cell for each of `COLUMNS`. A turn that is running is timed up to `now`."""
        turns = (*self.earlier_turns, self.turn)
        usage = Usage.sum([turn.usage for turn in turns])
        seconds = sum(turn.seconds if turn.ended else max(now - turn.began.at, 0) for turn in turns)
        calls = sum(len(turn.calls) for turn in turns)
        figure = self.figure or NO_VALUE
        return self.result, figure, str(calls), text.total_tokens(usage), text.money(usage), f"{seconds:.1f} s"

    @cached_property
    def needed_policies(self) -> tuple[str, ...]:
        """The policies that the right answer needs, if it is known."""
        return needed_policies(self.turn)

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
        return is_unseen and self.has_answered and not self.turn.is_bot

    @property
    def has_seen_all_it_needs(self) -> bool:
        """Whether the policies that the answer needs are known, and were all seen."""
        return bool(self.needed_policies) and all(policy in self.viewers for policy in self.needed_policies)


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
