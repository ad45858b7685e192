"""One open session: its state, kept in step with the log."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from ..events import Event, LaneEnded, RefundRequested, StoreOpened
from ..requests import Message
from ..state import State, fold, stamp
from ..turns import TurnRecord
from .catalogue import BusyError, Entry, Kind, as_title
from .log import Log
from .request_archive import RequestArchive

# For a span of turns and a point of view: how many of the turns have been retold, and their messages.
MessageCache = dict[tuple[Hashable, Hashable], tuple[int, list[Message]]]


def now() -> float:
    return round(time.time(), 3)


@dataclass
class Memory:
    """The whole of a session, which only building or showing a request needs."""

    turns: dict[int, TurnRecord] = field(default_factory=dict)
    archive: RequestArchive = field(default_factory=RequestArchive)
    store: StoreOpened | None = None
    refund_requests: dict[str, RefundRequested] = field(default_factory=dict)
    message_cache: MessageCache = field(default_factory=dict)

    def add(self, event: Event, state: State) -> None:
        self.archive.add(event)
        if isinstance(event, StoreOpened):
            self.store = event
        if isinstance(event, RefundRequested):
            self.refund_requests[event.refund.order] = event
        if state.turn:
            self.turns[state.turn.number] = state.turn


class Session:
    """A new session reaches the database with its first message, so opening the app leaves nothing behind."""

    def __init__(self, log: Log, entry: Entry | None = None) -> None:
        self.log = log
        self.saved = entry is not None
        self.entry = entry or Entry()
        self.state = log.checkpoint(self.id, self.entry.turns - 1) or State()
        self.catch_up()

    @classmethod
    def new(cls, log: Log, kind: Kind = "chat", title: str = "") -> "Session":
        """Return a session that is not saved yet. With no title, it takes one from its first message."""
        session = cls(log)
        session.entry = replace(session.entry, kind=kind, title=as_title(title))
        return session

    @classmethod
    def resume(cls, log: Log, prefix: str) -> "Session":
        session = cls(log, log.sessions.find(prefix))
        session.refresh()
        return session

    @property
    def id(self) -> str:
        return self.entry.id

    @cached_property
    def memory(self) -> Memory:
        memory, state = Memory(), State()
        for event in self.log.events(self.id, through=self.state.seq):
            state = fold(state, event)
            memory.add(event, state)
        return memory

    @property
    def turns_in_context(self) -> list[TurnRecord]:
        """The turns that requests are built from."""
        return [turn for number, turn in self.memory.turns.items() if number >= self.state.first_turn]

    def refunded_elsewhere(self, order: str) -> bool:
        """Whether a session that this one was forked from, as it is now, has paid a refund for an order."""
        if not (parent := self.log.sessions.find(self.id).parent):
            return False
        refund = (session := Session.resume(self.log, parent)).state.refunds.get(order)
        return (refund is not None and refund.status == "approved") or session.refunded_elsewhere(order)

    def fork(self, point: int, kind: Kind = "chat") -> "Session":
        """A new session that shares this one's events up to `point`."""
        [last] = self.log.events(self.id, point - 1, point)
        entry = replace(self.entry, id=Entry().id, kind=kind, parent=self.id, fork_point=point, turns=last.turn)
        title = entry.title if kind == "lane" else as_title(f"Fork of {entry.title.removeprefix('Fork of ')}")
        self.log.sessions.add(replace(entry, title=title, updated=now()))
        return Session.resume(self.log, entry.id)

    def adopt(self) -> None:
        """Make a lane a chat of its own, which counts what the lanes beside it spent."""
        with self.writing(), self.log.connection.writing():
            if self.log.sessions.find(self.id).kind == "lane":
                later = self.log.events(self.entry.parent or "", after=self.entry.fork_point)
                if others := [event for event in later if isinstance(event, LaneEnded) and event.lane != self.id]:
                    self.commit(*(replace(event, at=0) for event in others))
                self.log.sessions.update(self.id, "kind", "chat")
                self.log.sessions.update(self.id, "updated", now())

    def refresh(self) -> None:
        """Read what other processes have added, and close a turn whose process has died."""
        self.catch_up()
        if self.state.mid_turn:
            with suppress(BusyError), self.log.sessions.locked(self.id, patience=0):
                self.settle()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer."""
        with self.log.sessions.locked(self.id):
            if self.saved:
                self.log.sessions.find(self.id)  # It may have been deleted meanwhile.
                self.settle()
            yield

    def settle(self) -> None:
        """With the lock held, a turn that is still open was interrupted: at its last event, and not now."""
        self.catch_up()
        if self.state.turn and self.state.mid_turn:
            at = self.log.events(self.id, after=self.state.seq - 1)[0].at
            self.commit(*(replace(event, at=at) for event in self.state.turn.closing_events("interrupted")))

    def commit(self, *events: Event) -> None:
        """Stamp events and write them as one. The state moves only once they are safe."""
        steps, state = [], self.state
        for event in events:
            event = stamp(state, replace(event, at=event.at or now()))
            state = fold(state, event)
            steps.append((event, state))
        if not self.entry.title and state.turn:
            self.entry = replace(self.entry, title=as_title(state.turn.message))
        self.log.append(self.entry, steps, new=not self.saved)
        self.saved = True
        for event, state in steps:
            self.advance(event, state)

    def preview(self, *events: Event) -> State:
        """The state as it would be with events that are not in the log yet."""
        return reduce(fold, (replace(event, turn=self.state.turns) for event in events), self.state)

    def catch_up(self) -> None:
        for event in self.log.events(self.id, after=self.state.seq):
            self.advance(event, fold(self.state, event))

    def advance(self, event: Event, state: State) -> None:
        self.state = state
        if "memory" in vars(self):
            self.memory.add(event, state)
