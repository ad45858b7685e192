"""Compare two benchmark runs question by question, and test whether each change is beyond chance."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

from ...frozen import Frozen
from ...transcripts.requests import Json
from ...transcripts.storage.runs import Result
from .pairing import Question, pair_questions, pair_rows
from .recorded import RecordedRun
from .results import Row
from .statistics import SIGNIFICANCE_LEVEL, sign_test, with_equal_repeats


class QuestionDiff(Frozen):
    """The graded attempts at one question in each of two runs. Its id is the one that it has in the second."""

    id: str
    before: list[Result]
    after: list[Result]

    @classmethod
    def of(cls, id: str, before: list[Result], after: list[Result]) -> "QuestionDiff":
        return cls(id, *with_equal_repeats(before, after))

    @cached_property
    def change(self) -> float:
        """How much the mean score of its repeats rose, from -1 to 1."""
        return round(fmean(map(score_of, self.after)) - fmean(map(score_of, self.before)), 9)


def score_of(result: Result) -> float:
    """Return an attempt's score from 0 to 1. Only the coding task, with its many tests, can score in between."""
    return result.points / result.out_of if result.out_of > 1 else float(result.outcome == "right")


class RowDiff:
    """One variant in two runs, on the questions that were graded in both.

    `reworded` has each id that asks something else in the second run. `only_before` and `only_after` have the other ids
    that could not be paired.
    """

    def __init__(self, label: str, before: Row, after: Row) -> None:
        self.label = label
        self.before = before
        self.after = after
        old_attempts = attempts_by_question(before)
        new_attempts = attempts_by_question(after)
        pairing = pair_questions(list(old_attempts), list(new_attempts))
        self.questions = [QuestionDiff.of(new.id, old_attempts[old], new_attempts[new]) for old, new in pairing.pairs]
        self.better = [question for question in self.questions if question.change > 0]
        self.worse = [question for question in self.questions if question.change < 0]
        self.p_value = sign_test(len(self.better), len(self.worse))

        old_ids = dict.fromkeys(question.id for question in pairing.only_before)
        new_ids = dict.fromkeys(question.id for question in pairing.only_after)
        self.reworded = [id for id in new_ids if id in old_ids]
        self.only_before = [id for id in old_ids if id not in new_ids]
        self.only_after = [id for id in new_ids if id not in old_ids]

    @property
    def is_beyond_chance(self) -> bool:
        return self.p_value < SIGNIFICANCE_LEVEL

    @property
    def is_regression(self) -> bool:
        """Whether the second run is worse, beyond chance."""
        return self.is_beyond_chance and len(self.worse) > len(self.better)

    def as_json(self) -> Json:
        return {
            "variant": self.label,
            "better": [question.id for question in self.better],
            "worse": [question.id for question in self.worse],
            "p": self.p_value,
        }


def attempts_by_question(row: Row) -> dict[Question, list[Result]]:
    """Return a row's graded attempts at each question, in the order of the questions' ids."""
    attempts = defaultdict(list)
    for result in sorted(row.graded, key=lambda result: (natural_order(result.trial.question), result.trial.repeat)):
        attempts[Question(result.trial.question, result.question_digest)].append(result)
    return attempts


def natural_order(id: str) -> tuple[str, int, str]:
    """Return a key that sorts `q2` before `q10`."""
    return id.rstrip("0123456789"), len(id), id


class RunDiff:
    """Two runs, with a `RowDiff` for each pair of rows, and the labels of the rows that have no partner."""

    def __init__(self, before: RecordedRun, after: RecordedRun) -> None:
        self.before = before
        self.after = after
        pairing = pair_rows(before.rows, after.rows)
        self.rows = [RowDiff(row_label(after, new), old, new) for old, new in pairing.pairs]
        self.only_before = row_labels(before, pairing.only_before)
        self.only_after = row_labels(after, pairing.only_after)

    def as_json(self) -> Json:
        return {"rows": [row.as_json() for row in self.rows]}


def row_label(run: RecordedRun, row: Row) -> str:
    """Return a row's label with, in a sweep, its level."""
    return f"{row.variant} at {row.level:,}" if run.vary else row.variant


def row_labels(run: RecordedRun, rows: Sequence[Row]) -> list[str]:
    return [row_label(run, row) for row in rows]
