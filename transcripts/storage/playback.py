"""Move through a saved session one moment at a time, reading one turn of the log at once."""

from dataclasses import dataclass

from ..events import Briefed, Event
from ..state import State, fold
from .session import Session

SHORTEST_GAP, LONGEST_GAP = 0.3, 2.0


@dataclass(frozen=True)
class Frame:
    event: Event
    state: State


class Playback:
    """A turn's frames run from its message up to the next one, so they end with any switch that followed it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.turns = max(session.state.turns, 1)
        self.turn = 0
        self.seek(1)

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    @property
    def at_end(self) -> bool:
        return (self.turn, self.index) == (self.turns, len(self.frames) - 1)

    @property
    def progress(self) -> float:
        return (self.turn - 1 + self.index / max(len(self.frames) - 1, 1)) / self.turns

    @property
    def gap(self) -> float:
        """Seconds until the next frame: as it was, but never too quick to see or too slow to sit through."""
        following = self.frames[self.index + 1 :][:1]
        real = following[0].event.at - self.frame.event.at if following else LONGEST_GAP
        return min(max(real, SHORTEST_GAP), LONGEST_GAP)

    def seek(self, turn: int, share: float = 0) -> None:
        """Go to a turn, and that share of the way through it."""
        turn = min(max(turn, 1), self.turns)
        if turn != self.turn:
            self.turn, self.frames = turn, self.load(turn)
        self.index = round(min(max(share, 0), 1) * (len(self.frames) - 1))

    def step(self, by: int) -> None:
        if 0 <= self.index + by < len(self.frames):
            self.index += by
        elif 1 <= self.turn + by <= self.turns:
            self.seek(self.turn + by, share=by < 0)

    def load(self, turn: int) -> list[Frame]:
        log, id = self.session.log, self.session.id
        state = log.checkpoint(id, turn - 1) or State()
        end = (log.checkpoint(id, turn + 1) if turn < self.turns else None) or self.session.state
        frames = []
        for event in log.events(id, state.seq, end.seq):
            state = fold(state, event)
            if state.turns == turn and not isinstance(event, Briefed):
                frames.append(Frame(event, state))
        return frames or [Frame(event, state)]  # A session that holds only a comparison has no turn.
