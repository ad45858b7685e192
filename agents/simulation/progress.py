"""Read the scorecards of people's training, and sum up how each person is doing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ...frozen import Frozen
from ...transcripts.events import Scored
from ...transcripts.formats.spreadsheet import write_csv
from ...transcripts.storage.log import Log
from ...transcripts.values import Scorecard
from ..errors import InputError
from .coaching import HABITS

MAX_NAME_LENGTH = 40
CSV_COLUMNS = (
    "trainee",
    "at",
    "session",
    "scenario",
    "persona",
    "outcome",
    "turns",
    "seconds",
    "mood",
    *HABITS,
    "advice",
)


class Score(NamedTuple):
    """The scorecard of one training session, and the Unix time at which it was first scored."""

    session: str
    at: float
    card: Scorecard


class Progress(Frozen):
    """One person's scorecards, oldest first. `name` is "" for the runs that were played without one."""

    name: str
    cards: Sequence[Scorecard]

    @property
    def right_count(self) -> int:
        return sum(card.outcome == "right" for card in self.cards)

    @property
    def weakest_habit(self) -> str | None:
        """The habit that they have missed most often, if any."""
        missed = Counter(habit.name for card in self.cards for habit in card.habits if not habit.kept)
        return missed.most_common(1)[0][0] if missed else None


def trainee_name(typed: str | None) -> str:
    """Return a person's name as it is stored, or "" if none was given. Raise InputError if it is no name."""
    name = " ".join((typed or "").split())
    if typed is not None and not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(f"A trainee's name must have from 1 to {MAX_NAME_LENGTH} printable characters.")
    return name


def read_scores(log: Log, trainee: str | None = None) -> list[Score]:
    """Return the scores of one person, whose name may be in any letter case, or of everyone. The oldest is first."""
    scores = []
    for entry in log.sessions.of_kind("training"):
        scorings = [event for event in log.events(entry.id) if isinstance(event, Scored)]
        if scorings:  # A later one is a person's, who overruled the first.
            scores.append(Score(entry.id, scorings[0].at, scorings[-1].card))
    return [score for score in scores if trainee is None or score.card.trainee.casefold() == trainee.casefold()]


def progress_by_person(scores: Iterable[Score]) -> list[Progress]:
    cards_by_name: dict[str, list[Scorecard]] = {}
    for score in scores:
        cards_by_name.setdefault(score.card.trainee.casefold(), []).append(score.card)
    return [Progress(cards[0].trainee, cards) for _, cards in sorted(cards_by_name.items())]


def scores_as_csv(scores: Iterable[Score]) -> str:
    """Return a line for each run. A habit's cell is 1 if it was kept, 0 if not, and empty if it was not called for."""
    return write_csv(CSV_COLUMNS, map(csv_row, scores))


def csv_row(score: Score) -> tuple[object, ...]:
    card = score.card
    kept = {habit.name: int(habit.kept) for habit in card.habits}
    time = datetime.fromtimestamp(score.at, UTC).isoformat(timespec="seconds")
    results = (card.scenario, card.persona, card.outcome, card.turns, card.seconds, card.mood)
    return (card.trainee, time, score.session, *results, *map(kept.get, HABITS), card.advice)
