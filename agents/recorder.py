"""Write a running turn to its session: events at once, and streaming text in batches."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..transcripts.database import LogError
from ..transcripts.events import Event, Streamed
from ..transcripts.session import Session, now
from ..transcripts.state import State
from ..transcripts.turns import Call, TurnRecord
from .models.protocol import Delta

BATCH_SECONDS = 0.5


class Recorder:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.on_change: Callable[[], object] = lambda: None
        self.unsaved: dict[int, Streamed] = {}
        self.timer: asyncio.TimerHandle | None = None

    @property
    def state(self) -> State:
        """The session's state with the text that has yet to be saved."""
        return self.session.preview(*self.unsaved.values())

    @property
    def turn(self) -> TurnRecord:
        return self.state.latest

    def commit(self, *events: Event) -> int:
        """Save events, after any text that came before them. Returns the last one's number."""
        if self.unsaved or events:
            self.session.commit(*self.unsaved.values(), *events)
        self.discard()
        return self.session.state.seq

    def discard(self) -> None:
        """Forget the held text: it has been saved, or the turn has ended without a log to save it to."""
        if self.timer:
            self.timer.cancel()
        self.unsaved, self.timer = {}, None
        self.on_change()

    def stream(self, call: Call, delta: Delta) -> None:
        if not (delta.text or delta.thinking):
            return
        held = self.unsaved.get(call.id) or Streamed(at=now(), agent=call.agent, parent=call.id)
        self.unsaved[call.id] = replace(held, text=held.text + delta.text, thinking=held.thinking + delta.thinking)
        self.timer = self.timer or asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)
        self.on_change()

    def flush(self) -> None:
        with suppress(LogError):  # The text stays unsaved, and the next commit fails where the turn can hear it.
            self.commit()
