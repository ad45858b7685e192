"""Read back the comparisons that were made from a session, whose lanes are sessions of their own."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..events import Event, LaneEnded
from ..grading.lanes import LaneSummary
from ..storage.catalogue import Entry
from ..storage.log import Log


@dataclass(frozen=True)
class SavedComparison:
    """The `lanes` of a comparison, in the order chosen. It was made once the session had `after_turn` turns."""

    after_turn: int
    lanes: list[LaneSummary]

    @property
    def message(self) -> str:
        """The customer's message that the lanes answered. A lane that failed may not have got as far."""
        return max((lane.turn for lane in self.lanes), key=lambda turn: turn.number).message


def saved_comparisons(log: Log, session: Entry, events: Iterable[Event]) -> list[SavedComparison]:
    """Return the comparisons in a session's events, oldest first, without any lane that has been deleted."""
    endings: dict[object, dict[str, LaneEnded]] = defaultdict(dict)
    for event in events:
        if not (isinstance(event, LaneEnded) and log.sessions.exists(event.lane)):
            continue
        lane = log.sessions.find(event.lane)
        comparison = endings[event.first_lane or (lane.parent, lane.fork_point)]
        comparison[lane.id] = event
        if (lane.parent, lane.fork_point) == (session.parent, session.fork_point):
            # An adopted lane has the endings of its siblings, but not its own.
            comparison[session.id] = replace(event, lane=session.id)
    comparisons = (read_lanes(log, lanes) for lanes in endings.values())
    return [comparison for comparison in comparisons if comparison.lanes]


def read_lanes(log: Log, endings: dict[str, LaneEnded]) -> SavedComparison:
    """Return a comparison from the ending of each of its lanes, by the lane's id."""
    lanes = {}
    for entry in log.sessions.in_order(endings):
        turn = min(endings[entry.id].last_turn or entry.turns, entry.turns)
        for state in log.turns(entry.id, turn, turn) if turn else ():
            # Where an old release did not tell two comparisons apart, the later lane with a label stands.
            lanes[state.variant] = LaneSummary(entry.id, state)
    return SavedComparison(max(ending.turn for ending in endings.values()), list(lanes.values()))
