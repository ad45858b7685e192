"""Read back the comparisons that were made from a session, whose lanes are sessions of their own."""

from collections import defaultdict
from collections.abc import Iterable

from ...frozen import Frozen
from ..events import Event, LaneEnded
from ..grading.lanes import LaneSummary
from ..storage.catalogue import Entry
from ..storage.log import Log
from ..storage.session import Session


class SavedComparison(Frozen):
    """The `lanes` of a comparison, in the order chosen. It was made once the session had `after_turn` turns."""

    after_turn: int
    lanes: list[LaneSummary]

    @property
    def message(self) -> str:
        """The customer's message that the lanes answered. A lane that failed may not have got as far."""
        return max((lane.turn for lane in self.lanes), key=lambda turn: turn.number).message


def saved_comparisons(log: Log, session: Entry, events: Iterable[Event]) -> list[SavedComparison]:
    """Return the comparisons in a session's events, oldest first, without any lane that has been deleted."""
    endings_by_comparison: dict[str, dict[str, LaneEnded]] = defaultdict(dict)
    for event in events:
        if isinstance(event, LaneEnded) and log.sessions.exists(event.lane):
            lane = log.sessions.find(event.lane)
            endings = endings_by_comparison[comparison_id(event, lane)]
            endings[lane.id] = event
            if are_siblings(lane, session):
                # An adopted lane has only its siblings' endings, and ended as they did.
                endings[session.id] = event
    comparisons = (read_lanes(log, endings) for endings in endings_by_comparison.values())
    return [comparison for comparison in comparisons if comparison.lanes]


def comparison_id(ending: LaneEnded, lane: Entry) -> str:
    """Return what the lanes of one comparison share. Before release 0.7, that was only where they forked."""
    return ending.first_lane or f"{lane.parent} at {lane.fork_point}"


def are_siblings(first: Entry, second: Entry) -> bool:
    return (first.parent, first.fork_point) == (second.parent, second.fork_point)


def read_lanes(log: Log, endings: dict[str, LaneEnded]) -> SavedComparison:
    """Return a comparison from the ending of each of its lanes, by the lane's id."""
    lanes = {}
    for entry in log.sessions.in_order(endings):
        last_turn = endings[entry.id].last_turn or entry.turns
        states = log.turns(entry.id, Session(log, entry).inherited_turns + 1, last_turn)
        if states:
            *earlier, last = states
            # Where an old release did not tell two comparisons apart, the later lane with a label stands.
            lanes[last.variant] = LaneSummary(entry.id, last, [state.latest for state in earlier])
    return SavedComparison(max(ending.turn for ending in endings.values()), list(lanes.values()))
