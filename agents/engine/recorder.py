"""Write a running turn to its session: events at once, and streaming text in batches."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from ...frozen import replace
from ...transcripts.events import Event, Streamed
from ...transcripts.state import State
from ...transcripts.storage.errors import LogError
from ...transcripts.storage.session import Session, now
from ...transcripts.turns import Call, TurnRecord
from ..models.protocol import Delta

# The longest that streamed text waits to be saved.
BATCH_SECONDS = 0.5


@dataclass
class Batch:
    """The chunks of one model call that have yet to be saved, and the event, still empty, that will hold them."""

    empty_event: Streamed
    deltas: list[Delta] = field(default_factory=list)

    def as_event(self) -> Streamed:
        delta = Delta.join(self.deltas)
        return replace(self.empty_event, text=delta.text, thinking=delta.thinking)


class Recorder:
    """Saves a session's events, and calls `on_change` whenever there is something new to show."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.on_change: Callable[[], object] = lambda: None
        self.batches: dict[int, Batch] = {}  # By the id of the model call.
        self.flush_timer: asyncio.TimerHandle | None = None

    @property
    def unsaved(self) -> list[Streamed]:
        """The streamed text that has yet to be saved, as one event for each model call."""
        return [batch.as_event() for batch in self.batches.values()]

    @property
    def state(self) -> State:
        """The session's state with the text that has yet to be saved."""
        return self.session.preview(*self.unsaved) if self.batches else self.session.state

    @property
    def turn(self) -> TurnRecord:
        """The latest turn, with the text that has yet to be saved."""
        return self.state.latest

    @property
    def next_seq(self) -> int:
        """The sequence number that `commit` will give to its first event."""
        return self.session.state.seq + len(self.batches) + 1

    def commit(self, *events: Event) -> int:
        """Save any unsaved text and then some events. Return the sequence number of the last event."""
        if self.batches or events:
            self.session.commit(*self.unsaved, *events)
        self.discard()
        return self.session.state.seq

    def discard(self) -> None:
        """Forget the batched text: it has been saved, or the turn has ended without a log to save it to."""
        if self.flush_timer:
            self.flush_timer.cancel()
        self.flush_timer = None
        self.batches = {}
        self.on_change()

    def stream(self, call: Call, delta: Delta) -> None:
        """Add a chunk of a reply to its call's batch, and make sure that the batch will be saved soon."""
        if not (delta.text or delta.thinking):
            return
        if call.id not in self.batches:
            self.batches[call.id] = Batch(Streamed(at=now(), agent=call.agent, parent=call.id))
        self.batches[call.id].deltas.append(delta)
        if self.flush_timer is None:
            self.flush_timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)
        self.on_change()

    def flush(self) -> None:
        """Save the batched text. The timer calls this, outside the turn's own task."""
        self.flush_timer = None
        with suppress(LogError):  # The text stays unsaved, and the turn's next commit raises the error.
            self.commit()
