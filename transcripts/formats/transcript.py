"""A session held apart from any database, which is what every format reads into and writes from."""

from collections.abc import Sequence
from functools import cached_property, reduce

from ...frozen import Frozen
from ..events import Event
from ..origin import Origin, find_origin
from ..state import State, fold, states_after_turns
from ..storage.request_archive import RequestArchive
from ..turns import TurnRecord
from .comparisons import SavedComparison


class Transcript(Frozen):
    """All the events of a session, with its title, and its id if it has one.

    The lanes of its `comparisons` are other sessions, so only the formats that are made for reading have them.
    """

    id: str | None
    title: str
    events: list[Event]
    comparisons: Sequence[SavedComparison] = ()

    @cached_property
    def turns(self) -> list[tuple[State, TurnRecord]]:
        """Each turn's record, paired with the state at the end of that turn."""
        return [(state, state.turn) for state in states_after_turns(State(), self.events) if state.turn]

    @property
    def state(self) -> State:
        """The state after the last event."""
        return reduce(fold, self.events, State())

    @cached_property
    def origin(self) -> Origin:
        return find_origin(self.events)

    def comparisons_after(self, turn: int) -> list[SavedComparison]:
        """Return the comparisons that were made after a turn and before the next. Turn 0 is the start."""
        return [comparison for comparison in self.comparisons if comparison.after_turn == turn]

    @cached_property
    def archive(self) -> RequestArchive:
        """The system prompts and requests of the session's calls."""
        return RequestArchive(self.events)
