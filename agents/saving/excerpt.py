"""The part of a chat that is to be saved: its messages up to one turn, and that turn's right answer."""

from functools import cached_property, reduce
from itertools import pairwise

from ...frozen import Frozen
from ...policies.store import Store
from ...transcripts.grading.known import right_answer
from ...transcripts.grading.verdict import own_verdict
from ...transcripts.state import State, fold, unique
from ...transcripts.storage.session import Session
from ...transcripts.turns import TurnRecord
from ..errors import InputError


class Excerpt(Frozen):
    """A session up to the end of a `turn`."""

    session: Session
    turn: TurnRecord

    @classmethod
    def up_to(cls, number: int | None, session: Session) -> "Excerpt":
        """Return the excerpt that ends with a turn, or with the last one if `number` is None."""
        turn = session.history.turns.get(session.state.turns if number is None else number)
        if turn is None:
            which = "no turn to save" if number is None else f"no turn {number}. It has {session.state.turns}"
            raise InputError(f"Session {session.id} has {which}.")
        if not turn.message.strip():
            raise InputError(f"Turn {turn.number} has no message from the customer. Choose another turn.")
        return cls(session, turn)

    @cached_property
    def messages(self) -> tuple[str, ...]:
        """The customer's messages. One that was sent again after a failure counts once."""
        turns = [turn for number, turn in self.session.history.turns.items() if number <= self.turn.number]
        kept = [turn for turn, following in pairwise(turns) if not following.is_retry_of(turn)]
        texts = (turn.message.replace("\r\n", "\n").replace("\r", "\n").strip() for turn in (*kept, self.turn))
        return tuple(filter(None, texts))

    @property
    def known_answer(self) -> str:
        """The answer that the turn was graded against. It is empty if there is none, or a person has disputed it."""
        expected = self.turn.expected
        if expected is None or self.is_disputed:
            return ""
        return str(expected.facts.get("answer") or right_answer(expected))

    @property
    def is_disputed(self) -> bool:
        """Whether a person has reversed the turn's verdict, so that its recorded answer may be what was wrong."""
        verdict = own_verdict(self.turn)
        overruled = self.turn.overruled
        return bool(verdict and overruled and {verdict.mark, overruled.mark} == {"right", "wrong"})

    def doubts_about(self, answer: str, store: Store) -> list[str]:
        """Return a warning if an answer for a store is the one that was known in another."""
        origin = self.session.state.store
        is_borrowed = answer and answer == self.known_answer and origin != store.name
        return [f"The answer comes from {origin}. Check that it is right for {store.name}."] if is_borrowed else []

    @property
    def needs(self) -> tuple[str, ...]:
        """The names of the policies that the known answer depends on."""
        passages = self.turn.expected.passages if self.turn.expected else {}
        return unique(section.partition("/")[0] for section in passages)

    @cached_property
    def session_then(self) -> Session:
        """The session as it stood before the next message, for reading only."""
        following = self.session.history.turns.get(self.turn.number + 1)
        if following is None:
            return self.session
        log = self.session.log
        earlier = Session(log, self.session.entry)
        earlier.state = reduce(fold, log.events(earlier.id, through=following.began.seq - 1), State())
        return earlier
