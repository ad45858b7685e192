"""One open session: its state, kept in step with the log."""

import asyncio
import time
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Self

from ...frozen import replace
from ..events import ApprovedCallReturned, Event, GradingEvent, LaneEnded, RefundRequested, RerunBegan, StoreOpened
from ..records import WorkingRecords
from ..requests import Message
from ..state import State, fold, number_event
from ..turns import TurnRecord
from .catalogue import Entry, Kind, as_title
from .errors import BusyError
from .log import Log
from .request_archive import RequestArchive

# Messages already built for requests. A key is a span of turns and an agent's view of them, and a value is how many
# of those turns have been converted, with their messages.
MessageCache = dict[tuple[Hashable, Hashable], tuple[int, list[Message]]]


def now() -> float:
    """Return the Unix time, rounded to the millisecond as events store it."""
    return round(time.time(), 3)


@dataclass
class SessionHistory:
    """Every turn and request of a session. It is loaded only when a request has to be built or shown."""

    turns: dict[int, TurnRecord] = field(default_factory=dict)
    archive: RequestArchive = field(default_factory=RequestArchive)
    store: StoreOpened | None = None
    rerun: RerunBegan | None = None
    refund_requests: dict[str, RefundRequested] = field(default_factory=dict)
    approved_calls: list[ApprovedCallReturned] = field(default_factory=list)
    message_cache: MessageCache = field(default_factory=dict)

    def add(self, event: Event, state: State) -> None:
        """Take note of the session's next event, and of the state that it leads to."""
        self.archive.add(event)
        if isinstance(event, StoreOpened):
            self.store = event
        if isinstance(event, RerunBegan):
            self.rerun = event
        if isinstance(event, RefundRequested):
            self.refund_requests[event.refund.order] = event
        if isinstance(event, ApprovedCallReturned):
            self.approved_calls.append(event)
        if event.about:
            self.turns[event.about] = self.turns[event.about].fold(event)
        if state.turn:
            self.turns[state.turn.number] = state.turn


class Session:
    """An open session, through which events are recorded and its current `state` is read.

    A new session is not saved until its first message, so opening the app leaves nothing behind.
    """

    def __init__(self, log: Log, entry: Entry | None = None) -> None:
        self.log = log
        self.saved = entry is not None
        self.entry = entry or Entry()
        self.revision = log.connection.revision
        self.state = State()
        self.working_records: WorkingRecords | None = None
        self.tool_lock = asyncio.Lock()  # Held by the store's tool that is running.
        if self.saved:
            self.state = log.checkpoint(self.id, self.entry.turns - 1) or self.state
            self.catch_up()

    @classmethod
    def new(cls, log: Log, kind: Kind = "chat", title: str = "") -> Self:
        """Return a session that is not saved yet. With no title, it takes one from its first message."""
        session = cls(log)
        session.entry = replace(session.entry, kind=kind, title=as_title(title))
        return session

    @classmethod
    def resume(cls, log: Log, prefix: str) -> "Session":
        """Open the saved session whose id starts with `prefix`."""
        session = cls(log, log.sessions.find(prefix))
        session.refresh()
        return session

    @property
    def id(self) -> str:
        return self.entry.id

    @cached_property
    def history(self) -> SessionHistory:
        """The session's whole history. It is read from the log on first use, and then kept up to date."""
        history = SessionHistory()
        state = State()
        events = self.log.events(self.id, through=self.state.seq) if self.saved else ()
        for event in events:
            state = fold(state, event)
            history.add(event, state)
        return history

    @property
    def turns_in_context(self) -> list[TurnRecord]:
        """The turns that requests are built from, which are those that have not been trimmed."""
        trimmed_count = max(self.state.first_turn - 1, 0)
        return list(self.history.turns.values())[trimmed_count:]

    @property
    def inherited_turns(self) -> int:
        """How many turns the session shares with the one that it was forked from."""
        point = self.entry.fork_point
        last_shared_events = self.log.events(self.id, point - 1, point) if point else []
        return last_shared_events[0].turn if last_shared_events else 0

    def records(self, store_records: bytes) -> WorkingRecords:
        """Return the session's records as they stand. Once it has changed a store's, it keeps to that version."""
        working = self.working_records
        is_outdated = working is not None and not working.applied_count and working.initial is not store_records
        if working is None or is_outdated:
            kept = self.log.snapshots.of(self.id) if self.state.record_changes else None
            working = self.working_records = WorkingRecords(kept or store_records)
        working.catch_up(self.state.record_changes)
        return working

    def fork(self, point: int, kind: Kind = "chat") -> "Session":
        """Create and return a session that shares this one's events up to the `seq` `point`."""
        [last_event] = self.log.events(self.id, point - 1, point)
        entry = replace(self.entry, id=Entry().id, kind=kind, parent=self.id, fork_point=point, turns=last_event.turn)
        title = entry.title if kind == "lane" else as_title(f"Fork of {entry.title.removeprefix('Fork of ')}")
        snapshot = self.log.sessions.find(self.id).snapshot
        entry = replace(entry, reward=None, verdict=None, marks=None)  # These were of the whole original.
        self.log.sessions.add(replace(entry, title=title, updated=now(), snapshot=snapshot))
        return Session.resume(self.log, entry.id)

    def adopt(self) -> None:
        """Turn this lane of a comparison into a chat of its own, whose usage includes that of the other lanes."""
        with self.writing(), self.log.connection.writing():
            if self.log.sessions.find(self.id).kind != "lane":
                return
            parent_events = self.log.events(self.entry.parent or "", after=self.entry.fork_point)
            other_lanes = [event for event in parent_events if isinstance(event, LaneEnded) and event.lane != self.id]
            if other_lanes:
                self.commit(*(replace(event, at=0) for event in other_lanes))  # With no time, they get the current one.
            self.log.sessions.update(self.id, "kind", "chat")
            self.log.sessions.update(self.id, "updated", now())

    def refresh(self) -> None:
        """Read what other processes have added, and close a turn whose process has died."""
        self.catch_up()
        if self.state.mid_turn:
            with suppress(BusyError), self.log.sessions.locked(self.id, timeout=0):
                self.close_interrupted_turn()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the session's lock, with the state brought up to date. Raise BusyError if another process has it."""
        with self.log.sessions.locked(self.id):
            if self.saved:
                saved_entry = self.log.sessions.find(self.id)  # This raises if the session has been deleted.
                # Another process may have added architecture files, which the next commit would otherwise drop.
                self.entry = replace(self.entry, specs=saved_entry.specs)
                self.close_interrupted_turn()
            yield

    def close_interrupted_turn(self) -> None:
        """Catch up with the log, and end any open turn as interrupted, at the time of its last event.

        Call it only with the lock held, which shows that no process is still running that turn.
        """
        self.catch_up()
        if self.state.turn and self.state.mid_turn:
            last_event = self.log.events(self.id, after=self.state.seq - 1)[0]
            closing_events = self.state.turn.closing_events("interrupted")
            self.commit(*(replace(event, at=last_event.at) for event in closing_events))

    def commit(self, *events: Event) -> None:
        """Number and timestamp events, and save them in one transaction. The state changes only once they are saved."""
        steps = []
        state = self.state
        committed_at = now()
        for event in events:
            event = number_event(state, replace(event, at=event.at or committed_at))
            state = fold(state, event)
            steps.append((event, state))
        if not self.entry.title and state.turn:
            self.entry = replace(self.entry, title=as_title(state.turn.message))
        self.write_steps(steps)
        for event, state in steps:
            self.advance(event, state)

    def write_steps(self, steps: Sequence[tuple[Event, State]]) -> None:
        """Append events to the log, each paired with the state that it leads to."""
        self.log.append(self.entry, steps, new=not self.saved)
        self.saved = True

    def about_turn(self, number: int, events: Iterable[GradingEvent]) -> list[Event]:
        """Return events marked with the turn that they grade. The latest turn needs no mark."""
        about = None if number == self.state.turns else number
        return [replace(event, about=about) for event in events]

    def preview(self, *events: Event) -> State:
        """Return the state as it would be after events that are not in the log yet."""
        return reduce(fold, (replace(event, turn=self.state.turns) for event in events), self.state)

    def catch_up(self) -> None:
        """Apply the events that the log has and the state does not."""
        self.forget_deleted_text()
        for event in self.log.events(self.id, after=self.state.seq):
            self.advance(event, fold(self.state, event))

    def forget_deleted_text(self) -> None:
        """Read the session's past again if a deletion may have rewritten it, so that no later request repeats it."""
        revision = self.log.connection.revision
        if revision != self.revision and self.log.sessions.exists(self.id):
            self.state = reduce(fold, self.log.events(self.id, through=self.state.seq), State())
            vars(self).pop("history", None)
        self.revision = revision

    def advance(self, event: Event, state: State) -> None:
        """Move to the state that a saved event leads to."""
        self.state = state
        if "history" in vars(self):  # The cached property has been loaded.
            self.history.add(event, state)
