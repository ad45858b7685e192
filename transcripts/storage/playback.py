"""Step through a saved session event by event, holding only one turn in memory."""

from ...frozen import Frozen
from ..events import Briefed, Event
from ..state import State, fold
from .session import Session

MIN_GAP_SECONDS = 0.3
MAX_GAP_SECONDS = 2.0


class Frame(Frozen):
    """One moment of a replay: an event, and the state just after it."""

    event: Event
    state: State


class Playback:
    """A position in the replay of a session: the frame at `index` in the `frames` of turn number `turn`.

    A turn's frames run from its message up to the next message, so they end with any switch that followed it.
    """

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
        return self.turn == self.turns and self.index == len(self.frames) - 1

    @property
    def progress(self) -> float:
        """How far through the session the position is, from 0 to 1."""
        fraction_of_turn = self.index / max(len(self.frames) - 1, 1)
        return (self.turn - 1 + fraction_of_turn) / self.turns

    @property
    def gap(self) -> float:
        """The seconds until the next frame: as recorded, but never too quick to see or too slow to sit through."""
        if self.index + 1 >= len(self.frames):
            return MAX_GAP_SECONDS
        recorded_gap = self.frames[self.index + 1].event.at - self.frame.event.at
        return min(max(recorded_gap, MIN_GAP_SECONDS), MAX_GAP_SECONDS)

    def seek(self, turn: int, share: float = 0) -> None:
        """Go to a turn. `share` is how far through it to go, from 0 to 1."""
        turn = min(max(turn, 1), self.turns)
        if turn != self.turn:
            self.frames = self.load_frames(turn)
            self.turn = turn
        share = min(max(share, 0), 1)
        self.index = round(share * (len(self.frames) - 1))

    def step(self, by: int) -> None:
        """Move one frame forwards (1) or backwards (-1), crossing into the adjacent turn if need be."""
        if 0 <= self.index + by < len(self.frames):
            self.index += by
        elif 1 <= self.turn + by <= self.turns:
            self.seek(self.turn + by, share=1 if by < 0 else 0)

    def load_frames(self, turn: int) -> list[Frame]:
        """Read a turn's frames from the log."""
        log = self.session.log
        state = log.checkpoint(self.session.id, turn - 1) or State()
        next_turn_end = log.checkpoint(self.session.id, turn + 1) if turn < self.turns else None
        end = next_turn_end or self.session.state
        frames = []
        for event in log.events(self.session.id, state.seq, end.seq):
            state = fold(state, event)
            if state.turns == turn and not isinstance(event, Briefed):
                frames.append(Frame(event, state))
        if not frames:  # A session that holds only a comparison has no turn, so show its final state.
            frames.append(Frame(event, state))
        return frames
