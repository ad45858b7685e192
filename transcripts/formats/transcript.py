"""A session apart from any database: what every format is read into and written from."""

from dataclasses import dataclass
from functools import cached_property, reduce

from ..events import Event
from ..state import State, fold, states_after_turns
from ..storage.request_archive import RequestArchive
from ..turns import TurnRecord


class FormatError(ValueError):
    """A file cannot be read or written. The message says where, and why."""


@dataclass(frozen=True)
class Transcript:
    id: str | None
    title: str
    events: list[Event]

    @cached_property
    def ends(self) -> list[tuple[State, TurnRecord]]:
        return [(state, state.turn) for state in states_after_turns(State(), self.events) if state.turn]

    @property
    def state(self) -> State:
        return reduce(fold, self.events, State())

    @cached_property
    def archive(self) -> RequestArchive:
        return RequestArchive(self.events)
