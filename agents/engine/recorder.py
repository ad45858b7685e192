"""Write a running turn to its session: events at once, and streaming text in batches."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ...transcripts.events import Event, Streamed
from ...transcripts.state import State
from ...transcripts.storage.database import LogError
from ...transcripts.storage.session import Session, now
from ...transcripts.turns import Call, TurnRecord
from ..models.protocol import Delta

BATCH_SECONDS = 0.5


class Recorder:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.on_change: Callable[[], object] = lambda: None
        self.held: dict[int, tuple[Streamed, list[Delta]]] = {}
        self.timer: asyncio.TimerHandle | None = None

    @property
    def unsaved(self) -> list[Streamed]:
        return [
            replace(event, text="".join(one.text for one in deltas), thinking="".join(one.thinking for one in deltas))
            for event, deltas in self.held.values()
        ]

    @property
    def state(self) -> State:
        """The session's state with the text that has yet to be saved."""
        return self.session.preview(*self.unsaved)

    @property
    def turn(self) -> TurnRecord:
        return self.state.latest

    def commit(self, *events: Event) -> int:
        """Save events, after any text that came before them. Returns the last one's number."""
        if self.held or events:
            self.session.commit(*self.unsaved, *events)
        self.discard()
        return self.session.state.seq

    def discard(self) -> None:
        """Forget the held text: it has been saved, or the turn has ended without a log to save it to."""
        if self.timer:
            self.timer.cancel()
        self.held, self.timer = {}, None
        self.on_change()

    def stream(self, call: Call, delta: Delta) -> None:
        if not (delta.text or delta.thinking):
            return
        if call.id not in self.held:
            self.held[call.id] = (Streamed(at=now(), agent=call.agent, parent=call.id), [])
        self.held[call.id][1].append(delta)
        self.timer = self.timer or asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)
        self.on_change()

    def flush(self) -> None:
        self.timer = None
        with suppress(LogError):  # The text stays unsaved, and the next commit fails where the turn can hear it.
            self.commit()
